"""Holds the tallies of a run that is being played, by stretches of its cells.

Merging and summing up take several times the memory of their tallies, so they take one stretch at a time.
"""

from collections.abc import Collection

import numpy as np

from steelyard.results.format.tallies import Tallies, join, merge

STRETCH_CELLS = 1 << 15
_MOST_UNMERGED_BINS = 1 << 20


class Stretch:
    """The tallies of some consecutive cells."""

    def __init__(self, cells: range) -> None:
        self.cells = cells
        self._pieces: list[Tallies] = []
        self._bins = self._merged_bins = 0

    def add(self, tallies: Tallies) -> None:
        is_mine = (tallies.cell >= self.cells.start) & (tallies.cell < self.cells.stop)
        self._pieces.append(tallies if is_mine.all() else tallies.take(np.flatnonzero(is_mine)))
        self._bins += len(self._pieces[-1].values)
        if self._bins - self._merged_bins > max(_MOST_UNMERGED_BINS, self._merged_bins):
            self.merged()

    def merged(self) -> Tallies:
        """Return one tally for each cell and metric."""
        merged = merge(join(self._pieces))
        if len(merged) < sum(map(len, self._pieces)):  # Otherwise it is only a second copy of them.
            self._pieces = [merged]
        self._bins = self._merged_bins = len(merged.values)
        return merged

    def drop(self, cells: Collection[int]) -> None:
        merged = self.merged()
        self._pieces = [merged.take(np.flatnonzero(~np.isin(merged.cell, list(cells))))]


class RunTallies:
    """The tallies of all the cells of a run."""

    def __init__(self, size: int) -> None:
        starts = range(0, size, STRETCH_CELLS)
        self.stretches = [Stretch(range(start, min(start + STRETCH_CELLS, size))) for start in starts]

    def add(self, tallies: Tallies) -> None:
        if len(tallies):
            for stretch in self.holding(range(int(tallies.cell.min()), int(tallies.cell.max()) + 1)):
                stretch.add(tallies)

    def holding(self, cells: range) -> list[Stretch]:
        """Return the stretches that hold any of these cells."""
        return [
            each for each in self.stretches if each.cells.start < cells.stop and cells.start < each.cells.stop
        ]
