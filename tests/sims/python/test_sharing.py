"""Trials share their parameters, and yet each meets them exactly as if they had been built anew."""

import itertools
import sys
import textwrap
from types import ModuleType

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims.params import coerce
from steelyard.sims.python.model import PythonModel, Trials

GAME = """
import copy, dataclasses, functools, heapq, operator, pickle, random
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

@dataclass(frozen=True)
class Card:
    name: str
    cost: int
    tags: list[str]

@dataclass
class Unit:
    hp: int
    moves: list[int]

@dataclass(slots=True)
class Gem:
    worth: int

class Step(NamedTuple):
    costs: list[int]

@dataclass
class Config:
    cards: list[Card]
    units: list[Unit]
    gems: list[Gem]
    steps: tuple[Step, ...]
    prices: dict = field(default_factory=lambda: {f"k{i}": {"gold": i} for i in range(20)})
    flags: set = field(default_factory=lambda: {1, 2})
    seen: dict = field(default_factory=lambda: defaultdict(int))
    level: int = 1

def play(p: Config, rng):
    before = repr(p) + str(hasattr(p.units[3], "mark"))
    i = rng.below(12)
BODY
    return {"before": before, "after": repr(p)}
"""
TABLES = {
    "cards": [{"name": f"c{i}", "cost": i, "tags": ["a"]} for i in range(12)],
    "units": [{"hp": i, "moves": [1, 2]} for i in range(12)],
    "gems": [{"worth": i} for i in range(12)],
    "steps": [{"costs": [i]} for i in range(12)],
}
WRITES = [
    "p.level += 1",
    "p.cards.append(p.cards[0])",
    "p.cards.reverse()",
    "random.shuffle(p.units)",
    "p.cards[i].tags.append('b')",
    "p.units[i].hp -= 1",
    "p.units[i].hp = float(p.units[i].hp)",
    "p.units[3].mark = True",
    "p.units[i].moves[0] ^= 1",
    "p.units[i].moves += [3]",
    "p.units[i].moves = []; p.units[i].moves.append(0)",
    "p.units[i] = copy.copy(p.units[0]); p.units[i].moves.append(7)",
    "setattr(p.gems[i], 'worth', -1)",
    "p.steps[i].costs.insert(0, 9)",
    "p.prices[f'k{i}']['gold'] += 1",
    "p.prices[f'k{i}'] = p.prices.pop(f'k{i}')",
    "p.prices[f'k{i}'].setdefault('gems', 1)",
    "p.prices[f'k{i}'] |= {'x': 1}",
    "p.flags.add(i)",
    "p.seen[i]",
    "object.__setattr__(p.cards[i], 'cost', -1)",
    "vars(p.units[i])['hp'] = 99",
    "p.units[i].__dict__.update(hp=98)",
    "heapq.heappush(p.units[i].moves, 0)",
    "p.level = type(p.units[11].moves) is list and type(p.prices['k19']) is dict",
    "p.level = repr(pickle.loads(pickle.dumps(p.prices)))",
    "p.level = dataclasses.asdict(p.units[i])",
]
_numbers = itertools.count()


def load(source):
    module = sys.modules[name] = ModuleType(name := f"sharing_game_{next(_numbers)}")
    exec(compile(textwrap.dedent(source), f"{name}.py", "exec"), vars(module))
    return module


def with_body(*lines):
    return load(GAME.replace("BODY", "\n".join(f"    {line}" for line in lines)))


def play(module, values, blocks):
    """Play blocks of these sizes in turn. A block of one trial builds its parameters anew."""
    model = PythonModel(module.play)
    plain = {p.name: coerce(p, values.get(p.name, p.default)) for p in model.info.params} or values
    names, cell, results = list(plain), list(plain.values()), []
    for size in blocks:
        seeds = range(len(results) + 1, len(results) + size + 1)
        games = model.play(Trials(names, cell, 0, len(results), seeds), [0])
        assert not games.failure
        results += games.results
    return results


