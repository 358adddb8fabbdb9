"""The store's runs, kept between page draws, and the choice of one."""

import time
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.widgets import links, page
from steelyard.results.format.manifest import SPECS
from steelyard.results.reports.run import problems
from steelyard.results.runs.run import Run, UnreadableRun
from steelyard.results.store import Store, open_store

LIVE_SECONDS = 2
_TRUSTED_SECONDS = 60  # for how long a complete run is listed without being read again
_PURPOSES = {"what_if": "what if"}


class Listed(NamedTuple):
    runs: list[Run]  # newest first
    unreadable: list[str]  # what is wrong with each of the others


@st.cache_resource(show_spinner=False)
def _complete_runs(location: str) -> dict[str, tuple[float, Run]]:
    return {}


def store() -> Store:
    return open_store()


def listed() -> Listed:
    """As `Store.scan`, which is too slow to repeat at every click in a store of many runs."""
    folder, now = store().folder / "runs", time.monotonic()
    kept, found = _complete_runs(folder.location), Listed([], [])
    for name in (name for name in folder.names() if not name.startswith(".")):
        expires, run = kept.get(name, (0.0, None))
        try:
            if run is None or expires < now:
                run = Run(folder / name)
                if run.manifest.status == "complete":
                    kept[name] = now + _TRUSTED_SECONDS, run
            found.runs.append(run)
        except UnreadableRun as error:
            if folder.exists(f"{name}/run.json"):
                found.unreadable.append(str(error))
    found.runs.sort(key=lambda run: run.manifest.created, reverse=True)
    return found


def stamp(run: Run) -> tuple[object, ...]:
    """Changes whenever the run's tables do."""
    return run.folder.location, run.status, run.manifest.seconds, len(run.manifest.parts)


@st.cache_resource(max_entries=6, show_spinner=False)
def _loaded(stamp: tuple[object, ...], _run: Run) -> Run:
    return _run


def opened(name: str) -> Run:
    """The run as it stands now, with the tables that earlier draws have read."""
    run = store().run(name)
    return _loaded(stamp(run), run)


def started(run: Run) -> str:
    return f"{datetime.fromisoformat(run.manifest.created).astimezone():%Y-%m-%d %H:%M}"


def commit(run: Run) -> str:
    manifest = run.manifest
    return f"{manifest.commit[:8]}{' with edits' * manifest.dirty}" if manifest.commit else ""


def name(run: Run) -> str:
    purpose = run.manifest.purpose
    return run.manifest.name + ("" if purpose == "run" else f" ({_PURPOSES.get(purpose, purpose)})")


def spec(run: Run) -> str:
    """As it is written in a command."""
    file = run.manifest.spec
    return file.removeprefix(f"{SPECS}/").removesuffix(".toml") if file.startswith(f"{SPECS}/") else file


def is_version(run: Run) -> bool:
    """Whether it plays a spec as written, and is no step of a search or trial of a change."""
    return run.manifest.as_written


def newest(runs: Sequence[Run]) -> Run:
    return next(filter(is_version, runs), runs[0])


def title(run: Run) -> str:
    return " · ".join(filter(None, [name(run), started(run), commit(run), run.id]))


def require_runs() -> list[Run]:
    """Ends the page, with what to do next, if there are none."""
    found = listed()
    if not found.runs:
        say_empty(found)
        st.stop()
    return found.runs


def say_empty(found: Listed) -> None:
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
    """For a link that names none: the run last looked at, or else the newest."""
    return next((run for run in runs if run.id == st.session_state.get("last run")), newest(runs))


def pick(
    label: str, key: str, runs: Sequence[Run], default: Run, resets: Sequence[str] = (), remember: bool = True
) -> Run:
    """The run that the link names under `key`. A default is written there, so the link keeps its meaning."""
    titles = {run.id: title(run) for run in runs}
    try:
        run = opened(links.read(key) or default.id)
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
    most = "at most " * any(len(sweep.looks) > 1 for sweep in run.manifest.sweeps)
    st.progress(min(1.0, done / max(planned, 1)), f"{done:,} of {most}{wording.count(planned, 'game')}")


def say_state(run: Run) -> None:
    """Why the run is not complete. One that is being played redraws the page as it grows."""
    if run.status == "running":
        _follow(run.id, stamp(run))
    for line in problems(run):
        page.note(line, "unsure" if run.status == "running" else "bad")
    if run.status == "incomplete" and page.may_run_code():
        links.button("Resume it", "launch")


@st.fragment(run_every=LIVE_SECONDS)
def _follow(name: str, drawn: tuple[object, ...]) -> None:
    with page.guarded():
        run = store().run(name)
        if st.session_state.get("followed") == drawn != stamp(run):  # never before the page is drawn once
            st.session_state["followed"] = None
            st.rerun()
        st.session_state["followed"] = drawn
        progress(run)
