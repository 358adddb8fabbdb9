"""The Compare page shows what changed between two runs, and why."""

from collections.abc import Sequence

import streamlit as st

from steelyard.dashboard.panels import diff
from steelyard.dashboard.widgets import links, page, run_picker
from steelyard.results.runs.run import Run


def show() -> None:
    runs = run_picker.require_runs()
    top, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        left = st.container()
        head = run_picker.pick("Head (after)", "run", runs, run_picker.current(runs), ["base", *diff.STATE])
        default = _previous(runs, head)
        if default is None and not links.read("base"):
            with top:
                page.answer(f"There is no other run of {head.manifest.name} to compare this one with.")
                page.text("Run it again after an edit, try a change under What if, or choose any other run.")
            with left:
                titles = {"": "Choose a run"} | {run.id: run_picker.title(run) for run in runs}
                links.choice("Base (before)", "base", list(titles), show=titles.__getitem__)
            return
        with left:
            base = run_picker.pick("Base (before)", "base", runs, default or head, diff.STATE, remember=False)
    found = diff.difference(base, head)
    with top:
        diff.answer(found)
    with controls:
        diff.downloads(found)
    diff.details(found)


def _previous(runs: Sequence[Run], head: Run) -> Run | None:
    """Return the complete run of the same spec before `head`. The first run gets the one after it."""
    alike = [
        run
        for run in runs
        if run.manifest.name == head.manifest.name
        and run.id != head.id
        and run.manifest.as_written
        and run.status == "complete"
    ]
    earlier = [run for run in alike if run.manifest.created < head.manifest.created]
    return earlier[0] if earlier else alike[-1] if alike else None


if __name__ == "__main__":
    show()
