"""Names runs, lets the visitor choose one, and shows how far it has got."""

from collections.abc import Sequence
from datetime import datetime
from textwrap import shorten

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data import versions
from steelyard.dashboard.data.runs import RunList, list_runs, open_run, state_of
from steelyard.dashboard.widgets import links, live, page
from steelyard.results.analysis.overview import problems, unrepeatable_warnings
from steelyard.results.analysis.unproduced import unproduced_warnings
from steelyard.results.format.manifest import SPECS
from steelyard.results.reports.phrases import short_commit
from steelyard.results.runs.run import Run
from steelyard.results.store import open_store

_MOST_NOTICES = 8
_PURPOSE_NAMES = {"what_if": "what if"}


def started(run: Run) -> str:
    """Return when the run began, in this machine's time zone."""
    return f"{datetime.fromisoformat(run.manifest.created).astimezone():%Y-%m-%d %H:%M}"


def name(run: Run, spec_title: str = "") -> str:
    """Return the name of the run's spec, with the verb that made the run if that is not `run`."""
    purpose = run.manifest.purpose
    made_by = "" if purpose == "run" else f" ({_PURPOSE_NAMES.get(purpose, purpose)})"
    return (spec_title or run.manifest.name) + made_by


def spec(run: Run) -> str:
    """Return the run's spec as it is written in a command."""
    file = run.manifest.spec
    return file.removeprefix(f"{SPECS}/").removesuffix(".toml") if file.startswith(f"{SPECS}/") else file


def newest(runs: Sequence[Run]) -> Run:
    """Return the newest run of a spec as written. A what-if or a search's step is only a last resort."""
    return next((run for run in runs if run.manifest.as_written), runs[0])


def titles(runs: Sequence[Run]) -> dict[str, str]:
    """Return by id what tells each run from the others: its spec, `--set`, commit, seed and time."""
    specs, subjects = versions.spec_titles(runs), versions.commit_subjects(runs)
    seeds: dict[str, set[int]] = {}
    for run in runs:
        seeds.setdefault(specs[run.id], set()).update([run.manifest.seed] * run.manifest.as_written)
    found = {}
    for run in runs:
        parts = [
            name(run, specs[run.id]),
            versions.set_text(run.manifest.overrides),
            commit(run, subjects),
            f"seed {run.manifest.seed}" * (len(seeds[specs[run.id]]) > 1),
            started(run),
            run.id,
        ]
        found[run.id] = " · ".join(filter(None, parts))
    return found


def title(run: Run) -> str:
    return titles([run])[run.id]


def commit(run: Run, subjects: dict[str, str]) -> str:
    """Name the run's commit with its subject, such as "0a1b2c3d Weaken the Witch, with edits"."""
    subject = shorten(subjects.get(run.manifest.commit or "", ""), 72, placeholder="…")
    if not subject:
        return short_commit(run)
    return f"{(run.manifest.commit or '')[:8]} {subject}" + ", with edits" * run.manifest.dirty


def require_runs() -> list[Run]:
    """Return the store's runs. If there are none, say what to do next and end the page."""
    found = list_runs()
    if not found.runs:
        _say_empty(found)
        live.redraw_on_change(lambda: list_runs().runs, [])
        st.stop()
    return found.runs


def _say_empty(found: RunList) -> None:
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
    try:
        run = open_run(links.read(key) or default.id)
    except Exception:
        if st.button(f"Open {page.plain(name(default))} instead", key=f"instead {key}"):
            links.write({key: default.id}, without=resets)
            st.rerun()
        raise
    links.write({key: run.id})
    offered = titles([*runs, run])
    links.choice(label, key, list(offered), show=offered.__getitem__, resets=resets)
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
        progress(run)
        live.redraw_on_change(lambda: state_of(open_store().run(run.id)), state_of(run))
    for line in problems(run):
        page.note(line, "unsure" if run.status == "running" else "bad")
    for line in unrepeatable_warnings(run.manifest):
        page.note(line, "bad")
    for line in unproduced_warnings(run.manifest):
        page.note(line, "unsure")
    if notices := run.manifest.notices:
        page.note(wording.some(notices, _MOST_NOTICES, "\n"))
    if run.status == "incomplete" and page.may_run_code():
        links.button("Resume it", "launch")
