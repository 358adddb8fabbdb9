"""What `doctor` asks of a child."""

import time
from typing import NamedTuple

from steelyard.core.columns import Columns
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.workers.stage import Stage


class Played(NamedTuple):
    columns: Columns
    seconds: float = 0.0
    reason: str = ""  # why it is not compiled
    failure: tuple[int, str] | None = None  # the trial, and what went wrong


def play(
    stage: Stage,
    model: ModelRecord,
    sweep: SweepRecord,
    seed: int,
    params: str,
    start: int,
    count: int,
    logged: bool,
) -> Played:
    """With `logged`, trial `start` as `replay` plays it."""
    inputs = stage.inputs(sweep, seed, 0, params)
    try:
        if logged:
            return Played(stage.plain_backend(model).replay(inputs, start, stage.clock, []))
        backend, reason = stage.backend(model, inputs)
        began = time.perf_counter()
        return Played(backend.play(inputs, start, count, stage.clock), time.perf_counter() - began, reason)
    except TrialError as error:
        return Played({}, failure=(error.trial, str(error)))
