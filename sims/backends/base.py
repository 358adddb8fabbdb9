"""What plays a model's trials: compiled code, the interpreter or an outside engine."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from steelyard.core.columns import Columns

# A player keeps `clock[TRIAL]` at the trial in hand, and `IDLE` during set-up, which has no time limit.
# The clock is memory shared with a watchdog, so that a hang or a crash is traced to its trial.
TRIAL = 0
IDLE = -1


class CellInputs(NamedTuple):
    """One cell, as a player needs it."""

    names: Sequence[str]  # dotted, in the order of the model's parameters
    values: Sequence[Any]  # plain values
    seed: int
    kinds: Mapping[str, str]  # the metrics known so far: bool, int, float, or "" for not yet seen
    timeout: float = 60.0  # seconds that one trial may take


class Backend(Protocol):
    def play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        """Trials `start` onwards. Raises TrialError for the first that fails."""

    def replay(self, inputs: CellInputs, trial: int, clock: np.ndarray, lines: list[str]) -> Columns:
        """One trial. Its log is added to `lines`, also if it fails."""

    def close(self) -> None: ...


def private_clock() -> np.ndarray:
    """A clock that nobody watches."""
    return np.full(1, IDLE, np.int64)


CELL = 1  # the clock's second word; the first is the trial
CLOCK_BYTES = 16
