import math
import re

import pytest

from steelyard.sims import Rng
from steelyard.sims.game_log import recording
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
    outcome = clicker(params, Rng())
    assert outcome[:7] == (True, 4, 1, 0, 1.0, 20 / 31, 10 / 31)
    assert outcome.sources == {"clicks": 20, "lines": 1, "breaks": 10}


def test_a_second_allows_a_thousand_purchases():
    params = STEADY._replace(prices=(1,), rates=(0,), price_growth=1.0, clicks_per_second=5000, max_seconds=2)
    assert clicker(params, Rng()).purchases == 2000


def test_a_line_that_earns_nothing_is_never_the_best_buy():
    useless = clicker(STEADY._replace(prices=(1, *STEADY.prices), rates=(0, *STEADY.rates)), Rng())
    assert useless[:9] == clicker(STEADY, Rng())[:9]


def test_thousands_of_resets_leave_the_numbers_finite():
    outcome = clicker(STEADY._replace(prestige_at=1.0, prestige_step=1.001, prestige_mult=1000.0), Rng())
    assert outcome.resets > 2000 and outcome.win and math.isfinite(outcome.final_rate)


@pytest.mark.parametrize("params", [Clicker(rates=(1, 5)), Clicker(prices=(), rates=())])
def test_every_line_needs_a_price_and_a_rate(params):
    with pytest.raises(ValueError, match="one of each"):
        check(params)


def replay(params):
    with recording() as lines:
        return clicker(params, Rng()), "\n".join(lines)


def test_only_an_earned_multiplier_makes_an_early_reset_a_mistake():
    def seconds(prestige):
        plays = (STEADY._replace(prestige=prestige, prestige_at=at) for at in (1e2, 1e5, 3e6))
        return [clicker(params, Rng()).seconds for params in plays]

    assert seconds("fixed") == sorted(seconds("fixed"))
    early, timely, late = seconds("earned")
    assert timely < early and timely < late


def test_ratio_resets_when_the_earned_multiplier_would_double():
    # Clicks alone earn 5 a second, so 1 + sqrt(earnings / 100) is 2, 4 and 8 at 100, 900 and 4,900.
    params = STEADY._replace(
        policy="none", prestige="earned", prestige_scale=100.0, reset="ratio", goal=5000.0
    )
    outcome, text = replay(params)
    assert re.findall(r"second (\d+): reset \d, .* (\d+) times", text) == [
        ("20", "2"),
        ("180", "4"),
        ("980", "8"),
    ]
    assert (outcome.second_run_pace, outcome.longest_wait, outcome.first_wall) == (1, 1000, math.inf)


def test_the_wall_is_where_no_line_pays_back_in_time():
    # Copies cost 10, 20 and 40, and are bought in seconds 2, 6 and 12. The fourth would take 80 to pay back.
    params = STEADY._replace(prices=(10,), rates=(1,), price_growth=2.0, patience=40.0, max_seconds=13)
    outcome = clicker(params, Rng())
    assert (outcome.first_wall, outcome.longest_wait, outcome.resets) == (12, 6, 0)
    assert "second 13: reset 1" in replay(params._replace(reset="wall"))[1]


def test_an_asset_is_a_copy_of_the_last_line_for_each_reset():
    params = STEADY._replace(policy="none", prestige="asset", prestige_at=10.0, max_seconds=3)
    outcome = clicker(params, Rng())
    assert (outcome.resets, outcome.final_rate, outcome.second_run_pace) == (2, 500, 2)


def test_income_curves_by_source():
    # One cursor is bought in second 3, and from then on a click is worth 1.5.
    params = STEADY._replace(prices=(15,), rates=(1,), price_growth=1000.0, click_share_of_rate=0.5)
    outcome = clicker(params._replace(curve_seconds=2, max_seconds=7), Rng())
    assert (outcome.click_income, outcome.line_income) == ([5, 6.25, 7.5], [0, 0.5, 1])
    assert len(clicker(params._replace(curve_seconds=1, max_seconds=500), Rng()).click_income) == 60
