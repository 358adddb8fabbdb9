import math

import pytest

from steelyard.sims import Rng
from steelyard.sims.games.idle._prices import price_after
from steelyard.sims.games.idle.fishing import Fisher, Fishing, aim, catch_weights, check, fishing, mean_catch
from support.references import Case, check_references


def test_references(tmp_path):
    lazy = {"cast_chance": 0.1}
    cases = [
        Case({"policy": "none"}, 2000, seconds=(4941.5, 0.8), idle_share=0),
        Case({"policy": "rod_only"}, 4000, seconds=(1425.2, 0.2), idle_share=0),
        Case({"policy": "cheapest"}, 10_000, seconds=(485.04, 0.06), idle_share=(0.6667, 0.0001)),
        Case({}, 10_000, seconds=(480.13, 0.06), idle_share=(0.6715, 0.0001), rod_level=14, fishers=8),
        Case({"policy": "rod_only", **lazy}, 2000, seconds=(7126, 2)),
        Case({"policy": "cheapest", **lazy}, 10_000, seconds=(758.5, 0.2)),
        Case(lazy, 10_000, seconds=(741.5, 0.2)),
    ]
    endless = {"policy": "rod_only", "goal": 1e99, "max_seconds": 1000}
    for rod, mean in ((1, 40.5), (5, "123.846"), (10, "138.024")):
        cases.append(Case({**endless, "max_rod": rod}, 1000, mean_catch=mean, rod_level=rod))
    check_references(tmp_path, "fishing", cases)


@pytest.mark.parametrize(
    ("rod", "mean", "golden"),
    [(1, 40.5, 0.167), (2, 81.278, 0.444), (5, 123.846, 0.772), (10, 138.024, 0.891), (10**7, 150, 1)],
)
def test_a_better_rod_catches_rarer_fish(rod, mean, golden):
    weights = catch_weights(Fishing(), rod)
    assert (mean_catch(Fishing(), rod), weights[-1] / weights.sum()) == pytest.approx(
        (mean, golden), abs=5e-4
    )


def test_prices():
    rods = [aim(Fishing(policy="rod_only"), rod, 0)[1] for rod in range(1, 10)]
    assert rods == [50, 80, 128, 204, 327, 524, 838, 1342, 2147]
    assert [price_after(Fisher().price, Fisher().growth, owned) for owned in (3, 5, 8)] == [1600, 6400, 51200]


def test_a_tie_goes_to_the_rod():
    assert aim(Fishing(policy="cheapest", fisher=Fisher(price=50.0)), 1, 0) == (True, 50)


def test_a_rich_player_still_buys_once_a_second():
    params = Fishing(fish_values=(1e6,), fish_rarities=(1,), cast_chance=1.0, goal=4e6, policy="rod_only")
    assert fishing(params, Rng())[:5] == (True, 4, 4, 0, 0.0)


@pytest.mark.parametrize("params", [Fishing(fish_values=(5,)), Fishing(fish_values=(), fish_rarities=())])
def test_every_fish_needs_a_value_and_a_rarity(params):
    with pytest.raises(ValueError, match="one of each"):
        check(params)


def test_a_rod_without_fishers_pays_back_ever_more_slowly():
    paybacks = fishing(Fishing(policy="rod_only", max_rod=10), Rng()).rod_payback
    assert paybacks[0] == pytest.approx(50 / (0.5 * (81.278 - 40.5)), rel=1e-4)
    assert len(paybacks) == 9 and paybacks == sorted(paybacks)


# The first cast hires the only fisher, who then works for nine seconds at 2 a second.
ONE_FISHER = Fishing((200,), (1,), fisher=Fisher(growth=1000.0), cast_chance=1.0, max_rod=1, max_seconds=10)


@pytest.mark.parametrize(
    ("settle", "tick_ms", "coins"),
    [("clock", 500, 18), ("tick", 1000, 18), ("tick", 500, 36), ("tick", 4000, 4.5)],
)
def test_only_pay_by_the_tick_depends_on_the_timer(settle, tick_ms, coins):
    assert fishing(ONE_FISHER._replace(settle=settle, tick_ms=tick_ms), Rng()).sources["fishers"] == coins


def test_a_break_pays_the_fishers_up_to_the_cap():
    params = ONE_FISHER._replace(online_seconds=4, away_seconds=99, offline_cap=30, curve_seconds=5)
    outcome = fishing(params, Rng())
    assert outcome.sources == {"casts": 2000, "fishers": 18, "breaks": 120}
    assert (outcome.cast_income, outcome.fisher_income) == ([200, 200], [1.6, 2])
    assert (outcome.idle_share, outcome.idle_ahead_at) == (138 / 2138, math.inf)


def test_the_fishers_are_ahead_once_they_beat_the_mean_cast():
    assert fishing(ONE_FISHER._replace(fisher=Fisher(rate=201.0)), Rng()).idle_ahead_at == 2
