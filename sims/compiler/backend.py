"""Plays a Python model in compiled code."""

from typing import Any

import numpy as np

from steelyard.core.columns import Columns, as_kind, is_missing
from steelyard.core.errors import TrialError
from steelyard.core.metrics import KNOWN_KINDS, MetricKind
from steelyard.sims.backends.base import IDLE, TRIAL, CellInputs, private_clock
from steelyard.sims.backends.interpreted import InterpretedBackend, explain, play_isolated, seed_globals
from steelyard.sims.compiler.cache import load_or_compile
from steelyard.sims.compiler.codegen import loop_source
from steelyard.sims.compiler.packing import pack
from steelyard.sims.python.model import PythonModel
from steelyard.sims.rng import seed_key


class CompiledBackend:
    """Plays trials in compiled code, and leaves replays to its interpreter.

    `key` is a hash of every file of the model. `inputs` is any of its cells, and names all the metrics.
    The constructor compiles the model, or raises NotCompilable.
    """

    def __init__(self, model: PythonModel, key: str, inputs: CellInputs) -> None:
        self.model = model
        self.interpreter = InterpretedBackend(model)
        self._metrics = list(inputs.kinds)
        self._kind_codes = np.zeros(len(self._metrics), np.int64)  # The loop fills these in.
        source = loop_source(model, self._metrics)
        no_trials = self._arguments(inputs, 0, 0, np.zeros((1, 0), np.int64), private_clock())
        self._loop = load_or_compile(model, key, source, no_trials)

    def play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        return play_isolated(self.model, self._play, inputs, start, count, clock)

    def replay(self, inputs: CellInputs, trial: int, clock: np.ndarray, lines: list[str]) -> Columns:
        return self.interpreter.replay(inputs, trial, clock, lines)

    def close(self) -> None:
        """Do nothing, since compiled code starts no process."""

    def _play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        out = np.empty((len(self._metrics), count), np.int64)
        arguments = self._arguments(inputs, start, count, out, clock)
        try:
            self._loop(*arguments)
        except Exception as error:
            trial = max(start, int(clock[TRIAL]))
            self.model.detect_prepared_change()
            self.interpreter.play(inputs, trial, 1, clock)  # If this fails too, its message has the line.
            cure = "It plays interpreted, so use @model(compile=False) or avoid this"
            message = f"the compiled game raised {type(error).__name__}: {error}. {cure}"
            raise TrialError(trial, message) from error
        finally:
            clock[TRIAL] = IDLE
        return {
            name: _column(name, words, KNOWN_KINDS[code], MetricKind(inputs.kinds[name]), start)
            for name, words, code in zip(self._metrics, out, self._kind_codes.tolist())
        }

    def _arguments(self, inputs: CellInputs, start: int, count: int, out: Any, clock: Any) -> tuple[Any, ...]:
        prepared: tuple[Any, ...] = ()
        if self.model.options.prepare:
            try:
                seed_globals(0)
                prepared = self.model.prepared(inputs.names, inputs.values)
            except Exception as error:
                raise TrialError(start, explain(error)) from error
        words = pack(self.model.info.params, inputs.values)
        key = np.uint64(seed_key(inputs.seed))
        return (words, words.view(np.float64), key, start, count, out, self._kind_codes, clock, *prepared)


def _column(name: str, words: np.ndarray, stored: MetricKind, declared: MetricKind, start: int) -> np.ndarray:
    """Turn the words that the loop stored for one metric into a column, or raise TrialError."""
    kind = declared or stored
    if stored is MetricKind.FLOAT:
        values = words.view(np.float64)
        _refuse(np.isinf(values), name, "infinite", start)
        if not kind.is_rate:
            return values
    else:
        values = words
    if kind.is_rate and not stored.is_rate:
        _refuse((values != 0) & (values != 1) & ~is_missing(values), name, "not true or false", start)
    return as_kind(values, kind)


def _refuse(wrong: np.ndarray, name: str, what: str, start: int) -> None:
    if wrong.any():
        raise TrialError(start + int(wrong.argmax()), f"the metric {name} is {what}")
