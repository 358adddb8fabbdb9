"""Each method's error rate, against known truth."""

import numpy as np
import pytest
from scipy import stats

from steelyard.results.stats.intervals import quantile_ranks, t_cutoff, wilson
from steelyard.results.stats.verdicts import VERDICTS, judge
from support.samples import interval_of_each


def test_wilson_matches_an_independent_implementation():
    assert wilson(0.0, 20, 0.05) == pytest.approx((0, 0.1611), abs=5e-5)
    for wins, n, alpha in ((7, 20, 0.05), (199, 200, 0.01), (50, 50, 0.1)):
        expected = stats.binomtest(wins, n).proportion_ci(1 - alpha, "wilson")
        assert wilson(wins / n, n, alpha) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize(("truth", "n"), [(0.5, 200), (0.07, 1000), (0.995, 200), (0.3, 20)])
def test_wilson_covers_the_truth(truth, n):
    wins = np.arange(n + 1)
    low, high = wilson(wins / n, n, 0.05)
    assert 0.915 < stats.binom.pmf(wins, n, truth)[(low <= truth) & (truth <= high)].sum() < 0.98


@pytest.mark.parametrize("alpha", [0.05, 1e-3, 1e-7])
def test_the_t_cutoff_matches_scipy(alpha):
    freedom = np.array([1, 5, 299, 300, 5000, 10**9])
    assert t_cutoff(alpha, freedom) == pytest.approx(stats.t.isf(alpha / 2, freedom), rel=1e-7)


@pytest.mark.parametrize("n", [3, 400])
def test_the_t_interval_covers_the_truth(n):
    games = np.random.default_rng(1).normal(5, 2, (10_000, n))
    low, high = interval_of_each(games)
    assert ((low <= 5) & (high >= 5)).mean() == pytest.approx(0.95, abs=4 * 0.0022)


@pytest.mark.parametrize(("share", "n"), [(0.5, 30), (0.9, 200), (0.99, 1000)])
def test_order_statistics_cover_the_quantile(share, n):
    games = np.sort(np.random.default_rng(2).exponential(size=(4000, n)), axis=1)
    low, _, high = quantile_ranks(share, n, 0.05)
    truth = stats.expon.ppf(share)
    assert 0.94 < ((games[:, low - 1] <= truth) & (truth <= games[:, high - 1])).mean() < 0.985


def test_too_few_games_leave_a_quantile_unbounded():
    assert quantile_ranks(0.99, 50, 0.05)[2] == 51


def test_a_verdict_needs_the_whole_interval():
    low, high = np.array([0.3, 0.1, 0.61, 0.29, 0.1, np.nan]), np.array([0.6, 0.29, 0.9, 0.4, 0.3, np.nan])
    verdicts = [VERDICTS[code] for code in judge(low, high, np.full(6, 0.3), np.full(6, 0.6))]
    assert verdicts == ["inside", "below", "above", "undecided", "undecided", "undecided"]
