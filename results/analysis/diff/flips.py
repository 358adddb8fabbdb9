"""Finds the games that came out differently in two runs, and where two logs of one game part."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from steelyard.core.columns import Columns, fields_for, is_missing, row_at
from steelyard.results.analysis.diff.families import in_one_shape
from steelyard.results.analysis.diff.rows import FlippedGame
from steelyard.results.analysis.diff.shares_of_games import column_of, measured_by
from steelyard.results.analysis.diff.sums import gaps
from steelyard.results.runs.run import Run


def side_by_side(
    cells: Sequence[tuple[Run, int]], metrics: Sequence[str]
) -> Iterator[tuple[int, int, list[Columns]]]:
    """Yield the trials that all these cells have, in stretches of (first trial, games, each cell's fields).

    The fields are those that hold `metrics`, for `column_of` to take them from.
    """
    wanted = [*metrics, *map(measured_by, metrics)]
    readers = [
        run.blocks(cell, fields_for(wanted, run.manifest.sweep_of(cell).fields)) for run, cell in cells
    ]
    blocks, start = [next(reader, None) for reader in readers], 0
    while len(held := [block for block in blocks if block]) == len(readers):
        stop = min(block.start + block.count for block in held)
        first, *others = [
            {n: c[start - b.start : stop - b.start] for n, c in b.columns.items()} for b in held
        ]
        for i, other in enumerate(others):
            first, others[i] = in_one_shape(first, other)
        yield start, stop - start, [first, *(in_one_shape(first, other)[1] for other in others)]
        blocks = [next(r, None) if b.start + b.count == stop else b for r, b in zip(readers, held)]
        start = stop


def flipped_games(
    base: Run, head: Run, base_cell: int, head_cell: int, metric: str | None = None, limit: int = 20
) -> list[FlippedGame]:
    """Find the first games that differ in `metric`, which may name a family, or else in any metric.

    Each game comes with its plain metrics, and with the first member in which it differs.
    """
    sweeps = base.manifest.sweep_of(base_cell), head.manifest.sweep_of(head_cell)
    plain = [name for name in sweeps[1].metrics if all(name in sweep.fields for sweep in sweeps)]
    members = [
        member
        for family in sweeps[1].families
        if family in sweeps[0].families
        for member in dict.fromkeys(sweeps[1].members(family) + sweeps[0].members(family))
    ]
    watched = [name for name in plain if metric in (None, name)]
    watched += [member.name for member in members if metric in (None, member.name, member.family)]
    found: list[FlippedGame] = []
    for start, games, sides in side_by_side([(base, base_cell), (head, head_cell)], plain + watched):
        first_differing = np.full(games, -1)
        for place, name in reversed(list(enumerate(watched))):
            first_differing[_differs(*(column_of(side, name, games) for side in sides))] = place
        for i in np.flatnonzero(first_differing >= 0)[: limit - len(found)].tolist():
            shown = [*plain, watched[first_differing[i]]]
            one, other = (row_at({n: column_of(side, n, games) for n in shown}, i) for side in sides)
            found.append({"trial": start + i, "base": one, "head": other})
        if len(found) == limit:
            break
    return found


def _differs(base: np.ndarray, head: np.ndarray) -> np.ndarray:
    never = np.isinf(base) != np.isinf(head)
    return (np.abs(gaps(base, head)) > 0) | (is_missing(base) != is_missing(head)) | never


def parting_line(one: Sequence[str], other: Sequence[str]) -> int | None:
    """Return the number, from 1, of the first line that differs or that only one log has."""
    return next((number for number, (a, b) in enumerate(zip_longest(one, other), 1) if a != b), None)
