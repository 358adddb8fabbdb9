"""Finds the cells of two runs that have the same labels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from steelyard.results.runs.run import Run


def match_cells(base: Run, head: Run) -> np.ndarray:
    """For each head cell, find the base cell with its sweep and labels, or -1."""
    theirs, mine = (
        list(zip(run.cells["sweep"].to_pylist(), run.cells["labels"].to_pylist())) for run in (base, head)
    )
    # Most cells match by their labels' text. Only the others are decoded and compared by value.
    places = {cell: number for number, cell in enumerate(theirs)}
    matched = np.array([places.pop(cell, -1) for cell in mine], np.int64)
    if not places or (matched >= 0).all():
        return matched
    key = matching_key(base, head)
    left = {key(sweep, base.labels(number)): number for (sweep, _), number in places.items()}
    for number in np.flatnonzero(matched < 0).tolist():
        matched[number] = left.pop(key(mine[number][0], head.labels(number)), -1)
    return matched


def matching_key(base: Run, head: Run) -> Callable[[str, dict[str, Any]], tuple[str, str]]:
    """Return a function of a sweep's name and some labels, which is equal for what matches in these runs.

    An axis that `--set` holds at one value in each run tells nothing apart, so its label is passed over.
    """
    held = _held_axes(base, head) if base.manifest.overrides != head.manifest.overrides else set()

    def key(sweep: str, labels: dict[str, Any]) -> tuple[str, str]:
        return sweep, label_key({axis: label for axis, label in labels.items() if (sweep, axis) not in held})

    return key


def _held_axes(*runs: Run) -> set[tuple[str, str]]:
    """Return each (sweep, axis) that has several values in none of the runs."""
    held, varied = set[tuple[str, str]](), set[tuple[str, str]]()
    for run in runs:
        for sweep in run.manifest.sweeps:
            first, *others = run.cell_labels[sweep.first : sweep.cells.stop]
            for axis in sweep.axes:
                varies = any(labels.get(axis) != first.get(axis) for labels in others)
                (varied if varies else held).add((sweep.name, axis))
    return held - varied


def label_key(labels: dict[str, Any]) -> str:
    """Return text that is equal for the same labels, in whatever order, and whether 2 is 2 or 2.0."""
    return repr(_plain(labels))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return [(name, _plain(value[name])) for name in sorted(value)]
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
