"""Means with rare large values, against known truth. `pytest -s` prints the rates."""

import numpy as np
import pytest
from scipy import stats

from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.results.stats.differences import welch
from steelyard.results.stats.intervals import look_alpha
from steelyard.results.stats.means import (
    GAMES_TO_TRUST_A_MEAN,
    central_powers,
    few_games_carry,
    lean_of_histograms,
    mean_interval,
    merged_powers,
)
from steelyard.results.stats.verdicts import UNDECIDED, judge
from support.samples import interval_of_each

SEEDS = 10_000


def loot(base, *jackpots):
    """Return the values and chances of an even pick from `base`, plus at most one (size, odds) jackpot."""
    extras = {size: 1 / odds for size, odds in jackpots}
    extras[0] = 1 - sum(extras.values())
    pairs = [(value + size, chance / len(base)) for value in base for size, chance in extras.items()]
    return tuple(np.array(column, float) for column in zip(*pairs))


LOOT = {
    "1 in 100": loot([0, 1, 2], (100, 100)),
    "1 in 1,000": loot([0, 1, 2], (1000, 1000)),
    "1 in 5,000": loot([0, 1, 2], (5000, 5000)),
    "small": loot([0, 1, 2], (60, 5000)),
    "huge": loot([0, 1, 2], (1e30, 5000)),
    "a loss": loot([0, 1, 2], (-5000, 5000)),
    "constant base": loot([7], (1000, 5000)),
    "gain and loss": loot([0, 1, 2], (5000, 2000), (-5000, 5000)),
    "three tiers": loot([0, 1, 2], (20, 20), (300, 300), (5000, 5000)),
}


def figures(values, counts):
    """Return the mean, sd, n and lean of each row of counts, as `mean_interval` takes them."""
    n = counts.sum(1)
    mean = counts @ values / n
    sd = np.sqrt((counts * (values - mean[:, None]) ** 2).sum(1) / (n - 1))
    seen = counts > 0
    lean = lean_of_histograms(np.broadcast_to(values, counts.shape)[seen], counts[seen], seen.sum(1))
    return mean, sd, n, lean


@pytest.mark.parametrize("name", LOOT)
def test_stopping_early_on_a_bands_edge_gives_a_verdict_in_under_5_percent_of_seeds(name):
    """The edge is the worst case: a truth just beside it makes either verdict wrong."""
    values, chances = LOOT[name]
    looks = SweepRecord("", ModelRecord(""), [], {}, [], 0, 1, 1_000_000, until="decided").looks
    looks_of_a_mean = [n for n in looks if n >= GAMES_TO_TRUST_A_MEAN]
    rng, counts, decided = np.random.default_rng(0), 0, False
    for before, n in zip([0, *looks_of_a_mean], looks_of_a_mean):
        counts += rng.multinomial(n - before, chances, SEEDS)
        low, high = mean_interval(*figures(values, counts), look_alpha(0.95, len(looks)))
        decided |= judge(low, high, values @ chances, np.nan) != UNDECIDED
    print(f"{name}: {decided.mean():.1%}")
    assert 0.005 < decided.mean() < 0.05


@pytest.mark.parametrize("n", [20_000, 50_000, 200_000])
@pytest.mark.parametrize("name", LOOT)
def test_a_fixed_run_covers_the_truth_once_its_jackpots_are_likely_to_come_up(name, n):
    values, chances = LOOT[name]
    counts = np.random.default_rng(1).multinomial(n, chances, SEEDS)
    low, high = mean_interval(*figures(values, counts), 0.05)
    under, over = (high < values @ chances).mean(), (low > values @ chances).mean()
    print(f"{name}, {n:,}: {under:.1%} under, {over:.1%} over")
    assert max(under, over) < 0.04
    assert 0.005 < under + over < 0.056


@pytest.mark.parametrize("jackpots", [1, 2, 5, 30])
def test_the_upper_end_is_near_the_exact_poisson_limit(jackpots):
    _, high = mean_interval(*figures(np.array([0, 1e5]), np.array([[100_000 - jackpots, jackpots]])), 0.05)
    assert high[0] == pytest.approx(stats.gamma.ppf(0.975, jackpots + 1), rel=0.03)


@pytest.mark.parametrize("name", ["1 in 1,000", "a loss", "gain and loss"])
def test_an_unpaired_difference_covers_the_truth(name):
    rng, sides = np.random.default_rng(2), (LOOT["1 in 100"], LOOT[name])
    base, head = (figures(values, rng.multinomial(20_000, chances, SEEDS)) for values, chances in sides)
    low, high = welch(head[0] - base[0], *base[1:3], *head[1:3], 0.05, (base[3], head[3]))
    truth = np.dot(*sides[1]) - np.dot(*sides[0])
    print(f"{name}: {((low <= truth) & (truth <= high)).mean():.1%}")
    assert 0.944 < ((low <= truth) & (truth <= high)).mean() < 0.995


@pytest.mark.parametrize(
    ("shape", "n", "most"),
    [
        ("normal", 30, 1.005),
        ("normal", 1000, 1),
        ("uniform", 30, 1),
        ("exponential", 200, 1.05),
        ("exponential", 2000, 1.001),
    ],
)
def test_an_ordinary_mean_keeps_about_the_width_of_its_t_interval(shape, n, most):
    games = getattr(np.random.default_rng(3), shape)(size=(1000, n))
    low, high = interval_of_each(games)
    widths = (high - low) / (2 * stats.t.isf(0.025, n - 1) * stats.sem(games, axis=1))
    print(f"{shape}, {n}: {widths.mean():.4f}")
    assert 1 - 1e-7 < widths.mean() < most + 1e-7


def test_powers_merge_to_those_of_the_whole():
    values = np.random.default_rng(4).lognormal(size=500)
    one, other = values[:30], values[30:] + 5
    merged = merged_powers(30, central_powers(one), 470, central_powers(other), other.mean() - one.mean())
    assert merged == pytest.approx(central_powers(np.append(one, other)))


def is_carried(games):
    return few_games_carry(
        games.shape[-1], games.mean(-1), games.std(-1, ddof=1), games.min(-1), games.max(-1)
    )


@pytest.mark.parametrize(
    ("base", "jackpot", "n", "hits"), [(1, 1000, 2000, 2), (0, -50, 500, 3), (100, 1000, 64_000, 64)]
)
def test_a_few_jackpots_carry_a_mean(base, jackpot, n, hits):
    assert is_carried(base + jackpot * (np.arange(n) < hits))


@pytest.mark.parametrize("n", [20, 300, 10_000])
@pytest.mark.parametrize("shape", ["normal", "exponential", "laplace"])
def test_ordinary_games_carry_no_mean(shape, n):
    assert is_carried(getattr(np.random.default_rng(5), shape)(size=(200, n))).mean() <= 0.02


def test_neither_a_constant_nor_a_rare_small_step_carries_a_mean():
    assert not is_carried(np.full(5000, 3.0))
    assert not is_carried(100.0 - (np.arange(5000) < 2))
