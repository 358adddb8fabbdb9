"""Keeps what was worked out from a run in its folder, so that its trials are not scanned again.

Every cache has a version in its file's name. Raise it whenever the contents change their shape or meaning.
Losing a cache, or being unable to write one, only means that the work is done again.
"""

import contextlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from steelyard.core.errors import SteelyardError
from steelyard.results.runs.run import Run

T = TypeVar("T")
Arrays = dict[str, Any]  # NumPy arrays by name


def read_json(run: Run, file: str) -> Any:
    """Return the contents of a JSON file in the run's folder, or None if it is missing or damaged."""
    try:
        return json.loads(run.folder.read(file))
    except (FileNotFoundError, ValueError):
        return None


def write_json(run: Run, file: str, data: Any) -> None:
    run.folder.write(file, json.dumps(data).encode())


def cached_json(run: Run, name: str, version: int, work_out: Callable[[Run], T]) -> T:
    """Return `work_out(run)`, from the cache if it is there."""
    file = f"{name}-v{version}.json"
    data = read_json(run, file)
    if data is None:
        data = work_out(run)
        _keep(run, file, json.dumps(data).encode())
    return data


def cached_arrays(
    run: Run, name: str, version: int, work_out: Callable[[], Arrays], worth_keeping: Callable[[Arrays], bool]
) -> Arrays:
    """Return `work_out()`, from the cache if it is there."""
    file = f"{name}-v{version}.npz"
    with contextlib.suppress(OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        return dict(np.load(io.BytesIO(run.folder.read(file)), allow_pickle=False))
    arrays = work_out()
    if worth_keeping(arrays):
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        _keep(run, file, buffer.getvalue())
    return arrays


def _keep(run: Run, file: str, data: bytes) -> None:
    """Write a cache, unless the run may still change or has been deleted. A read-only store is no error."""
    with contextlib.suppress(OSError, SteelyardError):
        if run.status == "complete" and run.folder.exists("run.json"):
            run.folder.write(file, data)


def read_finding(run: Run, name: str) -> Any:
    """None if the run has none, or it cannot be read."""
    try:
        return json.loads(run.folder.read(f"{name}.json"))
    except (FileNotFoundError, ValueError):
        return None


def write_finding(run: Run, name: str, data: Any) -> None:
    run.folder.write(f"{name}.json", json.dumps(data).encode())


def tuning(run: Run) -> dict[str, Any] | None:
    """The result of the `tune` that this run confirmed, which is also that command's JSON.

    run, name, found, confidence, seed, search_seed, candidates (how many were tried), reason (why not found)
    changes    {knob: value}; empty if nothing has to change, or if there is no answer
    nearest    {knob: value}: with no answer, the nearest miss
    safe       {knob: [low, high]}, with one knob
    knobs      [{knob, current, value, from, to, step}], `value` being what this run played
    bands      [{sweep, labels, metric, stat, rate, band, before, value, low, high, n, verdict}], as this
               run has them; `before` is the search's estimate with no knob moved
    curve      with one knob, [{value, verdict, bands: [{value, low, high, n, verdict}]}] in rising order;
               each `bands` is in the order of the list above
    conflicts  with no answer, groups of places in `bands` that no candidate met together
    edits      [{knob, value, place, written}]: where each change belongs, and whether it was put there
    notes      sentences for the reader
    rows       this run's rows that have a band, as `show` gives them
    """
    return read_finding(run, "tuning")


def sensitivity(run: Run) -> dict[str, Any] | None:
    """The result of the `sensitivity` that played this run, which is also that command's JSON.

    run, status, name, confidence, notes
    rows       [{sweep, cell, labels, knob, value, step, metric, rate, n, base, head, delta, low, high,
               flipped, verdict, rank}]: what moving `knob` from `value` by `step` did in one cell.
               `rank` counts from 1 among the knobs of that cell and metric; `verdict` is as in a diff
    inert      the knobs whose step changed no game
    """
    return read_finding(run, "sensitivity")
