import pytest

from steelyard.sims import Rng
from steelyard.sims.games.rpg.growth import Growth, Hero, Monster, at_level, check, growth
from support.references import Case, check_references

EXACT = [
    ({}, "0.530220", "14.979"),
    ({"hero.role": "wizard"}, "0.300220", "11.451"),
    ({"monster.curve": "power"}, "0.000000", "3.323"),
    ({"monster.curve": "exponential"}, "0.000087", "15.401"),
    ({"hero.curve": "power", "monster.curve": "power"}, "0.161481", "9.734"),
    ({"hero.curve": "exponential", "monster.curve": "exponential"}, "0.986889", "19.756"),
]
HIT_POINTS = [
    ("fighter", 1, 13),
    ("cleric", 1, 11),
    ("wizard", 1, 9),
    ("fighter", 20, 70),
    ("wizard", 20, 66),
]


def test_reference_values(tmp_path):
    cases = [Case(settings, 150_000, win=win, levels_cleared=levels) for settings, win, levels in EXACT]
    for role, level, hp in HIT_POINTS:
        cases.append(Case({"hero.role": role, "start_level": level, "max_level": level}, 10, final_max_hp=hp))
    check_references(tmp_path, "growth", cases)


@pytest.mark.parametrize("curve", ["linear", "power", "exponential"])
def test_the_curves_agree_at_level_one(curve):
    assert at_level(Growth(Hero(curve=curve), Monster(curve=curve)), 1) == (13, 4, 8, 0)


def test_an_exponential_curve_keeps_the_gap_between_classes():
    fighter, wizard = (
        at_level(Growth(Hero(role, "exponential")), 20).hero_hp for role in ("fighter", "wizard")
    )
    assert fighter / wizard == pytest.approx(13 / 9, abs=0.005)


def test_a_frail_hero_keeps_one_hit_point():
    assert at_level(Growth(Hero(constitution=3)), 5).hero_hp == 1


def test_a_fight_that_outlasts_the_cap_ends_the_game():
    p = Growth(monster=Monster(hp_base=1000.0, damage_step=0.0), start_level=4, max_rounds=3)
    assert growth(p, Rng()) == (False, 0, 3, 22)


@pytest.mark.parametrize(("ratio", "last_exact_level"), [(2.0, 54), (1.2, 202)])
def test_a_curve_may_grow_as_far_as_floats_are_exact(ratio, last_exact_level):
    p = Growth(monster=Monster("exponential", 1.0, 0.0, 0.0), ratio=ratio, max_level=last_exact_level)
    check(p)
    for level in (last_exact_level + 1, 10_000):
        with pytest.raises(ValueError, match="Lower max_level"):
            check(p._replace(max_level=level))


def test_levels_must_ascend():
    with pytest.raises(ValueError, match=r"start_level \(21\) is above max_level"):
        check(Growth(start_level=21))


def test_steps_at_a_level_equal_the_same_totals_from_the_start():
    # Level 13 is 12 steps on: 3 armor and 6 to hit for the monster, and 3 armor for the hero.
    stepped = Growth(
        Hero(gear_ac_step=0.25), Monster(ac_step=0.25, bonus_step=0.5), start_level=13, max_level=13
    )
    flat = stepped._replace(hero=Hero(dexterity=20), monster=Monster(ac=16, attack_bonus=9))
    bare = stepped._replace(hero=Hero(), monster=Monster())
    games = [[growth(p, Rng(1, trial)) for trial in range(50)] for p in (stepped, flat, bare)]
    assert games[0] == games[1] != games[2]


def test_gear_adds_hit_points_from_the_second_level():
    geared = Growth(Hero(gear_hp_step=1.5))
    assert [at_level(geared, level).hero_hp for level in (1, 20)] == [13, 70 + 28]
