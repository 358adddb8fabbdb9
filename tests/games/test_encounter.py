import numpy as np
import pytest

import steelyard
from steelyard.sims import Dice, Rng
from steelyard.sims.game_log import recording
from steelyard.sims.games.rpg._rules import modifier
from steelyard.sims.games.rpg.encounter import (
    BESTIARY,
    Encounter,
    Monster,
    Party,
    any_living,
    check,
    encounter,
    muster,
    weakest,
)
from support.references import Case, check_references


def test_reference_values(tmp_path):
    n = 200_000
    # The monster cannot act, and dies to the first attack that hits: one that rolls a 20.
    statue = [{"id": "statue", "cr": 1, "hp": 1, "ac": 99, "damage": "1", "attacks": 0}]
    # It acts first and casts once. A d20 + 1 must reach 13, so a hero takes 10 in 55% of games, and else 5.
    mage = [{**statue[0], "dexterity": 60, "casts": 1, "uses": "wisdom", "wisdom": 16, "area_damage": "10"}]
    mage[0]["control_turns"] = 2
    spell = {"monsters": mage, "group": ["statue"], "party.size": 1, "party.potions": 0}
    cases = [
        Case(spell, 20_000, turns_lost=2 * 0.55, hp_spent=(10 * 0.55 + 5 * 0.45) / 12),
        Case({"group": ["goblin"] * 8}, 50_000, win=(0.1691, 0.0007)),
        Case({}, n, win=(0.9490, 0.0007), rounds=(3.233, 0.002), hp_spent=(0.3493, 0.0005)),
        Case({"policy": "spread"}, n, win=(0.9360, 0.0007), potions_used=0),
        Case({"monster": "dire_wolf"}, n, win=(0.9885, 0.0007)),
        Case({"cr_budget": 2.0}, n, win=(0.1691, 0.0007)),
        Case({"cr_budget": 2.0, "monster": "ogre"}, n, win=(0.8790, 0.0007)),
        Case({"party.level": 11, "monster": "young_red_dragon"}, n, win=(0.9969, 0.0007)),
        Case({"party.level": 11, "monster": "lich"}, n, win=(0.0542, 0.0007)),
        Case({"monsters": statue, "monster": "statue"}, n, rounds=1 / (1 - 0.95**4), hp_spent=0),
    ]
    check_references(tmp_path, "encounter", cases)


def test_a_table_of_ones_own_adds_a_monster(tmp_path):
    (tmp_path / "mine.csv").write_text(
        "id,cr,hp,ac,damage,dexterity,uses\n"
        "bog hag,1,500,30,5d10+20,,\n"
        "my goblin,1/4,7,15,1d6,14,dexterity\n",
        "utf-8",
    )
    (tmp_path / "mine.toml").write_text(
        """
        trials = 2000
        tables.mine = "mine.csv"
        [[sweep]]
        name = "mine"
        model = "encounter"
        set.monsters = { table = "mine" }
        vary.monster = ["bog hag", "my goblin"]
        [[sweep]]
        name = "built-in"
        model = "encounter"
        """,
        "utf-8",
    )
    run = steelyard.run(tmp_path / "mine.toml", store=tmp_path / "store", engine="local", workers=1)
    hag, copy, goblin = (row["mean"] for row in run.summary.to_pylist() if row["metric"] == "hp_spent")
    assert hag == 1
    assert copy == goblin < 0.5


def test_modifiers_round_down():
    assert [modifier(score) for score in (9, 10, 11, 20, 23)] == [-1, 0, 0, 5, 6]


@pytest.mark.parametrize(("budget", "copies"), [(0.0, 1), (0.74, 2), (0.75, 3), (1000.0, 40)])
def test_the_budget_buys_one_to_forty_copies(budget, copies):
    assert len(muster(Encounter(cr_budget=budget)).monsters) == copies


def test_a_budget_is_not_lost_to_float_error():
    rat = Monster("rat", 0.1, 1, 10, Dice("1"))
    assert len(muster(Encounter("rat", 0.3, monsters=(rat,))).monsters) == 3


@pytest.mark.parametrize(
    ("level", "hp", "attacks", "to_hit"), [(1, 12, 1, 5), (4, 36, 1, 5), (5, 44, 2, 6), (17, 140, 4, 9)]
)
def test_heroes_by_level(level, hp, attacks, to_hit):
    heroes = muster(Encounter(party=Party(level=level)))[0]
    assert (heroes.hp, heroes.ac, heroes.attacks, heroes.to_hit) == (hp, 14, attacks, to_hit)


def test_only_the_living_are_targets():
    hp, rng = np.array([0, 5, 0, 3, 3, 0]), Rng()
    assert weakest(hp) == 3
    assert {any_living(hp, 3, rng) for _ in range(100)} == {1, 3, 4}


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (Encounter("gobln"), '"gobln".*goblin, wolf, .*, lich'),
        (Encounter(group=("orc", "ork")), 'group is "ork"'),
        (Encounter(group=("orc",) * 41), "Keep it to 40"),
        (Encounter(monsters=()), "table is empty"),
        (Encounter(monsters=BESTIARY * 2), '2 rows of monsters have the id "goblin"'),
        (Encounter(monsters=(BESTIARY[0]._replace(cr=0.0),)), "cr of 0"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)


def test_each_monster_of_a_group_fights_as_itself():
    p = Encounter(group=("hexer", "ogre"), party=Party(1, level=20, strength=0), max_rounds=3)
    with recording() as lines:
        encounter(p, Rng(), muster(p))
    assert lines[1].endswith("monsters [22, 59]")
    assert lines.count("  hexer 1 casts a spell") == 2
    assert [sum(line.startswith(f"  {name}") for line in lines) for name in ("hexer 1", "ogre 2")] == [3, 3]
