"""Finds the best of many cells by racing: play all a little, drop those surely behind, and double."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from steelyard.results.stats.cell_means import CellMeans, surely_behind
from steelyard.results.stats.intervals import look_alpha
from steelyard.results.stats.means import GAMES_TO_TRUST_A_MEAN

_FEWEST_GAMES = 24  # With fewer games a cell, no cell can be surely behind.
_FEWEST_IN_A_ROUND = 2000  # With fewer games in all, a round is not worth a stored run.
_SCOUTS = 5  # For a mean, this many cells are played at length first, to meet any rare large values.

Play = Callable[[np.ndarray, int], CellMeans]  # It plays these cells, each for this many trials.


class Finish(NamedTuple):
    """How a race ended. Each array is indexed by cell, and has the figures of that cell's last round."""

    leaders: list[int]  # These cells were never dropped. The best comes first.
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n: np.ndarray
    games: int  # how many different games were looked at


def race(play: Play, size: int, trials: int, *, rate: bool, lowest: bool, confidence: float) -> Finish:
    """Race `size` cells. The truly best is among the leaders with a chance of at least `confidence`."""
    sign, alive = -1 if lowest else 1, np.arange(size)
    reached = np.zeros(size, np.int64)
    fewest = max(_FEWEST_GAMES, _FEWEST_IN_A_ROUND // size)
    extremes = []
    if not rate and size <= _SCOUTS:
        fewest = GAMES_TO_TRUST_A_MEAN
    elif not rate:
        scouts = np.linspace(0, size - 1, _SCOUTS).astype(int)
        reached[scouts] = min(trials, GAMES_TO_TRUST_A_MEAN)
        scouted = play(scouts, int(reached[0]))
        extremes.append(scouted.least if lowest else scouted.most)
    looks = _looks(fewest, trials)
    alpha = look_alpha(confidence, len(looks))
    figures = np.full((4, size), np.nan)
    for look in looks:
        means = play(alive, look)
        reached[alive] = np.maximum(reached[alive], look)
        figures[:, alive] = means.mean, *means.interval(alpha), means.n
        extremes.append(means.least if lowest else means.most)
        behind = surely_behind(means, sign, min(extremes) if lowest else max(extremes), alpha)
        # A cell to which the metric has not applied yet plays on. One that failed, or gave "never", is out.
        is_waiting = (means.n == 0) & ~means.failed & (look < trials)
        alive = alive[~behind & (is_waiting | ~np.isnan(means.mean))]
        if len(alive) <= 1 and not is_waiting.any():
            break
    leaders = alive[np.argsort(-sign * figures[0, alive], kind="stable")]
    value, low, high, n = figures
    return Finish(leaders.tolist(), value, low, high, n, int(reached.sum()))


def _looks(fewest: int, trials: int) -> list[int]:
    """Return the trials of each round. They double, and end at `trials`."""
    halvings = int(math.log2(max(trials / fewest, 1)))
    return [math.ceil(trials / 2**power) for power in range(halvings, -1, -1)]
