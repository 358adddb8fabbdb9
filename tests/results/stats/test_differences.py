"""Each interval's error rate, against a truth that is known."""

import numpy as np
import pytest
from scipy import optimize, stats

from steelyard.results.stats.differences import CHANGES, bonferroni, judge_change, newcombe, tango, welch
from steelyard.results.stats.intervals import normal_cutoff
from steelyard.results.stats.means import Lean, mean_interval
from support.samples import interval_of_each, lean_of_each

DRAWS = 20_000


def coverage(ends, truth):
    return np.mean((ends[0] <= truth) & (truth <= ends[1]))


@pytest.mark.parametrize(("up", "down", "n"), [(12, 2, 50), (0, 3, 40), (1, 0, 1000), (30, 25, 60)])
def test_tango_ends_where_the_score_test_turns(up, down, n):
    for delta in tango(up, down, n, 0.05):

        def cost(q, delta=delta):
            return -stats.multinomial.logpmf([up, down, n - up - down], n, [q + delta, q, 1 - 2 * q - delta])

        bounds = (max(0, -delta), (1 - delta) / 2)
        q = optimize.minimize_scalar(cost, bounds=bounds, options={"xatol": 1e-12}).x
        score = (up - down - n * delta) / np.sqrt(n * (2 * q + delta * (1 - delta)))
        assert abs(score) == pytest.approx(normal_cutoff(0.05), rel=1e-4)


def test_tango_at_the_edges():
    z2 = normal_cutoff(0.05) ** 2
    assert tango(0, 0, 100, 0.05) == pytest.approx((-z2 / (100 + z2), z2 / (100 + z2)))
    assert tango(20, 0, 20, 0.05)[1] == 1
    assert np.isnan(tango(0, 0, 0, 0.05)).all()


@pytest.mark.parametrize(("up", "down", "n"), [(0.001, 0, 1000), (0.05, 0.01, 500), (0.2, 0.2, 100)])
def test_tango_covers(up, down, n):
    ups, downs, _ = np.random.default_rng(1).multinomial(n, [up, down, 1 - up - down], DRAWS).T
    assert 0.91 < coverage(tango(ups, downs, n, 0.05), up - down) < 0.999


def test_paired_t_covers_means_but_not_rare_flips():
    rng = np.random.default_rng(2)
    gaps = rng.normal(0.3, 2, (DRAWS, 12))
    ends = interval_of_each(gaps)
    assert coverage(ends, 0.3) == pytest.approx(0.95, abs=0.006)
    rate = rng.binomial(1000, 0.001, DRAWS) / 1000
    plain = mean_interval(rate, np.sqrt(rate * (1 - rate)), np.full(DRAWS, 1000), Lean(0, 0), 0.05)
    assert coverage(plain, 0.001) < 0.7


def test_newcombe_matches_his_first_example():
    assert newcombe(48 / 80, 80, 56 / 70, 70, 0.05) == pytest.approx((0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(("base", "head"), [(0.5, 0.55), (0.995, 0.99), (0.07, 0.07)])
def test_newcombe_covers(base, head):
    rng = np.random.default_rng(3)
    one, other = rng.binomial(200, base, DRAWS) / 200, rng.binomial(500, head, DRAWS) / 500
    assert 0.94 < coverage(newcombe(one, 200, other, 500, 0.05), head - base) < 0.999


def test_welch_matches_scipy_and_covers():
    rng = np.random.default_rng(4)
    one, other = rng.normal(0, 5, (DRAWS, 10)), rng.normal(1, 1, (DRAWS, 40))
    leans = lean_of_each(one), lean_of_each(other)
    ends = welch(other.mean(1) - one.mean(1), one.std(1, ddof=1), 10, other.std(1, ddof=1), 40, 0.05, leans)
    expected = stats.ttest_ind(other[0], one[0], equal_var=False).confidence_interval()
    assert (ends[0][0], ends[1][0]) == pytest.approx(expected)
    assert coverage(ends, 1) == pytest.approx(0.95, abs=0.007)


def test_bonferroni_keeps_200_unchanged_cells_quiet():
    rng = np.random.default_rng(5)
    one, other = rng.binomial(2000, rng.uniform(0.02, 0.98, 200), (2, 4000, 200)) / 2000

    def alarms(alpha):
        low, high = newcombe(one, 2000, other, 2000, alpha)
        return ((low > 0) | (high < 0)).any(axis=1).mean()

    assert alarms(0.05) > 0.99
    assert alarms(bonferroni(0.95, 200)) <= 0.05


def test_rates_and_skewed_means_together_raise_an_alarm_in_at_most_5_percent_of_diffs():
    rng, runs, n, alpha = np.random.default_rng(6), 3000, 300, bonferroni(0.95, 12)
    one, other = np.arange(runs).repeat(20), rng.integers(0, runs, runs * 20)
    alarm = np.zeros(len(one), bool)
    for p in (0.01, 0.1, 0.3, 0.5, 0.9, 0.995):
        rate, turns = rng.binomial(n, p, runs) / n, rng.geometric(p, (runs, n))
        mean, sd, lean = turns.mean(1), turns.std(1, ddof=1), lean_of_each(turns)
        for low, high in (
            newcombe(rate[one], n, rate[other], n, alpha),
            welch(
                mean[other] - mean[one], sd[one], n, sd[other], n, alpha, (lean.take(one), lean.take(other))
            ),
        ):
            alarm |= (low > 0) | (high < 0)
    assert 0.01 < alarm.mean() <= 0.05


@pytest.mark.parametrize(
    ("low", "high", "margin", "alike", "verdict"),
    [
        (-0.1, 0.1, 0, True, "same"),
        (0.01, 0.02, 0.02, False, "same"),
        (0.01, 0.03, 0.02, False, "changed"),
        (-0.03, -0.01, 0, False, "changed"),
        (-0.01, 0.03, 0.02, False, "undecided"),
        (np.nan, np.nan, 1, False, "undecided"),
    ],
)
def test_verdicts(low, high, margin, alike, verdict):
    assert CHANGES[judge_change(np.float64(low), np.float64(high), margin, alike)] == verdict
