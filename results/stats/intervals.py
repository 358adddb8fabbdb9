"""Gives one cell's rate, mean or quantile a confidence interval. `alpha` is the chance of a miss."""

from statistics import NormalDist
from typing import Any

import numpy as np


def look_alpha(confidence: float, looks: int) -> float:
    """Return each look's share of the error, so that the interval holds at whichever look play stops."""
    return (1 - confidence) / looks


def normal_cutoff(alpha: float) -> float:
    return -NormalDist().inv_cdf(alpha / 2)


def t_cutoff(alpha: float, freedom: np.ndarray) -> np.ndarray:
    """Return Student's two-sided cutoff, which is NaN with no degrees of freedom."""
    z = normal_cutoff(alpha)
    v = np.maximum(np.asarray(freedom, np.float64), 1)
    # This series is Abramowitz and Stegun 26.7.5. It spares most runs SciPy's import, a quarter of a second.
    cutoff = np.atleast_1d(
        z
        + (z**3 + z) / (4 * v)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * v**2)
        + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * v**3)
        + (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / (92160 * v**4)
    )
    if (few := np.atleast_1d(v < min(300, max(90, 25 * z * z)))).any():  # Above that it has 9 digits right.
        from scipy.special import stdtrit

        distinct, place = np.unique(np.atleast_1d(v)[few], return_inverse=True)
        cutoff[few] = -stdtrit(distinct, alpha / 2)[place]
    return np.where(np.asarray(freedom) >= 1, cutoff.reshape(v.shape), np.nan)


def wilson(rate: Any, n: Any, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Return Wilson's score interval (1927), which stays honest near 0% and 100%."""
    z = normal_cutoff(alpha)
    with np.errstate(all="ignore"):
        pull = z * z / np.asarray(n, np.float64)
        centre = (rate + pull / 2) / (1 + pull)
        half = np.sqrt(pull * rate * (1 - rate) + pull * pull / 4) / (1 + pull)
    return np.where(rate == 0, 0.0, centre - half), np.where(rate == 1, 1.0, centre + half)


def bounded_interval(mean: Any, variance: Any, n: int, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Bound the mean of values from 0 to 1 by Wilson's interval, with their variance in place of a rate's.

    Unlike a t interval it keeps a width when every game so far gave the same value.
    """
    pull = normal_cutoff(alpha) ** 2 / n
    centre, half = (mean + pull / 2) / (1 + pull), np.sqrt(pull * variance + pull * pull / 4) / (1 + pull)
    return np.clip(centre - half, 0, mean), np.clip(centre + half, mean, 1)


def quantile_share(stat: str) -> float | None:
    """Return the share of games below a quantile, such as 0.9 for "p90". The mean gives None."""
    return None if stat == "mean" else 0.5 if stat == "median" else float(stat[1:]) / 100


def quantile_ranks(share: float, n: int, alpha: float) -> tuple[int, int, int]:
    """Return the ranks, from 1, of the games that are a quantile's lower bound, estimate and upper bound.

    The count of games below the true quantile is binomial. A rank of 0 or n + 1 means that there are too
    few games to bound that side.
    """
    from bisect import bisect_left

    from scipy.special import betainc

    def at_most(k: int) -> float:
        return 1.0 if k >= n else float(betainc(n - k, k + 1, 1 - share))

    low, high = (bisect_left(range(n + 1), tail, key=at_most) for tail in (alpha / 2, 1 - alpha / 2))
    return low, max(1, int(np.ceil(share * n - 1e-9))), high + 1
