"""Stores runs, analyses them and reports on them."""
