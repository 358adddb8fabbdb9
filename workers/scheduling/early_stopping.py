"""Early stopping. Looks come at fixed trial counts, so the rows do not depend on how they were played."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from steelyard.results.analysis.matchups.analysis import field_rows, rosters_of, unplayable
from steelyard.results.analysis.matchups.roster import Roster
from steelyard.results.analysis.matchups.scores import ScoreSheet
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.recorder import Recorder
from steelyard.results.stats.intervals import look_alpha

Row = dict[str, Any]


def first_goals(recorder: Recorder) -> dict[int, int]:
    """By cell, the trials to have at the next look. A resumed cell keeps the look it was heading for."""
    goals: dict[int, int] = {}
    for sweep in recorder.manifest.sweeps:
        looks = sweep.looks
        if len(looks) == 1:
            goals |= dict.fromkeys(sweep.cells, sweep.trials)
            continue
        for cells, _ in _companies(recorder, sweep):
            reach = max(map(recorder.reach, cells))
            goals |= dict.fromkeys(cells, next(n for n in looks if n >= reach))
    return goals


def next_goals(recorder: Recorder, reached: Mapping[int, int]) -> dict[int, int]:
    """The cells whose answer is still open, with the trials of their next look."""
    manifest = recorder.manifest
    if all(len(sweep.looks) == 1 for sweep in manifest.sweeps):
        return {}
    rows: dict[int, list[Row]] = defaultdict(list)
    columns = ["cell", "kind", "n", "value", "low", "high", "verdict"]
    for row in recorder.summary().select(columns).to_pylist():
        rows[row["cell"]].append(row)
    goals: dict[int, int] = {}
    for sweep in manifest.sweeps:
        for cells, roster in _companies(recorder, sweep):
            alive = [cell for cell in cells if cell in reached and cell not in recorder.failures]
            if not alive or (trials := reached[alive[0]]) >= sweep.trials:
                continue
            field = _field_verdicts(recorder, sweep, roster) if roster and alive == cells else []
            if not all(_is_settled(sweep, rows[cell], field) for cell in alive):
                goals |= dict.fromkeys(alive, next(n for n in sweep.looks if n > trials))
    return goals


def _companies(recorder: Recorder, sweep: SweepRecord) -> Iterator[tuple[list[int], Roster | None]]:
    """Cells that stop together: those of a matchup, whose scores combine them. Others stop alone."""
    if sweep.matchup:
        return ((roster.played, roster) for roster in rosters_of(recorder.run, sweep))
    return (([cell], None) for cell in sweep.cells)


def _field_verdicts(recorder: Recorder, sweep: SweepRecord, roster: Roster) -> list[str]:
    bands = roster.bands(recorder.run.cells["bands"].to_pylist())
    if roster.gap or not any(bands):
        return []
    sheet = ScoreSheet(recorder.run, roster.played)
    if unplayable(sheet, roster):
        return ["undecided"]
    alpha = look_alpha(recorder.manifest.confidence, len(sweep.looks))
    return [row["verdict"] for row in field_rows(roster, sheet.field(roster), bands, alpha) if row["verdict"]]


def _is_settled(sweep: SweepRecord, rows: list[Row], field: list[str]) -> bool:
    """With both `until` and `precision`, whichever comes first; a cell with no band goes by `precision`."""
    verdicts = [row["verdict"] for row in rows if row["verdict"]] + field
    if sweep.until and "undecided" not in verdicts and (verdicts or sweep.precision is None):
        return True
    rates = [row for row in rows if row["kind"] == "bool"]
    if sweep.precision is None or not rates:  # with no rate, `precision` has no reason to stop early
        return bool(sweep.until and not verdicts)
    return all(
        row["n"] and max(row["high"] - row["value"], row["value"] - row["low"]) <= sweep.precision
        for row in rates
    )
