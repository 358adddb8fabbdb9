"""The Compare page shows what changed between two runs, and why."""

import streamlit as st

from steelyard.dashboard.data import versions
from steelyard.dashboard.panels import diff
from steelyard.dashboard.widgets import links, page, run_picker


def show() -> None:
    runs = run_picker.require_runs()
    top, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        left = st.container()
        head = run_picker.pick("Head (after)", "run", runs, run_picker.current(runs), ["base", *diff.STATE])
        default = versions.default_base(runs, head)
        if default is None and not links.read("base"):
            with top:
                page.answer(f"No earlier run of {head.manifest.name} differs from this one.")
                page.text("Run it again after an edit, try a change under What if, or choose any other run.")
            with left:
                titles = {"": "Choose a run"} | run_picker.titles(runs)
                links.choice("Base (before)", "base", list(titles), show=titles.__getitem__)
            return
        with left:
            base = run_picker.pick("Base (before)", "base", runs, default or head, diff.STATE, remember=False)
    diff.draw(base, head, top, controls)


if __name__ == "__main__":
    show()
