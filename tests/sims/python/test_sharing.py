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
from steelyard.sims.python.sharing.shared_objects import _Saved

GAME = """
import copy, dataclasses, functools, heapq, operator, pickle, random
from collections import defaultdict
from dataclasses import dataclass, field
from heapq import heappush as push
from typing import NamedTuple

import numpy

@dataclass(frozen=True)
class Card:
    name: str
    cost: int
    tags: list[str]

@dataclass
class Unit:
    hp: int
    moves: list[int]
    tags: set = field(init=False, default_factory=lambda: {"quick"})

    power = functools.cached_property(lambda self: self.hp)
    healed = property(None, lambda self, amount: self.__init__(self.hp + amount, self.moves))
    kind = classmethod(lambda cls: cls)

class Boss(Unit):
    pass

class View:
    def __init__(self, unit):
        self.stats = unit.__dict__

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

    def __post_init__(self):
        self.grid = numpy.arange(6)

def play(p: Config, rng):
    before = repr(p) + str((p.grid, hasattr(p.units[3], "mark"), [unit.power for unit in p.units[::4]]))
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
    "p.level = [p.level]",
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
    "p.grid[i % 2] += 1; p.grid.shape = 2, 3",
    "p.seen[i]",
    "object.__setattr__(p.cards[i], 'cost', -1)",
    "vars(p.units[i])['hp'] = 99",
    "p.units[i].__dict__.update(hp=98)",
    "heapq.heappush(p.units[i].moves, 0)",
    "p.level = type(p.units[11].moves) is list and type(p.prices['k19']) is dict",
    "p.level = repr(pickle.loads(pickle.dumps(p.prices)))",
    "p.level = dataclasses.asdict(p.units[i])",
    "push(p.units[i].moves, 0)",
    "from heapq import heapreplace; heapreplace(p.units[11].moves, 3 - p.units[11].moves[0])",
    "list.reverse(p.units[11].moves)",
    "View(p.units[3]).stats['mark'] = True",
    "vars(p.units[3]).update(mark=1)",
    "p.units[i].hp += 1; p.units[i].power",
    "p.units[i].healed = 5",
    "p.units[i].__class__ = Boss",
    "p.units[i].tags.add('slow'); p.level = repr(p.units[i].tags)",
    "p.level = p.units[i].__class__, p.cards.__class__, p.units[11].moves.__class__, p.gems[i].__slots__",
    "p.level = type(p.units[i]) is Unit, type(p.gems[i]).__name__",
    "p.level = p.units[i].kind() is Unit, dataclasses.replace(p.cards[i]) == p.cards[i]",
    "p.level = pickle.loads(pickle.dumps(p.units[i])), copy.deepcopy(p.gems[i]) == p.gems[i]",
    "exec('try: card.note = 1\\nexcept AttributeError: p.level = 0', {'card': p.cards[i], 'p': p})",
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
        games = model.play(Trials(names, cell if size > 1 else list(cell), 0, len(results), seeds), [0])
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


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(WRITES), st.sampled_from([0.1, 0.5, 1])), min_size=2, max_size=5))
def test_no_mixture_of_rare_writes_leaks(writes):
    assert_plays_as_if_rebuilt(with_body(*(f"if rng.chance({odds}): {write}" for write, odds in writes)))


@pytest.mark.parametrize("write", ["p.units[11].hp ^= 1", "vars(p.units[11])['hp'] ^= 1"])
def test_a_write_that_the_next_trial_would_undo_does_not_leak(write):
    assert_plays_as_if_rebuilt(with_body(write))


def test_a_write_that_no_guard_sees_is_found_afterwards_and_its_trials_are_played_again():
    assert_plays_as_if_rebuilt(with_body("getattr(list, 'append')(p.units[11].moves, 1)"))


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


LARGE = """
import functools, heapq, logging, re
from dataclasses import dataclass, field, replace

import attrs, pydantic

LOG, WORD, RANKS = logging.getLogger("game"), re.compile("a"), {1: "low"}

class Die:
    def __init__(self, sides):
        self.sides = sides

%s
    hp: int
    moves: list[int]
    %s

@dataclass
class Config:
    units: list[Unit]

def play(p: Config, rng):
    unit = p.units[rng.below(300)]
    unit.moves.append(1)
    %s
    return len(unit.moves)
"""
PLAIN = "@dataclass\nclass Unit:"


@pytest.mark.parametrize(
    ("head", "member", "line"),
    [
        (PLAIN, "", "unit.hp -= 1"),
        (PLAIN, "", "vars(unit)['hp'] = type(unit).__name__"),
        (PLAIN, "", "unit.hp = type(unit) is Die"),
        (PLAIN, "", "heapq.heapify(unit.moves)"),
        (PLAIN, "power = functools.cached_property(lambda self: self.hp)", "unit.power"),
        (PLAIN, "def __post_init__(self): self.tags = {1}; self.tags.add(RANKS.get(1))", "unit.tags.add(2)"),
        (PLAIN, "def __post_init__(self): self.die = Die(6); WORD.match('b') and LOG.info('')", ""),
        ("@attrs.frozen\nclass Unit:", "", ""),
        ("class Unit(pydantic.BaseModel):", "", "unit.hp -= 1"),
    ],
)
def test_a_trial_puts_back_only_the_rows_that_it_touched(head, member, line, monkeypatch):
    restored = []
    for saved in (_Saved, *_Saved.__subclasses__()):
        monkeypatch.setattr(saved, "restore", _counting(vars(saved).get("restore", saved.restore), restored))
    game = load(LARGE % (head, member, line))
    table = {"units": [{"hp": i, "moves": [0]} for i in range(300)]}
    counts = []
    for trials in (10, 30):
        restored.clear()
        assert play(game, table, [trials]) == [{"value": 2}] * trials
        counts.append(len(restored))
    assert 0 < counts[1] - counts[0] < 20 * 60  # A table's rows would be 300 a trial.


def _counting(method, calls):
    return lambda self: (calls.append(1), method(self))
