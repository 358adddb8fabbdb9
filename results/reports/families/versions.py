"""Draws a family as the base and the head of a diff have it, in one chart."""

import numpy as np

from steelyard.core import wording
from steelyard.core.members import in_order
from steelyard.core.metrics import Shape
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.families import CellFamily, families_of
from steelyard.results.reports.document import Chart
from steelyard.results.reports.families import pictures
from steelyard.results.reports.phrases import short_name
from steelyard.results.runs.run import Run

_MOST_CELLS, _MOST_BARS = 3, 12


def moved_families(found: Diff) -> list[list[DiffRow]]:
    """Return, for each family that moved, a row for each cell in which it did. The largest come first."""
    cells: dict[tuple[str, str], dict[int | None, DiffRow]] = {}
    for row in found.by_size() + found.by_size("undecided"):
        if row["family"]:
            cells.setdefault((row["sweep"], row["family"]), {}).setdefault(row["head_cell"], row)
    return [list(rows.values()) for rows in cells.values()]


def version_charts(found: Diff, most: int) -> list[Chart]:
    """Chart the families that moved, each in the few cells where it moved most."""
    families = moved_families(found)
    each = min(_MOST_CELLS, max(1, most // max(1, len(families))))
    charts = []
    for moved in families[:most]:
        note = f" (one of {wording.count(len(moved), 'cell')} that moved)" * (len(moved) > each)
        for row in moved[:each]:
            charts += [chart._replace(title=chart.title + note) for chart in charts_of(found, row)]
    if charts and len(families) > most:
        note = f" (drawn: the {most} of {len(families):,} families that moved most)"
        charts[-1] = charts[-1]._replace(title=charts[-1].title + note)
    return charts


def charts_of(found: Diff, row: DiffRow) -> list[Chart]:
    """Chart the family of a diff's row in that row's cell. Only the head's marks can be clicked."""
    base = _in_cell(found.base, row["base_cell"], row["family"])
    head = _in_cell(found.head, row["head_cell"], row["family"])
    if base is None or head is None or base.family.shape is not head.family.shape:
        return []
    title = f"{row['sweep']}: " + ", ".join(filter(None, [head.name, short_name(row["labels"])]))
    if head.family.shape is Shape.SERIES:
        sides = {"base": base, "head": head}
        charts = [pictures.fan(title, sides), *pictures.remaining(f"{title}: games that remain", sides)]
    else:
        keys = in_order({*base.keys, *head.keys})
        base, head = base.with_keys(keys), head.with_keys(keys)
        moves = np.abs(np.nan_to_num(head.figures.mean - base.figures.mean))
        places = np.argsort(-moves, kind="stable")[:_MOST_BARS].tolist()
        if len(places) < len(keys):
            title += f" (the {len(places)} of {len(keys):,} members that moved most)"
        charts = [pictures.bars(title, {"base": base, "head": head}, places)]
    for mark in (mark for chart in charts for mark in chart.marks if mark.y.startswith("base")):
        mark.target = ""
    return charts


def _in_cell(run: Run, cell: int | None, name: str | None) -> CellFamily | None:
    if cell is None:
        return None
    families = families_of(run, run.manifest.sweep_of(cell))
    return next((each.in_cell(cell) for each in families if each.name == name and cell in each.cells), None)
