"""The interface of a backend, which plays a model's trials."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from steelyard.core.columns import Columns
from steelyard.core.metrics import FieldKind
from steelyard.sims.clock import CLOCK_WORDS, IDLE


def private_clock() -> np.ndarray:
    """Return an idle clock that no watchdog reads."""
    return np.full(CLOCK_WORDS, IDLE, np.int64)


class CellInputs(NamedTuple):
    """Holds all that a backend needs to play one cell."""

    names: Sequence[str]  # These are the parameters' dotted names, in the model's order.
    values: Sequence[Any]  # These are their plain values, as `steelyard.sims.params` defines them.
    seed: int
    kinds: Mapping[str, FieldKind]  # Each field of the result that is known so far has its kind here.
    timeout: float = 60.0  # One trial may take this many seconds.
    narrated: bool = False  # A replay's log also gets what a Python game prints, or sends to `logging`.


class Backend(Protocol):
    """Plays a model's trials in compiled code, in the interpreter or in an outside engine."""

    def play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        """Play `count` trials from `start` on. Raise TrialError for the first that fails."""

    def replay(self, inputs: CellInputs, trial: int, clock: np.ndarray, lines: list[str]) -> Columns:
        """Play one trial and add its log to `lines`, even if it fails."""

    def close(self) -> None:
        """End any process that the backend has started."""
