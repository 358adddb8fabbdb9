"""Plays a Python model as it is."""

from collections.abc import Callable

import numpy as np
import numpy.random  # It is seeded for each trial only once it is loaded.

from steelyard.core.columns import Columns, concatenate
from steelyard.core.errors import TrialError
from steelyard.sims.backends.base import CellInputs
from steelyard.sims.backends.clock import IDLE, TRIAL
from steelyard.sims.backends.seeds import engine_seeds
from steelyard.sims.game_log import recording
from steelyard.sims.python.failures import explain
from steelyard.sims.python.generators import seed_globals
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.outcomes import learn_kinds, to_columns
from steelyard.sims.python.result_fields import as_metrics
from steelyard.sims.rng import Rng


class InterpretedBackend:
    """Calls the model's function once for each trial."""

    def __init__(self, model: PythonModel) -> None:
        self.model = model
        self._seeds: tuple[tuple[int, int, int], list[int]] = ((0, 0, 0), [])

    def play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        return play_isolated(self.model, self._play, inputs, start, count, clock)

    def _play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        names, values, seed, kinds, _ = inputs
        model, function = self.model, self.model.function
        # Parameters that a game could change are built anew for each trial, so that nothing leaks.
        rebuild = model.param_tree is None or model.param_tree.mutable
        games = []
        trial = start
        watched = memoryview(clock)  # type: ignore[arg-type]
        try:
            seed_globals(0)
            params, prepared = model.build(names, values), model.prepared(names, values)
            for trial, small_seed in enumerate(self._small_seeds(seed, start, count), start):
                watched[TRIAL] = trial
                seed_globals(small_seed)
                if rebuild:
                    params = model.build(names, values)
                if model.takes_rng:
                    rng = model.generator(small_seed) if model.generator else Rng(seed, trial)
                    result = function(params, rng, *prepared)
                else:
                    result = function(params)
                games.append(as_metrics(result))
        except (Exception, SystemExit) as error:
            to_columns(games, kinds, start)  # An earlier trial may have a faulty metric.
            raise TrialError(trial, explain(error)) from error
        finally:
            watched[TRIAL] = IDLE
        return to_columns(games, kinds, start)

    def replay(self, inputs: CellInputs, trial: int, clock: np.ndarray, lines: list[str]) -> Columns:
        with recording() as logged:
            try:
                return self._play(inputs, trial, 1, clock)
            finally:
                self.model.detect_prepared_change()
                lines.extend(logged)

    def close(self) -> None:
        """Do nothing, since the interpreter starts no process."""

    def _small_seeds(self, seed: int, start: int, count: int) -> list[int]:
        if self._seeds[0] != (seed, start, count):  # The cells of a shard all ask for the same seeds.
            self._seeds = ((seed, start, count), engine_seeds(seed, start, count))
        return self._seeds[1]


def play_isolated(
    model: PythonModel,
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
