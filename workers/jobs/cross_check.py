"""Holds compiled play against the interpreter, which is what the game's source really means.

Each block of compiled trials earns a share of its time, and spends that on playing some of them again: by
turns its most extreme games and ones picked at random. So the checks spread over all of a run and its cells.
"""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import zip_longest

import numpy as np

from steelyard.core.columns import Columns, length, row_at
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import Failure, SweepRecord
from steelyard.results.format.parts import TrialBlock
from steelyard.sims.backends.base import CellInputs
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.alarm import within

_PATIENCE_SECONDS = 10.0
_SHARE, _BUILT_IN_SHARE = 0.03, 0.01  # of the time of compiled play
_LEAST_SECONDS = 0.02  # A user's sweep gets this much more, so that a short one is checked too.
_WINDOW_SECONDS = 0.0005  # Quick trials are checked several in a row, for about this long.
_MOST_IN_A_WINDOW = 32
_earned: dict[str, float] = defaultdict(float)  # the seconds that this process has yet to spend, by model


class Mismatch(Exception):
    """The two disagree, so none of this model's compiled results can be trusted."""

    def __init__(self, cell: int, trial: int, message: str) -> None:
        super().__init__(message)
        self.failure = Failure(cell, trial, message)


class CrossCheck:
    """Checks the compiled trials of one sweep. Its methods raise Mismatch."""

    def __init__(
        self, loader: GameLoader, sweep: SweepRecord, inputs_of: Callable[[int], CellInputs]
    ) -> None:
        self._loader, self._sweep, self._inputs_of = loader, sweep, inputs_of
        self._interpreter = loader.plain_backend(sweep.model)
        self._patience = min(_PATIENCE_SECONDS, sweep.timeout / 2)

    def first_trial(self, cell: int, compiled: Columns) -> bool:
        """Check a cell's first trial. Return False if the interpreter takes too long for it."""
        first = {name: column[:1] for name, column in compiled.items()}
        return bool(within(self._patience, lambda: self._compare(cell, 0, first)))

    def sample(self, block: TrialBlock, seconds: float, cost: float) -> None:
        """Check some of a block that took `seconds` to play. An interpreted trial takes about `cost`."""
        sweep, key = self._sweep, self._sweep.model.key
        if sweep.model.built_in:
            _earned[key] += seconds * _BUILT_IN_SHARE
        else:
            _earned[key] += seconds * _SHARE + _LEAST_SECONDS * length(block.columns) / (
                sweep.size * sweep.trials
            )
        if _earned[key] >= cost:
            began = time.process_time()
            within(self._patience, lambda: self._check_until(began + _earned[key] - cost, block, cost))
            _earned[key] -= time.process_time() - began

    def _check_until(self, deadline: float, block: TrialBlock, cost: float) -> None:
        width = max(1, min(_MOST_IN_A_WINDOW, int(_WINDOW_SECONDS / cost)))
        for row, count in _windows(block, width):
            columns = {name: column[row : row + count] for name, column in block.columns.items()}
            self._compare(block.cells[row // block.count], block.start + row % block.count, columns)
            if time.process_time() > deadline:
                return

    def _compare(self, cell: int, start: int, compiled: Columns) -> bool:
        """Compare consecutive trials exactly, down to the last digit of a float, and return True."""
        count = length(compiled)
        try:
            interpreted = self._interpreter.play(self._inputs_of(cell), start, count, self._loader.clock)
        except TrialError as error:
            raise Mismatch(
                cell, error.trial, f"it plays when compiled, but interpreted it raises {error}"
            ) from None
        if not all(_are_identical(column, interpreted.get(name)) for name, column in compiled.items()):
            for game in range(count):
                one, other = row_at(compiled, game), row_at(interpreted, game)
                for name in (name for name in one if one[name] != other.get(name)):
                    both = f"{name} is {one[name]} compiled but {other.get(name)} interpreted"
                    raise Mismatch(cell, start + game, both)
        return True


def _are_identical(one: object, other: object) -> bool:
    if not (isinstance(one, np.ndarray) and isinstance(other, np.ndarray)):
        return False
    return one.dtype == other.dtype and one.tobytes() == other.tobytes()


def _windows(block: TrialBlock, width: int) -> Iterator[tuple[int, int]]:
    """Yield (first row, count) until the whole block is covered. No window reaches into the next cell."""
    chance = random.Random(f"{block.cells[0]} {block.start}")
    kinds = [_extreme_rows(block, chance), _random_windows(block, width, chance)]
    chance.shuffle(kinds)  # A slow game may afford only one.
    return (window for pair in zip_longest(*kinds) for window in pair if window)


def _extreme_rows(block: TrialBlock, chance: random.Random) -> Iterator[tuple[int, int]]:
    numbers = [each for each in block.columns.values() if isinstance(each, np.ndarray)]
    picks = [(column, pick) for column in numbers for pick in (np.argmax, np.argmin)]
    for column, pick in chance.sample(picks, len(picks)):
        yield int(pick(np.nan_to_num(column) if column.dtype.kind == "f" else column)), 1


def _random_windows(block: TrialBlock, width: int, chance: random.Random) -> Iterator[tuple[int, int]]:
    in_a_cell = -(-block.count // width)
    total, seen = in_a_cell * len(block.cells), set[int]()
    while len(seen) < total:
        if (window := chance.randrange(total)) not in seen:
            seen.add(window)
            place, offset = window // in_a_cell, window % in_a_cell * width
            yield place * block.count + offset, min(width, block.count - offset)
