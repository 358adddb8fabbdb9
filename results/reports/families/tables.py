"""Lays a family out as a table of plain numbers that the reader can sort."""

from steelyard.core.metrics import Shape
from steelyard.results.analysis.families import CellFamily, SweepFamily, evenly
from steelyard.results.format.rows import float_or_none
from steelyard.results.reports.document import Column, DataTable, RichBlock, Unit
from steelyard.results.reports.families.pictures import target
from steelyard.results.reports.families.words import left_out, sides_of

_MOST_ROWS = 1000
_LEAST_CELLS = 4  # Members are left out sooner than to show fewer cells than this.
_MOST_SERIES_CELLS = 16  # Each costs a reading of its trials.


def member_table(family: SweepFamily) -> list[RichBlock]:
    """Return a folded table with a row for each cell and member, and what it leaves out."""
    is_series = family.family.shape is Shape.SERIES
    most_cells = max(_LEAST_CELLS, _MOST_ROWS // len(family.keys))
    sides = sides_of(family, min(most_cells, _MOST_SERIES_CELLS) if is_series else most_cells)
    most_keys = _MOST_ROWS // len(sides)
    places = evenly(len(family.keys), most_keys) if is_series else family.ranked_keys(most_keys)
    rows, targets = [], []
    for label, side in sides.items():
        for place in (place for place in places if side.figures.n[place]):
            cell = {Column("cell"): label} if len(family.cells) > 1 else {}
            rows.append({**cell, **_entries(side, place)})
            targets.append(target(side.cell, side.member(place)))
    columns = [column for column in rows[0] if any(row[column] is not None for row in rows)]
    title = f"{family.name} by {'step' if is_series else 'member'}"
    table = DataTable(title, columns, [[row[c] for c in columns] for row in rows], targets, folded=True)
    is_cut = len(sides) < len(family.cells) or len(places) < len(family.keys)
    return [table, *left_out(family, len(sides), len(places))] if is_cut else [table]


def _entries(side: CellFamily, place: int) -> dict[Column, str | float | None]:
    """Return one member's row. An entry is None where it does not apply."""
    n, mean, low, high, never = (float_or_none(values[place]) for values in side.figures)
    is_rate, key = side.family.kind.is_rate, side.keys[place]
    unit: Unit = "rate" if is_rate else "number"
    entries: dict[Column, str | float | None] = {Column("member"): key}
    if side.family.shape is Shape.SERIES:
        entries = {Column("step", "number"): int(key)}
        if not is_rate:
            spread = side.quantiles
            for title, values in {"median": spread.median, "p10": spread.p10, "p90": spread.p90}.items():
                entries[Column(title, unit)] = float(values[place])
    return entries | {
        Column("share of games" if is_rate else "mean", unit): mean,
        Column("low", unit): low,
        Column("high", unit): high,
        Column("share", "rate"): None if side.shares is None else float(side.shares[place]),
        Column("never", "rate"): never or None,
        Column("n", "number"): n,
    }
