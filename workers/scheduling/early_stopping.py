"""Stops cells early. It looks at fixed trial counts, so the rows do not depend on how they were played."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa

from steelyard.core.metrics import SHARE, MetricKind
from steelyard.results.analysis.contrasts.baselines import base_cells, baseline_bands, measure_contrasts
from steelyard.results.analysis.matchups.analysis import field_rows, rosters_of, unplayable
from steelyard.results.analysis.matchups.scores import ScoreSheet
from steelyard.results.analysis.matchups.seating import Field
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.summary import with_later_columns
from steelyard.results.runs.recorder import Recorder
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha
from steelyard.results.stats.means import GAMES_TO_TRUST_A_MEAN


class _Figure(NamedTuple):
    """The columns of a summary row that decide whether its cell plays on."""

    cell: int
    kind: str
    stat: str
    n: int
    value: float
    low: float
    high: float
    verdict: str | None
    family: str | None

    @property
    def is_early_mean(self) -> bool:
        """Whether it is a banded mean whose rare values may not have come up yet."""
        is_mean = self.stat == SHARE or (self.stat == "mean" and not MetricKind(self.kind).is_rate)
        return is_mean and self.verdict is not None and self.n < GAMES_TO_TRUST_A_MEAN


def first_goals(recorder: Recorder) -> dict[int, int]:
    """Return the trials that each cell needs for its next look. A resumed cell keeps the one it was near."""
    goals: dict[int, int] = {}
    for sweep in recorder.manifest.sweeps:
        looks = sweep.looks
        if len(looks) == 1:
            goals |= dict.fromkeys(sweep.cells, sweep.trials)
            continue
        for cells, _ in _stopping_groups(recorder, sweep):
            reach = max(map(recorder.reach, cells))
            goals |= dict.fromkeys(cells, next(n for n in looks if n >= reach))
    return goals


def next_goals(recorder: Recorder, reached: Mapping[int, int]) -> dict[int, int]:
    """Return the cells whose answer is still open, with the trials of their next look."""
    manifest = recorder.manifest
    if all(len(sweep.looks) == 1 for sweep in manifest.sweeps):
        return {}
    rows: dict[int, list[_Figure]] = defaultdict(list)
    summary = with_later_columns(recorder.summary())
    for row in summary.select(_Figure._fields).to_pylist():
        rows[row["cell"]].append(_Figure(**row))
    changes = _baseline_verdicts(recorder, summary)
    goals: dict[int, int] = {}
    for sweep in manifest.sweeps:
        for cells, roster in _stopping_groups(recorder, sweep):
            alive = [cell for cell in cells if cell in reached and cell not in recorder.failures]
            if not alive or (trials := reached[alive[0]]) >= sweep.trials:
                continue
            field = _field_verdicts(recorder, sweep, roster) if roster and alive == cells else []
            if not all(_is_settled(sweep, rows[cell], field + changes[cell]) for cell in alive):
                goals |= dict.fromkeys(alive, next(n for n in sweep.looks if n > trials))
    return goals


def _stopping_groups(recorder: Recorder, sweep: SweepRecord) -> Iterator[tuple[list[int], Field | None]]:
    """Yield the groups of cells that stop together. These are a matchup's, or a baseline's with its own."""
    if sweep.matchup:
        return ((roster.played, roster) for roster in rosters_of(recorder.run, sweep))
    bases, groups = base_cells(recorder.run, sweep), defaultdict(list)
    for cell in sweep.cells:
        groups[bases.get(cell, cell)].append(cell)
    return ((cells, None) for cells in groups.values())


def _baseline_verdicts(recorder: Recorder, summary: pa.Table) -> dict[int, list[str]]:
    """Return by cell the verdicts of the bands against a baseline. A baseline has those of its cells too."""
    verdicts: dict[int, list[str]] = defaultdict(list)
    run = Run(recorder.run.folder, recorder.manifest)
    run.cells, run.measures, run.histograms = recorder.run.cells, summary, recorder.histograms
    sweeps = {band.sweep.name: band.sweep for band in baseline_bands(run, []) if len(band.sweep.looks) > 1}
    contrasts = [contrast for sweep in sweeps.values() for contrast in measure_contrasts(run, sweep)]
    for contrast in contrasts:
        if verdict := contrast["band_verdict"]:
            is_early = not contrast["rate"] and (contrast["n"] or 0) < GAMES_TO_TRUST_A_MEAN
            for cell in (contrast["cell"], contrast["base_cell"]):
                verdicts[cell].append("undecided" if is_early else verdict)
    return verdicts


def _field_verdicts(recorder: Recorder, sweep: SweepRecord, roster: Field) -> list[str]:
    bands = roster.bands(recorder.run.cell_bands)
    if roster.gap or not any(bands):
        return []
    sheet = ScoreSheet(recorder.run, roster.played, roster.sides)
    if unplayable(sheet, roster):
        return ["undecided"]
    alpha = look_alpha(recorder.manifest.confidence, len(sweep.looks))
    return [row["verdict"] for row in field_rows(roster, sheet.field(roster), bands, alpha) if row["verdict"]]


def _is_settled(sweep: SweepRecord, rows: list[_Figure], field: list[str]) -> bool:
    """Return whether a cell may stop. With both `until` and `precision`, whichever is met first stops it."""
    if any(row.is_early_mean for row in rows):
        return False
    verdicts = [row.verdict for row in rows if row.verdict] + field
    if sweep.until and "undecided" not in verdicts and (verdicts or sweep.precision is None):
        return True
    # A family that applies to none of the cell's games has rows only because another cell has members.
    rates = [row for row in rows if MetricKind(row.kind).is_rate and (row.n or not row.family)]
    if sweep.precision is None or not rates:  # With no rate, `precision` has no reason to stop early.
        return bool(sweep.until and not verdicts)
    return all(row.n and max(row.high - row.value, row.value - row.low) <= sweep.precision for row in rates)
