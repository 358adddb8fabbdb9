import pytest

from steelyard.sims import Rng
from steelyard.sims.games.rpg._rules import floor
from steelyard.sims.games.rpg.weapon import Target, Weapon, weapon
from support.references import Case, check_references, play

D20 = {"dice": 1, "sides": 20}
BARE_ROLL = {"swings": 1, "hit": 1.0, "crit_chance": 0.0, "flat": 0}


def test_reference_values(tmp_path):
    n = 150_000
    other = {"dice": 2, "sides": 9, "flat": 5, "hit": 0.6, "crit_chance": 0.3, "crit_mult": 3.0}
    cases = [
        Case({}, n, win="0.752493", kills="28.737", mean_damage=10.84, dps=16.26),
        Case(D20, n, win="0.610901", kills="28.125", mean_damage=10.84, dps=16.26),
        Case({"target.armor": 4}, n, win="0.000050", kills="21.263", mean_damage=7.64, dps=11.46),
        Case(other, 20_000, mean_damage=0.6 * (2 * 5 * (1 + 0.3 * 2) + 5)),
        Case(BARE_ROLL, n, mean_damage=10.5),
        Case(BARE_ROLL | D20, n, mean_damage=10.5),
    ]
    check_references(tmp_path, "weapon", cases)


def test_spread_of_the_damage(tmp_path):
    n = 50_000
    sds = [
        ({}, 0.681),
        (D20, 0.848),
        ({"target.armor": 4}, 0.562),
        (BARE_ROLL, 2.958),
        (BARE_ROLL | D20, 5.766),
    ]
    rows = play(tmp_path, "weapon", [Case(settings, n) for settings, _ in sds]).summary.to_pylist()
    found = {row["sweep"]: row["sd"] for row in rows if row["metric"] == "mean_damage"}
    for number, (_, sd) in enumerate(sds):
        assert found[str(number)] == pytest.approx(sd, abs=4 * sd / (2 * n) ** 0.5 + 0.0005)


def test_a_critical_multiplies_the_dice_alone_and_excess_is_wasted():
    p = Weapon(dice=5, sides=1, flat=3, hit=1.0, crit_chance=1.0, crit_mult=1.5, swings=7, kills_needed=2)
    # Each hit is floor(5 * 1.5) + 3 - 1 = 9, so a target of 19 takes three.
    assert weapon(p._replace(target=Target(hp=19, armor=1)), Rng()) == (True, 2, 9.0, 13.5)


def test_armor_leaves_one_point_of_damage():
    assert weapon(Weapon(hit=1.0, target=Target(hp=30, armor=1000)), Rng())[1:3] == (3, 1.0)


def test_floor_forgives_float_error():
    assert [floor(100 * 1.15), floor(114.999), floor(-0.5)] == [115, 114, -1]
