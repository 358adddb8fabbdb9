"""Chooses the points to play: many with few games at first, and then a few near the answer with many."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from steelyard.results.stats.cell_means import CellMeans
from steelyard.verbs.search.calibration.cloud import Cloud, spread
from steelyard.verbs.search.calibration.fit import Fit
from steelyard.verbs.search.calibration.likelihood import Observations
from steelyard.verbs.search.calibration.surface import Region, Round, Surface

_FEWEST_GAMES = 100
_EXTRA_ROUNDS = 6  # So many more rounds may go to steps, and to ranges far wider than the answer.
_CHECKS_OF_ENDS = 3
_MOST_COARSE_VALUES = 1000  # A knob with no more values than this may act in steps from one to the next.


class Game(Protocol):
    """The sweep, as a function of the knobs."""

    def refused(self, points: np.ndarray) -> np.ndarray:
        """Tell for each point whether the model's `check` calls it impossible."""

    def play(self, points: np.ndarray, trials: int) -> CellMeans:
        """Play every cell for one point after another, on a seed that no earlier call had."""


class NothingPlayable(Exception):
    """The first round left some observed cell without a mean at every point."""


class NotARate(Exception):
    """The observations are rates, but the games give other values than 0 and 1."""


class Rounds:
    """One search. `sizes` has the number of legal values of each knob."""

    def __init__(self, game: Game, sizes: Sequence[int], observed: Observations, confidence: float) -> None:
        self._game, self._observed, self._confidence = game, observed, confidence
        self.whole = self._region = Region(np.zeros(len(sizes), np.int64), np.array(sizes) - 1)
        self._rng = np.random.default_rng(0)
        self._rounds: list[Round] = []
        self.impossible = np.empty((0, len(sizes)), np.int64)
        self._extra_rounds = _EXTRA_ROUNDS

    @threadpool_limits.wrap(1, "blas")  # On matrices this small, more threads only get in each other's way.
    def run(self, trials: int) -> Fit:
        """Search, and return the last fit. Its best point has had about `trials` games a cell."""
        knobs, self._fewest = len(self.whole.low), min(trials, _FEWEST_GAMES)
        first = max(trials // 64, self._fewest)
        self._play(spread(self.whole, 9 if knobs == 1 else 16 * knobs, self._rng), first)
        self._clear_doubt(first)
        for games, count in (
            (trials // 16, 6 * knobs),
            (trials // 4, 2 + 3 * knobs),
            (trials, 1 + 2 * knobs),
        ):
            if games > self._fewest or games == trials:
                self._play(self._next_points(count), games)
                self._clear_doubt(games)
        for _ in range(_CHECKS_OF_ENDS):
            if (points := self._unchecked_ends()) is not None:
                self._play(points, max(trials // 16, self._fewest))
        while self._game.refused(self._fit.best[None])[0]:
            self.impossible = np.vstack([self.impossible, self._fit.best])
            self._refit(self._fit.best)
        return self._fit

    def plays_alike(self, one: np.ndarray, other: np.ndarray) -> bool:
        """Tell whether two points were seen to give the very same games."""
        for each in self._rounds:
            here, there = ((each.points == point).all(axis=1) for point in (one, other))
            if here.any() and there.any():
                return np.array_equal(each.errors[:, here], each.errors[:, there]) and np.array_equal(
                    each.value[:, here], each.value[:, there], equal_nan=True
                )
        return False

    def _clear_doubt(self, games: int) -> None:
        """Play more points while the gaps between them, and not their luck, keep the surface unsure."""
        while self._extra_rounds and (matching := self._fit.games_to_match_doubt()) < games / 4:
            self._extra_rounds -= 1
            enough = max(int(min(8 * matching, games / 8)), self._fewest)
            self._play(self._next_points(4 + 8 * len(self.whole.low)), enough)

    def _next_points(self, count: int) -> np.ndarray:
        """Return the best point, and others that are in doubt and far from each other."""
        points, doubt = self._fit.worth_playing()
        chosen, distance = [self._fit.best], np.full(len(points), np.inf)
        while len(chosen) < count:
            newest = cdist(self._region.scaled(points), self._region.scaled(chosen[-1][None]))[:, 0]
            distance = np.minimum(distance, newest)
            if not distance.any():
                break
            chosen.append(points[np.argmax(distance * np.sqrt(doubt + 1e-9))])
        return np.array(chosen)

    def _unchecked_ends(self) -> np.ndarray | None:
        """Return the ends of a lone knob's interval and their neighbours, unless they were played together.

        The surface cannot know at which whole number a step lies.
        """
        if len(self.whole.low) > 1 or self.whole.high[0] >= _MOST_COARSE_VALUES:
            return None
        (low,), (high,) = self._fit.interval
        ends = np.setdiff1d(np.clip([low - 1, low, high, high + 1], 0, self.whole.high[0]), self.impossible)
        return None if any(np.isin(ends, each.points).all() for each in self._rounds) else ends[:, None]

    def _play(self, points: np.ndarray, trials: int) -> None:
        refused = self._game.refused(points)
        self.impossible, points = np.vstack([self.impossible, points[refused]]), points[~refused]
        if len(points):
            means = self._game.play(points, trials)
            if self._observed.rate and (means.least < 0 or means.most > 1):
                raise NotARate
            # An observed cell has no mean if its games failed or gave "never". The players' did neither.
            is_broken = means.failed | (np.isnan(means.mean) & (means.n > 0))
            broken = is_broken.reshape(len(points), -1)[:, self._observed.cells].any(axis=1)
            self.impossible = np.vstack([self.impossible, points[broken]])
            if not broken.all():
                self._rounds.append(Round.of(points, means, trials, self._observed.rate).only(~broken))
        values = [each.value[self._observed.cells] for each in self._rounds]
        if not values or np.isnan(np.hstack(values)).all(axis=1).any():
            raise NothingPlayable
        self._refit(self._fit.best if len(self._rounds) > 1 else self._rounds[0].points[0])

    def _refit(self, start: np.ndarray) -> None:
        """Fit again, and move the region to where the answer may still lie, with room on every side."""
        surface = Surface(self._rounds, self._region)
        played = np.vstack([each.points for each in self._rounds])

        def possible(points: np.ndarray) -> np.ndarray:
            """Take a point for impossible if the nearest one that was tried is."""
            if not len(self.impossible):
                return np.ones(len(points), bool)
            to_good, to_bad = (
                cdist(self.whole.scaled(points), self.whole.scaled(tried)).min(axis=1)
                for tried in (played, self.impossible)
            )
            return to_good <= to_bad

        cloud = Cloud(surface, self._region, possible, played, self._rng)
        self._fit = Fit(self._observed, surface, cloud, start, self._confidence)
        wanted = self._fit.worth_playing()[0]
        room = np.maximum(np.ptp(wanted, axis=0) // 2, self._region.width // 50) + 2
        low, high, (old_low, old_high) = wanted.min(axis=0), wanted.max(axis=0), self._region
        # The region grows only on a side on which the answer has reached its edge.
        floor = np.where(low - old_low <= room // 10, 0, old_low)
        ceiling = np.where(old_high - high <= room // 10, self.whole.high, old_high)
        self._region = Region(np.maximum(low - room, floor), np.minimum(high + room, ceiling))
