"""Names runs, lets the visitor choose one, and shows how far it has got."""

from collections.abc import Sequence
from datetime import datetime

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import RunList, RunState, list_runs, open_run, state_of
from steelyard.dashboard.widgets import links, page
from steelyard.results.analysis.overview import problems, unrepeatable_warnings
from steelyard.results.format.manifest import SPECS
from steelyard.results.reports.phrases import short_commit
from steelyard.results.runs.run import Run
from steelyard.results.store import open_store

LIVE_SECONDS = 2  # A page that follows a run looks at the store this often.
_PURPOSE_NAMES = {"what_if": "what if"}


def started(run: Run) -> str:
    """Return when the run began, in this machine's time zone."""
    return f"{datetime.fromisoformat(run.manifest.created).astimezone():%Y-%m-%d %H:%M}"


def name(run: Run) -> str:
    """Return the name of the run's spec, with the verb that made the run if that is not `run`."""
    purpose = run.manifest.purpose
    return run.manifest.name + ("" if purpose == "run" else f" ({_PURPOSE_NAMES.get(purpose, purpose)})")


def spec(run: Run) -> str:
    """Return the run's spec as it is written in a command."""
    file = run.manifest.spec
    return file.removeprefix(f"{SPECS}/").removesuffix(".toml") if file.startswith(f"{SPECS}/") else file


def newest(runs: Sequence[Run]) -> Run:
    """Return the newest run of a spec as written. A what-if or a search's step is only a last resort."""
    return next((run for run in runs if run.manifest.as_written), runs[0])


def title(run: Run) -> str:
    return " · ".join(filter(None, [name(run), started(run), short_commit(run), run.id]))


def require_runs() -> list[Run]:
    """Return the store's runs. If there are none, say what to do next and end the page."""
    found = list_runs()
    if not found.runs:
        say_empty(found)
        st.stop()
    return found.runs


def say_empty(found: RunList) -> None:
    page.answer("There are no runs yet.")
    for problem in found.unreadable[:5]:
        page.note(problem, "bad")
    page.text(
        "A run plays a spec's games and holds them against its bands. The warden spec is a quick start."
    )
    if page.may_run_code():
        links.button("Launch a run", "launch")
    page.text("In a terminal:", "faint")
    page.listing(["steelyard run warden"])


def current(runs: Sequence[Run]) -> Run:
    """Return the run for a link that names none: the one last looked at, or else the newest."""
    return next((run for run in runs if run.id == st.session_state.get("last run")), newest(runs))


def pick(
    label: str, key: str, runs: Sequence[Run], default: Run, resets: Sequence[str] = (), remember: bool = True
) -> Run:
    """Draw the choice of a run, and return the one that the link names under `key`.

    A default is written into the link, so that the link keeps its meaning when newer runs arrive.
    """
    titles = {run.id: title(run) for run in runs}
    try:
        run = open_run(links.read(key) or default.id)
    except Exception:
        if st.button(f"Open {page.plain(name(default))} instead", key=f"instead {key}"):
            links.forget(*resets)
            links.write(key, default.id)
            st.rerun()
        raise
    links.pin(key, run.id)
    titles.setdefault(run.id, title(run))
    links.choice(label, key, list(titles), run.id, show=titles.__getitem__, resets=resets)
    if remember:
        st.session_state["last run"] = run.id
    return run


def progress(run: Run) -> None:
    done, planned = sum(part.rows for part in run.manifest.parts), run.manifest.planned
    most = "at most " if any(len(sweep.looks) > 1 for sweep in run.manifest.sweeps) else ""
    st.progress(min(1.0, done / max(planned, 1)), f"{done:,} of {most}{wording.count(planned, 'game')}")


def say_state(run: Run) -> None:
    """Say what is amiss with the run. One that is being played redraws the page as it grows."""
    if run.status == "running":
        _follow(run.id, state_of(run))
    for line in problems(run):
        page.note(line, "unsure" if run.status == "running" else "bad")
    for line in unrepeatable_warnings(run.manifest):
        page.note(line, "bad")
    if run.status == "incomplete" and page.may_run_code():
        links.button("Resume it", "launch")


@st.fragment(run_every=LIVE_SECONDS)
def _follow(name: str, drawn: RunState) -> None:
    """Show the run's progress, and redraw the page if the run has changed since it was `drawn`."""
    with page.guarded():
        run = open_store().run(name)
        # The page is drawn in full once before a change of the run may start it again.
        if st.session_state.get("followed") == drawn and state_of(run) != drawn:
            st.session_state["followed"] = None
            st.rerun()
        st.session_state["followed"] = drawn
        progress(run)
