import pytest

from steelyard.sims import Rng
from steelyard.sims.games.idle.startup import Funding, Startup, check, startup
from support.references import Case, check_references


def test_references(tmp_path):
    calm = Case({"event_chance": 0.0}, 2, win=1, months=8, lowest_cash="37098.9", final_cash="37758.7")
    cases = [
        calm,
        Case({}, 4_000_000, win=(0.999996, 4e-7), bankrupt=(4.5e-6, 4e-7), months=(8.502, 0.001)),
        Case({"cash": 15000.0}, 200_000, win=(0.6431, 0.0003), months=(7.142, 0.001)),
        Case({"growth": 0.05}, 200_000, win=(0.7993, 0.0003), months=(19.369, 0.003)),
    ]
    check_references(tmp_path, "startup", cases)


def test_churn_every_month_undoes_more_than_the_growth():
    outcome = startup(Startup(event_chance=1.0, event_weights=(0, 1, 0), max_months=2), Rng())
    assert outcome.final_cash == pytest.approx(50_000 + 1200 * 1.2 * (1 + 0.96) - 2 * 4500)
    assert not outcome.win and not outcome.bankrupt


def test_bankruptcy_comes_before_a_win():
    outcome = startup(Startup(cash=0, mrr=5000, event_chance=1.0, event_weights=(0, 0, 1)), Rng())
    assert outcome == (False, True, 1, 6000 - 4500 - 2500, -1000)


@pytest.mark.parametrize(("burn_growth", "win"), [(0.15, True), (0.2, False)])
def test_revenue_catches_up_with_costs_that_grow_more_slowly(burn_growth, win):
    assert startup(Startup(cash=1e9, burn_growth=burn_growth, event_chance=0.0), Rng()).win == win


@pytest.mark.parametrize(
    ("params", "words"),
    [
        (Startup(event_weights=(1, 1)), "three weights"),
        (Startup(event_weights=(0, 0, 0)), "above 0"),
        (Startup(funding=Funding(min=2, max=1)), "funding.min"),
    ],
)
def test_impossible_settings_are_refused(params, words):
    with pytest.raises(ValueError, match=words):
        check(params)
