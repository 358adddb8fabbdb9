"""Counts, in one scan of a sweep's trials, the games that hold each member of a family and those won."""

from collections.abc import Mapping, Sequence

import numpy as np

from steelyard.core.columns import FamilyColumn, as_floats
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.parts import TrialBlock
from steelyard.results.runs.run import Run

WINS, GAMES = 0, 1  # Every count comes as these two, along its first axis.


class ItemCounts:
    """Holds the counts of one family. A game is won if the rate `target` is true in it.

    Games in which the family or the target does not apply are left out. `paired` gives, for some cells, the
    places in `keys` of the items whose pairs are counted too.
    """

    def __init__(
        self, sweep: SweepRecord, family: str, target: str, paired: Mapping[int, np.ndarray]
    ) -> None:
        self.family, self.target, self.paired = family, target, paired
        self.keys = [member.key for member in sweep.members(family)]
        self.total = np.zeros((2, sweep.size), np.int64)
        self.holding = np.zeros((2, sweep.size, len(self.keys)), np.int64)
        self.together = {cell: np.zeros((2, len(some), len(some)), np.int64) for cell, some in paired.items()}
        self._first = sweep.first
        self._places = {key: place for place, key in enumerate(self.keys)}

    def add(self, block: TrialBlock) -> None:
        column = block.columns.get(self.family)
        if not isinstance(column, FamilyColumn) or self.target not in block.columns:
            return
        target = as_floats(block.columns[self.target])
        flags = np.stack([target == 1, ~np.isnan(target)]) & column.applies
        games, codes, _ = column.entries()
        members = np.array([self._places.get(key, -1) for key in column.keys], np.int64)[codes]
        games, members = games[members >= 0], members[members >= 0]

        rows, width = np.array(block.cells) - self._first, len(self.keys)
        self.total[:, rows] += flags.reshape(2, len(rows), -1).sum(axis=2)
        slots = games // block.count * width + members
        for count in (WINS, GAMES):
            found = np.bincount(slots[flags[count][games]], minlength=len(rows) * width)
            self.holding[count, rows] += found.reshape(len(rows), width)

        for i, cell in enumerate(block.cells):
            if cell in self.paired:
                start, stop = i * block.count, (i + 1) * block.count
                entries = slice(*np.searchsorted(games, [start, stop]))
                self._add_pairs(cell, games[entries] - start, members[entries], flags[:, start:stop])

    def _add_pairs(self, cell: int, games: np.ndarray, members: np.ndarray, flags: np.ndarray) -> None:
        """Count the games that hold both of two items. Each item's games are bits, 64 to a word."""
        paired = self.paired[cell]
        row_of = np.full(len(self.keys), len(paired))  # The other items go to a spare row.
        row_of[paired] = np.arange(len(paired))
        holds = np.zeros((len(paired) + 1, flags.shape[1]), bool)
        holds[row_of[members], games] = True
        bits = _as_words(holds[:-1])
        for count, counted in enumerate(_as_words(flags)):
            for row, own in enumerate(bits & counted):
                both = np.bitwise_count(bits[row + 1 :] & own)
                self.together[cell][count, row, row + 1 :] += both.sum(axis=1, dtype=np.int64)


def count_items(run: Run, sweep: SweepRecord, counts: Sequence[ItemCounts]) -> None:
    """Add all of a sweep's trials to each of `counts`."""
    names = list({name for each in counts for name in (each.family, each.target)})
    for part in run.manifest.parts:
        if part.spans[0][0] in sweep.cells:
            for block in run.read_part(part, names):
                for each in counts:
                    each.add(block)


def _as_words(flags: np.ndarray) -> np.ndarray:
    packed = np.packbits(flags, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)
