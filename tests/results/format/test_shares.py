"""A share's interval holds the true share as often as it says."""

import numpy as np
import pytest

from steelyard.core.columns import FamilyColumn
from steelyard.core.metrics import Family, MetricKind, Shape
from steelyard.results.format.shares import estimate_shares
from steelyard.results.format.tallies import tally, whole_family

# Each gives the two members of n games, and their true means.
BREAKDOWNS = {
    "even": (lambda r, n: (r.poisson(30, n), r.poisson(70, n)), (30, 70)),
    "tied": (lambda r, n: (size := r.exponential(1, n), size * r.uniform(0, 4, n)), (1, 2)),
    "skewed": (lambda r, n: (r.lognormal(0, 1.5, n), r.gamma(2, 1, n)), (np.exp(1.125), 2)),
    "whales": (lambda r, n: (r.normal(100, 10, n), 5000 * (r.random(n) < 0.01)), (100, 50)),
    "rare": (lambda r, n: (100 * (r.random(n) < 0.002), r.normal(100, 10, n)), (0.2, 100)),
}


def shares_of(one, other):
    n = len(one)
    values = np.column_stack([one, other]).astype(float).ravel()
    family = Family(Shape.BREAKDOWN, MetricKind.FLOAT)
    column = FamilyColumn(family, np.ones(n, bool), np.full(n, 2), values, np.tile([0, 1], n), ["a", "b"])
    tallies = tally([0], {"x": column})
    whole = tallies.take(tallies.rows_of(whole_family("x")))
    return [each[0] for each in estimate_shares(["a"], np.array([np.mean(one)]), whole, [column], 0.05)]


def coverage(name, games, runs):
    draw, means = BREAKDOWNS[name]
    random = np.random.default_rng(0)
    intervals = (shares_of(*draw(random, games)) for _ in range(runs))
    return np.mean([low <= means[0] / sum(means) <= high for low, _, high in intervals])


@pytest.mark.parametrize("name", BREAKDOWNS)
def test_coverage(name):
    assert coverage(name, 1000, 300) >= 0.95 - 3 * np.sqrt(0.95 * 0.05 / 300)


def test_the_interval_is_no_wider_than_the_textbook_gives():
    one, other = BREAKDOWNS["even"][0](np.random.default_rng(0), 10_000)
    low, share, high = shares_of(one, other)
    assert share == pytest.approx(one.sum() / (one + other).sum())
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.3 * 0.7 / 1e6), rel=0.03)


def test_a_total_that_may_be_zero_gives_no_interval():
    gains = np.random.default_rng(0).normal(5, 1, 100)
    assert np.isnan(shares_of(gains, -gains[::-1] + 0.01)[0])