def assert_plays_as_if_rebuilt(module, values=TABLES):
    shared = play(module, values, [8, 8, 8])
    assert shared == play(module, values, [1] * 24)
    return shared


@pytest.mark.parametrize("write", WRITES)
def test_no_write_leaks(write):
    results = assert_plays_as_if_rebuilt(with_body(write))
    assert len({result["before"] for result in results}) == 1


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from(WRITES), st.sampled_from([0.1, 0.5, 1])), min_size=2, max_size=5))
def test_no_mixture_of_rare_writes_leaks(writes):
    assert_plays_as_if_rebuilt(with_body(*(f"if rng.chance({odds}): {write}" for write, odds in writes)))


@pytest.mark.parametrize("write", ["p.units[11].hp ^= 1", "vars(p.units[11])['hp'] ^= 1"])
def test_a_write_that_the_next_trial_would_undo_does_not_leak(write):
    assert_plays_as_if_rebuilt(with_body(write))


def test_a_write_that_no_guard_sees_is_found_afterwards_and_its_trials_are_played_again():
    assert_plays_as_if_rebuilt(with_body("list.append(p.units[11].moves, 1)"))


def test_a_game_that_fails_on_a_subclass_of_list_gets_plain_ones():
    assert_plays_as_if_rebuilt(with_body("__import__('marshal').dumps(p.units[11].moves)"))


def test_parameters_without_a_class_do_not_leak():
    game = load("""
        def play(p, rng):
            before = repr(p)
            p["units"][rng.below(12)]["moves"].pop()
            del p["cards"][rng.below(12)]["cost"]
            return {"before": before}
        """)
    assert len({result["before"] for result in assert_plays_as_if_rebuilt(game)}) == 1


CONSTRUCTED = """
import functools, random
from dataclasses import dataclass

ODDS, LOG, made = {1: 0.5}, [], [0]

@dataclass
class Unit:
    hp: int

    @functools.cached_property
    def first_hp(self):
        return self.hp

@dataclass
class Config:
    units: list[Unit]

    def __post_init__(self):
        %s

def play(p: Config, rng):
    LOG.append(1)
    p.units[0].hp += rng.below(100)
    return {"x": p.x(), "first": p.units[0].first_hp, "next": random.random()}
"""


@pytest.mark.parametrize(
    "constructor",
    [
        "roll = random.random(); self.x = lambda: roll",
        "self.x = random.random().__abs__",
        "random.seed(0); self.x = int",
        "LOG.clear(); self.x = functools.partial(len, LOG)",
        "LOG.clear(); self.x = count",
        "self.x = lambda: self.units[0].hp",
    ],
)
def test_a_constructor_that_does_more_than_fill_its_instance_still_runs_for_each_trial(constructor):
    game = load(CONSTRUCTED % constructor + "\ndef count():\n    return len(LOG)")
    assert_plays_as_if_rebuilt(game, {"units": [{"hp": 1}]})


@pytest.mark.parametrize("decorator", ["@dataclass", "@dataclass(frozen=True)"])
def test_a_table_and_its_index_are_built_once_for_all_trials(decorator):
    game = load(f"""
        from dataclasses import dataclass

        ODDS, given = {{1: 0.5}}, []

        {decorator}
        class Unit:
            hp: int

        @dataclass
        class Config:
            units: list[Unit]

            def __post_init__(self):
                self.by_hp = {{unit.hp: (unit, ODDS.get(unit.hp)) for unit in self.units}}

        def play(p: Config):
            given.append(p.units[5])
            return p.by_hp[5][0] is p.units[5] and Unit(**vars(p.units[5])) == p.units[5]
        """)
    assert play(game, {"units": [{"hp": i} for i in range(300)]}, [20]) == [{"win": True}] * 20
    assert len(set(map(id, game.given))) == 1
