"""Measures each member's share of a breakdown in many cells, with errors that pair from cell to cell."""

from collections.abc import Sequence

import numpy as np

from steelyard.core.columns import FamilyColumn
from steelyard.results.analysis.matchups.scores import Scores
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.run import Run

_BATCHES = (64, 4096)
_MOST_SUMS = 1 << 22


class ShareSheet:
    """Adds up some members of one breakdown, and its total, in one pass over a sweep's games.

    Trials are dealt into batches by their number, as they are for the scores of a matchup.
    """

    def __init__(self, run: Run, sweep: SweepRecord, family: str, keys: Sequence[str]) -> None:
        self._first, self._games = sweep.first, sweep.trials
        batches = min(sweep.trials, int(np.clip(_MOST_SUMS // (sweep.size * len(keys)), *_BATCHES)))
        # This is indexed [cell, key, batch]. The last key takes all the members that are not asked for.
        self._sums = np.zeros((sweep.size, len(keys) + 1, batches))
        place_of = {key: place for place, key in enumerate(keys)}
        for part in run.manifest.parts:
            for block in run.read_part(part, [family]) if part.spans[0][0] in sweep.cells else ():
                if isinstance(column := block.columns.get(family), FamilyColumn):
                    games, codes, values = column.entries()
                    cells = np.array(block.cells)[games // block.count] - sweep.first
                    places = np.array([place_of.get(key, len(keys)) for key in column.keys], int)[codes]
                    batch = (block.start + games % block.count) % batches
                    np.add.at(self._sums, (cells, places, batch), values)

    @np.errstate(all="ignore")
    def shares(self, cell: int) -> Scores:
        """Return the share of each key. It is NaN where the total is 0 or never."""
        sums = self._sums[cell - self._first]
        totals = sums.sum(axis=0)
        value = sums[:-1].sum(axis=-1) / totals.sum()
        return Scores(value, (sums[:-1] - value[:, None] * totals) / totals.sum(), self._games)
