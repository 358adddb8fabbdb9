import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from steelyard.results.analysis.distribution import distribution, first_games, notable_trials, settling
from support.made_runs import made_run


@settings(max_examples=20)
@given(st.integers(1, 3000), st.sampled_from([1, 7, 300, 10**6]), st.sampled_from([None, 0.01, 1e200]))
def test_bars_and_quantiles_agree_with_the_games(tmp_path_factory, games, spread, unit):
    values = np.random.default_rng(games).integers(-(spread // 3), spread, games) * (unit or 1)
    run = made_run(tmp_path_factory.mktemp("store"), {"a": {"x": values}}, step=1000)
    found = distribution(run, 0, "x", (0.1, 0.5))
    assert sum(bar.games for bar in found.bars) == games and len(found.bars) <= 60
    for bar in found.bars:
        surely, at_most = (
            ((values > bar.least) & (values < bar.most)),
            (values >= bar.least) & (values <= bar.most),
        )
        slack = 0 if len(set(values)) <= 512 else 0.02 * games
        assert surely.sum() - slack <= bar.games <= at_most.sum() + slack
    assert list(found.quantiles) == [0.1, 0.5]
    for share, (low, estimate, high) in found.quantiles.items():
        true = np.quantile(values, share, method="inverted_cdf")
        assert estimate == pytest.approx(true, abs=0 if len(set(values)) <= 512 else 0.02 * np.ptp(values))
        # An end is open only if all the games could well lie on one side of the quantile.
        assert np.isnan(low) if (1 - share) ** games >= 0.025 else low <= true
        assert np.isnan(high) if share**games > 0.025 else true <= high


@pytest.mark.parametrize("unit", [1, 1e200])
def test_settling_gives_the_t_interval_of_each_prefix(unit):
    values = 1e6 + np.random.default_rng(1).normal(size=500)
    for n, _, low, high in zip(*settling(values * unit, False, 0.05)):
        true = stats.t.interval(0.95, n - 1, values[:n].mean(), stats.sem(values[:n]))
        assert (low / unit, high / unit) == pytest.approx(true, abs=1e-6)


def test_notable_games_skip_those_without_a_value(tmp_path):
    run = made_run(tmp_path, {"a": {"x": np.array([np.nan, 5, 9, np.nan, 1, 4, 7])}}, step=3)
    assert notable_trials(first_games(run, 0, "x")) == {"typical": 1, "lowest": 4, "highest": 2}
