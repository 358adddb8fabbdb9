import pytest

from steelyard.sims import Rng
from steelyard.sims.games.idle.pet import FEED, LEAVE, MEDICINE, PLAY, Pet, check, pet, triage
from support.references import Case, check_references


def test_references(tmp_path):
    away = {"offline": "catch_up", "away_at": 300}
    cases = [
        Case({"policy": "neglect"}, 10, win=0, age=110, sick_ticks=50, actions=0, deaths=1),
        Case({"policy": "neglect", "revives": 1}, 10, age=220, deaths=2),
        Case({"policy": "neglect", "max_ticks": 60}, 10, win=1, sick_ticks=0),
        Case({"policy": "neglect", "max_ticks": 61}, 10, win=1, sick_ticks=1),
        Case(away, 10_000, win=0, deaths=1),
        Case({}, 100_000, win=(0.468, 0.001), age=(452.1, 0.4), actions=(34.79, 0.04)),
        Case({"policy": "random"}, 100_000, win=(0.0696, 0.0006), age=(278.6, 0.3)),
        Case({**away, "offline_cap": 30}, 100_000, win=(0.340, 0.001)),
    ]
    check_references(tmp_path, "pet", cases)


def test_holding_the_gauges_level_takes_88_actions_in_1000_ticks():
    outcome = pet(Pet(visit_chance=1.0, max_ticks=20_000), Rng())
    assert outcome.win and outcome.actions == pytest.approx(0.088 * 20_000, abs=2)


def test_a_pause_costs_nothing():
    assert pet(Pet(away_at=5), Rng()) == pet(Pet(), Rng())


def test_caught_up_steps_age_the_pet_and_use_its_revives():
    params = Pet(policy="neglect", offline="catch_up", away_at=1, away_ticks=250, revives=2, max_ticks=10)
    assert pet(params, Rng()) == (True, 260, 100, 0, 2)


@pytest.mark.parametrize(
    ("gauges", "action"),
    [
        ((90, 90, 49), MEDICINE),
        ((76, 76, 50), LEAVE),
        ((75, 75, 50), FEED),
        ((30, 40, 30), FEED),
        ((41, 40, 100), PLAY),
    ],
)
def test_triage(gauges, action):
    assert triage(*gauges) == action


def test_a_game_too_long_to_play_is_refused():
    with pytest.raises(ValueError, match="Lower max_ticks"):
        check(Pet(max_ticks=10**8, visit_chance=1.0, actions_per_visit=1000))
