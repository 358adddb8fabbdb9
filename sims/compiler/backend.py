"""Plays a Python model in compiled code, and leaves to the interpreter each trial in which that raises.

Compiled code raises wherever it cannot give Python's result, as when a whole number passes 64 bits. The
interpreter then gives that result, or else the game's real error with its line.
"""

from types import FunctionType
from typing import Any

import numpy as np

from steelyard.core.columns import Columns, FamilyColumn, as_family, as_kind, concatenate, is_missing, length
from steelyard.core.errors import TrialError
from steelyard.core.members import MOST_MEMBERS
from steelyard.core.metrics import (
    ITEMS,
    KNOWN_KINDS,
    Family,
    MetricKind,
    Shape,
    as_field_kind,
    common_kind,
    is_nested_in,
)
from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.backends.interpreted import InterpretedBackend, play_isolated
from steelyard.sims.clock import IDLE, TRIAL
from steelyard.sims.compiler.cache import load_or_compile
from steelyard.sims.compiler.codegen import loop_source
from steelyard.sims.compiler.family_words import (
    FAMILIES,
    FamilyWords,
    Texts,
    family_column,
    is_doubtful,
    split_words,
)
from steelyard.sims.compiler.frozen_globals import globals_digest
from steelyard.sims.compiler.packing import pack
from steelyard.sims.compiler.support import NotCompilable
from steelyard.sims.compiler.value_types import type_of
from steelyard.sims.declarations import is_built_in
from steelyard.sims.python.failures import explain
from steelyard.sims.python.generators import seed_globals
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.outcomes import learn_kinds
from steelyard.sims.rng import seed_key

_MOST_LOOPS = 12
_ENTRY_WORDS = 1 << 21  # The interpreter plays the trial that finds them full, and the loop then begins anew.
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
        kinds = {name: kind for name, kind in inputs.kinds.items() if not is_nested_in(name, inputs.kinds)}
        self._key, self._metrics = key, list(kinds)
        self._source = loop_source(model, kinds)
        # The loop fills these in: the code of each field's kind and of its family, and the families' entries.
        self._kind_codes = np.zeros(2 * len(kinds), np.int64)
        self._entries = np.empty(_ENTRY_WORDS, np.int64)
        self._texts = Texts()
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

        def keep(piece: Columns) -> None:
            nonlocal inputs, start
            pieces.append(piece)
            start += length(piece)
            if start < stop:  # The next pieces must agree with this one on each field's shape.
                inputs = inputs._replace(kinds=learn_kinds(inputs.kinds, piece))

        while start < stop and self._raised < max(_MOST_RAISED, self._played * _MOST_RAISED_SHARE):
            try:
                out = self.play_until_raised(inputs, start, stop - start, clock)
                columns = self._columns(out, inputs, start, clock) if out.size else None
            except NotCompilable as error:
                self.why_slow = str(error)
                break
            if played := out.shape[1]:
                keep(columns or self.interpreter.play(inputs, start, played, clock))
            if start < stop:
                self.model.detect_prepared_change()
                keep(self.interpreter.play(inputs, start, 1, clock))
        if start < stop:
            keep(self.interpreter.play(inputs, start, stop - start, clock))
        return concatenate(pieces)

    def play_until_raised(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> np.ndarray:
        """Return the words that the loop stores, with a row for each metric and a column for each trial."""
        prepared = self._prepared(inputs, start)
        loop = self._loop_for(inputs, prepared)
        out = np.empty((len(self._metrics), count), np.int64)
        try:
            out = out[:, : loop(*self._arguments(inputs, start, out, clock), *prepared)]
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
        written = out, self._kind_codes, self._entries, clock
        return words, words.view(np.float64), key, start, out.shape[1], *written

    def _columns(self, out: np.ndarray, inputs: CellInputs, start: int, clock: np.ndarray) -> Columns | None:
        """Turn the loop's words into columns. Return None if the interpreter has to judge a value."""
        kind_codes, family_codes = self._kind_codes.reshape(2, -1).tolist()
        families = {
            name: family for name, code in zip(self._metrics, family_codes) if (family := FAMILIES[code])
        }
        written = split_words(families, out[np.flatnonzero(family_codes)], self._entries) if families else {}
        columns: Columns = {}
        for name, words, code in zip(self._metrics, out, kind_codes):
            known = as_field_kind(inputs.kinds[name])
            if name in written:
                columns[name] = self._family(name, written[name], inputs, start, clock)
            elif isinstance(known, MetricKind):
                columns[name] = _column(words, KNOWN_KINDS[code], known)
            elif KNOWN_KINDS[code] is MetricKind.FLOAT and np.isnan(words.view(np.float64)).all():
                columns[name] = as_family(words.view(np.float64), known)  # It is None in every game.
            if columns.get(name) is None:
                return None
        return columns

    def _family(
        self, name: str, words: FamilyWords, inputs: CellInputs, start: int, clock: np.ndarray
    ) -> FamilyColumn | None:
        known = as_field_kind(inputs.kinds[name])
        if words.family == Family(Shape.SERIES, MetricKind.INT) and common_kind(known, ITEMS):
            # Compiled code holds an IntEnum as its number, so only the interpreter can tell items from steps.
            if not len(words.numbers):
                words = words._replace(family=Family(Shape.LIST))
            elif known == ITEMS:
                raise NotCompilable(f"its {name} holds an IntEnum. Use an Enum, or text")
            else:
                return None
        if common_kind(known, words.family) is None or words.lengths.max() > MOST_MEMBERS:
            return None

        def texts_of(game: int) -> list[str]:
            self.model.detect_prepared_change()
            return getattr(self.interpreter.play(inputs, start + game, 1, clock).get(name), "names", [])

        decoded = self._texts.decode(words, texts_of)
        if decoded is None:
            return None
        return family_column(words, known.kind if isinstance(known, Family) else MetricKind.UNKNOWN, *decoded)


def _column(words: np.ndarray, stored: MetricKind, declared: MetricKind) -> np.ndarray | None:
    kind = declared or stored
    values = words.view(np.float64) if stored is MetricKind.FLOAT else words
    if stored is MetricKind.FLOAT and not kind.is_rate:
        return None if is_doubtful(values, kind) else values
    if kind.is_rate and not stored.is_rate and ((values != 0) & (values != 1) & ~is_missing(values)).any():
        return None
    return as_kind(values, kind)
