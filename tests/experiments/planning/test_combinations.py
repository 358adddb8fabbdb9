"""Counting and drawing combinations, against building them all."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.core.row_lists import FORMS, label_of, rows_of
from steelyard.experiments.planning import combinations
from steelyard.experiments.planning.combinations import Budget, Combinations


def built(rows, size, repeat, budgets):
    every = itertools.combinations_with_replacement if repeat else itertools.combinations
    return [
        chosen
        for chosen in every(range(rows), size)
        if all(sum(budget.costs[row] for row in chosen) <= budget.limit for budget in budgets)
    ]


@settings(max_examples=60)
@given(st.data(), st.integers(1, 7), st.booleans(), st.sampled_from([60, 300, 20_000]))
def test_combinations_are_those_that_brute_force_finds_however_coarse_the_counts(data, rows, repeat, room):
    size = data.draw(st.integers(1, min(rows, 4)))
    costs = st.lists(st.integers(-20, 90).map(lambda n: Fraction(n, 10)), min_size=rows, max_size=rows)
    budgets = []
    for each in data.draw(st.lists(costs, max_size=2)):
        least, _ = Budget(each, 0).totals(size, repeat)
        budgets.append(Budget(each, least + Fraction(data.draw(st.integers(0, 400)), 40)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(combinations, "_MOST_COUNTS", room)
        ways = Combinations(rows, size, repeat, budgets)
    truth = built(rows, size, repeat, budgets)
    assert list(ways) == truth == ways.sample(1000)
    assert ways.count == len(truth) if ways.is_exact else ways.count >= len(truth)


def test_huge_numbers_are_counted_exactly():
    ways = Combinations(200, 30)
    assert ways.count == math.comb(200, 30)
    assert (ways[0], ways[ways.count - 1]) == (tuple(range(30)), tuple(range(170, 200)))


@pytest.mark.parametrize("room", [4_000_000, 1200])
def test_a_sample_under_a_budget_is_uniform(room, monkeypatch):
    monkeypatch.setattr(combinations, "_MOST_COUNTS", room)
    rows, size, drawn = 60, 5, 2000
    ways = Combinations(
        rows, size, budgets=[Budget([Fraction(row % 3 * 50 + 1) for row in range(rows)], 205)]
    )
    sample = ways.sample(drawn)
    assert ways.is_exact == (room > 1200) and len(set(sample)) == drawn
    kinds = [(dear, middling) for dear in range(3) for middling in range(5) if 2 * dear + middling <= 4]
    weights = {(d, m): math.comb(20, d) * math.comb(20, m) * math.comb(20, size - d - m) for d, m in kinds}
    seen = Counter(tuple(sum(row % 3 == tier for row in chosen) for tier in (2, 1)) for chosen in sample)
    assert seen.keys() <= weights.keys()
    for kind, weight in weights.items():
        expected = drawn * weight / sum(weights.values())
        assert abs(seen[kind] - expected) < 4 * math.sqrt(expected)


@given(
    st.lists(st.sampled_from(["Strike", "Strike+", "Half-Orc", "Sword +1", "Axe"]), min_size=1, max_size=4)
)
def test_a_label_gives_back_its_rows_even_if_their_names_hold_signs(rows):
    known = {name: name for name in ["Strike", "Strike+", "Half-Orc", "Sword +1", "Axe"]}
    for form in FORMS:
        assert rows_of(label_of(rows, form), known.get, form) == rows
