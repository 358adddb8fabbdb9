"""The coverage of a lift among cells that share their dice."""

import itertools

import numpy as np
import pytest

from steelyard.results.stats.means import central_powers, lean_of
from steelyard.results.stats.row_lifts import lift_interval, sampling_margin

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
    missed = misses(chances, shared, prize, 400, runs)
    print(f"{missed:.1%} of runs miss")
    assert missed <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / runs)


@pytest.mark.parametrize("drawn", [15, 60, 400])
def test_the_lifts_of_a_sample_hold_for_all_combinations(drawn):
    rng, runs = np.random.default_rng(1), 400
    holds = np.array([[row in team for team in itertools.combinations(range(16), 3)] for row in range(16)])
    means = 1 / (1 + np.exp(-rng.normal(0, 0.5, 16) @ holds))

    def lifts(holds, means):
        return holds @ means / holds.sum(1) - ~holds @ means / (~holds).sum(1)

    missed = 0
    for _ in range(runs):
        sample = rng.choice(len(means), drawn, replace=False)
        met = holds[:, sample].any(axis=1)
        own = holds[met][:, sample]
        margin = sampling_margin(means[sample], own, drawn / len(means), 0.05 / met.sum())
        missed += (np.abs(lifts(own, means[sample]) - lifts(holds, means)[met]) > margin).any()
    print(f"{missed / runs:.1%} of samples of {drawn} miss")
    assert 0 < missed / runs <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / runs)
