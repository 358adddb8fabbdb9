"""This is the script that Streamlit runs at every visit and click. server.py starts it."""

from pathlib import Path

import streamlit as st

from steelyard.dashboard.widgets import links, page

VIEWS = {
    "runs": "Runs",
    "balance": "Balance",
    "cell": "Cell",
    "compare": "Compare",
    "history": "History",
    "what_if": "What if",
    "launch": "Launch",
    "sql": "SQL",
}


def main() -> None:
    st.set_page_config(layout="wide")
    st.html(Path(__file__).with_name("style.css"))
    views = [
        st.Page(f"views/{name}.py", title=title, url_path=name, default=name == "runs")
        for name, title in VIEWS.items()
    ]
    view = st.navigation(views, position="top")
    st.set_page_config(page_title=f"{view.title} · Steelyard")
    links.arrive(view.title)
    with page.guarded():
        view.run()


if __name__ == "__main__":
    main()
