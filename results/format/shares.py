"""Estimates a member's share of its breakdown: its total over all games, divided by that of the family.

This is a ratio of two means from the same games. Its error is that of the mean of `member - share * total`,
divided by the mean total (Cochran 1977, "Sampling Techniques", chapter 6).
"""

from collections.abc import Iterable, Sequence

import numpy as np

from steelyard.core.columns import FamilyColumn, as_floats
from steelyard.results.format.tallies import Tallies, join, merge, tally
from steelyard.results.stats.intervals import wilson
from steelyard.results.stats.means import lean_of_histograms, mean_interval


@np.errstate(all="ignore")
def estimate_shares(
    keys: Sequence[str], means: np.ndarray, whole: Tallies, blocks: Iterable[FamilyColumn], alpha: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return (low, share, high) for members of one cell, from their means and the tally of their total.

    There is no interval without `blocks`, which hold the cell's games, or if the mean total may be 0.
    """
    shares = means / whole.mean
    low, high = np.full((2, len(keys)), np.nan)
    total_low, total_high = _interval(whole, whole.mean, alpha)
    if not (total_low > 0 or total_high < 0):
        return low, shares, high

    residuals, signs = join([]), set()
    for column in blocks:
        totals = column.totals() / whole.mean
        by_member = (
            tally([place], {"": as_floats(column.member(key)) / whole.mean - shares[place] * totals})
            for place, key in enumerate(keys)
        )
        residuals = merge(join([residuals, *by_member]))
        signs.update(np.unique(np.sign(column.values)).tolist())
    low[residuals.cell], high[residuals.cell] = _interval(residuals, shares[residuals.cell], alpha)
    if {-1, 1} <= signs:  # With gains and losses in one breakdown, a share can be any number.
        return low, shares, high

    # A member that no game had shows no spread. It may yet come in a few games, at an ordinary size.
    extreme = ((shares == 0) | (shares == 1)) & ~np.isnan(low)
    low[extreme], high[extreme] = wilson(shares[extreme], whole.n, alpha)
    return np.clip(low, 0, 1), shares, np.clip(high, 0, 1)


def _interval(tallies: Tallies, centre: np.ndarray, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    lean = lean_of_histograms(tallies.values, tallies.counts, tallies.bins)
    return mean_interval(centre, tallies.sd, tallies.n, lean, alpha)
