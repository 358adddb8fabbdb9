"""The job that plays trials again, with their logs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from steelyard.core.columns import row_at
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.workers.child.loader import GameLoader


class Replay(NamedTuple):
    metrics: dict[str, Any]
    log: list[str]
    error: str = ""  # then there are no metrics, and the log goes as far as the game did


def replay(
    loader: GameLoader, model: ModelRecord, sweep: SweepRecord, seed: int, params: str, trials: Sequence[int]
) -> list[Replay]:
    backend, inputs, replays = loader.plain_backend(model), loader.inputs(sweep, seed, 0, params), []
    for trial in trials:
        lines: list[str] = []
        try:
            replays.append(Replay(row_at(backend.replay(inputs, trial, loader.clock, lines), 0), lines))
        except TrialError as error:
            replays.append(Replay({}, lines, str(error)))
    return replays
