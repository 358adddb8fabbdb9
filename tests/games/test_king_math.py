import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.games.numbers._chains import NO_CHAIN, rate_chains
from steelyard.sims.games.numbers.king_math import (
    KingMath,
    check,
    fill_table,
    king_math,
    king_paths,
    nearest_operator,
    new_table,
    prepare,
)
from support.number_puzzles import narrated, verify_king_math
from support.references import Case, check_references, play

PATHS, BOX = king_paths(KingMath()), prepare(KingMath())


def every_chain(digits, signs, max_value=10_000):
    """The values of a path's chains, and the pairs of brackets that each needs."""
    values, brackets, after_sum = np.array(digits[:1]), np.zeros(1, int), np.zeros(1, bool)
    for digit in digits[1:]:
        made = {"+": values + digit, "-": values - digit, "*": values * digit, "/": values / digit}
        values = np.concatenate([made[sign] for sign in signs])
        brackets = np.concatenate([brackets + (after_sum & (sign in "*/")) for sign in signs])
        after_sum = np.repeat([sign in "+-" for sign in signs], len(after_sum))
        legal = (abs(values) <= max_value) & (values == np.floor(values))
        values, brackets, after_sum = values[legal], brackets[legal], after_sum[legal]
    return values, brackets


def easy_paths_of(deal):
    """By trying all 784 x 3^8 expressions."""
    *board, target = prepare(KingMath(deal=deal)).dealt
    return sum(target in every_chain(np.array(board)[path], "+-*")[0] for path in PATHS)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 9), min_size=9, max_size=9), st.integers(1, 900), st.sampled_from([900, 10**6])
)
def test_chains_agree_with_trying_them_all(digits, target, max_value):
    values, brackets = every_chain(digits, "+-*/", max_value)
    easy = target in every_chain(digits, "+-*", max_value)[0]
    rated = rate_chains(np.arange(9).reshape(1, 9), np.array(digits), target, max_value)
    assert rated == (easy, brackets[values == target].min(initial=NO_CHAIN))


@pytest.mark.parametrize(("target", "sign"), [(17, "+"), (8, "-"), (40, "*"), (2, "/")])
def test_nearest_steers_for_the_target(target, sign):
    assert "+-*/"[nearest_operator(12, 4, target, 100, Rng())] == sign


def test_references(tmp_path):
    first = {"max_tries": 1}
    cases = [
        Case({}, 2000, win=1, tries=1, covered=100, overflows=0),
        Case({"cap": 20_001}, 300, win=1, tries=1, covered=100),
        Case({"cap": 20, **first}, 3000, win=(0.924, 0.005), covered=(92.56, 0.10)),
        Case({"cap": 20, "digits": "repeat", **first}, 3000, win=(0.910, 0.005), covered=(90.75, 0.15)),
        Case({"cap": 10, **first}, 3000, win=(0.641, 0.008), covered=(64.12, 0.12)),
        Case({"cap": 10, "factorial": True, **first}, 3000, win=(0.601, 0.009), covered=(60.86, 0.14)),
        Case({"policy": "random"}, 5000, win=(0.387, 0.005), tries=(618, 3), covered=0),
        Case(
            {"rate": True, "deal": 3, "policy": "nearest"}, 2, easy_paths=easy_paths_of(3), needs_division=0
        ),
    ]
    check_references(tmp_path, "king_math", cases)


def test_the_kings_paths():
    assert len(set(map(tuple, PATHS))) == len(PATHS) == 784
    assert np.bincount(PATHS[:, 0]).tolist() == [138, 50, 138, 50, 32, 50, 138, 50, 138]


def reached(p, digits, target=1, tries=1):
    """The targets that the solver makes from these digits, and its overflows."""
    table = new_table(p)
    overflows = fill_table(p, table, np.array(digits), target, tries)
    values = table.values[table.begin[0, 8] : table.end[0, 8]].tolist()
    assert max(Counter(values).values(), default=1) == 1
    return {value for value in values if 1 <= value <= p.max_target}, overflows


def reached_with_sets(p, digits):
    kept, overflows = {}, 0
    for length in range(1, 10):
        for i in range(10 - length):
            made = {digits[i]} if length == 1 else set()
            for split in range(i + 1, i + length):
                for a, b in product(kept[i, split], kept[split, i + length]):
                    made |= {a + b, a - b, a * b} | ({a // b} if b and a % b == 0 else set())
            made = {value for value in made if abs(value) <= p.max_value}
            if p.factorial:
                small = {v for v in made if 0 <= v <= 20 and math.factorial(v) <= p.max_value}
                overflows += sum(value >= 0 for value in made - small)
                made |= set(map(math.factorial, small))
            kept[i, i + length] = sorted(made, key=lambda value: (abs(value), -value))[: p.cap]
    return {value for value in made if 1 <= value <= p.max_target}, overflows


@pytest.mark.parametrize(("cap", "covered"), [(5, 25), (10, 74), (20, 96), (100, 100)])
def test_the_digits_in_order(cap, covered):
    assert len(reached(KingMath(cap=cap), range(1, 10))[0]) == covered


def test_nine_ones():
    assert reached(KingMath(cap=20_001), [1] * 9)[0] == {*range(1, 22), 24, 27}


@st.composite
def small_settings(draw):
    max_value = draw(st.sampled_from([9, 24, 100, 719, 10_000, 1_000_000]))
    return KingMath(
        digits=draw(st.sampled_from(["distinct", "repeat"])),
        max_target=draw(st.integers(1, min(max_value, 150))),
        cap=draw(st.integers(1, 22)),
        max_value=max_value,
        factorial=draw(st.booleans()),
        max_tries=3,
    )


@settings(max_examples=40, derandomize=True, deadline=None)
@given(small_settings(), st.lists(st.integers(1, 9), min_size=9, max_size=9), st.integers(0, 149))
def test_the_table_agrees_with_plain_sets(p, digits, pick):
    targets, overflows = reached_with_sets(p, digits)
    assert reached(p, digits) == (targets, overflows)
    target = 1 + pick % p.max_target
    assert (target in reached(p, digits, target, tries=2)[0]) == (target in targets)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(small_settings(), st.integers(0, 1000), st.booleans())
def test_every_printed_solution_obeys_the_rules(p, trial, at_random):
    p = p._replace(policy="random" if trial % 2 else "nearest", max_tries=784) if at_random else p
    outcome, lines = narrated(king_math, p, trial, BOX)
    if outcome.win:
        board, _ = verify_king_math(lines, p.max_value)
        assert p.digits == "repeat" or sorted(board) == list(range(1, 10))
        assert "!" not in lines[-1] or (p.factorial and not at_random)
    else:
        assert lines[-1] == f"no solution in {p.max_tries} tries"


def test_dp_stops_when_the_paths_run_out(tmp_path):
    hopeless = {"cap": 1, "max_target": 10_000, "max_tries": 100_000}
    rows = play(tmp_path, "king_math", [Case(hopeless, 1)]).summary.to_pylist()
    assert {row["metric"]: row["mean"] for row in rows}["tries"] == 784


def test_a_target_out_of_range_is_refused():
    with pytest.raises(ValueError, match="max_target"):
        check(KingMath(max_value=99))
