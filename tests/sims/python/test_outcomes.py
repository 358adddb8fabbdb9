"""Results as games write them become columns, and those that cannot are refused with a cure."""

import math
from collections import Counter, deque
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Literal, NamedTuple

import numpy as np
import pytest

from steelyard.core.columns import concatenate, field_kind, first_difference, row_at
from steelyard.core.errors import TrialError
from steelyard.core.members import in_order, split_name
from steelyard.core.metrics import CATEGORY, ITEMS, Family, MetricKind, Shape
from steelyard.sims.python.declared_kinds import declared_kinds
from steelyard.sims.python.outcomes import to_columns
from steelyard.sims.python.result_fields import as_metrics

BOOL, INT, FLOAT = MetricKind.BOOL, MetricKind.INT, MetricKind.FLOAT


class Ending(Enum):
    WON = auto()
    FLED = "ran away"


class Tier(IntEnum):
    LOW = 1


class Hero(NamedTuple):
    hp: int
    bag: list[str]


@dataclass
class Card:
    name: str


def columns_of(*values, kinds=None):
    return to_columns([as_metrics({"x": value}) for value in values], kinds or {}, 100)


@pytest.mark.parametrize(
    ("value", "kind", "stored"),
    [
        ("Nob", CATEGORY, "Nob"),
        (np.str_("Nob"), CATEGORY, "Nob"),
        (Ending.WON, CATEGORY, "WON"),
        (Ending.FLED, CATEGORY, "ran away"),
        (Tier.LOW, INT, 1),
        (math.inf, FLOAT, math.inf),
        ((1, 2), Family(Shape.SERIES, INT), [1, 2]),
        (deque([1, None, 2.5, math.inf]), Family(Shape.SERIES, FLOAT), [1, None, 2.5, math.inf]),
        (np.array([1.5, np.nan], np.float32), Family(Shape.SERIES, FLOAT), [1.5, None]),
        ([True, False], Family(Shape.SERIES, BOOL), [True, False]),
        (["b", None, "a", "b"], ITEMS, ["b", None, "a", "b"]),
        ({"b", Ending.WON}, ITEMS, ["WON", "b"]),
        ([Tier.LOW], ITEMS, ["LOW"]),
        (Counter({Ending.FLED: 2}), Family(Shape.BREAKDOWN, INT), {"ran away": 2}),
        ({3: 1, 0.99: 2.5}, Family(Shape.BREAKDOWN, FLOAT), {"3": 1, "0.99": 2.5}),
        ([], Family(Shape.LIST), []),
        ({}, Family(Shape.BREAKDOWN), {}),
    ],
)
def test_each_value_has_a_shape(value, kind, stored):
    columns = columns_of(None, value)
    assert field_kind(columns["x"]) == kind
    assert [row_at(columns, game) for game in (0, 1)] == [{"x": None}, {"x": stored}]


def test_a_nested_result_gives_dotted_names_also_after_none():
    columns = columns_of(None, Hero(3, ["a"]))
    assert [row_at(columns, game) for game in (0, 1)] == [
        {"x.hp": None, "x.bag": None},
        {"x.hp": 3, "x.bag": ["a"]},
    ]


def test_a_list_that_the_game_reuses_is_copied():
    shared = [1]
    games = [as_metrics({"x": shared, "hero": Hero(1, shared)})]
    shared.append(2)
    assert row_at(to_columns(games, {}, 0), 0) == {"x": [1], "hero.hp": 1, "hero.bag": [1]}


def test_a_member_is_a_plain_column():
    missing = BOOL.traits.missing
    assert columns_of(["a", "a"], [], None, ["b"])["x"].member("a").tolist() == [1, 0, missing, 0]
    assert columns_of({"a": 2}, {}, {"b": 1, "a": 5})["x"].member("a").tolist() == [2, 0, 5]
    assert np.array_equal(columns_of([1.0, 2.0], [3.0])["x"].member("1"), [2, np.nan], equal_nan=True)


