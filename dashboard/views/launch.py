"""The Launch page starts a spec, and follows, cancels or resumes a run."""

import contextlib
from pathlib import Path
from typing import Any

import streamlit as st

from steelyard.core.errors import InputError
from steelyard.dashboard.data import launches
from steelyard.dashboard.data.runs import list_runs, open_run
from steelyard.dashboard.widgets import links, live, page, run_picker
from steelyard.results.analysis.band_status import band_status
from steelyard.results.analysis.overview import problems
from steelyard.results.reports.estimate import estimate_report
from steelyard.results.runs.run import Run
from steelyard.results.store import open_store

_UNFINISHED_ROWS = 10


def show() -> None:
    if not page.may_run_code():
        page.answer("Runs cannot be launched from here.")
        page.allowed("Launching")
        return
    _headline()
    with page.guarded():
        _form()
    _unfinished()


@st.cache_data(ttl=10, show_spinner=False)
def _specs(folder: Path) -> tuple[list[str], list[str]]:
    return launches.specs_at(folder)


def _form() -> None:
    own, shipped = _specs(Path.cwd())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        spec = links.choice(
            "Spec",
            "spec",
            [*own, *shipped],
            own[0] if own else "warden",
            show=lambda name: name if name in own else f"{name} (shipped)",
        )
        # A field for numbers would silently drop a value that is out of its range.
        links.words("Games a cell", "trials", "as in the spec")
        links.words("Seed", "seed", "as in the spec")
        st.text_input("Cluster address", placeholder="none: play on this machine", key="address")
    with st.container(horizontal=True):
        start = links.pressed("Start", type="primary", icon=":material/play_arrow:")
        estimate = links.pressed("Estimate the cost")
    options: dict[str, Any] = {
        "trials": links.typed_whole("trials", "Games a cell", least=1),
        "seed": links.typed_whole("seed", "Seed"),
    }
    if start:
        _start("run", spec, options)
    if estimate:
        from steelyard.verbs.run import run

        with st.spinner("Playing a few games to measure them"):
            cost = run(spec, dry_run=True, store=open_store(), **options)
        page.blocks(estimate_report(cost.name, cost.cores, [vars(each) for each in cost.sweeps]).blocks())


def _start(command: str, target: str, options: dict[str, Any]) -> None:
    options = options | {"address": st.session_state.get("address", "").strip() or None}
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    if launches.going(command, target, flags, open_store()):
        st.toast("That is being played already, so it was not started again.")
    links.write({"launch": launches.launch(command, target, flags, open_store())})
    st.rerun()


@st.fragment(run_every=1)
def _headline() -> None:
    """Say how the launch that the link names is going."""
    with page.guarded():
        if not links.read("launch"):
            return page.answer("Pick a spec and start it. A run goes on if you close this tab.")
        launched = launches.follow(links.read("launch"))
        if launched.alive:
            page.answer("Playing. The run goes on if you close this tab.", "unsure")
            page.text("\n".join(launched.news) or "Getting ready.", "faint")
        elif launched.run:
            run = open_run(launched.run)
            state, ended = band_status(run), "is done" if run.status == "complete" else f"is {run.status}"
            page.answer(f"{run_picker.name(run)} {ended}: {state.sentence}", state.tone)
            links.button("See its balance", "balance", run=run.id)
        else:
            page.answer("The run stopped without a result.", "bad")
            page.note("\n".join(launched.messages[-12:]) or "Its process was ended from outside.", "bad")


@st.fragment(run_every=live.LIVE_SECONDS)
def _unfinished() -> None:
    """List the runs that are not complete, those that are playing first."""
    with page.guarded():
        runs = [run for run in list_runs().runs if run.status != "complete"]
        runs.sort(key=lambda run: run.status != "running")
        if runs:
            page.heading("Runs that are not finished")
        for run in runs[:_UNFINISHED_ROWS]:
            with st.container(border=True), page.guarded():
                _unfinished_run(run)
        page.partial_notice(_UNFINISHED_ROWS, len(runs), "runs", "Runs lists them all.")


def _unfinished_run(run: Run) -> None:
    running = run.status == "running"
    with st.container(horizontal=True, vertical_alignment="center"):
        page.text(f"{run_picker.title(run)}: {run.status}")
        links.button("Results so far", "balance", run=run.id)
        resuming = not running and bool(launches.going("resume", run.id, [], open_store()))
        label = "Cancel" if running else "Resuming" if resuming else "Resume"
        pressed = st.button(label, key=f"{run.status} {run.id}", disabled=resuming)
    run_picker.progress(run)
    if not running:
        page.text(problems(run)[0], "faint")
    if pressed and running:
        from steelyard.verbs.cancel import cancel

        with contextlib.suppress(InputError):  # It has stopped since it was drawn.
            cancel(run, wait_seconds=0)
        st.toast("Stopping. What is finished is kept.")
    elif pressed:
        _start("resume", run.id, {})


if __name__ == "__main__":
    show()
