from collections import Counter
from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
    n = 300_000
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

    route = [frozenset(n for n in range(9) if build >> n & 1) for build in plan(p)]
    assert route[-1] == best
    assert merit(p, int(plan(p)[-1])) == ratio(best)
    left = refunds
    for before, after in pairwise(route):
        left = dict(moves(before, left))[after]


def test_refusals():
    with pytest.raises(ValueError, match=r"node_armor has 2 values.*core, combat"):
        check(SkillTree(node_armor=(1, 2)))
    with pytest.raises(ValueError, match=r"boss\.min \(9\) is above boss\.max"):
        check(SkillTree(boss=Fighter(1, 1.0, 9, 5)))
