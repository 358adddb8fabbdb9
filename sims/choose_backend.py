"""Chooses the fastest backend that can play a Python model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from steelyard.sims.backends.base import Backend, CellInputs
from steelyard.sims.backends.interpreted import InterpretedBackend
from steelyard.sims.compiler import support
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.param_tree import Paths


class _Candidate(NamedTuple):
    """Describes a backend that may be chosen."""

    why_not: Callable[[PythonModel], str]  # It returns "" if the backend is worth starting.
    start: Callable[[PythonModel, str, CellInputs], Backend]  # It may still raise NotCompilable.


def _start_compiled(model: PythonModel, key: str, inputs: CellInputs) -> Backend:
    from steelyard.sims.compiler.backend import CompiledBackend  # Numba is slow to import.

    return CompiledBackend(model, key, inputs)


# The fastest comes first, and the last plays every model.
_CANDIDATES = (
    _Candidate(why_not=support.all_reasons, start=_start_compiled),
    _Candidate(why_not=lambda model: "", start=lambda model, key, inputs: InterpretedBackend(model)),
)


def read_model(function: Callable[..., Any], paths: Paths | None = None) -> PythonModel:
    """Read a function as a model, and note in its `info` why it is known not to compile.

    Call this before any trial is played, so that the compiler sees the game's globals as they were imported.
    """
    model = PythonModel(function, paths)
    model.info = replace(model.info, reason=support.why_not(model))
    return model


def choose_backend(model: PythonModel, key: str, inputs: CellInputs) -> tuple[Backend, str]:
    """Return the first backend that can play `model`, and why the one before it cannot.

    `key` is a hash of every file of the model. `inputs` is any one of its cells.
    """
    reason = ""
    for candidate in _CANDIDATES:
        if refusal := candidate.why_not(model):
            reason = refusal
            continue
        try:
            return candidate.start(model, key, inputs), reason
        except support.NotCompilable as error:
            reason = str(error)
    raise AssertionError("The last backend plays every model.")
