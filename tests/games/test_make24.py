from fractions import Fraction
from itertools import permutations, product
from types import FunctionType

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims.games.numbers.make24 import Make24, combine, expression, make24, solve, tier_by_solutions
from support.number_puzzles import evaluate, narrated
from support.references import Case, check_references


def test_references(tmp_path):
    solvable = 22_615 / 28_561
    tiers = {"tier[none]": 1 - solvable} | dict.fromkeys(("needs_fractions", "tier[fractions]"), 190 / 28_561)
    cases = [
        Case({}, 20_000, win=solvable, solvable=solvable, solutions="54.1116", **tiers),
        Case({"fractions": False}, 20_000, solvable=22_425 / 28_561),
        Case({"max_card": 9}, 20_000, solvable=5804 / 6561),
        Case({"policy": "random"}, 20_000, win="0.321005"),
        Case({"max_card": 1}, 2, win=0, solutions=0, tries=9216),
        Case({"max_card": 1, "policy": "random"}, 2, win=0, tries=100),
    ]
    check_references(tmp_path, "make24", cases)


@pytest.mark.parametrize(
    ("max_card", "fractions", "deals"), [(13, True, 22_615), (13, False, 22_425), (9, True, 5804)]
)
def test_the_exact_number_of_solvable_deals(compiled_solve, max_card, fractions, deals):
    every = list(product(range(1, max_card + 1), repeat=4))
    counts = np.array([compiled_solve(cards, 24, fractions)[1] for cards in every])
    assert np.count_nonzero(counts) == deals
    if (max_card, fractions) == (13, True):
        assert len({tuple(sorted(cards)) for cards, count in zip(every, counts) if count}) == 1362
        assert counts.mean() == pytest.approx(54.1116, abs=5e-5)
        assert np.mean(1 - (1 - counts / 9216) ** 100) == pytest.approx(0.321005, abs=5e-7)


@pytest.fixture(scope="module")
def compiled_solve():
    """Every deal would take minutes interpreted."""
    scope = {**solve.__globals__, "combine": numba.njit(combine)}
    return numba.njit(FunctionType(solve.__code__, scope))


def count_by_brute_force(hand, target, fractions):
    if len(hand) == 1:
        return hand[0] == target
    count = 0
    for i, j in permutations(range(len(hand)), 2):
        a, b = hand[i], hand[j]
        rest = [number for k, number in enumerate(hand) if k not in (i, j)]
        quotients = [a / b] if b and (fractions or a % b == 0) else []
        for made in (a + b, a - b, a * b, *quotients):
            count += count_by_brute_force([made, *rest], target, fractions)
    return count


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.tuples(*[st.integers(1, 9)] * 4), st.integers(-3, 30), st.booleans())
def test_the_solver_agrees_with_brute_force(cards, target, fractions):
    works, solutions, whole = solve(cards, target, fractions)
    assert whole == count_by_brute_force(list(map(Fraction, cards)), target, False)
    assert solutions == works.sum() == count_by_brute_force(list(map(Fraction, cards)), target, fractions)
    for sequence in np.flatnonzero(works):
        result, numbers, values = evaluate(expression(cards, sequence))
        assert result == target and sorted(numbers) == sorted(cards)
        assert fractions or all(value.denominator == 1 for value in values)


def test_two_threes_and_two_eights_need_fractions():
    works, *_ = solve((3, 3, 8, 8), 24, True)
    assert {expression((3, 3, 8, 8), sequence) for sequence in np.flatnonzero(works)} == {"8 / (3 - (8 / 3))"}
    assert solve((3, 3, 8, 8), 24, False)[1] == 0


@pytest.mark.parametrize("policy", ["random", "exhaustive"])
def test_a_replay_ends_on_the_winning_expression(policy):
    won = [
        lines
        for outcome, lines in (narrated(make24, Make24(policy=policy), t) for t in range(12))
        if outcome.win
    ]
    assert won
    for lines in won:
        assert evaluate(lines[-1].partition(": ")[2].removesuffix(" = 24"))[0] == 24


def test_tiers_are_cut_by_solutions():
    tiers = [tier_by_solutions(Make24(), solutions) for solutions in (0, 1, 16, 17, 64, 65)]
    assert tiers == ["none", "hard", "hard", "medium", "medium", "easy"]
