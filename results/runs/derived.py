"""What was worked out from a run, kept as JSON in its folder so that no page scans its trials again."""

import contextlib
import json
from collections.abc import Callable
from typing import Any

from steelyard.core.errors import SteelyardError
from steelyard.results.runs.run import Run


def read_json(run: Run, file: str) -> Any:
    """Return the contents of a JSON file in the run's folder, or None if it is missing or damaged."""
    return read_finding(run, file.removesuffix(".json"))


def write_json(run: Run, file: str, data: Any) -> None:
    run.folder.write(file, json.dumps(data).encode())


def read_finding(run: Run, name: str) -> Any:
    """None if the run has none, or it cannot be read."""
    try:
        return json.loads(run.folder.read(f"{name}.json"))
    except (FileNotFoundError, ValueError):
        return None


def write_finding(run: Run, name: str, data: Any) -> None:
    run.folder.write(f"{name}.json", json.dumps(data).encode())


def kept(run: Run, name: str, work_out: Callable[[Run], Any]) -> Any:
    """Worked out on first use. Only a complete run keeps it, and a store that is read-only is no error."""
    if (data := read_finding(run, name)) is None:
        data = work_out(run)
        if run.status == "complete" and run.folder.exists("run.json"):
            with contextlib.suppress(OSError, SteelyardError):
                write_finding(run, name, data)
    return data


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
