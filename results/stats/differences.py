"""Gives a difference, head minus base, its interval and verdict. `alpha` is the chance of a miss."""

from typing import Any

import numpy as np

from steelyard.results.stats.intervals import normal_cutoff, t_cutoff, wilson
from steelyard.results.stats.means import Lean, widened

CHANGES = ["same", "changed", "undecided", "added", "removed"]
SAME, CHANGED, UNDECIDED, ADDED, REMOVED = range(5)
Ends = tuple[np.ndarray, np.ndarray]


def bonferroni(confidence: float, comparisons: int) -> float:
    """Return the `alpha` at which all of that many intervals hold at once."""
    return (1 - confidence) / max(1, comparisons)


def tango(up: Any, down: Any, n: Any, alpha: float) -> Ends:
    """Bound the change in a rate over `n` paired games, of which `up` turned true and `down` turned false.

    See Tango 1998, "Equivalence test and confidence interval for the difference in proportions for the
    paired-sample design". It stays honest when flips are rare, where the paired t interval does not.
    """
    up, down, n = np.broadcast_arrays(*(np.asarray(each, np.float64) for each in (up, down, n)))
    z = normal_cutoff(alpha)
    return -_tango_high(down, up, n, z), _tango_high(up, down, n, z)


def _tango_high(up: np.ndarray, down: np.ndarray, n: np.ndarray, z: float) -> np.ndarray:
    """Find the greatest difference that the score test accepts, by bisection."""
    with np.errstate(all="ignore"):
        up, down = up / n, down / n
        seen = up - down
        accepted, refused = seen, np.ones_like(seen)
        for _ in range(56):
            delta = (accepted + refused) / 2
            b, spread = (2 - seen) * delta - up - down, delta * (1 - delta)
            likeliest_down = (np.sqrt(np.maximum(b * b + 8 * down * spread, 0)) - b) / 4
            fits = n * (delta - seen) ** 2 <= z * z * (2 * likeliest_down + spread)
            accepted, refused = np.where(fits, delta, accepted), np.where(fits, refused, delta)
    return accepted


def newcombe(base: Any, base_n: Any, head: Any, head_n: Any, alpha: float) -> Ends:
    """Bound the difference of two unpaired rates, by Newcombe's 1998 hybrid of their Wilson intervals."""
    (base_low, base_high), (head_low, head_high) = wilson(base, base_n, alpha), wilson(head, head_n, alpha)
    delta = head - base
    return (
        delta - np.hypot(head - head_low, base_high - base),
        delta + np.hypot(head_high - head, base - base_low),
    )


def welch(
    delta: Any, base_sd: Any, base_n: Any, head_sd: Any, head_n: Any, alpha: float, leans: tuple[Lean, Lean]
) -> Ends:
    """Bound the difference of two unpaired means, whose spreads may differ. `leans` has the base's first."""
    base, head = leans
    with np.errstate(all="ignore"):
        one, other = base_sd / np.sqrt(base_n), head_sd / np.sqrt(head_n)
        error = np.hypot(one, other)
        freedom = 1 / ((one / error) ** 4 / (base_n - 1) + (other / error) ** 4 / (head_n - 1))
        cutoff = np.where(error == 0, 0, t_cutoff(alpha, np.nan_to_num(freedom)))
        # Third moments add up. What pulls the base up pulls the difference down.
        base_part, head_part = (np.nan_to_num(each / error) ** 3 for each in (one, other))
    lean = Lean(base_part * base.up + head_part * head.down, base_part * base.down + head_part * head.up)
    return widened(delta, error, cutoff, lean)


def judge_change(low: Any, high: Any, margin: Any, alike: Any) -> np.ndarray:
    """Return each verdict as a place in CHANGES. `alike` says that no paired game differs."""
    within = (low >= -margin) & (high <= margin)
    return np.select([alike | within, (low > 0) | (high < 0)], [SAME, CHANGED], UNDECIDED)
