"""Estimates each cell's mean at any values of the knobs, from the few points that were played.

A *point* gives each knob the index of one of its legal values. Each cell gets a Gaussian process over the
points (Rasmussen and Williams 2006, chapters 2, 4 and 5), which pools all the games and says how unsure it is
between the points. Rates are held as angles, 2 asin(sqrt(rate)), on which one game has the variance 1 at
every rate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from steelyard.results.stats.cell_means import CellMeans

_POINTS_A_KNOB = 12  # Points from outside the region may make up this many for each knob.
_MOST_POINTS = 200
_CELLS_FOR_SHAPE = 8  # The cells that vary most decide how smooth all of them are.
_NO_READING = 1e8  # A cell that had no value at a point is this many times less sure there than elsewhere.


def to_angle(rate: np.ndarray) -> np.ndarray:
    return 2 * np.arcsin(np.sqrt(np.clip(rate, 0, 1)))


def to_rate(angle: np.ndarray) -> np.ndarray:
    return np.sin(np.clip(angle, 0, np.pi) / 2) ** 2


class Region(NamedTuple):
    """A box of points. Both its ends belong to it."""

    low: np.ndarray
    high: np.ndarray

    @property
    def width(self) -> np.ndarray:
        return np.maximum(self.high - self.low, 1)

    def scaled(self, points: np.ndarray) -> np.ndarray:
        """Return the points in a unit in which the box reaches from 0 to 1."""
        return (points - self.low) / self.width


class Round(NamedTuple):
    """What one run showed. Its points met the same dice, and other runs met other dice."""

    points: np.ndarray  # [point, knob]
    value: np.ndarray  # [cell, point]; it is NaN where the cell has no mean
    sd: np.ndarray  # [cell, point]; that of one game
    noise: np.ndarray  # [cell, point, point]; the covariance of the values
    errors: np.ndarray  # [cell, point, batch]; see `CellMeans`
    trials: int

    @classmethod
    def of(cls, points: np.ndarray, means: CellMeans, trials: int, rate: bool) -> "Round":
        """Arrange the means of a run that played every cell for one point after another."""
        value, sd, n = (each.reshape(len(points), -1).T for each in (means.mean, means.sd, means.n))
        errors = means.errors.reshape(len(points), len(value), -1).swapaxes(0, 1)
        n, own = np.maximum(n, 1), np.eye(len(points))
        noise = errors @ errors.swapaxes(1, 2)
        # A few batches can make points seem more alike than they are, so each keeps some noise of its own.
        noise *= 1 + own * (0.01 + len(points) / errors.shape[-1])
        # Games that all ended alike do not prove that no other can. So all points share one odd game.
        odd_game = (1 if rate else 3 * np.nan_to_num(sd).max(axis=1, keepdims=True)) / n
        noise += odd_game[:, :, None] * odd_game[:, None, :] * (1 + own / 2)
        if rate:
            value, sd = to_angle(value), np.ones(value.shape)
            scale = 1 / np.sqrt(n * np.einsum("cpp->cp", noise))
            noise *= scale[:, :, None] * scale[:, None, :]
        return cls(points, value, np.nan_to_num(sd), noise, errors, trials)

    def only(self, kept: np.ndarray) -> "Round":
        """Return the round without the points at which `kept` is false."""
        by_point = (
            self.value[:, kept],
            self.sd[:, kept],
            self.noise[:, kept][:, :, kept],
            self.errors[:, kept],
        )
        return Round(self.points[kept], *by_point, self.trials)


class Surface:
    """The means of all cells over one region. Points far outside the region are left out."""

    def __init__(self, rounds: Sequence[Round], region: Region) -> None:
        self._region = region
        self._rounds = rounds = _near(rounds, region)
        self._places = region.scaled(np.vstack([each.points for each in rounds]))
        values = np.hstack([each.value for each in rounds])
        noise = np.array([block_diag(*blocks) for blocks in zip(*(each.noise for each in rounds))])
        missing = np.isnan(values)
        self.known = ~missing.all(axis=1)  # These cells had a mean at some point.
        values = np.ma.array(values, mask=missing)
        self._centre = values.mean(axis=1).filled(0)
        least_noise = np.einsum("cpp->cp", noise).min(axis=1)
        rounding = (1e-9 * self._centre) ** 2 + 1e-200
        self._scale = np.sqrt(values.var(axis=1).filled(0) + least_noise + rounding)
        values = ((values - self._centre[:, None]) / self._scale[:, None]).filled(0)
        noise /= self._scale[:, None, None] ** 2
        np.einsum("cpp->cp", noise)[:] += 1e-8 + _NO_READING * missing
        telling = np.argsort(least_noise / self._scale**2 + missing.any(axis=1))[:_CELLS_FOR_SHAPE]
        self._shape = _likeliest_shape(self._places, values[telling], noise[telling])
        prior = _covariance(self._places, self._places, self._shape)
        self._factors = [cholesky(prior + each, lower=True) for each in noise]
        self._weights = np.array([cho_solve((each, True), own) for each, own in zip(self._factors, values)])

    def mean(self, points: np.ndarray) -> np.ndarray:
        """Return the estimates, indexed [point, cell]."""
        nearness = _covariance(self._region.scaled(points), self._places, self._shape)
        return self._centre + self._scale * (nearness @ self._weights.T)

    def variances(self, points: np.ndarray, anchor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the variances of the estimates, and those of their differences from the ones at `anchor`."""
        places = self._region.scaled(np.vstack([anchor, points]))
        nearness = _covariance(self._places, places, self._shape)
        prior = _covariance(places[:1], places, self._shape)[0]
        own, apart = np.empty((2, len(places), len(self._factors)))
        for cell, factor in enumerate(self._factors):
            learnt = solve_triangular(factor, nearness, lower=True, check_finite=False)
            own[:, cell] = prior[0] - (learnt**2).sum(axis=0)
            apart[:, cell] = 2 * (prior[0] - prior) - ((learnt - learnt[:, :1]) ** 2).sum(axis=0)
        return np.maximum(own[1:], 1e-12) * self._scale**2, np.maximum(apart[1:], 0) * self._scale**2

    def luck_near(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each cell's sd in one game, and how the cells' shared dice correlate their errors.

        They are those of the nearest point in the longest round.
        """
        longest = max(reversed(self._rounds), key=lambda each: each.trials)
        nearest = cdist(self._region.scaled(point[None]), self._region.scaled(longest.points)).argmin()
        errors = longest.errors[:, nearest]
        cells, batches = errors.shape
        unit = errors / np.maximum(np.linalg.norm(errors, axis=1, keepdims=True), 1e-300)
        correlation = unit @ unit.T
        np.fill_diagonal(correlation, 1)
        # A few batches make some mixes of cells seem to have no luck at all. Those get some back.
        luck, mixes = np.linalg.eigh(correlation)
        luck += np.maximum(1 - luck, 0) * (0.03 + 0.97 * cells / (cells + batches))
        correlation = (mixes * luck) @ mixes.T
        return longest.sd[:, nearest], correlation


def _near(rounds: Sequence[Round], region: Region) -> list[Round]:
    """Keep the points in and around the region. Of too many, those of the latest rounds are kept."""
    places = region.scaled(np.vstack([each.points for each in rounds]))
    fewest = _POINTS_A_KNOB * places.shape[1]
    distance = np.abs(places - 0.5).max(axis=1)
    kept = distance <= 1
    for place in np.argsort(distance, kind="stable")[:fewest]:
        kept[place] |= distance[place] <= 4 or kept.sum() < fewest / 3
    kept[np.flatnonzero(kept)[:-_MOST_POINTS]] = False
    starts = np.cumsum([len(each.points) for each in rounds])[:-1]
    return [each.only(own) for each, own in zip(rounds, np.split(kept, starts)) if own.any()]


def _covariance(some: np.ndarray, others: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Return the prior covariance: a level, a smooth part (Matérn 5/2), and a rough part for steps.

    `shape` holds the logarithms of the sizes of those two parts, and of a length for each knob.
    """
    smooth, rough, *lengths = np.exp(shape)
    distance = np.sqrt(5) * cdist(some / lengths, others / lengths)
    return 4 + (smooth * (1 + distance + distance**2 / 3) + rough) * np.exp(-distance)


def _likeliest_shape(places: np.ndarray, values: np.ndarray, noise: np.ndarray) -> np.ndarray:
    knobs = places.shape[1]
    usual = np.array([1.5, -4, *[0.3] * knobs])
    leeway = np.array([2.5, 5, *[1.2] * knobs])

    # With the values as a border, each Cholesky factor holds them whitened in its last row.
    bordered = np.pad(noise, ((0, 0), (0, 1), (0, 1)))
    bordered[:, -1, :-1], bordered[:, -1, -1] = values, 1e30

    def cost(shape: np.ndarray) -> float:
        """Return minus twice the log of the marginal likelihood, with a weak pull towards the usual shape."""
        matrices = bordered.copy()
        matrices[:, :-1, :-1] += _covariance(places, places, shape)
        factors = np.linalg.cholesky(matrices)
        fit = (factors[:, -1, :-1] ** 2).sum() + 2 * np.log(np.einsum("cpp->cp", factors)[:, :-1]).sum()
        return float(fit + (((shape - usual) / leeway) ** 2).sum())

    bounds = [(-4, 9), (-12, 4), *[(-3.5, 4)] * knobs]
    options = {"maxiter": 20, "ftol": 1e-4, "eps": 1e-4}
    return minimize(cost, usual, method="L-BFGS-B", bounds=bounds, options=options).x
