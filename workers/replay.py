"""Plays stored trials again, from their run's own snapshot, and with their logs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from steelyard.core.columns import first_difference
from steelyard.core.errors import InputError, SteelyardError
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.runs.run import Run
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.replay import Replay, ReplayTrials

if TYPE_CHECKING:
    from steelyard.experiments.planning.plan import Plan
    from steelyard.workers.preflight.planner import GamePlanner

_INTERPRETER_PATIENCE = 20  # times the spec's timeout, for a game that was played compiled


def require_cell(run: Run, cell: int) -> None:
    if not 0 <= cell < (size := run.manifest.size):
        raise InputError(
            f"--cell {cell}: run {run.id} has cells 0 to {size - 1}. See: steelyard show {run.id}"
        )


def replay_trials(engine: LocalEngine, run: Run, cell: int, trials: Sequence[int]) -> list[Replay]:
    """Replay trials of a run, and check each against its stored row. One that fails has an `error`."""
    manifest = run.manifest
    require_cell(run, cell)
    sweep = manifest.sweep_of(cell)
    for trial in trials:
        if not 0 <= trial < sweep.trials:
            raise InputError(f"--trial {trial}: cell {cell} has trials 0 to {sweep.trials - 1}.")
    failed = any(failure.cell == cell for failure in manifest.failures)
    patience = 1 if failed or sweep.compiled is False else _INTERPRETER_PATIENCE
    params = run.cells["params"][cell].as_py()
    job = ReplayTrials(sweep, manifest.seed, params, trials, patience, narrated=True)
    reply = engine.perform(job, Snapshot.of_run(run))
    if reply.error:
        raise reply.error
    if reply.crash:
        raise SteelyardError(f"Cell {cell}, trial {max(reply.crash.trial, trials[0])}: {reply.crash.message}")
    replays = reply.value or []
    for trial, replay in zip(trials, replays):
        stored = None if replay.error else run.stored_trial(cell, trial)
        if stored is not None and (name := first_difference(stored, replay.metrics)):
            cure = "@model(compile=False) rules out the compiler. " if sweep.compiled is not False else ""
            raise SteelyardError(
                f"Cell {cell}, trial {trial} does not replay: "
                f"{name} is stored as {stored.get(name)}, but is now "
                f"{replay.metrics.get(name)}. {cure}"
                "To look for stray randomness or state, use: steelyard doctor"
            )
    return replays


def replay_planned(planner: "GamePlanner", plan: "Plan", cell: int, trials: Sequence[int]) -> list[Replay]:
    """Play trials of a plan with their logs, and store nothing. A crash is the `error` of its trial."""
    sweep = plan.manifest.sweep_of(cell)
    reply = planner.perform(ReplayTrials(sweep, plan.manifest.seed, plan.cells[cell].params_json, trials))
    if reply.crash and len(trials) > 1:
        return [game for trial in trials for game in replay_planned(planner, plan, cell, [trial])]
    return [Replay({}, [], reply.crash.message)] if reply.crash else reply.value or []
