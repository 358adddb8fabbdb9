"""Each edit's share of a shift: the head against the head without that edit, game by game."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steelyard.results.analysis.diff.diff import APPLIES, Diff, Row
from steelyard.results.analysis.diff.flips import side_by_side
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.diff.pairing import differences, gaps, pair_cells
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import bonferroni
from steelyard.results.stats.intervals import t_interval

INTERACTION = "interaction"
_MOST_ROWS = 200


class Suspect(NamedTuple):
    edit: str
    without: Run | None  # the head with this edit taken back
    problem: str = ""  # why there is no such run


def blamed_rows(found: Diff) -> list[Row]:
    """The largest changes."""
    return [row for row in found.by_size() if not row["metric"].endswith(APPLIES)][:_MOST_ROWS]


def share_out(found: Diff, suspects: Sequence[Suspect]) -> list[Row]:
    """For each blamed row an entry for each edit, then one for the interaction that is left over.

    An entry has sweep, labels, metric, rate, base_cell, head_cell, edit, delta, low, high, share (of the
    row's own delta) and problem. An edit that cannot be taken back alone has a `problem` and no numbers,
    and its effect stays in the interaction.
    """
    rows = blamed_rows(found)
    alpha = bonferroni(found.head.manifest.confidence, len(rows) * (len(suspects) + 1))
    metrics = list(dict.fromkeys(row["metric"] for row in rows))
    cells = np.unique([row["head_cell"] for row in rows])
    entries: list[list[Row]] = [[] for _ in rows]
    moved: list[list[tuple[Run, int]]] = [[] for _ in rows]
    for edit, without, problem in suspects:
        theirs = match_cells(without, found.head)[cells] if without else np.full(len(cells), -1)
        failures = {f.cell: f.message for f in without.manifest.failures} if without else {}
        usable = (theirs >= 0) & ~np.isin(theirs, list(failures))
        places = {cell: place for place, cell in enumerate(cells[usable].tolist())}
        if without:
            paired = pair_cells(without, found.head, np.stack([theirs, cells], axis=1)[usable], metrics)
            effect = differences(paired, alpha)
        for i, row in enumerate(rows):
            cell = int(theirs[np.searchsorted(cells, row["head_cell"])])
            if without and row["head_cell"] in places:
                at = places[row["head_cell"]], metrics.index(row["metric"])
                entries[i].append(_entry(row, edit, effect.delta[at], effect.low[at], effect.high[at]))
                moved[i] += [(without, cell)] * bool(effect.flipped[at])
            else:
                why = problem or failures.get(cell, "the cell does not exist without it")
                entries[i].append(_entry(row, edit, np.nan, np.nan, np.nan) | {"problem": why})
    for row, mine, others in zip(rows, entries, moved):
        mine.append(_entry(row, INTERACTION, *_interaction(found, row, others, alpha)))
    return [entry for mine in entries for entry in mine]


def _entry(row: Row, edit: str, delta: float, low: float, high: float) -> Row:
    numbers = {"delta": delta, "low": low, "high": high, "share": delta / row["delta"] + 0.0}
    return (
        {name: row[name] for name in ("sweep", "labels", "metric", "rate", "base_cell", "head_cell")}
        | {"edit": edit}
        | {name: float(value) if np.isfinite(value) else None for name, value in numbers.items()}
        | {"problem": None}
    )


def _interaction(
    found: Diff, row: Row, others: list[tuple[Run, int]], alpha: float
) -> tuple[float, float, float]:
    """The mean of each game's shift less its edits' effects, with a t interval."""
    metric, unit = (
        row["metric"],
        2.0 ** int(np.frexp(max(abs(row["base"]), abs(row["head"]), abs(row["delta"])))[1] - 1),
    )
    n, mean, squares = 0, 0.0, 0.0
    for _, sides in side_by_side(
        [(found.head, row["head_cell"]), (found.base, row["base_cell"]), *others], [metric]
    ):
        head, base, *without = (side[metric] for side in sides)
        left = (gaps(base, head) - sum(gaps(each, head) for each in without)) / unit
        if len(left := left[~np.isnan(left)]):
            apart, total = left.mean() - mean, n + len(left)
            squares += left.var() * len(left) + apart**2 * n * len(left) / total
            n, mean = total, mean + apart * len(left) / total
    if n < 2:
        return np.nan, np.nan, np.nan
    low, high = t_interval(mean, np.sqrt(squares / (n - 1)), n, alpha)
    return mean * unit, float(low) * unit, float(high) * unit