def test_pieces_join_whatever_each_could_tell_of_the_shape():
    values = [None, [], [None], ["a"], ["b", "a"]]
    joined = concatenate([columns_of(value) for value in values])
    assert [row_at(joined, game)["x"] for game in range(5)] == values


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ((1, "a"), "x is 'a', but in other games it is a number. Keep to one shape"),
        (("a", ["a"]), "but in other games it is text"),
        (([1], ["a"]), "but in other games it is a list of numbers"),
        (([], {}), "but in other games it is a list"),
        ((Hero(1, []), 3), "but in other games it is a nested result"),
        (([], [Card("Anger")]), "[x.name for x in items]"),
        ((["a"], ["a", Card("Anger")]), "[x.name for x in items]"),
        (([], [[1, 2]]), "nested too deeply"),
        ((None, np.zeros((2, 2))), "nested too deeply"),
        (({}, {"a": {"b": 1}}), "nested too deeply"),
        (({}, {"a": "b"}), "Give text a field of its own"),
        (({}, {"a": None}), "Leave the key out"),
        (({}, {(1, 2): 1}), "has the key (1, 2)"),
        (({}, {1: 1, "1": 2}), 'two keys that both read "1"'),
        (([1], [1, "a"]), "It must hold numbers alone"),
        ((None, {1, 2}), "A set has no order"),
        ((1, -math.inf), 'math.inf, which means "never"'),
        (([1.0], [-math.inf]), 'math.inf, which means "never"'),
        (("a", "\ud800"), "not valid Unicode"),
        (([0] * 10_000, [0] * 10_001), "more than 10,000 steps"),
        (([str(i) for i in range(10_000)], ["new"]), "more than 10,000 different keys"),
        ((None, object()), "A metric is true or false, a number, text"),
    ],
)
def test_an_error_names_the_field_the_trial_and_the_cure(values, words):
    with pytest.raises(TrialError) as caught:
        columns_of(*values)
    assert caught.value.trial == 101
    assert str(caught.value).startswith("the metric x ") and words in str(caught.value)


def test_a_result_that_contains_itself_is_refused():
    card = Card("")
    card.name = card
    with pytest.raises(TrialError, match="nested too deeply"):
        columns_of(card)


def test_a_name_with_brackets_is_plain_unless_it_would_pass_for_a_member():
    assert list(to_columns([{"gold[0]": 1, "gold": 2}], {}, 0)) == ["gold[0]", "gold"]
    with pytest.raises(TrialError, match=r'"gold\[0\]" would be taken for a member'):
        to_columns([{"gold[0]": 1, "gold": [2]}], {}, 0)


def test_annotations_declare_families():
    class Result(NamedTuple):
        ending: Ending | None
        side: Literal["red", "blue"]
        gold: tuple[float, ...]
        held: frozenset[Ending]
        uses: Counter[str]
        hero: Hero | None

    assert declared_kinds(Result) == {
        "ending": CATEGORY,
        "side": CATEGORY,
        "gold": Family(Shape.SERIES, FLOAT),
        "held": ITEMS,
        "uses": Family(Shape.BREAKDOWN, INT),
        "hero.hp": INT,
        "hero.bag": ITEMS,
    }
    for hint in (list, list[Card], np.ndarray, Tier, Literal[1, 2]):
        assert declared_kinds(NamedTuple("Open", [("win", bool), ("x", hint)])) == {}


def test_a_plain_class_is_read_by_its_attributes_and_not_by_its_constructor():
    class Result:
        ending = "alive"

        def __init__(self, moves: list[str]):
            self.turns = len(moves)

    assert declared_kinds(Result) == {}
    assert as_metrics(Result(["a"])) == {"ending": "alive", "turns": 1}


def test_names_hold_any_key_and_keys_sort_as_a_person_would():
    assert split_name("x[a]b[c]]") == ("x", "a]b[c]")
    keys = ["-1", "0.5", "2", "10", "", "A", "a", "a2", "a10", "b"]
    assert in_order(reversed(keys)) == keys


def test_two_plays_are_compared_entry_by_entry():
    game = {"a": [1.0, math.inf], "b": {"x": 1, "y": 2}, "c": "t"}
    assert first_difference(game, {"a": [1 + 1e-12, math.inf], "b": {"y": 2, "x": 1}, "c": "t"}) is None
    for name, value in (("a", [1.0, 1e300]), ("a", [1.0]), ("b", {"x": 1}), ("c", 1.0)):
        assert first_difference(game, game | {name: value}) == name
