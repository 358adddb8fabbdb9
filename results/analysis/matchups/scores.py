"""Scores many cells (a win is 1, a draw 1/2), with errors that respect their shared seeds.

Trial i meets the same dice in every cell, so the cells' errors are not independent. Trials are dealt into
batches by their number, and batches are independent: any average of cells takes its variance from the same
average of their errors, batch by batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steelyard.core.columns import as_floats
from steelyard.results.analysis.matchups.roster import NO_CELL, Roster
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import bounded_interval

_BATCHES = (256, 4096)
_MOST_SUMS = 1 << 22


@dataclass(frozen=True)
class Scores:
    """An array of estimates. The last axis of `errors` is the batch."""

    value: np.ndarray
    errors: np.ndarray
    games: int  # the fewest games in any cell

    @property
    def variance(self) -> np.ndarray:
        batches = self.errors.shape[-1]
        return (self.errors**2).sum(axis=-1) * batches / max(batches - 1, 1)

    def interval(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        return bounded_interval(self.value, self.variance * self.games, self.games, alpha)

    def average(self, weights: np.ndarray, axis: int | tuple[int, ...]) -> "Scores":
        shares = weights / weights.sum(axis, keepdims=True)
        return Scores(
            (self.value * shares).sum(axis), (self.errors * shares[..., None]).sum(axis), self.games
        )

    def opposed(self) -> "Scores":
        """Return the table as the other side sees it."""
        return Scores(1 - self.value.T, -self.errors.swapaxes(0, 1), self.games)


class ScoreSheet:
    """Adds up the stored games of some cells in one pass. `win` and `draw` are those of the first side."""

    def __init__(self, run: Run, cells: Sequence[int]) -> None:
        self._rows = {cell: row for row, cell in enumerate(dict.fromkeys(cells))}
        parts = [part for part in run.manifest.parts if not self._rows.keys().isdisjoint(part.cells)]
        reach = max((part.start + part.count for part in parts), default=1)
        batches = min(reach, int(np.clip(_MOST_SUMS // max(len(self._rows), 1), *_BATCHES)))
        self._games, self._points = np.zeros((2, len(self._rows), batches))
        self._draws = np.zeros(len(self._rows))
        self.bounded = True  # every `win` was from 0 to 1
        for part in parts:
            for block in run.read_part(part, ["win", "draw"]):
                if "win" in block.columns:
                    self._add(block.cells, block.start, block.count, block.columns)

    def games(self, cells: Sequence[int]) -> int:
        """Return the fewest games that any of the cells has."""
        return int(self._games[[self._rows[cell] for cell in cells]].sum(axis=1).min())

    def seats(self, roster: Roster) -> Scores:
        """Return the first side's scores, indexed [first, second]. A mirror that is not played gets 1/2."""
        rows, played = self._places(roster)
        games, points = self._games[rows], self._points[rows]
        n = games.sum(axis=-1)
        value = points.sum(axis=-1) / n
        errors = (points - value[..., None] * games) / n[..., None]
        return Scores(np.where(played, value, 0.5), errors * played[..., None], int(n.min()))

    def draws(self, roster: Roster) -> np.ndarray:
        """Return the share of games drawn, indexed [first, second], over both seats if both are played."""
        rows, played = self._places(roster)
        share = np.where(played, self._draws[rows] / self._games[rows].sum(axis=-1), np.nan)
        return (share + share.T) / 2 if roster.shared else share

    def pairs(self, roster: Roster) -> Scores:
        """Return the scores, indexed [pick, opponent], over both seats if both are played."""
        seats = self.seats(roster)
        if not roster.shared:
            return seats
        other = seats.opposed()
        return Scores((seats.value + other.value) / 2, (seats.errors + other.errors) / 2, seats.games)

    def field(self, roster: Roster) -> Scores:
        """Return the score of each of `roster.picks` when it meets every other pick equally often."""
        pairs = self.pairs(roster)
        if roster.shared:
            return pairs.average(1 - np.eye(len(roster.first)), 1)
        one, other = (side.average(np.ones(side.value.shape), 1) for side in (pairs, pairs.opposed()))
        return Scores(np.append(one.value, other.value), np.vstack([one.errors, other.errors]), pairs.games)

    def _places(self, roster: Roster) -> tuple[np.ndarray, np.ndarray]:
        played = roster.cells != NO_CELL
        cells = np.where(played, roster.cells, roster.played[0])
        return np.array([[self._rows[cell] for cell in line] for line in cells.tolist()]), played

    def _add(self, cells: Sequence[int], start: int, count: int, columns: dict[str, np.ndarray]) -> None:
        batches = self._games.shape[1]
        batch = np.arange(start, start + count) % batches
        wins = as_floats(columns["win"]).reshape(len(cells), count)
        draws = columns["draw"].reshape(wins.shape) > 0 if "draw" in columns else np.zeros(wins.shape, bool)
        for cell, win, drawn in zip(cells, wins, draws):
            if (row := self._rows.get(cell)) is not None:
                points = np.where(drawn, 0.5, win)
                counted = ~np.isnan(points)
                self.bounded &= not (np.abs(points - 0.5) > 0.5).any()
                self._games[row] += np.bincount(batch, counted, batches)
                self._points[row] += np.bincount(batch, np.where(counted, points, 0), batches)
                self._draws[row] += np.count_nonzero(drawn)
