"""Holds one metric of many cells that met the same dice, and tells which cells are surely behind others."""

from dataclasses import dataclass

import numpy as np

from steelyard.results.stats.intervals import normal_cutoff, wilson
from steelyard.results.stats.means import Lean, mean_interval

_LEADERS = 16  # Each cell is held against this many of the leading ones.


@dataclass(frozen=True)
class CellMeans:
    """One metric of some cells. Each array is indexed by cell, and a cell with no finite mean has NaN.

    Trials are dealt into batches by their number. Batches are independent and cells are not, so the
    covariance of two cells' means is the sum, over the batches, of the products of their `errors`.
    """

    rate: bool
    failed: np.ndarray
    n: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    lean: Lean
    errors: np.ndarray  # This is indexed [cell, batch].
    least: float  # This is the lowest value of any game in any of the cells.
    most: float

    def interval(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        if self.rate:
            return wilson(self.mean, self.n, alpha)
        return mean_interval(self.mean, self.sd, self.n, self.lean, alpha)


def surely_behind(means: CellMeans, sign: int, extreme: float, alpha: float) -> np.ndarray:
    """Tell for each cell whether another has a better mean: a higher one if `sign` is 1, a lower one if -1.

    The chance of saying so of the truly best cell is at most `alpha`, which is shared among all its rivals.
    Each test takes the variance that would hold if the two cells were level. For a rate that is McNemar's
    test. For a mean, the cell is allowed to catch up through games as good as `extreme`, the best value seen
    anywhere, so that it is not dropped before its jackpots have had time to come up.
    """
    known = np.flatnonzero(~np.isnan(means.mean))
    behind = np.zeros(len(means.mean), bool)
    if len(known) < 2:
        return behind
    mean, n, errors = sign * means.mean[known], means.n[known], means.errors[known]
    cutoff = normal_cutoff(2 * alpha / (len(known) - 1))
    own = np.einsum("cb,cb->c", errors, errors)
    leaders = np.argsort(-mean, kind="stable")[:_LEADERS]
    gap = np.maximum(mean[leaders] - mean[:, None], 0)
    games = np.minimum(n[leaders], n[:, None])
    variance = np.maximum(own[leaders] + own[:, None] - 2 * errors @ errors[leaders].T, 0)
    variance += gap**2 / games
    if not means.rate:
        jackpot = np.maximum(sign * extreme - mean[:, None], gap)
        share = np.divide(gap, jackpot + gap, out=np.zeros_like(gap), where=gap > 0)
        variance = (1 - share) * variance + share * jackpot**2 / games
    behind[known] = (gap > cutoff * np.sqrt(variance)).any(axis=1)
    return behind
