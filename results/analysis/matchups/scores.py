"""Scores many cells (a win is 1, and a draw is shared), with errors that respect their shared seeds.

Trial i meets the same dice in every cell, so the cells' errors are not independent. Trials are dealt into
batches by their number, and batches are independent: any average of cells takes its variance from the same
average of their errors, batch by batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steelyard.core.columns import Columns, FamilyColumn, as_floats
from steelyard.core.errors import suggest
from steelyard.core.metrics import Shape
from steelyard.results.analysis.matchups.roster import NO_CELL, Roster
from steelyard.results.analysis.matchups.seating import Field, Seating
from steelyard.results.format.parts import TrialBlock
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import bounded_interval, normal_cutoff
from steelyard.results.stats.means import lean_of, mean_interval

_BATCHES = (256, 4096)
_MOST_SUMS = 1 << 22


@dataclass(frozen=True)
class Scores:
    """An array of estimates. The last axis of `errors` is the batch."""

    value: np.ndarray
    errors: np.ndarray
    games: int  # the fewest games in any cell
    sampling: np.ndarray | float = 0.0  # the variance that comes from playing only some line-ups
    is_smooth: bool = False  # Each is a mean over many line-ups, and may lie far from 1/2.

    @property
    def variance(self) -> np.ndarray:
        batches = self.errors.shape[-1]
        return (self.errors**2).sum(axis=-1) * batches / max(batches - 1, 1) + self.sampling

    def interval(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        low, high = bounded_interval(self.value, self.variance * self.games, self.games, alpha)
        if not self.is_smooth:
            return low, high
        # Wilson's interval leans towards 1/2, as a rate must. A mean of many cells needs its outer side too.
        reach = normal_cutoff(alpha) * np.sqrt(self.variance)
        return np.clip(self.value - reach, 0, low), np.clip(self.value + reach, high, 1)

    def minus(self, base: "Scores") -> "Scores":
        return Scores(self.value - base.value, self.errors - base.errors, min(self.games, base.games))

    def change_interval(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Bound differences as means of their batches, allowing for those that a few games carry."""
        batches = self.errors.shape[-1]
        lean = lean_of(batches, [(self.errors**power).sum(axis=-1) for power in (2, 3, 4)])
        return mean_interval(self.value, np.sqrt(self.variance * batches), batches, lean, alpha)

    def average(self, weights: np.ndarray, axis: int | tuple[int, ...]) -> "Scores":
        shares = weights / weights.sum(axis, keepdims=True)
        return Scores(
            (self.value * shares).sum(axis), (self.errors * shares[..., None]).sum(axis), self.games
        )

    def opposed(self) -> "Scores":
        """Return the table as the other side sees it."""
        return Scores(1 - self.value.T, -self.errors.swapaxes(0, 1), self.games)


