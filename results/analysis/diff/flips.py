"""Finds the games that came out differently in two runs, and where two logs of one game part."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from steelyard.core.columns import Columns, is_missing, row_at
from steelyard.results.analysis.diff.pairing import gaps
from steelyard.results.analysis.diff.rows import FlippedGame
from steelyard.results.runs.run import Run


def side_by_side(
    cells: Sequence[tuple[Run, int]], metrics: Sequence[str]
) -> Iterator[tuple[int, list[Columns]]]:
    """Yield the trials that all these cells have, in stretches of (first trial, each cell's columns)."""
    readers = [run.blocks(cell, metrics) for run, cell in cells]
    blocks, start = [next(reader, None) for reader in readers], 0
    while len(held := [block for block in blocks if block]) == len(readers):
        stop = min(block.start + block.count for block in held)
        absent = np.full(stop - start, np.nan)
        windows = [{n: c[start - b.start : stop - b.start] for n, c in b.columns.items()} for b in held]
        yield start, [{name: window.get(name, absent) for name in metrics} for window in windows]
        blocks = [next(r, None) if b.start + b.count == stop else b for r, b in zip(readers, held)]
        start = stop


def flipped_games(
    base: Run, head: Run, base_cell: int, head_cell: int, metric: str | None = None, limit: int = 20
) -> list[FlippedGame]:
    """Find the first games that differ in `metric`, or in any metric if none is given."""
    known = base.manifest.sweep_of(base_cell).metrics
    metrics = [name for name in head.manifest.sweep_of(head_cell).metrics if name in known]
    found: list[FlippedGame] = []
    for start, (one, other) in side_by_side([(base, base_cell), (head, head_cell)], metrics):
        differing = [_differs(one[name], other[name]) for name in metrics if metric in (None, name)]
        for i in np.flatnonzero(np.any(differing, axis=0))[: limit - len(found)].tolist():
            found.append({"trial": start + i, "base": row_at(one, i), "head": row_at(other, i)})
        if len(found) == limit:
            break
    return found


def _differs(base: np.ndarray, head: np.ndarray) -> np.ndarray:
    return (np.abs(gaps(base, head)) > 0) | (is_missing(base) != is_missing(head))


def parting_line(one: Sequence[str], other: Sequence[str]) -> int | None:
    """Return the number, from 1, of the first line that differs or that only one log has."""
    return next((number for number, (a, b) in enumerate(zip_longest(one, other), 1) if a != b), None)
