import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steelyard
from steelyard.sims.games.rpg._skill_builds import TREE, Node, built, win_chance
from steelyard.sims.games.rpg.skill_tree import (
    METEOR,
    WHIRLWIND,
    Fighter,
    SkillTree,
    check,
    merit,
    plan,
    reachable,
)
from support.references import Case, check_references

NEEDS = [set(), {0}, {0}, {1}, {1}, {2}, {2}, {3, 4}, {5}]


def test_reference_values(tmp_path):
    n = 200_000
    cases = [
        Case({"policy": "breadth"}, n, win="0.056471"),
        Case({"policy": "random"}, n, win="0.148505", capstones="0.243056"),
        Case({"policy": "meteor"}, n, win="0.330562"),
        Case({"policy": "whirlwind"}, n, win="0.462655", build=155, rounds="8.7757"),
        Case({}, n, win="0.462655", build=155, rounds="8.7757"),
        Case({"refund": "dangling"}, n, win="0.790730", build=248),
        Case({"policy": "random", "points": 50}, 100, build=511, capstones=2),
        Case({"points": 0}, 100, build=0),
    ]
    check_references(tmp_path, "skill_tree", cases)


def test_builds_within_reach():
    sizes = Counter(build.bit_count() for build in reachable(5, 3, "cascade"))
    assert [sizes[size] for size in range(7)] == [1, 1, 2, 5, 7, 9, 0]
    assert len(reachable(5, 3, "dangling")) == 299


@pytest.mark.parametrize(("wanted", "points"), [(WHIRLWIND, 5), (METEOR, 4), (WHIRLWIND | METEOR, 8)])
def test_price_of_the_capstones(wanted, points):
    assert min(b.bit_count() for b in reachable(9, 3, "cascade") if b & wanted == wanted) == points


per_node = st.tuples(*[st.integers(0, 6)] * 9)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 7), st.integers(0, 4), per_node, per_node, st.integers(0, 9), st.integers(0, 9))
def test_the_planner_matches_brute_force_by_a_legal_route(points, refunds, damage, armor, least, spread):
    boss = Fighter(100, 0.75, least, least + spread)
    p = SkillTree(points, "dangling", refunds, damage, armor, boss=boss)

    def moves(lit, left):
        lights = [
            (lit | {n}, left) for n in range(9) if n not in lit and NEEDS[n] <= lit and len(lit) < points
        ]
        return lights + [(lit - {n}, left - 1) for n in lit if left]

    def ratio(lit):
        taken = [max(1, roll - sum(armor[n] for n in lit)) for roll in range(boss.min, boss.max + 1)]
        return (4 + sum(damage[n] for n in lit)) / Fraction(sum(taken), len(taken))

    seen = fresh = {(frozenset(), refunds)}
    while fresh := {after for state in fresh for after in moves(*state)} - seen:
        seen = seen | fresh
    best = max({lit for lit, _ in seen}, key=lambda lit: (ratio(lit), -sum(2**n for n in lit)))

    route = [frozenset(n for n in range(9) if build >> n & 1) for build in plan(p).route]
    assert route[-1] == best
    assert merit(p, int(plan(p).route[-1])) == ratio(best)
    left = refunds
    for before, after in pairwise(route):
        left = dict(moves(before, left))[after]


def test_refusals():
    with pytest.raises(ValueError, match=r"node_armor has 2 values.*core, combat"):
        check(SkillTree(node_armor=(1, 2)))
    with pytest.raises(ValueError, match=r"boss\.min \(9\) is above boss\.max"):
        check(SkillTree(boss=Fighter(1, 1.0, 9, 5)))


def test_exact_chances():
    p = SkillTree()
    chances = [win_chance(built(p.hero, build, TREE), p.boss, 200) for build in (31, 155, 248)]
    assert chances == pytest.approx([0.056471, 0.462655, 0.790730], abs=5e-7)
    assert [plan(SkillTree(points)).near_best for points in (0, 4, 5)] == [1, 2, 1]


WIDE_TREE = (*TREE, Node("bulwark", ("guard",), cost=2, armor=2), Node("inferno", ("meteor",), damage=4))
BOSSES = (
    Fighter(48, 0.8, 3, 4, strikes=4),
    Fighter(30, 0.75, 6, 10, armor=9),
    Fighter(110, 0.8, 2, 3, strikes=3),
)


def test_respecs_are_the_best_that_the_gold_pays_for(tmp_path):
    hero = SkillTree().hero
    builds = {built(hero, build, WIDE_TREE): build for build in reachable(5, 0, "cascade", WIDE_TREE)}
    chances = [{each: win_chance(each, boss, 200) for each in builds} for boss in BOSSES]
    assert len({max(each, key=each.get) for each in chances}) == 3

    def best(cost):
        return max(
            math.prod(chance[each] for chance, each in zip(chances, (a, b, c)))
            for a, b, c in product(builds, repeat=3)
            if (a != b) * cost <= 100 and ((a != b) + (b != c)) * cost <= 200
        )

    nodes = [node._asdict() | {"needs": list(node.needs)} for node in WIDE_TREE]
    tables = {"nodes": nodes, "bosses": [boss._asdict() for boss in BOSSES]}
    first, second = (max(each.values()) for each in chances[:2])
    cases = [
        Case({**tables, "respec_cost": 100}, 50_000, win=best(100), respecs=first + first * second),
        Case({**tables, "respec_cost": 200}, 50_000, win=best(200)),
        Case({**tables, "respec_cost": 201}, 50_000, win=best(201), respecs=0),
    ]
    check_references(tmp_path, "skill_tree", cases)


def test_picks_are_lit_as_far_as_needs_and_points_allow():
    picks = ("bulwark", "meteor", "guard", "combat", "core")
    assert plan(SkillTree(nodes=WIDE_TREE, picks=picks)).builds == [0b1000010011]
    assert plan(SkillTree(4, nodes=WIDE_TREE, picks=picks)).builds == [0b10011]


def test_best_finds_the_whirlwind_build(tmp_path):
    found = steelyard.best("skill_tree", sweep="builds", store=tmp_path, engine="local", workers=1)
    assert found.best["labels"] == {"picks": "combat+slash+guard+whirlwind"}


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (SkillTree(nodes=TREE[::-1]), "meteor needs fire, which is not in a row above"),
        (SkillTree(nodes=TREE[1:]), 'a need of combat is "core"'),
        (SkillTree(nodes=TREE * 2), "Keep it to 16"),
        (SkillTree(nodes=TREE[:3], policy="meteor"), 'policy is "meteor"'),
        (SkillTree(picks=("fier",)), 'a pick is "fier"'),
        (SkillTree(bosses=(Fighter(10**6, 1.0, 1, 1),)), "use another policy"),
    ],
)
def test_refused_tables(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
