"""The dashboard is a Streamlit app that browses, compares and launches runs."""
