import math

import pytest

from steelyard.sims import Rng
from steelyard.sims.games.idle._prices import price_after
from steelyard.sims.games.idle.clicker import Clicker, check, clicker, seconds_to_earn
from support.references import Case, check_references

STEADY = Clicker(click_jitter=0)


def steady(settings, seconds, purchases, final_rate, **more):
    return Case(
        {"click_jitter": 0, **settings},
        2,
        seconds=seconds,
        purchases=purchases,
        final_rate=final_rate,
        **more,
    )


def test_references(tmp_path):
    breaks = {"online_seconds": 120, "away_seconds": 86400}
    cases = [
        steady({"policy": "none"}, 20000, 0, 0, win=0, click_share=1),
        steady({"policy": "cheapest"}, 2410, 197, 8047),
        steady({"policy": "payback"}, 1628, 152, 9972),
        steady({}, 1611, 153, 10012, win=1, offline_share=0),
        steady({"price_growth": 1.05}, 897, 348, 22208),
        steady({"price_growth": 1.5}, 3273, 65, 4243),
        steady({"prestige_at": 100000.0}, 850, 443, 93888, resets=4),
        steady(breaks, 240, 137, 8828),
        steady({**breaks, "offline_cap": 600}, 480, 152, 9972),
        Case({}, 10_000, seconds=(1610.59, 0.01)),
    ]
    check_references(tmp_path, "clicker", cases)


def test_prices():
    cursors = [price_after(15, 1.15, owned) for owned in (0, 1, 2, 3, 4, 29, 30, 49)]
    assert cursors == [15, 17, 19, 22, 26, 863, 993, 14134]
    assert [price_after(100, 1.15, owned) for owned in (1, 10, 20, 50)] == [115, 404, 1636, 108365]
    assert list(map(seconds_to_earn, STEADY.prices, STEADY.rates)) == [15, 20, 27.5, 48]


def test_a_break_pays_production_up_to_the_cap():
    # 15 clicks buy a cursor in second 3. Second 4 earns 5 + 1, and then 10 of the 99 seconds away.
    params = STEADY._replace(online_seconds=4, away_seconds=99, offline_cap=10, goal=31.0)
    assert clicker(params, Rng()) == (True, 4, 1, 0, 1.0, 20 / 31, 10 / 31)


def test_a_second_allows_a_thousand_purchases():
    params = STEADY._replace(prices=(1,), rates=(0,), price_growth=1.0, clicks_per_second=5000, max_seconds=2)
    assert clicker(params, Rng()).purchases == 2000


def test_a_line_that_earns_nothing_is_never_the_best_buy():
    useless = clicker(STEADY._replace(prices=(1, *STEADY.prices), rates=(0, *STEADY.rates)), Rng())
    assert useless == clicker(STEADY, Rng())


def test_thousands_of_resets_leave_the_numbers_finite():
    outcome = clicker(STEADY._replace(prestige_at=1.0, prestige_step=1.001, prestige_mult=1000.0), Rng())
    assert outcome.resets > 2000 and outcome.win and math.isfinite(outcome.final_rate)


@pytest.mark.parametrize("params", [Clicker(rates=(1, 5)), Clicker(prices=(), rates=())])
def test_every_line_needs_a_price_and_a_rate(params):
    with pytest.raises(ValueError, match="one of each"):
        check(params)
