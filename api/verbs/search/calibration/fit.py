"""Fits the observations on a surface: the best point, those that the data allow, and what they predict."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from steelyard.results.stats.intervals import normal_cutoff, t_cutoff, wilson
from steelyard.verbs.search.calibration.cloud import Cloud
from steelyard.verbs.search.calibration.likelihood import Likelihood, Observations
from steelyard.verbs.search.calibration.surface import Region, Surface, to_rate

_GENERATIONS = 4
_FEWEST_PARENTS = 30
_SEARCH_ALPHA = 0.001  # The search goes on wherever the true values may be, but for this chance.
_HIDING = 2  # Knobs hide each other if freeing the others makes an interval this many times wider.


class Predictions(NamedTuple):
    """Each cell's prediction in the metric's own unit. It is NaN for a cell that never had a mean."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    held_out: np.ndarray  # It is NaN too where the cell has no observation, or the others are too few.


class _Standing(NamedTuple):
    """How some points compare with the best one. Each array is indexed by point."""

    excess: np.ndarray  # the deviance beyond the best's, less what the surface's errors add on average
    along: np.ndarray  # the variance of those errors in the direction in which the point moves the cells
    across: np.ndarray  # the variance that the rest of them give the excess
    doubt: np.ndarray  # the sum of their squares, in standard errors of the residuals
    variance: np.ndarray  # that of each cell's estimate, indexed [point, cell]

    def slack(self, cutoff: float) -> np.ndarray:
        """Return the share of the cutoff that each point leaves unused. The data rule it out below 0."""
        limit = np.hypot(cutoff * (1 + self.along), np.sqrt(cutoff * self.across))
        return np.minimum(1 - self.excess / limit, 1)


