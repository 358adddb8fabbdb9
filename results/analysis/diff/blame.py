"""Finds each edit's share of a change, by comparing the head with the head without that edit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steelyard.core.wording import ROUNDING_ERROR
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.analysis.diff.flips import side_by_side
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.diff.pairing import differences, pair_cells
from steelyard.results.analysis.diff.rows import BlameRow, DiffRow
from steelyard.results.analysis.diff.shares_of_games import APPLIES, column_of
from steelyard.results.analysis.diff.sums import gaps
from steelyard.results.format.rows import float_or_none
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import bonferroni
from steelyard.results.stats.means import central_powers, lean_of, mean_interval, merged_powers

INTERACTION = "interaction"
_MOST_ROWS = 200


class Suspect(NamedTuple):
    """An edit that may have caused a change."""

    edit: str
    without: Run | None  # the head with this edit taken back
    problem: str = ""  # why there is no such run


def blamed_rows(found: Diff) -> list[DiffRow]:
    """Return the largest paired changes, which are the ones that get shared out."""
    rows = [row for row in found.by_size() if row["paired"] and not row["metric"].endswith(APPLIES)]
    return rows[:_MOST_ROWS]


def share_out(found: Diff, suspects: Sequence[Suspect]) -> list[BlameRow]:
    """For each blamed row, return an entry for each edit and then one for the interaction that is left.

    The effect of an edit that cannot be taken back alone stays in the interaction.
    """
    rows = blamed_rows(found)
    alpha = bonferroni(found.head.manifest.confidence, len(rows) * (len(suspects) + 1))
    metrics = list(dict.fromkeys(row["metric"] for row in rows))
    head_cells = np.array([row["head_cell"] for row in rows], np.int64)
    cells = np.unique(head_cells)
    entries: list[list[BlameRow]] = [[] for _ in rows]
    moved: list[list[tuple[Run, int]]] = [[] for _ in rows]
    for edit, without, problem in suspects:
        theirs = match_cells(without, found.head)[cells] if without else np.full(len(cells), -1)
        failures = {f.cell: f.message for f in without.manifest.failures} if without else {}
        usable = (theirs >= 0) & ~np.isin(theirs, list(failures))
        places = {cell: place for place, cell in enumerate(cells[usable].tolist())}
        if without:
            paired = pair_cells(without, found.head, np.stack([theirs, cells], axis=1)[usable], metrics)
            effect = differences(paired, alpha)
        for i, (row, head_cell) in enumerate(zip(rows, head_cells.tolist())):
            cell = int(theirs[np.searchsorted(cells, head_cell)])
            if without and head_cell in places:
                at = places[head_cell], metrics.index(row["metric"])
                entries[i].append(_entry(row, edit, effect.delta[at], effect.low[at], effect.high[at]))
                moved[i] += [(without, cell)] * bool(effect.flipped[at])
            else:
                why = problem or failures.get(cell, "the cell does not exist without it")
                entries[i].append(_entry(row, edit, np.nan, np.nan, np.nan, why))
    for row, mine, others in zip(rows, entries, moved):
        mine.append(_entry(row, INTERACTION, *_interaction(found, row, others, alpha)))
    return [entry for mine in entries for entry in mine]


def _entry(
    row: DiffRow, edit: str, delta: float, low: float, high: float, problem: str | None = None
) -> BlameRow:
    noise = ROUNDING_ERROR * max(abs(row["base"] or 0), abs(row["head"] or 0), abs(row["delta"] or 0))
    delta, low, high = (0.0 if abs(value) < noise else value for value in (delta, low, high))
    return BlameRow(
        sweep=row["sweep"],
        labels=row["labels"],
        metric=row["metric"],
        rate=row["rate"],
        base_cell=row["base_cell"],
        head_cell=row["head_cell"],
        edit=edit,
        delta=float_or_none(delta),
        low=float_or_none(low),
        high=float_or_none(high),
        share=float_or_none(delta / row["delta"] + 0.0)
        if row["delta"]
        else None,  # Adding 0 turns -0 into 0.
        problem=problem,
    )


def _interaction(
    found: Diff, row: DiffRow, others: list[tuple[Run, int]], alpha: float
) -> tuple[float, float, float]:
    """Return the mean of each game's shift less its edits' effects, and the ends of its interval."""
    metric, base_cell, head_cell = row["metric"], row["base_cell"], row["head_cell"]
    assert base_cell is not None and head_cell is not None  # A changed cell is in both runs.
    largest = max(abs(value or 0) for value in (row["base"], row["head"], row["delta"]))
    unit = 2.0 ** int(np.frexp(largest)[1] - 1)  # In this unit, powers do not overflow.
    n, mean, powers = 0, 0.0, np.zeros(3)
    for _, games, sides in side_by_side(
        [(found.head, head_cell), (found.base, base_cell), *others], [metric]
    ):
        head, base, *without = (column_of(side, metric, games) for side in sides)
        left = (gaps(base, head) - sum(gaps(each, head) for each in without)) / unit
        if len(left := left[~np.isnan(left)]):
            apart, total = left.mean() - mean, n + len(left)
            powers = merged_powers(n, powers, len(left), central_powers(left), apart)
            n, mean = total, mean + apart * len(left) / total
    if n < 2:
        return np.nan, np.nan, np.nan
    low, high = mean_interval(mean, np.sqrt(powers[0] / (n - 1)), n, lean_of(n, powers), alpha)
    return mean * unit, float(low) * unit, float(high) * unit
