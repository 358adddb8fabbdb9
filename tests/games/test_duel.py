"""The duel against its exact solution, and digit for digit on the Park-Miller generator."""

import math
import re

import pytest

from steelyard.sims.game_log import recording
from steelyard.sims.games.rpg.duel import Duel, Fighter, duel
from support.exact_duel import ENEMIES, HEROES, exact_duel
from support.references import Case, check_references


class ParkMiller:
    def __init__(self, seed):
        self.state = seed

    def below(self, n):
        self.state = self.state * 48271 % 2147483647
        return self.state % n


def pair(hero, enemy, **changes):
    return Duel(Fighter(*HEROES[hero])._replace(**changes), Fighter(*ENEMIES[enemy]))


def totals(params, fights, rng):
    outcomes = [duel(params, rng) for _ in range(fights)]
    return sum(outcome.win for outcome in outcomes), sum(outcome.turns for outcome in outcomes)


def percent(params, fights, seed):
    return totals(params, fights, ParkMiller(seed))[0] * 100 // fights


def test_park_miller_is_the_published_generator():
    rng = ParkMiller(1)
    states = [rng.below(2**31) for _ in range(10_000)]
    assert [*states[:3], states[-1]] == [48271, 182605794, 1291394886, 399268537]
    assert [ParkMiller(seed).below(100) for seed in (1, 2, 3, 4)] == [71, 42, 13, 84]


def test_the_table_of_200_fights_a_pair():
    rng = ParkMiller(7)
    table = [[totals(pair(hero, enemy), 200, rng) for hero in HEROES] for enemy in ENEMIES]
    assert table == [
        [(200, 550), (200, 556), (200, 513)],
        [(200, 932), (200, 1009), (197, 889)],
        [(196, 1901), (187, 2128), (129, 1609)],
        [(109, 2211), (71, 2269), (14, 1448)],
    ]
    columns = [[wins // 2 for wins, _ in column] for column in zip(*table)]
    assert [sum(column) // 4 for column in columns] == [88, 82, 67]
    assert [(column.index(min(column)), min(column)) for column in columns] == [(3, 54), (3, 35), (3, 7)]


def test_noise_and_the_running_rate():
    boss = pair("Barbarian", "Warden")
    assert [percent(boss, 20, seed) for seed in range(1, 6)] == [50, 45, 55, 50, 30]
    assert [percent(boss, 1000, seed) for seed in range(1, 6)] == [51, 51, 48, 50, 48]
    assert [percent(boss, n, 7) for n in (1, 2, 5, 8, 12, 50, 200, 1000)] == [0, 50, 60, 37, 41, 40, 48, 48]


def test_the_witch_sweep():
    assert [percent(pair("Witch", "Warden", hp=hp), 200, 7) for hp in range(24, 41, 4)] == [5, 13, 21, 36, 51]
    assert totals(pair("Witch", "Warden", hp=36), 1000, ParkMiller(7))[0] == 380


def test_reseeding_before_every_fight_repeats_one_fight():
    assert [totals(pair(hero, "Golem"), 1, ParkMiller(7)) for hero in HEROES] == [(1, 10), (1, 11), (0, 8)]


def strikes(params):
    with recording() as lines:
        duel(params, ParkMiller(2027))
    return [
        re.fullmatch(r"turn (\d+): (\w+) (?:misses|hits for (\d+)), \w+ at (\d+)", line).groups()
        for line in lines
    ]


def test_the_recorded_log():
    fight = pair("Barbarian", "Wolf")
    turns, strikers, damage, left = zip(*(log := strikes(fight)))
    assert "".join(turns) == "11223344556" and strikers == (("hero", "enemy") * 6)[:11]
    assert [int(each or 0) for each in damage] == [6, 0, 0, 0, 0, 3, 4, 2, 5, 0, 5]
    assert list(map(int, left)) == [12, 40, 12, 40, 12, 37, 8, 35, 3, 35, 0]
    fiercer = strikes(fight._replace(enemy=fight.enemy._replace(max=6)))
    assert fiercer[:5] == log[:5] and fiercer[5] == ("3", "enemy", "5", "35")


def test_the_exact_solution_has_the_known_values():
    assert exact_duel(HEROES["Barbarian"], ENEMIES["Warden"]) == pytest.approx((0.504222, 10.8506), abs=5e-5)
    witch = [exact_duel((hp, 85, 3, 8), ENEMIES["Warden"])[0] for hp in (24, 28, 32, 33, 34, 36, 40)]
    assert witch == pytest.approx([0.0701, 0.1452, 0.2565, 0.2892, 0.3236, 0.3956, 0.5444], abs=5e-5)


def test_the_shipped_spec_matches_the_exact_solution(project):
    rows = project.json("run", "warden")["rows"]
    assert len({row["cell"] for row in rows if row["sweep"] == "roster"}) == 12
    for row in (row for row in rows if row["metric"] != "hero_hp_left"):
        sides = [[row["params"][f"{side}.{name}"] for name in Fighter._fields] for side in ("hero", "enemy")]
        if row["sweep"] == "roster":
            assert sides == [list(HEROES[row["labels"]["hero"]]), list(ENEMIES[row["labels"]["enemy"]])]
        win, turns = exact_duel(*sides)
        truth, sd = (win, math.sqrt(abs(win * (1 - win)))) if row["metric"] == "win" else (turns, row["sd"])
        assert abs(row["value"] - truth) <= 4 * sd / math.sqrt(row["n"]) + 1e-9


def test_the_defaults_and_the_cap(tmp_path):
    cases = [Case({}, 200_000, hero_hp_left="4.8120"), Case({"max_turns": 2}, 1000, win=0, turns=2)]
    check_references(tmp_path, "duel", cases)
