"""Finds the cells that have to be played to measure each target, and reads the targets from a run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from steelyard.core.metrics import MetricKind
from steelyard.experiments.changes.knobs import Knob
from steelyard.experiments.planning.matchup import rosters_in
from steelyard.experiments.planning.plan import Plan, SweepPlan
from steelyard.results.analysis.matchups.analysis import field_rows, unplayable
from steelyard.results.analysis.matchups.scores import ScoreSheet
from steelyard.results.analysis.matchups.seating import Field
from steelyard.results.analysis.tuning import BandReading
from steelyard.results.format.bands import AGAINST
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha
from steelyard.verbs.search.objective import Target

_FAILED = BandReading(value=None, low=None, high=None, n=0, planned_trials=0, verdict="failed")


@dataclass(frozen=True, eq=False)
class TargetGroup:
    """Targets that the same cells measure: those of one cell, or those of all the picks of a matchup."""

    sweep_plan: SweepPlan
    cells: list[int]  # These are places in the sweep.
    targets: list[Target]
    knobs: list[int]  # These are the places of the knobs that feed the cells.
    roster: Field | None = None
    picks: Sequence[int] = ()  # These are places among the roster's picks, one for each target.


def find_groups(plan: Plan, knobs: Sequence[Knob]) -> list[TargetGroup]:
    """Return the targets of a plan, in groups. An accepted band makes no target."""
    groups: list[TargetGroup] = []
    for sweep_plan in plan.sweep_plans:
        groups += _cell_groups(plan, sweep_plan, knobs)
        groups += _matchup_groups(plan, sweep_plan, knobs)
    return groups


def _cell_groups(plan: Plan, sweep_plan: SweepPlan, knobs: Sequence[Knob]) -> Iterator[TargetGroup]:
    sweep = sweep_plan.sweep
    for place, cell in enumerate(plan.cells_of(sweep)):
        targets = [
            Target(sweep.name, cell.labels, band, sweep.metrics.get(band.metric, MetricKind.UNKNOWN).is_rate)
            for band in cell.bands
            if band.stat not in AGAINST and not band.accepted
        ]
        if targets:
            yield TargetGroup(sweep_plan, [place], targets, knobs_feeding(knobs, sweep.name, [place]))


def _matchup_groups(plan: Plan, sweep_plan: SweepPlan, knobs: Sequence[Knob]) -> Iterator[TargetGroup]:
    sweep = sweep_plan.sweep
    if not sweep.matchup:
        return
    cell_bands = [cell.bands for cell in plan.cells_of(sweep)]
    for roster in rosters_in(sweep.matchup, sweep_plan.sweep_cells, sweep_plan.cells):
        targets = {
            pick: Target(sweep.name, roster.labels | {side or "pick": name}, band, is_rate=True)
            for pick, ((side, name), band) in enumerate(zip(roster.picks, roster.bands(cell_bands)))
            if band and not band.accepted
        }
        if targets:
            feeding = knobs_feeding(knobs, sweep.name, roster.played)
            yield TargetGroup(sweep_plan, roster.played, [*targets.values()], feeding, roster, [*targets])


def knobs_feeding(knobs: Sequence[Knob], sweep: str, cells: Sequence[int]) -> list[int]:
    """Return the places of the knobs that set a parameter in any of these cells."""
    return [place for place, knob in enumerate(knobs) if any((sweep, cell) in knob.slots for cell in cells)]


def read_groups(run: Run, played: Sequence[tuple[TargetGroup, list[int]]]) -> Iterator[list[BandReading]]:
    """Yield the readings of each group's targets. Each group comes with its cells' numbers in the run."""
    rows = {(row["cell"], row["metric"], row["stat"]): row for row in run.measures.to_pylist()}
    failed = {failure.cell for failure in run.manifest.failures}
    by_sides: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for group, cells in played:
        if group.roster:
            by_sides[tuple(group.roster.sides)] += cells
    sheets = {sides: ScoreSheet(run, cells, sides) for sides, cells in by_sides.items()}
    for group, cells in played:
        sweep = run.manifest.sweep_of(cells[0])
        if not failed.isdisjoint(cells):
            yield [_FAILED] * len(group.targets)
        elif group.roster:
            alpha = look_alpha(run.manifest.confidence, len(sweep.looks))
            sheet = sheets[tuple(group.roster.sides)]
            yield _read_picks(sheet, group.roster.renumbered(cells), group, alpha, sweep.trials)
        else:
            bands = [target.band for target in group.targets]
            yield [_read_row(rows.get((cells[0], band.metric, band.stat)), sweep.trials) for band in bands]


def _read_row(row: dict[str, Any] | None, trials: int) -> BandReading:
    if row is None:
        return _FAILED
    return BandReading(
        value=row["value"],
        low=row["low"],
        high=row["high"],
        n=row["n"],
        planned_trials=trials,
        verdict=row["verdict"],
    )


def _read_picks(
    sheet: ScoreSheet, roster: Field, group: TargetGroup, alpha: float, trials: int
) -> list[BandReading]:
    if unplayable(sheet, roster):
        return [_FAILED] * len(group.targets)
    bands = {pick: target.band for pick, target in zip(group.picks, group.targets)}
    field = sheet.field(roster)
    rows = field_rows(roster, field, [bands.get(pick) for pick in range(len(roster.picks))], alpha)
    return [
        BandReading(
            value=row["score"],
            low=row["low"],
            high=row["high"],
            n=field.games,
            planned_trials=trials,
            verdict=row["verdict"],
        )
        for row in rows
        if row["verdict"] and row["band"]
    ]
