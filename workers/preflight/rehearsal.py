"""Plays a little of every cell before a run leaves this machine, to find the files that its games open."""

import contextlib
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.workers.protocol import Job

if TYPE_CHECKING:
    from steelyard.experiments.planning.plan import Plan
    from steelyard.workers.child.loader import GameLoader
    from steelyard.workers.preflight.planner import GamePlanner

_EVERY_CELL_SECONDS = 20.0  # a sweep, for the first trial of each cell
_MORE_TRIALS_SECONDS = 1.0
_GOLDEN_RATIO = 0.6180339887


def rehearse(plan: "Plan", planner: "GamePlanner") -> None:
    """Raises Grown if the snapshot lacks something. Other kinds of model declare all their files."""
    for sweep in plan.manifest.sweeps:
        if not sweep.model.built_in and not sweep.model.command:
            order = sorted(sweep.cells, key=lambda cell: cell * _GOLDEN_RATIO % 1)  # any prefix is spread
            arguments = (sweep, plan.manifest.seed, [plan.cells[cell].params_json for cell in order])
            timeout = min(sweep.timeout, _EVERY_CELL_SECONDS)
            planner.perform(Job(f"{__name__}:try_cells", sweep.model, arguments, timeout))


def try_cells(
    loader: "GameLoader", model: ModelRecord, sweep: SweepRecord, seed: int, cells: Sequence[str]
) -> None:
    """Runs in a child. Failures are left to the run."""
    backend, deadline = loader.plain_backend(model), time.monotonic() + _EVERY_CELL_SECONDS
    for trial in range(min(sweep.trials, 1000)):
        for place, params in enumerate(cells):
            with contextlib.suppress(TrialError):
                backend.play(loader.inputs(sweep, seed, place, params), trial, 1, loader.clock)
            if time.monotonic() > deadline:
                return
        deadline = min(deadline, time.monotonic() + _MORE_TRIALS_SECONDS)
