"""Keeps the store's runs between page draws, since Streamlit runs a page again at every click."""

import time
from typing import NamedTuple

import streamlit as st

from steelyard.results.runs.run import Run
from steelyard.results.store import open_store

RunState = tuple[object, ...]
_TRUSTED_SECONDS = 60  # A complete run is listed for this long before it is read again.


class RunList(NamedTuple):
    """The runs that can be read, newest first, and what is wrong with each of the others."""

    runs: list[Run]
    unreadable: list[str]


def list_runs() -> RunList:
    """Scan the store, without reading again the complete runs that were read a moment ago."""
    store, now = open_store(), time.monotonic()
    cache = _complete_runs(store.folder.location)
    # Another visitor's thread may add to the cache meanwhile, so this loops over a copy.
    trusted = {run.id: run for expires, run in cache.copy().values() if expires >= now}
    runs, problems = store.scan(trusted)
    for run in runs:
        if run.id not in trusted and run.manifest.status == "complete":
            cache[run.id] = now + _TRUSTED_SECONDS, run
    return RunList(runs, [problems[name] for name in sorted(problems)])


@st.cache_resource(show_spinner=False)
def _complete_runs(location: str) -> dict[str, tuple[float, Run]]:
    """Return a store's cache. By id, it holds the time until which a run is trusted, and the run."""
    return {}


def state_of(run: Run) -> RunState:
    """Return a key for caches, which changes whenever the run's tables do.

    Streamlit leaves an argument out of a cache's key if its name starts with an underscore. So a cached
    function takes this key, and the run itself as `_run`.
    """
    return run.folder.location, run.status, run.manifest.seconds, len(run.manifest.parts), run.manifest.pruned


def open_run(name: str) -> Run:
    """Return the run as it stands now, with the tables that earlier draws have read."""
    run = open_store().run(name)
    return _first_opened(state_of(run), run)


@st.cache_resource(max_entries=6, show_spinner=False)
def _first_opened(state: RunState, _run: Run) -> Run:
    return _run
