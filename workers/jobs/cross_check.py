"""Holds compiled play against the interpreter, which is what the game's source really means."""

import _thread
import threading

import numpy as np

from steelyard.core.columns import Columns, first_difference, row_at
from steelyard.core.errors import TrialError
from steelyard.sims.backends.base import IDLE, TRIAL, CellInputs
from steelyard.sims.backends.interpreted import InterpretedBackend

PATIENCE_SECONDS = 10.0


class Mismatch(TrialError):
    """The two disagree, so none of this model's compiled results can be trusted."""


def cross_check(
    slow: InterpretedBackend, inputs: CellInputs, trial: int, compiled: dict[str, object], clock: np.ndarray
) -> bool:
    """Raise Mismatch if a trial ends otherwise when interpreted. Return False if that takes too long."""
    cure = "Compiled, a tuple parameter is an array and whole numbers have 64 bits. Use @model(compile=False)"
    try:
        columns = _within(min(PATIENCE_SECONDS, inputs.timeout / 2), slow, inputs, trial, clock)
    except TrialError as error:
        raise Mismatch(trial, f"it plays when compiled, but interpreted it raises {error}. {cure}") from None
    if columns is None:
        return False
    interpreted = row_at(columns, 0)
    if name := first_difference(compiled, interpreted):
        both = f"{name} is {compiled.get(name)} compiled but {interpreted.get(name)} interpreted"
        raise Mismatch(trial, f"{both}. {cure}")
    return True


def _within(
    seconds: float, slow: InterpretedBackend, inputs: CellInputs, trial: int, clock: np.ndarray
) -> Columns | None:
    alarm = threading.Timer(seconds, _thread.interrupt_main)
    try:
        alarm.start()
        try:
            return slow.play(inputs, trial, 1, clock)
        finally:
            alarm.cancel()
            alarm.join()
    except KeyboardInterrupt:
        clock[TRIAL] = IDLE
        return None
