"""Jobs that ask a model about itself, or replay it. They run in a child."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from steelyard.core.columns import KINDS, is_missing, row_at
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.sims.backends.base import CellInputs
from steelyard.sims.backends.interpreted import explain
from steelyard.sims.params import ModelInfo
from steelyard.workers.stage import Stage


class Replay(NamedTuple):
    metrics: dict[str, Any]
    log: list[str]
    error: str = ""  # then there are no metrics, and the log goes as far as the game did


def describe(stage: Stage, model: ModelRecord) -> ModelInfo:
    return stage.load(model).info


def check_cells(
    stage: Stage, model: ModelRecord, sweep: SweepRecord, cells: Sequence[str]
) -> tuple[int, str] | None:
    """The place of the first cell that the model refuses, and why."""
    loaded = stage.load(model)
    for place, params in enumerate(cells):
        inputs = stage.inputs(sweep, 0, place, params)
        try:
            loaded.check(inputs.names, inputs.values)
        except Exception as error:
            return place, str(error) if isinstance(error, ValueError) else explain(error)
    return None


def learn_metrics(
    stage: Stage, model: ModelRecord, sweep: SweepRecord, seed: int, cells: Sequence[str]
) -> dict[str, str]:
    """Play a little, to see metrics that a model does not declare. Failures are left to the run."""
    backend, kinds, began = stage.plain_backend(model), dict[str, str](), time.monotonic()
    for count in (1, min(sweep.trials, 32)):
        for place, params in enumerate(cells):
            if kinds and time.monotonic() - began > 0.3 / count:
                return kinds
            with contextlib.suppress(TrialError):
                for name, column in backend.play(
                    stage.inputs(sweep, seed, place, params), 0, count, stage.clock
                ).items():
                    kinds[name] = kinds.get(name) or ("" if is_missing(column).all() else KINDS[column.dtype])
        if not kinds:
            break
    return kinds


def replay(
    stage: Stage, model: ModelRecord, sweep: SweepRecord, seed: int, params: str, trials: Sequence[int]
) -> list[Replay]:
    backend, inputs, replays = stage.plain_backend(model), stage.inputs(sweep, seed, 0, params), []
    for trial in trials:
        lines: list[str] = []
        try:
            replays.append(Replay(row_at(backend.replay(inputs, trial, stage.clock, lines), 0), lines))
        except TrialError as error:
            replays.append(Replay({}, lines, str(error)))
    return replays


def try_compiling(stage: Stage, model: ModelRecord) -> str:
    """Why the model does not compile with its defaults; empty if it does."""
    info = stage.load(model).info
    if missing := [param.name for param in info.params if param.required]:
        return f"only a run can tell, since {missing[0]} has no default"
    inputs = CellInputs([p.name for p in info.params], [p.default for p in info.params], 0, info.metrics)
    try:
        kinds = info.metrics or dict.fromkeys(stage.plain_backend(model).play(inputs, 0, 1, stage.clock), "")
        return stage.backend(model, inputs._replace(kinds=kinds))[1]
    except TrialError as error:
        return f"with its defaults it raises {error}"
