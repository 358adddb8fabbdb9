"""Allows for rare large values, such as a jackpot, which make a mean less sure than its spread suggests."""

from typing import Any, NamedTuple

import numpy as np

from steelyard.results.stats.intervals import t_cutoff

# This many games miss a value that comes up once in 5,000 with a chance of 0.7%.
GAMES_TO_TRUST_A_MEAN = 25_000
_ORDINARY_TAIL = 1.0  # A bell curve's tails weigh 0.87.
_HEAVY_TAIL = 2.0  # A small sample from a bell curve seldom has one heavier than this.
_LEAST_LEAN = 0.05  # Below this, the t interval is good as it is. It is the lean of 400 jackpots.


class Lean(NamedTuple):
    """How strongly rare values pull on a mean, downwards and upwards.

    It is 0 for an ordinary mean, and about 1 / sqrt(k) for one that rests on k jackpots.
    """

    down: np.ndarray
    up: np.ndarray

    def take(self, places: Any) -> "Lean":
        return Lean(self.down[places], self.up[places])


@np.errstate(all="ignore")
def lean_of(n: Any, powers: Any) -> Lean:
    """Return the lean of `n` values. `powers` sums the squares, cubes and fourth powers of their deviations.

    Skewness is the upper tail's weight less the lower's, and the root of kurtosis bounds their sum. Taking
    the tails apart keeps rare gains and rare losses from hiding each other.
    """
    squares, cubes, fourths = powers
    skewness, kurtosis = cubes / squares / np.sqrt(squares / n), fourths / squares / (squares / n)
    weights = (np.sqrt(kurtosis) + np.array([-skewness, skewness])) / 2
    leans = (weights - _ORDINARY_TAIL) / np.sqrt(n)
    return Lean(*np.where((weights > _HEAVY_TAIL) & (leans > _LEAST_LEAN), leans, 0.0))


def central_powers(values: np.ndarray) -> np.ndarray:
    """Return the `powers` of some values, as `lean_of` takes them."""
    deviations = values - values.mean()
    squares = deviations * deviations
    return np.array([squares.sum(), (squares * deviations).sum(), (squares * squares).sum()])


def merged_powers(
    n: Any, powers: np.ndarray, other_n: Any, other_powers: np.ndarray, apart: Any
) -> np.ndarray:
    """Return the `powers` of two groups as one. `apart` is the other's mean less the first's."""
    total = np.maximum(n + other_n, 1)
    return _moved(n, powers, -apart * other_n / total) + _moved(other_n, other_powers, apart * n / total)


def _moved(n: Any, powers: np.ndarray, by: Any) -> np.ndarray:
    """Return the `powers` once `by` is added to every deviation."""
    squares, cubes, fourths = powers
    return np.array(
        [
            squares + n * by**2,
            cubes + 3 * by * squares + n * by**3,
            fourths + 4 * by * cubes + 6 * by**2 * squares + n * by**4,
        ]
    )


@np.errstate(all="ignore")
def lean_of_histograms(values: np.ndarray, counts: np.ndarray, bins: np.ndarray) -> Lean:
    """Return the lean of each histogram. They lie end to end, and `bins` gives their lengths."""
    starts = np.cumsum(bins) - bins
    n = np.add.reduceat(counts, starts)
    exponent = np.frexp(np.maximum.reduceat(np.abs(values), starts))[1]
    deviations = np.ldexp(values, np.repeat(-exponent, bins))  # In this unit, no power overflows.
    deviations -= np.repeat(np.add.reduceat(deviations * counts, starts) / n, bins)
    terms, sums = deviations * counts, []
    for _ in range(3):
        terms *= deviations
        sums.append(np.add.reduceat(terms, starts))
    return lean_of(n, sums)


def widened(centre: Any, error: Any, cutoff: Any, lean: Lean) -> tuple[np.ndarray, np.ndarray]:
    """Return the interval of `cutoff` standard errors, with each side stretched for its lean.

    A sample with too few jackpots has too low a mean and too low a spread at once. So, as in Wilson's
    interval, each end is tested with the variance that would hold if the mean lay there. For k jackpots
    among constant values, that gives the score interval of a Poisson count.
    """
    down, up = (np.hypot(1, cutoff * side / 2) + cutoff * side / 2 for side in lean)
    with np.errstate(all="ignore"):
        return centre - cutoff * error * down, centre + cutoff * error * up


def mean_interval(mean: Any, sd: Any, n: Any, lean: Lean, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Return Student's t interval, widened towards any rare large values."""
    with np.errstate(all="ignore"):
        return widened(mean, sd / np.sqrt(n), t_cutoff(alpha, np.asarray(n) - 1), lean)


def few_games_carry(n: Any, mean: Any, sd: Any, least: Any, most: Any) -> np.ndarray:
    """Tell whether a mean rests on a few games with values far from all the others."""
    with np.errstate(all="ignore"):
        nearest, farthest = np.sort([most - mean, mean - least], axis=0)
        deviations = farthest / sd
        share = 1 / deviations**2  # This share of games, each that far out, would make up the whole spread.
        are_few = (deviations > 9) & (share * n < 400)
        make_much_of_it = (share * farthest > np.abs(mean) / 4) & (farthest > 2 * nearest)
        dwarf_the_rest = (deviations > 20) & (farthest > np.abs(mean))
    return are_few & (sd > 0) & (make_much_of_it | dwarf_the_rest)
