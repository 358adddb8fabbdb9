"""Intervals for how a rate differs between groups of games. `alpha` is the chance of a miss."""

from collections.abc import Sequence

import numpy as np

from steelyard.results.stats.intervals import normal_cutoff

# A group is (wins, games). Both are arrays, with an entry for each comparison, and no group is empty.
Group = tuple[np.ndarray, np.ndarray]


def sum_of_rates(
    groups: Sequence[Group], signs: Sequence[int], alpha: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add up the rates of separate groups, each with its sign, and return (sum, low, high).

    Each rate's distance to the ends of its own interval is squared and added, as in Zou, Huang and Zhang
    2009, "A note on confidence interval estimation for a linear function of binomial proportions". Those
    intervals are exact ones, since Wilson's miss far too often for a rare item once many share the error.
    """
    total, below, above = (np.zeros(len(groups[0][0])) for _ in range(3))
    for (wins, games), sign in zip(groups, signs):
        rate = wins / games
        down, up = rate - _exact_low(wins, games, alpha), 1 - _exact_low(games - wins, games, alpha) - rate
        total += sign * rate
        below += (down if sign > 0 else up) ** 2
        above += (up if sign > 0 else down) ** 2
    return total, total - np.sqrt(below), total + np.sqrt(above)


def sign_in_odds(groups: Sequence[Group], signs: Sequence[int], alpha: float) -> np.ndarray:
    """Return the sign of the same sum taken over log odds, or 0 where its interval holds 0."""
    total, variance = (np.zeros(len(groups[0][0])) for _ in range(2))
    for (wins, games), sign in zip(groups, signs):
        won, lost = wins + 0.5, games - wins + 0.5  # The halves keep the odds finite.
        total += sign * np.log(won / lost)
        variance += 1 / won + 1 / lost
    return np.sign(total) * (np.abs(total) > normal_cutoff(alpha) * np.sqrt(variance))


def _exact_low(wins: np.ndarray, games: np.ndarray, alpha: float) -> np.ndarray:
    """Return the lower end of Clopper and Pearson's interval."""
    from scipy.special import betaincinv

    return np.where(wins > 0, betaincinv(np.maximum(wins, 1), games - wins + 1, alpha / 2), 0.0)
