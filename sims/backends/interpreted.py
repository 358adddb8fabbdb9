"""Plays a Python model as it is."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import numpy.random  # It is seeded for each trial only once it is loaded.

from steelyard.core.columns import Columns, concatenate
from steelyard.core.errors import TrialError
from steelyard.sims.backends.base import CellInputs
from steelyard.sims.backends.seeds import engine_seeds
from steelyard.sims.params import ModelInfo
from steelyard.sims.python.model import Games, Trials
from steelyard.sims.python.outcomes import learn_kinds, to_columns


class Playable(Protocol):
    """A `PythonModel`, or what stands for one that lives in the game's own Python."""

    info: ModelInfo

    def refusal(self, names: Sequence[str], values: Sequence[Any]) -> str | None: ...

    def play(self, trials: Trials, clock: Any) -> Games: ...

    def replay(self, trials: Trials, clock: Any, narrated: bool) -> Games: ...

    def detect_prepared_change(self) -> bool: ...

    @property
    def copies_prepared(self) -> bool: ...


class InterpretedBackend:
    """Calls the model's function once for each trial."""

    def __init__(self, model: Playable) -> None:
        self.model = model
        self._seeds: tuple[tuple[int, int, int], list[int]] = ((0, 0, 0), [])

    def play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        return play_isolated(self.model, self._play, inputs, start, count, clock)

    def _play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        games = self.model.play(self._trials(inputs, start, count), clock.data)
        return _as_columns(games, inputs, start)

    def replay(self, inputs: CellInputs, trial: int, clock: np.ndarray, lines: list[str]) -> Columns:
        games = self.model.replay(self._trials(inputs, trial, 1), clock.data, inputs.narrated)
        lines.extend(games.log)
        return _as_columns(games, inputs, trial)

    def close(self) -> None:
        """Do nothing, since the interpreter starts no process."""

    def _trials(self, inputs: CellInputs, start: int, count: int) -> Trials:
        seed = inputs.seed
        if self._seeds[0] != (seed, start, count):  # The cells of a shard all ask for the same seeds.
            self._seeds = ((seed, start, count), engine_seeds(seed, start, count))
        return Trials(inputs.names, inputs.values, seed, start, self._seeds[1])


def _as_columns(games: Games, inputs: CellInputs, start: int) -> Columns:
    columns = to_columns(games.results, inputs.kinds, start)  # A faulty metric comes before a later failure.
    if games.failure:
        raise TrialError(start + len(games.results), games.failure)
    return columns


def play_isolated(
    model: Playable,
    play: Callable[[CellInputs, int, int, np.ndarray], Columns],
    inputs: CellInputs,
    start: int,
    count: int,
    clock: np.ndarray,
) -> Columns:
    """Play trials with `play`, so that none sees what another did to the result of `prepare`.

    They are played in one call until a game changes that result. From then on, each gets its own copy.
    """
    if not model.copies_prepared:
        try:
            columns = play(inputs, start, count, clock)
        except TrialError:
            if not model.detect_prepared_change():
                raise
        else:
            if not model.detect_prepared_change():
                return columns
    pieces = []
    for trial in range(start, start + count):
        pieces.append(play(inputs, trial, 1, clock))
        inputs = inputs._replace(kinds=learn_kinds(inputs.kinds, pieces[-1]))
    return concatenate(pieces)
