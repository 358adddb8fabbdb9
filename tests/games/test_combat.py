import pytest

from steelyard.sims import Rng
from steelyard.sims.games.rpg.combat import Combat, combat, hit_chance
from support.references import Case, check_references

EXACT = [
    ({}, "0.992219", "4.4256", "25.302", "0.3866"),
    ({"hero.hit": 1.0}, 1, "3.9916", "28.461", 0),
    ({"school": "ratio"}, "0.993382", "4.8615", "25.260", "0.4167"),
    ({"school": "ac"}, "0.904125", "5.3852", "23.369", "1.3668"),
    ({"school": "ac", "streak_bonus": 0.2}, "0.958188", "5.0313", "25.567", "0.9613"),
]
ONE_ATTACK_OF_12 = {"max_rounds": 1, "enemy.attack": 12, "enemy.hit": 1.0}
SIDES_SWAPPED = {"hero.attack": 10, "hero.hit": 0.8, "enemy.hp": 50, "enemy.defense": 4}


def test_reference_values(tmp_path):
    n = 300_000
    cases = [
        Case(settings, n, win=win, rounds=rounds, hero_hp_left=hp, longest_miss_streak=streak)
        for settings, win, rounds, hp, streak in EXACT
    ]
    damage_of_one_attack = [
        Case({"max_rounds": 1}, n, hero_hp_left=50 - 7.2),
        Case({**ONE_ATTACK_OF_12, "enemy.hit": 0.9, "hero.defense": 3}, n, hero_hp_left=50 - 10.35),
        Case({**ONE_ATTACK_OF_12, "hero.defense": 12}, n, hero_hp_left="42.92"),
        Case({**ONE_ATTACK_OF_12, "hero.defense": 24}, n, hero_hp_left="45.36"),
        Case({"max_rounds": 1, "miss": "graze"}, n, hero_hp_left=50 - 7.2),
        Case(
            {**ONE_ATTACK_OF_12, "enemy.hit": 0.9, "hero.defense": 3, "miss": "graze"},
            n,
            hero_hp_left=50 - 10.35,
        ),
        Case({**ONE_ATTACK_OF_12, "hero.defense": 21, "soft_cap": 4}, n, hero_hp_left="42.92"),  # as 12
    ]
    attacks_to_kill = [
        Case({"enemy.hit": 0.0}, n, rounds="4.435"),
        Case({"enemy.hit": 0.0, **SIDES_SWAPPED}, n, rounds="7.528"),
    ]
    check_references(tmp_path, "combat", cases + damage_of_one_attack + attacks_to_kill)


@pytest.mark.parametrize(("defense", "chance"), [(0, 0.8), (3, 0.65), (15, 0.05), (100, 0.05)])
def test_armor_class_leaves_a_chance_to_hit(defense, chance):
    p = Combat(school="ac")
    assert hit_chance(p, p.hero, p.enemy._replace(defense=defense)) == chance


def test_no_bonus_makes_a_hit_certain():
    p = Combat(school="ac")
    assert hit_chance(p, p.hero._replace(attack_bonus=100), p.enemy) == 0.95


def test_a_streak_still_open_at_the_cap_counts():
    p = Combat()
    p = p._replace(hero=p.hero._replace(hit=0.0), enemy=p.enemy._replace(hit=0.0), max_rounds=7)
    assert combat(p, Rng()) == (False, 7, 50, 7)


def test_a_full_streak_bonus_makes_every_second_attack_hit():
    p = Combat(school="ratio", spread=0, streak_bonus=1.0)
    p = p._replace(hero=p.hero._replace(hit=0.0), enemy=p.enemy._replace(hit=0.0))
    assert combat(p, Rng()) == (True, 10, 50, 1)  # five hits of 12 * 10 // 13 = 9


def test_a_graze_never_misses():
    p = Combat(school="ac", miss="graze")
    assert {combat(p, Rng(1, trial)).longest_miss_streak for trial in range(50)} == {0}
