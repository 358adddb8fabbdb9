"""Gathers the summary rows of each family, so that it can be shown as one thing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from steelyard.core.columns import as_floats
from steelyard.core.members import Member
from steelyard.core.metrics import Family, Shape
from steelyard.results.analysis.band_status import Urgency, urgency, worst_first
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.tallies import bin_ends
from steelyard.results.runs.run import Run

_MOST_LISTED_MEMBERS = 4
_MOST_SORTED_VALUES = 5_000_000  # A cell whose series has more values than this is not read again.
_SHARES = np.array([0.1, 0.5, 0.9])


class Figures(NamedTuple):
    """The summary's numbers for members. Every array is [cell, key], or [key] for one cell."""

    n: np.ndarray
    mean: np.ndarray
    low: np.ndarray  # This and `high` bound the mean. They are NaN if a band asked for another statistic.
    high: np.ndarray
    never: np.ndarray


class Quantiles(NamedTuple):
    """The spread of each step of a series. A value is infinite among the nevers, and NaN with no games."""

    p10: np.ndarray
    median: np.ndarray
    p90: np.ndarray
    exact: bool  # Otherwise each is the middle of a histogram's bin.


@dataclass(frozen=True, eq=False)
class CellFamily:
    """One family in one cell."""

    run: Run
    cell: int
    name: str
    family: Family
    keys: list[str]
    figures: Figures
    banded: np.ndarray  # the places in the summary of its rows that have a band, the worst first

    @cached_property
    def games(self) -> int:
        """How many games the cell has played, with a value or without."""
        return sum(part.count for part in self.run.manifest.parts if part.holds(self.cell))

    @cached_property
    def shares(self) -> np.ndarray | None:
        """Each member's part of a breakdown's total, unless they are rates or some are negative or never."""
        means = self.figures.mean
        is_amounts = self.family.shape is Shape.BREAKDOWN and not self.family.kind.is_rate
        return means / means.sum() if is_amounts and (means >= 0).all() and means.any() else None

    @cached_property
    def quantiles(self) -> Quantiles:
        """The quantiles of a series, from its histograms or, where those are binned, from its trials."""
        tallies = self.run.histograms
        mine = np.flatnonzero(tallies.cell == self.cell)
        row_of = {tallies.metrics[code]: row for code, row in zip(tallies.metric[mine].tolist(), mine)}
        steps = np.flatnonzero(self.figures.n).tolist()
        tallies = tallies.take(np.array([row_of[self.member(step)] for step in steps], np.int64))
        is_binned = bool(tallies.shift.any())
        if is_binned and self.games * len(self.keys) <= _MOST_SORTED_VALUES and not self.run.lost_parts:
            return self._exact_quantiles()
        ranks = (np.cumsum(tallies.n) - tallies.n)[:, None] + _ranks(tallies.n)
        values = tallies.values[np.searchsorted(np.cumsum(tallies.counts), ranks)]
        found = np.full((len(self.keys), len(_SHARES)), np.nan)
        for step, bins, shift, least, most in zip(steps, values, tallies.shift, tallies.least, tallies.most):
            found[step] = np.clip(np.mean(bin_ends(bins, shift), axis=0), least, most)
        return Quantiles(found[:, 0], found[:, 1], found[:, 2], not is_binned)

    def _exact_quantiles(self) -> Quantiles:
        steps = np.array([int(key) for key in self.keys])
        table, start = np.full((steps.max() + 1, self.games), np.nan), 0
        for block in self.run.blocks(self.cell, [self.name]):
            if self.name in block.columns:
                games, step, values = block.columns[self.name].entries()
                known = step < len(table)  # A run in progress may have met further steps since its summary.
                table[step[known], start + games[known]] = as_floats(values)[known]
            start += block.count
        table = np.sort(table[steps])
        found = np.take_along_axis(table, _ranks((~np.isnan(table)).sum(axis=1)) - 1, axis=1)
        return Quantiles(found[:, 0], found[:, 1], found[:, 2], True)

    def member(self, place: int) -> str:
        return Member(self.name, self.keys[place]).name

    def with_keys(self, keys: list[str]) -> "CellFamily":
        """Return a named family with these members. One that the run never met is 0."""
        place_of = {key: place for place, key in enumerate(self.keys)}
        places = [place_of.get(key, -1) for key in keys]
        absent = self.figures.n.max(), 0.0, np.nan, np.nan, 0.0
        figures = Figures(*(np.append(values, last)[places] for values, last in zip(self.figures, absent)))
        return replace(self, keys=keys, figures=figures)


