"""Finds the cells of two runs that have the same labels."""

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
    left = {(sweep, label_key(base.labels(number))): number for (sweep, _), number in places.items()}
    for number in np.flatnonzero(matched < 0) if left else ():
        matched[number] = left.pop((mine[number][0], label_key(head.labels(int(number)))), -1)
    return matched


def label_key(labels: dict[str, Any]) -> str:
    """Return text that is equal for the same labels, in whatever order, and whether 2 is 2 or 2.0."""
    return repr(_plain(labels))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return [(name, _plain(value[name])) for name in sorted(value)]
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
