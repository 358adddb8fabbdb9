"""The interface of a backend, which plays a model's trials, and the layout of the clock that it keeps.

The clock is an array of 64-bit words that a child process shares with its watchdog, so that a hang or a
crash can be traced to its cell and its trial:

    clock[TRIAL]  is the trial being played. The backend writes it.
    clock[CELL]   is the cell being played. The caller of the backend writes it.

A word is IDLE when there is no such trial or cell. Set-up counts as idle, and so has no time limit. An
outside engine leaves the clock alone, because its backend times each reply itself.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from steelyard.core.columns import Columns
from steelyard.core.metrics import FieldKind

TRIAL = 0
CELL = 1
IDLE = -1
_CLOCK_WORDS = 2
CLOCK_BYTES = 8 * _CLOCK_WORDS


def private_clock() -> np.ndarray:
    """Return an idle clock that no watchdog reads."""
    return np.full(_CLOCK_WORDS, IDLE, np.int64)


class CellInputs(NamedTuple):
    """Holds all that a backend needs to play one cell."""

    names: Sequence[str]  # These are the parameters' dotted names, in the model's order.
    values: Sequence[Any]  # These are their plain values, as `steelyard.sims.params` defines them.
    seed: int
    kinds: Mapping[str, FieldKind]  # Each field of the result that is known so far has its kind here.
    timeout: float = 60.0  # One trial may take this many seconds.


class Backend(Protocol):
    """Plays a model's trials in compiled code, in the interpreter or in an outside engine."""

    def play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        """Play `count` trials from `start` on. Raise TrialError for the first that fails."""

    def replay(self, inputs: CellInputs, trial: int, clock: np.ndarray, lines: list[str]) -> Columns:
        """Play one trial and add its log to `lines`, even if it fails."""

    def close(self) -> None:
        """End any process that the backend has started."""
