"""Chooses the stored trials that a probe plays again: some of every cell, and those that ended rarely.

The choice is random, so that what one probe misses the next may find. It has no effect on any trial.
"""

import contextlib
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cache
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np

from steelyard.core.columns import Columns, FamilyColumn, as_floats
from steelyard.core.errors import SteelyardError
from steelyard.results.format.manifest import Part
from steelyard.results.format.parts import BLOCK_ROWS, TrialBlock, is_intact, select
from steelyard.results.runs.run import Run

T = TypeVar("T")

_FEWEST_BLOCKS = 4  # This many are read, however long that takes.
_BLOCKS_A_READ = 3
_ORDINARY_WINDOWS = (48, 256)  # Between these limits there is one for each cell.
_WINDOW_TRIALS = 128
_RARE_WINDOWS = 48
_RARE_SHARE = 0.1
_SEARCHES_A_BLOCK = 16


class StoredWindow(NamedTuple):
    """Consecutive trials of one cell, as a run holds them."""

    cell: int
    start: int
    columns: Columns


class _Rows(NamedTuple):
    """Consecutive rows of a block, all of one cell."""

    block: TrialBlock
    first: int
    size: int

    def to_window(self) -> StoredWindow:
        place, offset = divmod(self.first, self.block.count)
        rows = slice(self.first, self.first + self.size)
        columns = {name: column[rows] for name, column in self.block.columns.items()}
        return StoredWindow(self.block.cells[place], self.block.start + offset, columns)


def choose_windows(
    run: Run, parts: Sequence[Part], cells: Set[int], trials: int, seconds: float
) -> list[StoredWindow]:
    """Choose among the first `trials` trials of `cells`, and spend about `seconds` on reading them.

    The windows that matter most come first, since a slow game gets through only a few.
    """
    dice = random.Random()
    clock = time.monotonic if run.folder.remote else time.thread_time
    deadline = clock() + seconds
    blocks: list[TrialBlock] = []
    rare: list[tuple[float, _Rows]] = []
    for block in _read_blocks(run, parts, cells, trials, dice):
        blocks.append(block)
        rare += _rare_rows(block, dice)
        if len(blocks) >= _FEWEST_BLOCKS and clock() > deadline:
            break
    dice.shuffle(rare)
    rare.sort(key=lambda each: each[0])
    chosen = _in_turn([_ordinary_rows(blocks, dice), [rows for _, rows in rare[:_RARE_WINDOWS]]])
    return [rows.to_window() for rows in chosen]


def _read_blocks(
    run: Run, parts: Sequence[Part], cells: Set[int], trials: int, dice: random.Random
) -> Iterator[TrialBlock]:
    """Yield the wanted trials, each cell's once before any cell's again. A damaged part is passed over."""
    # By its first cell, each read is of a whole part or, in a large part, of that cell alone.
    reads: dict[int, list[tuple[int, int | None]]] = defaultdict(list)
    for number, part in enumerate(parts):
        held = [cell for cell in part.cells if cell in cells] if part.start < trials else []
        if part.rows > _BLOCKS_A_READ * BLOCK_ROWS // 2:
            for cell in held:
                reads[cell].append((number, cell))
        elif held:
            reads[held[0]].append((number, None))
    can_read = cache(lambda number: is_intact(run.folder, parts[number]))
    for number, only in _in_turn([_shuffled(each, dice) for each in _shuffled(list(reads.values()), dice)]):
        with contextlib.suppress(SteelyardError):
            blocks = run.read_part(parts[number], cell=only) if can_read(number) else ()
            for block in islice(blocks, None if only is None else _BLOCKS_A_READ):
                places = [place for place, cell in enumerate(block.cells) if cell in cells]
                if places and block.start < trials:
                    yield select(block, places, [block.cells[place] for place in places], 0, trials)


def _ordinary_rows(blocks: Sequence[TrialBlock], dice: random.Random) -> list[_Rows]:
    """Return windows at random places, taking the cells in turn."""
    places: dict[int, list[tuple[TrialBlock, int]]] = defaultdict(list)
    for block in blocks:
        for place, cell in enumerate(block.cells):
            places[cell].append((block, place))
    fewest, most = _ORDINARY_WINDOWS
    cells = _shuffled(list(places), dice)[:most]
    by_cell = []
    for cell in cells:
        wanted = -(-fewest // len(cells))
        windows = [rows for each in places[cell] for rows in _some_windows(*each, wanted, dice)]
        by_cell.append(_shuffled(windows, dice)[:wanted])
    return _in_turn(by_cell)


def _some_windows(block: TrialBlock, place: int, most: int, dice: random.Random) -> list[_Rows]:
    """Cut one cell of a block into windows, and return up to `most` of them."""
    size = min(_WINDOW_TRIALS, -(-block.count // _ORDINARY_WINDOWS[0]))
    starts = range(0, block.count, size)
    return [
        _Rows(block, place * block.count + start, min(size, block.count - start))
        for start in dice.sample(starts, min(most, len(starts)))
    ]


def _rare_rows(block: TrialBlock, dice: random.Random) -> Iterator[tuple[float, _Rows]]:
    """Yield games with a rare outcome, each with the share of games that have that outcome."""
    step = -(-len(block.cells) // _SEARCHES_A_BLOCK) * block.count
    for first in range(0, len(block.cells) * block.count, step):
        shares: dict[int, float] = {}
        for column in block.columns.values():
            some = column[first : first + step]
            for games in _unusual_games(some):
                shares[first + int(games[dice.randrange(len(games))])] = len(games) / len(some)
        yield from ((share, _Rows(block, row, 1)) for row, share in shares.items() if share <= _RARE_SHARE)


def _unusual_games(column: np.ndarray | FamilyColumn) -> Iterator[np.ndarray]:
    """Yield the games that have the lowest value, the highest, the rarest, and none."""
    if isinstance(column, FamilyColumn):
        games, members, _ = column.entries()
        if len(games):
            yield games[members == _rarest(members)]
        numbers = column.totals()
    else:
        numbers = as_floats(column)
    missing = np.isnan(numbers)
    if missing.any():
        yield np.flatnonzero(missing)
    if len(values := numbers[~missing]):
        for value in {values.min(), values.max(), _rarest(values)}:
            yield np.flatnonzero(numbers == value)


def _rarest(values: np.ndarray) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts.argmin()]


def _shuffled(items: list[T], dice: random.Random) -> list[T]:
    return dice.sample(items, len(items))


def _in_turn(lists: Sequence[Sequence[T]]) -> list[T]:
    """Return the first item of each list, then the second of each, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]
