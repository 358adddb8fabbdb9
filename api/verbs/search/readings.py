"""Reads the targets of a search from a run that has played their cells."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from steelyard.core.members import EVERY, split_name
from steelyard.core.metrics import Shape
from steelyard.results.analysis.contrasts.baselines import contrasts_of
from steelyard.results.analysis.diff.changes import judge_pairs
from steelyard.results.analysis.diff.rows import CellPair
from steelyard.results.analysis.matchups.analysis import field_rows, unplayable
from steelyard.results.analysis.matchups.scores import ScoreSheet
from steelyard.results.analysis.tuning import BandReading
from steelyard.results.format.bands import Band, with_members
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha
from steelyard.results.stats.verdicts import verdict_of
from steelyard.verbs.search.objective import Readings
from steelyard.verbs.search.target_groups import TargetGroup

Played = Sequence[tuple[TargetGroup, list[int]]]  # Each group comes with its cells' numbers in the run.
_Changes = Mapping[tuple[int | None, int | None, str], Mapping[str, Any]]  # by cell, baseline and metric


def read_groups(
    run: Run, played: Played, usual: Container[tuple[str, str]] | None = None
) -> list[list[Readings]]:
    """Return the readings of each group's targets.

    A search plays many candidates in one run, and a member that one of them brings is 0 for all the others.
    So it gives `usual`, the sweep and name of each member that today's values bring: a band on `family[*]`
    then judges those, and the ones that the cell itself has.
    """
    reader = _Reader(run, played, usual)
    return [reader.read(group, cells) for group, cells in played]


def _no_figure(verdict: str) -> BandReading:
    return BandReading(value=None, low=None, high=None, n=0, planned_trials=0, verdict=verdict, never=0.0)


class _Reader:
    def __init__(self, run: Run, played: Played, usual: Container[tuple[str, str]] | None) -> None:
        self._run, self._usual = run, usual
        self._failed = {failure.cell for failure in run.manifest.failures}
        self._rows: dict[tuple[int, str], dict[str, dict[str, Any]]] = defaultdict(dict)
        for row in run.measures.to_pylist():
            if row["verdict"]:
                self._rows[row["cell"], row["stat"]][row["metric"]] = row
        if pairs := [cells for group, cells in played if group.is_contrast]:
            bands = [target.band for group, _ in played if group.is_contrast for target in group.targets]
            self._changes = _changes(run, pairs, bands) if usual is not None else _own_changes(run)
        by_sides: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for group, cells in played:
            if group.roster:
                by_sides[tuple(group.roster.sides)] += cells
        self._sheets = {sides: ScoreSheet(run, cells, sides) for sides, cells in by_sides.items()}

    def read(self, group: TargetGroup, cells: list[int]) -> list[Readings]:
        if not self._failed.isdisjoint(cells):
            found: list[Readings] = []
        elif group.roster:
            found = list(self._picks(group, cells))
        elif group.is_contrast:
            found = [self._contrast(cells, target.band) for target in group.targets]
        else:
            found = [self._cell(cells[0], target.band) for target in group.targets]
        return found or [{target.band.metric: _no_figure("failed")} for target in group.targets]

    def _cell(self, cell: int, band: Band) -> Readings:
        rows, member = self._rows[cell, band.stat], split_name(band.metric)
        if member and member.key == EVERY:
            chosen = [row for row in rows.values() if row["family"] == member.family and self._counts(row)]
        else:
            chosen = [rows[band.metric]] if band.metric in rows else []
        trials = self._run.manifest.sweep_of(cell).trials
        return {row["metric"]: _of_row(row, trials) for row in chosen} or {
            band.metric: _no_figure("undecided")
        }

    def _counts(self, row: dict[str, Any]) -> bool:
        if self._usual is None:
            return True
        if row["shape"] == Shape.SERIES:
            return row["n"] > 0
        return bool(row["min"] or row["max"] or row["never"]) or (row["sweep"], row["metric"]) in self._usual

    def _contrast(self, cells: list[int], band: Band) -> Readings:
        sweep, found = self._run.manifest.sweep_of(cells[0]), {}
        for own in with_members([band], sweep):
            if row := self._changes.get((cells[0], cells[1], own.metric)):
                verdict = verdict_of(row["low"], row["high"], band.low, band.high)
                figures = {**row, "value": row["delta"], "n": row["n"] or 0, "never": 0.0, "verdict": verdict}
                found[own.metric] = _of_row(figures, sweep.trials)
        return found or {band.metric: _no_figure("undecided")}

    def _picks(self, group: TargetGroup, cells: list[int]) -> Iterator[Readings]:
        assert group.roster
        roster, sweep = group.roster.renumbered(cells), self._run.manifest.sweep_of(cells[0])
        sheet = self._sheets[tuple(roster.sides)]
        if unplayable(sheet, roster):
            return
        bands = {pick: target.band for pick, target in zip(group.picks, group.targets)}
        alpha = look_alpha(self._run.manifest.confidence, len(sweep.looks))
        field = sheet.field(roster)
        for row in field_rows(roster, field, [bands.get(pick) for pick in range(len(roster.picks))], alpha):
            if row["verdict"]:
                figures = {**row, "value": row["score"], "n": field.games, "never": 0.0}
                yield {"score": _of_row(figures, sweep.trials)}


def _own_changes(run: Run) -> _Changes:
    return {(row["cell"], row["base_cell"], row["metric"]): row for row in contrasts_of(run)}


def _changes(run: Run, pairs: list[list[int]], bands: list[Band]) -> _Changes:
    """Compare each cell of a search with its baseline, in the banded metrics."""
    metrics = {band.metric: None for sweep in run.manifest.sweeps for band in with_members(bands, sweep)}
    distinct = dict.fromkeys((cell, base) for cell, base in pairs)
    cells = [CellPair(sweep="", labels={}, base_cell=base, head_cell=cell) for cell, base in distinct]
    rows = judge_pairs(run, run, cells, list(metrics), {}, looks=1).rows
    return {(row["head_cell"], row["base_cell"], row["metric"]): row for row in rows}


def _of_row(row: dict[str, Any], trials: int) -> BandReading:
    return BandReading(
        value=row["value"],
        low=row["low"],
        high=row["high"],
        n=row["n"],
        planned_trials=trials,
        verdict=row["verdict"],
        never=row["never"] or 0.0,
    )
