"""Checks the `matchup` of a sweep."""

from collections.abc import Mapping, Sequence

from steelyard.core.errors import suggest
from steelyard.core.metrics import MetricKind
from steelyard.experiments.planning.cells import Cell, SweepCells
from steelyard.results.analysis.matchups.roster import Roster, rosters, side_axes


def rosters_in(sides: Sequence[str], sweep_cells: SweepCells, cells: Sequence[Cell]) -> list[Roster]:
    return rosters(sides, sweep_cells.labels, {i: cell.labels for i, cell in enumerate(cells)})


def is_narrowed(sides: Sequence[str], sweep_cells: SweepCells, cells: Sequence[Cell]) -> bool:
    """Say whether `--set` took picks from a side, so that the rest is not the field that the spec means."""
    first, second = side_axes(sides, sweep_cells.labels)
    return any(axis in sweep_cells.overridden for axis in first + second) and any(
        roster.gap or not roster.shared for roster in rosters_in(sides, sweep_cells, cells)
    )


def check_sides(
    sides: Sequence[str], sweep_cells: SweepCells, cells: Sequence[Cell], metrics: Mapping[str, MetricKind]
) -> None:
    """Raise ValueError with the cure unless the sweep plays every pair of picks in both seats."""
    if sides[0] == sides[1]:
        raise ValueError(f'both sides are "{sides[0]}". Name the two groups that oppose each other')
    for side, axes in zip(sides, side_axes(sides, sweep_cells.labels)):
        if not axes and sweep_cells.param_names.knows(side):
            raise ValueError(
                f'"{side}" has no picks. Give them under [sweep.vary]: {side} = {{ table = ... }}'
            )
        if not axes:
            raise ValueError(f'"{side}" is no axis. {suggest(side, sweep_cells.labels)}')
    if metrics and "win" not in metrics:
        raise ValueError(f'the model has no metric "win". Add one that is true when {sides[0]} wins')
    for roster in () if is_narrowed(sides, sweep_cells, cells) else rosters_in(sides, sweep_cells, cells):
        if roster.gap:
            cure = ". To play fewer teams, give each side's axis the same `sample`" * bool(
                sweep_cells.row_axes
            )
            raise ValueError(
                f"it needs every pair in both seats, but {roster.gap}. Vary both sides in full{cure}"
            )
