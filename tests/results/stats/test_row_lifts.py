"""The coverage of a lift among cells that share their dice."""

import itertools

import numpy as np
import pytest

from steelyard.results.stats.means import central_powers, lean_of
from steelyard.results.stats.row_lifts import lift_interval

TEAMS = list(itertools.combinations(range(6), 2))
HOLDS = np.array([[row in team for team in TEAMS] for row in range(6)])
WEIGHTS = HOLDS / HOLDS.sum(1, keepdims=True) - ~HOLDS / (~HOLDS).sum(1, keepdims=True)


def misses(chances, shared, prize, trials, runs, seed=0):
    """Give the share of runs in which any lift misses. With a `prize`, the metric is a mean of such wins."""
    rng, missed = np.random.default_rng(seed), 0
    truth = WEIGHTS @ chances * (prize or 1)
    for _ in range(runs):
        dice = np.where(rng.random(trials) < shared, rng.random(trials), rng.random((len(TEAMS), trials)))
        games = (dice < chances[:, None]) * (prize or 1) + (rng.normal(size=dice.shape) if prize else 0)
        means = games.mean(axis=1)
        errors = WEIGHTS @ (games - means[:, None]) / trials
        has_jackpots = prize and any(np.any(lean_of(trials, central_powers(cell))) for cell in games)
        jackpot = np.abs(games).max() if has_jackpots else 0
        low, high = lift_interval(WEIGHTS @ means, errors, trials, not prize, jackpot, 0.05 / 6)
        missed += ((truth < low) | (truth > high)).any()
    return missed / runs


@pytest.mark.parametrize("shared", [0, 0.95])
@pytest.mark.parametrize("level, prize", [(0.3, 0), (0.002, 0), (0.3, 2), (0.01, 500)])
def test_all_lifts_hold_at_once_as_often_as_claimed(level, prize, shared):
    chances = level * (1 + HOLDS[0] * 0.5 + HOLDS[1] * 0.2)
    runs = 300
    assert misses(chances, shared, prize, 400, runs) <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / runs)
