"""Keeps the points at which a fit is tried, and adds more where they matter. None of them is played."""

from collections.abc import Callable

import numpy as np
from scipy.stats import qmc

from steelyard.verbs.search.calibration.surface import Region, Surface

_MOST_LISTED = 2048  # A region with no more points than this has them all tried.
_SPREAD_POINTS = 1024
_CHILDREN = 300


def spread(region: Region, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return about `count` points that cover a region evenly, its edges included."""
    knobs = len(region.low)
    if np.prod(region.high - region.low + 1, dtype=float) <= count:
        return region.low + np.indices(region.high - region.low + 1).reshape(knobs, -1).T
    shares = np.linspace(0, 1, count)[:, None] if knobs == 1 else qmc.Halton(knobs, rng=rng).random(count)
    shares = shares if knobs == 1 else np.clip(1.1 * shares - 0.05, 0, 1)
    return np.unique(region.low + (shares * (region.high - region.low)).round().astype(np.int64), axis=0)


class Cloud:
    """Points of a region, each with the surface's estimates. `possible` tells which points may be kept."""

    def __init__(
        self,
        surface: Surface,
        region: Region,
        possible: Callable[[np.ndarray], np.ndarray],
        played: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._surface, self._region, self._possible, self._rng = surface, region, possible, rng
        self.is_whole = np.prod(region.high - region.low + 1, dtype=float) <= _MOST_LISTED
        self.points = np.empty((0, len(region.low)), np.int64)
        self.means = np.empty((0, len(surface.known)))
        self.add(np.vstack([spread(region, _MOST_LISTED if self.is_whole else _SPREAD_POINTS, rng), played]))

    def add(self, points: np.ndarray) -> None:
        points = np.unique(np.clip(points, *self._region), axis=0)
        points = points[self._possible(points)]
        self.points = np.vstack([self.points, points])
        self.means = np.vstack([self.means, self._surface.mean(points)])

    def breed(self, good: np.ndarray, notable: np.ndarray) -> None:
        """Add points near the good ones, and as many near the notable ones. Both are places in the cloud.

        As in differential evolution, each step is a part of the way between two good points. So the steps
        follow a narrow valley, whichever way it runs.
        """
        one, other, usual = (self.points[self._rng.choice(good, _CHILDREN)] for _ in range(3))
        parents = self.points[self._rng.choice(notable, _CHILDREN)]
        parents[::2] = usual[::2]
        steps = (one - other) * 30 ** -self._rng.random((_CHILDREN, 1)) + self._rng.normal(0, 0.5, one.shape)
        self.add(parents + steps.round().astype(np.int64))
