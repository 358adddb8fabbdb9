"""What `doctor` asks of a child."""

import time
from typing import NamedTuple

from steelyard.core.columns import Columns
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.workers.child.loader import GameLoader


class Sample(NamedTuple):
    columns: Columns
    seconds: float = 0.0
    reason: str = ""  # why it is not compiled
    failure: tuple[int, str] | None = None  # the trial, and what went wrong


def play(
    loader: GameLoader,
    model: ModelRecord,
    sweep: SweepRecord,
    seed: int,
    params: str,
    start: int,
    count: int,
    logged: bool,
) -> Sample:
    """With `logged`, trial `start` as `replay` plays it."""
    inputs = loader.inputs(sweep, seed, 0, params)
    try:
        if logged:
            return Sample(loader.plain_backend(model).replay(inputs, start, loader.clock, []))
        backend, reason = loader.backend(model, inputs)
        began = time.perf_counter()
        return Sample(backend.play(inputs, start, count, loader.clock), time.perf_counter() - began, reason)
    except TrialError as error:
        return Sample({}, failure=(error.trial, str(error)))
