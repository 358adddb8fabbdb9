"""The job that plays trials again, with their logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from steelyard.core.columns import row_at
from steelyard.core.errors import TrialError
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.base import SweepJob


class Replay(NamedTuple):
    """One trial, played again. If it has an `error` it has no metrics, and its log stops where it did."""

    metrics: dict[str, Any]
    log: list[str]
    error: str = ""


@dataclass(frozen=True)
class ReplayTrials(SweepJob):
    """Plays trials of one cell without compiling, since only then does a game write its log."""

    params: str
    trials: Sequence[int]
    patience: float = 1.0  # Each trial may take this many times the sweep's timeout.
    narrated: bool = False  # The log also gets what a Python game prints, or sends to `logging`.

    @property
    def timeout(self) -> float:
        return self.sweep.timeout * self.patience

    def run(self, loader: GameLoader) -> list[Replay]:
        backend = loader.plain_backend(self.model)
        inputs = loader.inputs(self.sweep, self.seed, 0, self.params)._replace(narrated=self.narrated)
        replays = []
        for trial in self.trials:
            lines: list[str] = []
            try:
                columns = backend.replay(inputs, trial, loader.clock, lines)
                replays.append(Replay(row_at(columns, 0), lines))
            except TrialError as error:
                replays.append(Replay({}, lines, str(error)))
        return replays
