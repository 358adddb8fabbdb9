"""Plays a Python model in compiled code, and leaves to the interpreter each trial in which that raises.

Compiled code raises wherever it cannot give Python's result, as when a whole number passes 64 bits. The
interpreter then gives that result, or else the game's real error with its line.
"""

from types import FunctionType
from typing import Any

import numpy as np

from steelyard.core.columns import Columns, as_kind, concatenate, is_missing
from steelyard.core.errors import TrialError
from steelyard.core.metrics import KNOWN_KINDS, MetricKind
from steelyard.sims.backends.base import IDLE, TRIAL, CellInputs, private_clock
from steelyard.sims.backends.interpreted import InterpretedBackend, explain, play_isolated, seed_globals
from steelyard.sims.compiler.cache import load_or_compile
from steelyard.sims.compiler.codegen import loop_source
from steelyard.sims.compiler.frozen_globals import globals_digest
from steelyard.sims.compiler.packing import pack
from steelyard.sims.compiler.support import NotCompilable
from steelyard.sims.compiler.value_types import type_of
from steelyard.sims.declarations import is_built_in
from steelyard.sims.python.model import PythonModel
from steelyard.sims.rng import seed_key

_MOST_LOOPS = 12
# A trial that raises leaks its arrays. So compiled play ends once this many have, and over this share.
_MOST_RAISED, _MOST_RAISED_SHARE = 200, 0.02


class CompiledBackend:
    """Plays trials in compiled code, and leaves replays to its interpreter.

    `key` is a hash of every file of the model. `inputs` is any of its cells, and names all the metrics.
    The constructor compiles the model, or raises NotCompilable.
    """

    def __init__(self, model: PythonModel, key: str, inputs: CellInputs) -> None:
        self.model = model
        self.interpreter = InterpretedBackend(model)
        self.why_slow = ""  # It says why the interpreter plays many of the trials, if it does.
        self._key, self._metrics = key, list(inputs.kinds)
        self._source = loop_source(model, self._metrics)
        self._kind_codes = np.zeros(len(self._metrics), np.int64)  # The loop fills these in.
        self._loops: dict[Any, Any] = {}
        self._last: tuple[Any, Any] | None = None  # These are the values of the last cell, and its loop.
        self._played = self._raised = 0
        self._loop_for(inputs, self._prepared(inputs, 0))

    def play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        return play_isolated(self.model, self._play, inputs, start, count, clock)

    def replay(self, inputs: CellInputs, trial: int, clock: np.ndarray, lines: list[str]) -> Columns:
        return self.interpreter.replay(inputs, trial, clock, lines)

    def close(self) -> None:
        """Do nothing, since compiled code starts no process."""

    def _play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        pieces, stop = [], start + count
        while start < stop and self._raised < max(_MOST_RAISED, self._played * _MOST_RAISED_SHARE):
            try:
                out = self.play_until_raised(inputs, start, stop - start, clock)
            except NotCompilable as error:
                self.why_slow = str(error)
                break
            if played := out.shape[1]:
                pieces.append(
                    self._columns(out, inputs) or self.interpreter.play(inputs, start, played, clock)
                )
                start += played
            if start < stop:
                self.model.detect_prepared_change()
                pieces.append(self.interpreter.play(inputs, start, 1, clock))
                start += 1
        if start < stop:
            pieces.append(self.interpreter.play(inputs, start, stop - start, clock))
        return concatenate(pieces)

    def play_until_raised(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> np.ndarray:
        """Return the words that the loop stores, with a row for each metric and a column for each trial."""
        prepared = self._prepared(inputs, start)
        loop = self._loop_for(inputs, prepared)
        out = np.empty((len(self._metrics), count), np.int64)
        try:
            loop(*self._arguments(inputs, start, out, clock), *prepared)
        except Exception as error:
            out = out[:, : max(0, int(clock[TRIAL]) - start)]
            self._raised += 1
            if self._raised >= max(_MOST_RAISED, (self._played + out.shape[1]) * _MOST_RAISED_SHARE):
                self.why_slow = f"in many trials {error}"
        finally:
            clock[TRIAL] = IDLE
        self._played += out.shape[1]
        return out

    def _prepared(self, inputs: CellInputs, trial: int) -> tuple[Any, ...]:
        if not self.model.options.prepare:
            return ()
        try:
            seed_globals(0)
            return self.model.prepared(inputs.names, inputs.values)
        except Exception as error:
            raise TrialError(trial, explain(error)) from error

    def _loop_for(self, inputs: CellInputs, prepared: tuple[Any, ...]) -> Any:
        """Return a loop that was checked for the types in `prepared`, and has the globals as they are now."""
        if self._last and (not prepared or self._last[0] is inputs.values):
            return self._last[1]
        function = self.model.function
        assert isinstance(function, FunctionType)
        key = self._key + ("" if is_built_in(function) else globals_digest(function))
        types = tuple(map(type_of, prepared))
        if (key, types) not in self._loops:
            if len(self._loops) >= _MOST_LOOPS:
                raise NotCompilable(
                    "its prepare gives each cell other types or globals. Return arrays from it"
                )
            no_trials = self._arguments(inputs, 0, np.zeros((1, 0), np.int64), private_clock())
            loop = load_or_compile(self.model, key, self._source, types, (*no_trials, *prepared))
            self._loops[key, types] = loop
        self._last = (inputs.values, self._loops[key, types])
        return self._last[1]

    def _arguments(
        self, inputs: CellInputs, start: int, out: np.ndarray, clock: np.ndarray
    ) -> tuple[Any, ...]:
        words = pack(self.model.info.params, inputs.values)
        key = np.uint64(seed_key(inputs.seed))
        return words, words.view(np.float64), key, start, out.shape[1], out, self._kind_codes, clock

    def _columns(self, out: np.ndarray, inputs: CellInputs) -> Columns | None:
        """Turn the loop's words into columns. Return None if the interpreter has to judge a value."""
        columns = {}
        for name, words, code in zip(self._metrics, out, self._kind_codes.tolist()):
            column = _column(words, KNOWN_KINDS[code], MetricKind(inputs.kinds[name]))
            if column is None:
                return None
            columns[name] = column
        return columns


def _column(words: np.ndarray, stored: MetricKind, declared: MetricKind) -> np.ndarray | None:
    kind = declared or stored
    values = words.view(np.float64) if stored is MetricKind.FLOAT else words
    if stored is MetricKind.FLOAT and not kind.is_rate:
        # A metric that is declared whole may have been an int in Python, which a float no longer holds.
        limit = 2.0**53 if kind is MetricKind.INT else np.inf
        return None if (np.abs(values) >= limit).any() else values
    if kind.is_rate and not stored.is_rate and ((values != 0) & (values != 1) & ~is_missing(values)).any():
        return None
    return as_kind(values, kind)