class Fit:
    """The fit within one region. Its intervals are profile likelihood intervals.

    Where the surface is unsure of a point, that point gets the benefit of the doubt.
    """

    def __init__(
        self, observed: Observations, surface: Surface, cloud: Cloud, start: np.ndarray, confidence: float
    ) -> None:
        self._observed, self._surface, self._cloud, self._alpha = observed, surface, cloud, 1 - confidence
        self.best = start
        for _ in range(2):  # The noise depends on the best point, and the best point on the noise.
            self._weigh()
            for _ in range(0 if cloud.is_whole else _GENERATIONS):
                self._breed()
            self._find_best()
        self._weigh()
        for _ in range(0 if cloud.is_whole else _GENERATIONS):
            self._breed()
        self._find_best()
        self._standing = self._stand(cloud.points, cloud.means)
        self._slack = self._standing.slack(self._cutoff)
        self.allowed = cloud.points[self._slack >= 0]
        self.interval = Region(self.allowed.min(axis=0), self.allowed.max(axis=0))

    @property
    def fits(self) -> bool:
        return self.test.p_value >= self._alpha

    @property
    def residuals(self) -> np.ndarray:
        """By how many standard errors of luck alone each observation lies above its prediction."""
        return self._of_luck.residuals(self._cloud.means[self._place, self._observed.cells])

    @property
    def simulation_share(self) -> float:
        """The simulation's part in the variance of a typical residual."""
        return float(np.median(self._likelihood.simulation / self._likelihood.variance))

    def worth_playing(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the points that the search cannot yet leave out, and the surface's doubt about each."""
        cutoff = max(normal_cutoff(_SEARCH_ALPHA) ** 2, 1.5 * self._cutoff)
        wanted = self._standing.slack(cutoff) >= 0
        if self._can_hold_out:
            wanted[self._held_out_places] = True
        return self._cloud.points[wanted], self._standing.doubt[wanted]

    def games_to_match_doubt(self) -> float:
        """Return how many games are as unsure as the surface is at worst, among the points that are allowed.

        It is infinite if that doubt is too small to matter.
        """
        doubt = self._standing.doubt[self._slack >= 0].max()
        one_game = (self._sd[self._observed.cells] ** 2 / self._likelihood.variance).sum()
        return one_game / doubt if doubt > 0.5 else np.inf

    def predictions(self) -> Predictions:
        """Predict each cell. Its interval holds what any allowed point gives, with the luck left to it."""
        means, kept = self._cloud.means, self._slack >= 0
        variance = self._standing.variance[kept] + (self._likelihood.misfit * self._unit) ** 2
        reach = np.maximum(self._slack[kept, None], 1e-12) * self._cutoff * variance
        held_out = np.full(means.shape[1], np.nan)
        if self._can_hold_out:
            held_out[self._observed.cells] = means[self._held_out_places, self._observed.cells]
        if self._observed.rate:
            games = normal_cutoff(self._alpha) ** 2 / reach
            low, high = wilson(to_rate(means[kept]), games, self._alpha)
            value, held_out = to_rate(means[self._place]), to_rate(held_out)
        else:
            value, low, high = means[self._place], means[kept] - np.sqrt(reach), means[kept] + np.sqrt(reach)
        figures = (value, np.minimum(low.min(axis=0), value), np.maximum(high.max(axis=0), value), held_out)
        return Predictions(*(np.where(self._surface.known, each, np.nan) for each in figures))

    def inseparable(self, whole: Region) -> list[list[int]]:
        """Return the groups of knobs that the data cannot tell apart.

        Such a knob would be known well if the others were. With them free, little but the ranges holds it in.
        """
        points = self._cloud.points[self._standing.slack(2 * self._cutoff) >= 0]
        at_an_end = ((points <= whole.low) | (points >= whole.high)).any(axis=1)
        hidden = []
        for knob, (low, high) in enumerate(zip(*self.interval)):
            ends = points[at_an_end, knob]
            runs_to_the_ends = len(ends) and np.ptp(ends) >= 0.8 * (high - low)
            if runs_to_the_ends or 2 * (high - low) >= whole.width[knob]:
                hidden += [knob] * bool(high - low + 1 >= _HIDING * self._width_alone(knob))
        if len(hidden) < 2:
            return []
        _, group = connected_components(np.abs(np.corrcoef(self.allowed[:, hidden].T)) > 0.25)
        groups = [[knob for knob, own in zip(hidden, group) if own == each] for each in set(group)]
        return [each for each in groups if len(each) > 1] or [hidden]

    def _width_alone(self, knob: int) -> int:
        """Return how many of a knob's values are allowed while the other knobs stay at their best."""
        line = np.tile(self.best, (202, 1))
        line[1:, knob] = np.linspace(self.interval.low[knob], self.interval.high[knob], 201).round()
        slack = self._stand(line, self._surface.mean(line)).slack(self._cutoff)
        return int(np.ptp(line[slack >= 0, knob])) + 1

    @property
    def _can_hold_out(self) -> bool:
        return len(self._observed.cells) > len(self.best)

    @cached_property
    def _held_out_places(self) -> np.ndarray:
        return self._likelihood.held_out_deviances(self._residuals_of(self._cloud.means)).argmin(axis=0)

    def _residuals_of(self, means: np.ndarray) -> np.ndarray:
        return self._likelihood.residuals(means[:, self._observed.cells])

    def _weigh(self) -> None:
        """Work out the noise at the best point so far, test the fit, and allow for any misfit."""
        observed, surface, cells = self._observed, self._surface, self._observed.cells
        self._sd, correlation = surface.luck_near(self.best)
        simulation = surface.variances(self.best[None], self.best)[0][0]
        self._unit, players = self._sd, 1 / observed.games
        if observed.sd is not None:
            size = np.abs(surface.mean(self.best[None])[0])
            size[cells] = np.maximum(size[cells], np.abs(observed.value))
            self._unit = np.hypot(self._sd, size / 10) + 1e-12  # A game with no luck can be wrong too.
            sd = np.where(observed.sd > 0, observed.sd, self._sd[cells] + 1e-6 * self._unit[cells])
            players = sd**2 / observed.games
        self._likelihood = self._of_luck = Likelihood(
            observed, players, simulation[cells], correlation[np.ix_(cells, cells)], self._unit[cells]
        )
        self.test = self._of_luck.test(self._cloud.means[:, cells], np.random.default_rng(0))
        self._cutoff = normal_cutoff(self._alpha) ** 2
        if not self.fits:
            freedom = max(round(self.test.freedom), 1)
            self._likelihood = self._of_luck.widened(self._cloud.means[:, cells], freedom)
            self._cutoff = float(t_cutoff(self._alpha, np.array(freedom))) ** 2

    def _find_best(self) -> None:
        self._place = int(self._likelihood.deviance(self._residuals_of(self._cloud.means)).argmin())
        self.best = self._cloud.points[self._place]

    def _breed(self) -> None:
        """Add points where the answers lie: at the best, at the ends of intervals, and at held-out fits."""
        cloud, residuals = self._cloud, self._residuals_of(self._cloud.means)
        excess = self._likelihood.deviance(residuals)
        excess -= excess.min()
        order = np.argsort(excess)
        good = order[: max(np.count_nonzero(excess <= 2 * self._cutoff), _FEWEST_PARENTS)]
        inside = np.flatnonzero(excess <= self._cutoff)
        ends = [inside[pick(cloud.points[inside], axis=0)] for pick in (np.argmin, np.argmax)]
        held_out = self._likelihood.held_out_deviances(residuals).argmin(axis=0)
        cloud.breed(good, np.concatenate([*[order[:2], *ends] * (len(held_out) // 4 + 1), held_out]))

    def _stand(self, points: np.ndarray, means: np.ndarray) -> _Standing:
        likelihood, residuals = self._likelihood, self._residuals_of(means)
        at_best = self._residuals_of(self._cloud.means[self._place, None])
        variance, apart = self._surface.variances(points, self.best)
        doubts = apart[:, self._observed.cells] / likelihood.variance
        sizes = np.sqrt(doubts)

        def error_in(direction: np.ndarray) -> np.ndarray:
            """Return the variance of the product of the surface's errors with `direction`."""
            weights = (direction @ likelihood.precision) * sizes
            return ((weights @ likelihood.correlation) * weights).sum(axis=1)

        shift = residuals - at_best
        along = error_in(shift) / np.maximum(likelihood.deviance(shift), 1e-300)
        in_all = ((sizes @ (likelihood.precision * likelihood.correlation)) * sizes).sum(axis=1)
        rest = np.maximum(in_all - along, 0)
        across = 4 * error_in(at_best) + 2 * rest**2 / max(len(self._observed.cells) - 1, 1)
        excess = likelihood.deviance(residuals) - likelihood.deviance(at_best) - rest
        return _Standing(excess, along, across, doubts.sum(axis=1), variance)
