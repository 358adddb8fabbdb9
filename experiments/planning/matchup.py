"""Checks the `matchup` of a sweep."""

from collections.abc import Mapping, Sequence

from steelyard.core.errors import suggest
from steelyard.core.metrics import CATEGORY, FieldKind, describe_kind
from steelyard.experiments.planning.cells import Cell, SweepCells
from steelyard.experiments.spec import BandSpec
from steelyard.results.analysis.matchups.roster import side_axes
from steelyard.results.analysis.matchups.seating import Field, Seating, find_fields
from steelyard.results.format.bands import FIELD


def rosters_in(sides: Sequence[str], sweep_cells: SweepCells, cells: Sequence[Cell]) -> list[Field]:
    return find_fields(sides, sweep_cells.labels, {i: cell.labels for i, cell in enumerate(cells)})


def is_narrowed(sides: Sequence[str], sweep_cells: SweepCells, cells: Sequence[Cell]) -> bool:
    """Say whether `--set` took picks from a side, so that the rest is not the field that the spec means."""
    axes = [axis for own in side_axes(sides, sweep_cells.labels) for axis in own]
    return any(axis in sweep_cells.overridden for axis in axes) and any(
        roster.gap or not roster.shared for roster in rosters_in(sides, sweep_cells, cells)
    )


def check_sides(
    sides: Sequence[str],
    sweep_cells: SweepCells,
    cells: Sequence[Cell],
    fields: Mapping[str, FieldKind],
    bands: Sequence[BandSpec],
) -> None:
    """Raise ValueError with the cure unless every pick can be scored, in every seat that it may take."""
    if len(sides) > 2:
        _check_seats(sides, sweep_cells, cells, fields, bands)
    else:
        _check_pairs(sides, sweep_cells, cells, fields)


def _check_winner(sides: Sequence[str], fields: Mapping[str, FieldKind]) -> None:
    cure = f'the name of the seat that won, such as "{sides[0]}", or None for a draw'
    if fields and "winner" not in fields:
        raise ValueError(f'the model has no metric "winner". Add one that is {cure}')
    if (kind := fields.get("winner")) and kind != CATEGORY:
        raise ValueError(f'the metric "winner" is {describe_kind(kind)}. Make it {cure}')


def _check_seats(
    sides: Sequence[str],
    sweep_cells: SweepCells,
    cells: Sequence[Cell],
    fields: Mapping[str, FieldKind],
    bands: Sequence[BandSpec],
) -> None:
    names = sweep_cells.param_names
    for side, axes in zip(sides, side_axes(sides, sweep_cells.labels)):
        if sides.count(side) > 1:
            raise ValueError(f'two seats are "{side}". Name each group once')
        if not axes and not names.knows(side):
            known = dict.fromkeys([*sweep_cells.labels, *sorted(names.groups), *names.params])
            raise ValueError(f'"{side}" is no axis or group. {suggest(side, known)}')
    _check_winner(sides, fields)
    on_field = [band for band in bands if band.against == FIELD]
    named = {
        name.partition(".")[0] for band in on_field for keys in (band.where, *band.accept) for name in keys
    }
    for seating in () if is_narrowed(sides, sweep_cells, cells) else rosters_in(sides, sweep_cells, cells):
        if seating.gap:
            raise ValueError(
                f"it needs every pick in every seat, but {seating.gap}. Play more line-ups, or all of them"
            )
        if on_field and not seating.picks:
            raise ValueError(
                f'against = "field" judges picks, and no seat has any. To judge a seat, write '
                f'metric = "winner[{sides[0]}]"'
            )
        if isinstance(seating, Seating) and seating.shared and not named.isdisjoint(sides[1:]):
            raise ValueError(f"a band against the field names its picks by {sides[0]} alone")


def _check_pairs(
    sides: Sequence[str], sweep_cells: SweepCells, cells: Sequence[Cell], fields: Mapping[str, FieldKind]
) -> None:
    if sides[0] == sides[1]:
        raise ValueError(f'both sides are "{sides[0]}". Name the two groups that oppose each other')
    for side, axes in zip(sides, side_axes(sides, sweep_cells.labels)):
        if not axes and sweep_cells.param_names.knows(side):
            raise ValueError(
                f'"{side}" has no picks. Give them under [sweep.vary]: {side} = {{ table = ... }}'
            )
        if not axes:
            raise ValueError(f'"{side}" is no axis. {suggest(side, sweep_cells.labels)}')
    if "winner" in fields and "win" not in fields:
        _check_winner(sides, fields)
    elif fields and "win" not in fields:
        raise ValueError(f'the model has no metric "win". Add one that is true when {sides[0]} wins')
    for roster in () if is_narrowed(sides, sweep_cells, cells) else rosters_in(sides, sweep_cells, cells):
        if roster.gap:
            cure = ". To play fewer teams, give each side's axis the same `sample`" * bool(
                sweep_cells.row_axes
            )
            raise ValueError(
                f"it needs every pair in both seats, but {roster.gap}. Vary both sides in full{cure}"
            )
