"""What a plan would cost, from playing a few of its trials."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from steelyard.core.errors import InputError
from steelyard.experiments.planning.plan import Plan
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.storage.folder import Folder
from steelyard.workers.jobs.warm_up import WARMED_CELLS, WarmUp, WarmUpResult, spread
from steelyard.workers.preflight.planner import GamePlanner

_STORING_SECONDS = 1.2e-8  # to summarise and write one value


@dataclass
class Cost:
    """What playing one sweep would take. With early stopping, it is the most that it can take."""

    sweep: str
    model: str
    cells: int
    games: int
    to_play: int  # The rest is in the store already, or is equal to another cell.
    compiled: bool | None
    seconds: float | None  # on one core; None if no trial could be played
    bytes: int


def estimate(plan: Plan, planner: GamePlanner, stored: Mapping[str, int]) -> list[Cost]:
    """Return the cost of each sweep. `stored` gives, by key, the number of trials that can be reused."""
    have, costs = dict(stored), []
    for sweep in plan.manifest.sweeps:
        to_play = 0
        for cell in plan.cells_of(sweep):
            to_play += max(0, sweep.trials - have.get(cell.key, 0))
            have[cell.key] = max(sweep.trials, have.get(cell.key, 0))
        result = _measure(plan, planner, sweep) if to_play else WarmUpResult()
        each = [cost + _STORING_SECONDS * len(sweep.metrics) for cost in result.costs.values()]
        seconds = to_play * sum(each) / len(each) if each else None if to_play else 0.0
        compiled = None if result.reason is None else not result.reason
        games, size = sweep.size * sweep.trials, int(to_play * result.bytes_per_row)
        costs.append(Cost(sweep.name, sweep.model.name, sweep.size, games, to_play, compiled, seconds, size))
    return costs


def check_room(plan: Plan, store: Folder, measure: Callable[[], list[Cost]]) -> None:
    """Refuse a run that cannot fit on the disk, even if early stopping ends every cell at its first look.

    Only a run that would not fit at the worst rate is measured.
    """
    free, sweeps = store.free_bytes(), plan.manifest.sweeps
    if free is None or sum(s.size * s.looks[0] * 9 * max(1, len(s.metrics)) for s in sweeps) < free:
        return
    if (needed := sum(cost.bytes * s.looks[0] / s.trials for cost, s in zip(measure(), sweeps))) > free:
        raise InputError(
            f"{plan.manifest.name}: {plan.manifest.planned:,} games need about {needed / 1e9:,.2f} GB of "
            f"disk, and {store.location} has {free / 1e9:,.2f} GB free. "
            "Lower `trials`, or use another --store."
        )


def _measure(plan: Plan, planner: GamePlanner, sweep: SweepRecord) -> WarmUpResult:
    cells = {cell: plan.cells[cell].params_json for cell in spread(list(sweep.cells), WARMED_CELLS)}
    return planner.perform(WarmUp(sweep, plan.manifest.seed, cells, weigh=True)).value or WarmUpResult()