class ScoreSheet:
    """Adds up the stored games of some cells in one pass.

    A game names its `winner`. With two sides it may give `win` and `draw` instead, which are the first's.
    """

    def __init__(self, run: Run, cells: Sequence[int], sides: Sequence[str]) -> None:
        self._sides = sides
        self._rows = {cell: row for row, cell in enumerate(dict.fromkeys(cells))}
        parts = [part for part in run.manifest.parts if not self._rows.keys().isdisjoint(part.cells)]
        reach = max((part.start + part.count for part in parts), default=1)
        batches = min(reach, int(np.clip(_MOST_SUMS // max(len(self._rows), 1), *_BATCHES)))
        self._games = np.zeros((len(self._rows), batches))
        # This is indexed [seat, cell, batch]. Of two seats, the second has what the first leaves.
        self._points = np.zeros((len(sides) if len(sides) > 2 else 1, *self._games.shape))
        self._draws = np.zeros(len(self._rows))
        self.fault = ""  # This says what is wrong with the games' results, if anything is.
        for part in parts:
            known = run.manifest.sweep_of(part.spans[0][0]).fields
            by_winner = "winner" in known and (len(sides) > 2 or "win" not in known)
            for block in run.read_part(part, ["winner"] if by_winner else ["win", "draw"]):
                games = len(block.cells) * block.count
                if by_winner:
                    self._add(block, *self._read_winner(block.columns.get("winner"), games))
                elif len(sides) > 2:
                    self.fault = "the game gives no `winner`"
                elif "win" in block.columns:
                    self._add(block, *self._read_win(block.columns, games))

    def games(self, cells: Sequence[int]) -> int:
        """Return the fewest games that any of the cells has."""
        return int(self._games[[self._rows[cell] for cell in cells]].sum(axis=1).min())

    def seats(self, roster: Roster) -> Scores:
        """Return the first side's scores, indexed [first, second]. A mirror that is not played gets 1/2."""
        rows, played = self._places(roster)
        games, points = self._games[rows], self._points[0, rows]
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

    def seat_shares(self, roster: Field) -> Scores:
        """Return each seat's score over all cells."""
        if isinstance(roster, Seating):
            return self._average(roster, _own_seats(roster))
        first = self.seats(roster).average(roster.cells != NO_CELL, (0, 1))
        values = np.array([first.value, 1 - first.value])
        return Scores(values, np.array([first.errors, -first.errors]), first.games)

    def draws_by_pick(self, seating: Seating) -> np.ndarray:
        """Return the share of its games that each pick drew, with the weights of its score."""
        rows = [self._rows[cell] for cell in seating.played]
        drawn = self._draws[rows] / self._games[rows].sum(axis=-1)
        return _even_weights(_held(seating)).sum(axis=0) @ drawn

    def field(self, roster: Field) -> Scores:
        """Return the score of each of `roster.picks` when it meets every other pick equally often."""
        if isinstance(roster, Seating):
            return self._average(roster, _held(roster))
        pairs = self.pairs(roster)
        if roster.shared:
            return pairs.average(1 - np.eye(len(roster.first)), 1)
        one, other = (side.average(np.ones(side.value.shape), 1) for side in (pairs, pairs.opposed()))
        return Scores(np.append(one.value, other.value), np.vstack([one.errors, other.errors]), pairs.games)

    def changes(self, base: Field, head: Field) -> tuple[Scores, Scores]:
        """Return how the picks' scores and the seats' shares differ between two plays of one field."""
        if not isinstance(base, Seating):
            return self.field(head).minus(self.field(base)), self.seat_shares(head).minus(
                self.seat_shares(base)
            )
        old, new = ([self._rows[cell] for cell in field.played] for field in (base, head))
        gains, games = self._points[:, new] - self._points[:, old], self._games[old]
        picks, seats = (
            average_seats(gains, games, held, base.unplayed) for held in (_held(base), _own_seats(base))
        )
        return picks, seats

    def _places(self, roster: Roster) -> tuple[np.ndarray, np.ndarray]:
        played = roster.cells != NO_CELL
        cells = np.where(played, roster.cells, roster.played[0])
        return np.array([[self._rows[cell] for cell in line] for line in cells.tolist()]), played

    def _average(self, seating: Seating, held: np.ndarray) -> Scores:
        rows = [self._rows[cell] for cell in seating.played]
        return average_seats(self._points[:, rows], self._games[rows], held, seating.unplayed)

    def _read_win(self, columns: Columns, games: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the points, indexed [seat, game], and which games were drawn."""
        draws = columns["draw"] > 0 if "draw" in columns else np.zeros(games, bool)
        points = np.where(draws, 0.5, as_floats(columns["win"]))
        if (np.abs(points - 0.5) > 0.5).any():
            self.fault = "`win` must be true or false"
        return points[None], draws

    def _read_winner(
        self, column: FamilyColumn | np.ndarray | None, games: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Do as `_read_win` does. Where every game was a draw, the column holds no text."""
        won = np.zeros((len(self._sides), games), bool)
        if isinstance(column, FamilyColumn) and column.family.shape is Shape.CATEGORY:
            won = np.array([column.member(side) > 0 for side in self._sides])
            strangers = column[column.applies & ~won.any(axis=0)]
            for code in strangers.entries()[1][:1]:
                name = column.keys[code]
                cure = suggest(name, self._sides)
                self.fault = f'`winner` was "{name}", which is no seat. {cure} For a draw, give None'
        elif column is not None and (
            isinstance(column, FamilyColumn) or (~np.isnan(as_floats(column))).any()
        ):
            self.fault = (
                f'`winner` must be the name of a seat, such as "{self._sides[0]}", or None for a draw'
            )
        draws = won.sum(axis=0) == 0
        return (won + draws / len(won))[: len(self._points)], draws

    def _add(self, block: TrialBlock, points: np.ndarray, draws: np.ndarray) -> None:
        batches = self._games.shape[1]
        batch = np.arange(block.start, block.start + block.count) % batches
        for place, cell in enumerate(block.cells):
            if (row := self._rows.get(cell)) is not None:
                games = slice(place * block.count, (place + 1) * block.count)
                counted = ~np.isnan(points[0, games])
                self._games[row] += np.bincount(batch, counted, batches)
                for seat, own in enumerate(points[:, games]):
                    self._points[seat, row] += np.bincount(batch, np.where(counted, own, 0), batches)
                self._draws[row] += np.count_nonzero(draws[games])


def average_seats(points: np.ndarray, games: np.ndarray, held: np.ndarray, unplayed: float) -> Scores:
    """Average the scores that `held` marks, first over the line-ups of each seat and then over the seats.

    The arrays are indexed [seat, line-up, batch], [line-up, batch] and [seat, estimate, line-up].
    `unplayed` is the share of all line-ups that a sample leaves out.
    """
    n = games.sum(axis=-1)
    values = points.sum(axis=-1) / n
    weights = _even_weights(held)
    errors = weights @ ((points - values[..., None] * games) / n[:, None])
    # A sample's variance is taken from how far each line-up lies from the mean of its pick in that seat.
    counts = held.sum(axis=-1, keepdims=True)
    means = held @ values[..., None] / np.maximum(counts, 1)
    pulls = weights * (values[:, None] - means) * np.sqrt(counts / np.maximum(counts - 1, 1))
    sampling = unplayed * (pulls.sum(axis=0) ** 2).sum(axis=-1)
    scores = (weights * values[:, None]).sum(axis=(0, 2))
    return Scores(scores, errors.sum(axis=0), int(n.min()), sampling, is_smooth=True)


def _own_seats(seating: Seating) -> np.ndarray:
    """Mark, as `_held` does, every line-up for each seat's own share."""
    own = np.eye(len(seating.sides), dtype=bool)[..., None]
    return np.broadcast_to(own, (*own.shape[:2], len(seating.played)))


def _held(seating: Seating) -> np.ndarray:
    return np.array([seating.held(seat) for seat in range(len(seating.sides))])


def _even_weights(held: np.ndarray) -> np.ndarray:
    """Weigh what is marked so that each seat counts alike, however many line-ups it has."""
    counts = held.sum(axis=-1, keepdims=True)
    return held / np.maximum(counts * np.count_nonzero(counts, axis=0), 1)
