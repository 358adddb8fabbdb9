"""Says how badly predictions miss the observations, given the luck of both the players and the simulation.

The measure is a deviance: minus twice a log likelihood, and about a sum of squared standard errors.
Predictions are on the scale of the `Surface`, and are indexed [point, observed cell].
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import rel_entr

from steelyard.verbs.search.calibration.surface import to_rate

_DRAWS = 2000  # The test of the fit makes up this many sets of observations.
_NEAR_POINTS = 400  # It fits each of them with about this many points.


class Observations(NamedTuple):
    """What real players did. Each array has an entry for each observed cell."""

    cells: np.ndarray  # These are places in the sweep.
    value: np.ndarray
    games: np.ndarray
    sd: np.ndarray | None  # Rates have none.

    @property
    def rate(self) -> bool:
        return self.sd is None


class FitTest(NamedTuple):
    """How the least deviance compares with those of observations that the game itself would give."""

    p_value: float  # the share of those that are at least as large
    freedom: float  # their mean


@dataclass(frozen=True)
class Likelihood:
    """The likelihood, with the simulation's noise held at what it is near the best point.

    If that noise followed the point, points would seem likely only for having had few games.
    """

    observed: Observations
    players: np.ndarray  # the variance of each observation
    simulation: np.ndarray  # that of each prediction
    correlation: np.ndarray  # that of the predictions' errors
    unit: np.ndarray  # the unit in which each cell's misfit is counted
    misfit: float = 0.0  # the standard deviation of what the model gets wrong in a cell, beyond luck

    @cached_property
    def variance(self) -> np.ndarray:
        return self.players + self.simulation + (self.misfit * self.unit) ** 2

    @cached_property
    def precision(self) -> np.ndarray:
        """The inverse of the residuals' correlation."""
        share = np.sqrt(self.simulation / self.variance)
        return np.linalg.inv(self.correlation * np.outer(share, share) + np.diag(1 - share**2))

    def residuals(self, predicted: np.ndarray) -> np.ndarray:
        """Return by how many standard errors each observation lies above its prediction."""
        return self._with_misfit(self._residuals_of_luck(self.observed.value, predicted))

    def deviance(self, residuals: np.ndarray) -> np.ndarray:
        return ((residuals @ self.precision) * residuals).sum(axis=-1)

    def held_out_deviances(self, residuals: np.ndarray) -> np.ndarray:
        """Return the deviance without each cell in turn, indexed [point, cell left out]."""
        return (
            self.deviance(residuals)[:, None] - (residuals @ self.precision) ** 2 / self.precision.diagonal()
        )

    def test(self, predicted: np.ndarray, rng: np.random.Generator) -> FitTest:
        """Test the best of these predictions by a parametric bootstrap.

        The chi-squared table would be wrong for few games, for rates near 0 or 1, for whole-number knobs, and
        for a best point at the end of a range.
        """
        deviances = self.deviance(self.residuals(predicted))
        best = predicted[deviances.argmin()]
        whiten = np.linalg.cholesky(self.precision)
        shifts = self._residuals_of_luck(to_rate(best) if self.observed.rate else best, predicted) @ whiten
        sizes = (shifts**2).sum(axis=1)
        near = np.argsort(sizes)[: np.count_nonzero(sizes < 25)]
        near = near[:: len(near) // _NEAR_POINTS + 1]
        luck = self._draw_residuals(best, rng)
        least = (luck**2).sum(axis=1) + (2 * luck @ shifts[near].T + sizes[near]).min(axis=1)
        # A miss of under one standard error in all is no evidence, even where an exact fit is to be expected.
        p_value = 1.0 if deviances.min() < 1 else float((least >= deviances.min()).mean())
        return FitTest(p_value, float(least.mean()))

    def widened(self, predicted: np.ndarray, freedom: float) -> "Likelihood":
        """Return the likelihood with the misfit at which the least deviance is as large as is usual.

        This is Paule and Mandel's (1982) estimate of a random effect. A cell with a million games then
        weighs little more than one with ten thousand, since the model is as wrong about either.
        """
        of_luck = self._residuals_of_luck(self.observed.value, predicted)

        def excess(log_misfit: float) -> float:
            trial = replace(self, misfit=np.exp(log_misfit))
            return trial.deviance(trial._with_misfit(of_luck)).min() - freedom

        if excess(-40) <= 0:
            return self
        return replace(self, misfit=float(np.exp(brentq(excess, -40, 80, xtol=0.01))))

    def _with_misfit(self, of_luck: np.ndarray) -> np.ndarray:
        return of_luck * np.sqrt((self.players + self.simulation) / self.variance)

    def _residuals_of_luck(self, value: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        games = self.observed.games
        if self.observed.rate:
            return _signed_root(value, games, to_rate(predicted), 1 / self.simulation)
        # This turns Welch's t into a normal deviate, since the spread of a few games is itself unsure.
        variance = self.players + self.simulation
        freedom = np.minimum(np.maximum(games - 1, 1) * (variance / self.players) ** 2, 1e12)
        return np.sign(value - predicted) * np.sqrt(
            (freedom - 0.5) * np.log1p((value - predicted) ** 2 / variance / freedom)
        )

    def _draw_residuals(self, best: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shape = (_DRAWS, len(best))
        if not self.observed.rate:
            return rng.standard_normal(shape)
        real, simulated = self.observed.games, np.clip(1 / self.simulation, 1, 1e12).round()
        rate = (self.observed.value * real + to_rate(best) * simulated) / (real + simulated)
        one, other = (
            rng.binomial(n.astype(np.int64), np.clip(rate, 0, 1), shape) / n for n in (real, simulated)
        )
        return _signed_root(one, real, other, simulated)


def _signed_root(one: np.ndarray, one_n: np.ndarray, other: np.ndarray, other_n: np.ndarray) -> np.ndarray:
    """Return the signed root of the likelihood ratio statistic for two rates being equal."""
    wins = (one * one_n + other * other_n) / (one_n + other_n)
    losses = ((1 - one) * one_n + (1 - other) * other_n) / (one_n + other_n)
    half = sum(
        n * (rel_entr(rate, wins) + rel_entr(1 - rate, losses))
        for rate, n in ((one, one_n), (other, other_n))
    )
    return np.sign(one - other) * np.sqrt(2 * np.maximum(half, 0))
