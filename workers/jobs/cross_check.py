"""Holds compiled play against the interpreter, which is what the game's source really means."""

import numpy as np

from steelyard.core.columns import first_difference, row_at
from steelyard.core.errors import TrialError
from steelyard.sims.backends.base import CellInputs
from steelyard.sims.backends.interpreted import InterpretedBackend
from steelyard.workers.jobs.alarm import within

PATIENCE_SECONDS = 10.0


class Mismatch(TrialError):
    """The two disagree, so none of this model's compiled results can be trusted."""


def cross_check(
    slow: InterpretedBackend, inputs: CellInputs, trial: int, compiled: dict[str, object], clock: np.ndarray
) -> bool:
    """Raise Mismatch if a trial ends otherwise when interpreted. Return False if that takes too long."""
    cure = "Compiled, a tuple parameter is an array and whole numbers have 64 bits. Use @model(compile=False)"
    try:
        columns = within(
            min(PATIENCE_SECONDS, inputs.timeout / 2), lambda: slow.play(inputs, trial, 1, clock)
        )
    except TrialError as error:
        raise Mismatch(trial, f"it plays when compiled, but interpreted it raises {error}. {cure}") from None
    if columns is None:
        return False
    interpreted = row_at(columns, 0)
    if name := first_difference(compiled, interpreted):
        both = f"{name} is {compiled.get(name)} compiled but {interpreted.get(name)} interpreted"
        raise Mismatch(trial, f"{both}. {cure}")
    return True
