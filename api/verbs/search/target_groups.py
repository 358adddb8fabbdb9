"""Finds the cells that have to be played to measure each target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from steelyard.core.metrics import SHARE, MetricKind
from steelyard.experiments.changes.knobs import Knob
from steelyard.experiments.planning.matchup import rosters_in
from steelyard.experiments.planning.plan import Plan, SweepPlan
from steelyard.results.analysis.matchups.seating import Field
from steelyard.results.format.bands import AGAINST, BASELINE, Band
from steelyard.results.format.baselines import base_places
from steelyard.results.format.manifest import SweepRecord
from steelyard.verbs.search.objective import Target


@dataclass(frozen=True, eq=False)
class TargetGroup:
    """Targets that the same cells measure: those of one cell, of a cell and its baseline, or of a matchup."""

    sweep_plan: SweepPlan
    cells: list[int]  # These are places in the sweep.
    targets: list[Target]
    knobs: list[int]  # These are the places of the knobs that feed the cells.
    roster: Field | None = None
    picks: Sequence[int] = ()  # These are places among the roster's picks, one for each target.

    @property
    def is_contrast(self) -> bool:
        """Whether its targets judge the first of its two cells against the second."""
        return self.targets[0].band.stat == BASELINE


def find_groups(plan: Plan, knobs: Sequence[Knob]) -> list[TargetGroup]:
    """Return the targets of a plan, in groups. An accepted band makes no target."""
    groups: list[TargetGroup] = []
    for sweep_plan in plan.sweep_plans:
        groups += _cell_groups(plan, sweep_plan, knobs)
        groups += _baseline_groups(plan, sweep_plan, knobs)
        groups += _matchup_groups(plan, sweep_plan, knobs)
    return groups


def _cell_groups(plan: Plan, sweep_plan: SweepPlan, knobs: Sequence[Knob]) -> Iterator[TargetGroup]:
    sweep = sweep_plan.sweep
    for place, cell in enumerate(plan.cells_of(sweep)):
        targets = [
            Target(sweep.name, cell.labels, band, _is_rate(sweep, band))
            for band in cell.bands
            if band.stat not in AGAINST and not band.accepted
        ]
        if targets:
            yield TargetGroup(sweep_plan, [place], targets, knobs_feeding(knobs, sweep.name, [place]))


def _baseline_groups(plan: Plan, sweep_plan: SweepPlan, knobs: Sequence[Knob]) -> Iterator[TargetGroup]:
    sweep, cells = sweep_plan.sweep, plan.cells_of(sweep_plan.sweep)
    bases = base_places(sweep.baseline, [cell.labels for cell in cells]) if sweep.baseline else {}
    for place, base in bases.items():
        targets = [
            Target(sweep.name, cells[place].labels, band, _is_rate(sweep, band))
            for band in cells[place].bands
            if band.stat == BASELINE and not band.accepted
        ]
        if targets:
            pair = [place, base]
            yield TargetGroup(sweep_plan, pair, targets, knobs_feeding(knobs, sweep.name, pair))


def _is_rate(sweep: SweepRecord, band: Band) -> bool:
    return band.stat == SHARE or (sweep.kind_of(band.metric) or MetricKind.UNKNOWN).is_rate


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