@dataclass(frozen=True, eq=False)
class SweepFamily:
    """One family in those cells of a sweep in which it has a value."""

    run: Run
    sweep: SweepRecord
    name: str
    family: Family
    keys: list[str]
    cells: np.ndarray
    figures: Figures
    banded: np.ndarray  # the places in the summary of its rows that have a band, the worst first

    def in_cell(self, cell: int) -> CellFamily:
        place = int(np.searchsorted(self.cells, cell))
        figures = Figures(*(values[place] for values in self.figures))
        banded = self.banded[self._cells_of(self.banded) == cell]
        return CellFamily(self.run, cell, self.name, self.family, self.keys, figures, banded)

    def only(self, cells: Sequence[int] | np.ndarray) -> "SweepFamily":
        kept = np.isin(self.cells, cells)
        figures = Figures(*(values[kept] for values in self.figures))
        banded = self.banded[np.isin(self._cells_of(self.banded), cells)]
        return replace(self, cells=self.cells[kept], figures=figures, banded=banded)

    @cached_property
    def means(self) -> np.ndarray:
        """Each member's mean over the cells. It is infinite if some games never got there."""
        means = np.where(self.figures.never > 0, np.inf, np.nan_to_num(self.figures.mean))
        return means.sum(axis=0) / np.maximum((self.figures.n > 0).sum(axis=0), 1)

    @cached_property
    def missed_keys(self) -> list[int]:
        """The places in `keys` of the members that miss a band or are undecided, the worst first."""
        missed = self.banded[urgency(self.run)[self.banded] < Urgency.INSIDE]
        keys, codes = text_codes(self.run.measures["key"])
        place_of = {key: place for place, key in enumerate(self.keys)}
        worst = (keys[code] for code in dict.fromkeys(codes[missed].tolist()))
        return [place_of[key] for key in worst if key in place_of]

    @cached_property
    def missed_cells(self) -> list[int]:
        """The cells that miss a band or are undecided, the worst first. The family's own bands lead."""
        urgencies = urgency(self.run)
        missed = np.flatnonzero(urgencies < Urgency.INSIDE)
        own = self.banded[urgencies[self.banded] < Urgency.INSIDE]
        worst = self._cells_of(np.append(own, worst_first(self.run, missed)))
        return list(dict.fromkeys(worst[np.isin(worst, self.cells)].tolist()))

    def ranked_keys(self, most: int) -> list[int]:
        """Choose the largest members, and some that miss a band. Return their places, the largest first."""
        largest = np.argsort(-np.abs(self.means), kind="stable")[:most].tolist()
        kept = list(dict.fromkeys([*self.missed_keys[: most // 2], *largest]))[:most]
        return sorted(kept, key=lambda place: (-self.means[place], place))

    def telling_cells(self, most: int) -> list[int]:
        """Choose the cells furthest from a band, and then others from the lowest to the highest."""
        if len(self.cells) <= most:
            return self.cells.tolist()
        kept = self.missed_cells[: (most + 1) // 2]
        means = np.nan_to_num(self.figures.mean)
        sizes = means[:, np.argmax(self.means)] if self.family.shape.is_text else means.sum(axis=1)
        others = [cell for cell in self.cells[np.argsort(sizes, kind="stable")].tolist() if cell not in kept]
        return sorted([*kept, *(others[place] for place in evenly(len(others), most - len(kept)))])

    def _cells_of(self, places: np.ndarray) -> np.ndarray:
        return to_numpy(self.run.measures["cell"])[places]


def evenly(count: int, most: int) -> list[int]:
    """Return at most `most` evenly spaced places among `count`, with the first and the last."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int)).tolist()


def _ranks(n: np.ndarray) -> np.ndarray:
    """Return [step, share]: the rank, from 1, of the game that is each quantile, as a band takes it."""
    return np.maximum(1, np.ceil(n[:, None] * _SHARES - 1e-9)).astype(np.int64)


def _has_band(run: Run) -> np.ndarray:
    return ~np.isnan(np.fmax(to_numpy(run.measures["band_low"]), to_numpy(run.measures["band_high"])))


def families_of(run: Run, sweep: SweepRecord) -> list[SweepFamily]:
    """Return the sweep's families, in the order of the game's result."""
    if not sweep.families:
        return []
    first, stop = np.searchsorted(to_numpy(run.measures["cell"]), [sweep.first, sweep.cells.stop]).tolist()
    table = run.measures.slice(first, stop - first)
    (names, name_codes), (keys, key_codes), (stats, stat_codes) = (
        text_codes(table[column]) for column in ("family", "key", "stat")
    )
    is_mean = (np.array(stats) == "mean")[stat_codes]
    n, mean, low, high, never = (to_numpy(table[column]) for column in Figures._fields)
    columns = n, mean, np.where(is_mean, low, np.nan), np.where(is_mean, high, np.nan), never
    cell, has_band = to_numpy(table["cell"]), _has_band(run)[first:stop]
    found = []
    for name, family in sweep.families.items():
        mine = name_codes == (names.index(name) if name in names else -2)
        rows = np.flatnonzero(mine & (n > 0))
        cells, down = np.unique(cell[rows], return_inverse=True)
        codes, firsts, across = np.unique(key_codes[rows], return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        grid = np.full((len(cells), len(codes)), -1)
        grid[down, across] = rows
        grid[down[is_mean[rows]], across[is_mean[rows]]] = rows[is_mean[rows]]
        grid = grid[:, order]
        figures = Figures(
            *(np.where(grid < 0, absent, c[grid]) for c, absent in zip(columns, (0, *[np.nan] * 3, 0)))
        )
        banded = worst_first(run, first + np.flatnonzero(mine & has_band))
        members = [keys[code] for code in codes[order].tolist()]
        found.append(SweepFamily(run, sweep, name, family, members, cells, figures, banded))
    return found


def listed_rows(run: Run) -> np.ndarray:
    """Return for each summary row whether it is listed as a metric of its own.

    Plain metrics are, and so are the banded members of a family that has only a few of them.
    """
    table = run.measures
    if table["family"].null_count == len(table):
        return np.ones(len(table), bool)
    (families, family), (_, sweep), (metrics, metric), (stats, stat) = (
        text_codes(table[column]) for column in ("family", "sweep", "metric", "stat")
    )
    measure = (sweep.astype(np.int64) * len(metrics) + metric) * len(stats) + stat
    banded = np.flatnonzero((family >= 0) & _has_band(run))
    measures, firsts = np.unique(measure[banded], return_index=True)
    owners = (sweep * len(families) + family)[banded[firsts]]
    are_few = np.bincount(owners)[owners] <= _MOST_LISTED_MEMBERS
    return (family < 0) | np.isin(measure, measures[are_few])


def cells_with(run: Run, member: str) -> list[int]:
    """Return the cells in which a member occurs, as `first_game_with` means that."""
    tallies, cells = run.histograms, []
    for row in tallies.rows_of(member).tolist():
        cell = int(tallies.cell[row])
        family = run.manifest.sweep_of(cell).families.get(member.partition("[")[0])
        if family and (family.shape is Shape.SERIES or tallies.least[row] or tallies.most[row]):
            cells.append(cell)
    return sorted(cells)


def first_game_with(run: Run, cell: int, member: str) -> int | None:
    """Return the first trial in which a member occurs: a step is reached, or any other member is not 0."""
    sweep = run.manifest.sweep_of(cell)
    is_step = sweep.families[member.partition("[")[0]].shape is Shape.SERIES
    for block in run.blocks(cell, [member]):
        if member in block.columns:
            values = as_floats(block.columns[member])
            occurs = ~np.isnan(values) & (is_step | (values != 0))
            if occurs.any():
                return block.start + int(np.argmax(occurs))
    return None
