"""Bounds the mean of the cells that hold a row, less that of the others. `alpha` is the chance of a miss.

Trial i meets the same dice in every cell, so the cells' errors are not independent. Trials are dealt into
batches by their number, and batches are independent: a lift's variance comes from its errors batch by batch.
"""

import numpy as np

from steelyard.results.stats.intervals import bounded_interval, t_cutoff
from steelyard.results.stats.means import lean_of, widened


def lift_interval(
    delta: np.ndarray, errors: np.ndarray, games: int, rate: bool, jackpot: float, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Bound each lift. `errors` is indexed [lift, batch], and no cell has under `games`.

    A mean that rests on rare large values has their size as `jackpot`, and any other has 0. Such values may
    not yet have parted the cells, as a rate's wins may not, so both keep a width where all games agreed.
    """
    batches = errors.shape[1]
    powers = np.array([(errors**power).sum(axis=1) for power in (2, 3, 4)])
    variance = powers[0] * batches / max(batches - 1, 1)
    if rate:
        return _within(1.0, delta, variance, games, alpha)
    cutoff = t_cutoff(alpha, np.asarray(min(batches, games) - 1))
    low, high = widened(delta, np.sqrt(variance), cutoff, lean_of(batches, powers))
    if jackpot:
        least, most = _within(jackpot, delta, variance, games, alpha)
        return np.minimum(low, least), np.maximum(high, most)
    return low, high


def sampling_margin(means: np.ndarray, holds: np.ndarray, share: float, alpha: float) -> np.ndarray:
    """Return how far each lift may be off because only a `share` of the combinations was drawn.

    `means` has the mean of each drawn combination, and `holds` is indexed [lift, combination]. A row may
    be in too few of them to show its own spread, so each group counts as at least as spread as both together.
    """
    if len(means) < 3:
        return np.full(len(holds), np.nan)
    sizes = np.array([holds.sum(axis=1), (~holds).sum(axis=1)])
    deviations = means - means.mean()
    groups = np.array([holds, ~holds])
    squares = np.maximum(groups @ deviations**2 - (groups @ deviations) ** 2 / sizes, 0)
    spreads = np.maximum(squares / np.maximum(sizes - 1, 1), squares.sum(axis=0) / (len(means) - 2))
    error = np.sqrt((spreads / sizes).sum(axis=0) * (1 - share))
    return t_cutoff(alpha, np.asarray(len(means) - 2)) * error


def _within(
    reach: float, delta: np.ndarray, variance: np.ndarray, games: int, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Bound means of values that lie from -`reach` to `reach`."""
    span = 2 * reach
    low, high = bounded_interval((delta + reach) / span, variance * games / span**2, games, alpha)
    return np.minimum(low * span - reach, delta), np.maximum(high * span - reach, delta)
