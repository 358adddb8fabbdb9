"""`prepare` gets the real parameters, and cells share its result only where it must be the same."""

import copy
import dataclasses
import importlib
import pickle
from typing import NamedTuple

import pytest

from steelyard.experiments.catalog import built_in_games, open_project
from steelyard.sims import model
from steelyard.sims.declarations import options_of
from steelyard.sims.python.attribute_reads import attributes_read
from steelyard.sims.python.model import PythonModel


class Pair(NamedTuple):
    a: int = 1
    b: int = 2

    def total(self):
        return self.a + self.b


@dataclasses.dataclass
class Record:
    a: int = 1
    b: int = 2

    @property
    def total(self):
        return self.a + self.b


class Derived:
    def __init__(self, a: int = 1, b: int = 2):
        self.a = a + b


CELLS = [(1, 2), (1, 5), (3, 5), (1, 2)]
TABLE = {}


def results(cls, prepare):
    def play(p: cls, rng, prepared):
        return {}

    loaded = PythonModel(model(prepare=prepare)(play))
    return (loaded.prepared(["a", "b"], cell)[0] for cell in CELLS)


def second(first, p):
    return p.b


def hides_a_global(p):
    def second(first, q):
        return q.a + q.b

    return second(0, p)


def through_locals(p):
    return sum(locals()["p"])


@pytest.mark.parametrize(
    ("cls", "prepare"),
    [
        (Record, lambda p: sum(vars(p).values())),
        (Record, lambda p: sum(p.__dict__.values())),
        (Record, lambda p: sum(dataclasses.asdict(p).values())),
        (Record, lambda p: p.a + p.b if isinstance(p, Record) and type(p) is Record else 0),
        (Record, lambda p: copy.deepcopy(p).total),
        (Record, lambda p: pickle.loads(pickle.dumps(p)).total),
        (Record, lambda p: p.total),
        (Pair, lambda p: sum([*p])),
        (Pair, lambda p: p[0] + p[1]),
        (Pair, lambda p: p.total()),
        (Pair, lambda p: p.a + second(0, p)),
        (Pair, hides_a_global),
        (Pair, through_locals),
        (Derived, lambda p: p.a),
    ],
)
def test_each_cell_gets_what_prepare_makes_of_its_real_parameters(cls, prepare):
    assert list(results(cls, prepare)) == [a + b for a, b in CELLS]


@pytest.mark.parametrize("cls", [Pair, Record])
def test_cells_that_agree_on_what_it_reads_share_one_result(cls):
    made = list(results(cls, lambda p: [second(0, p)]))
    assert made == [[b] for _, b in CELLS]
    assert made[0] is made[3] and made[1] is made[2]


def test_a_prepare_that_fills_a_global_runs_again_after_another_cell():
    seen = [TABLE["b"] for _ in results(Pair, lambda p: TABLE.update(b=p.b))]
    assert seen == [b for _, b in CELLS]


def test_values_that_are_equal_but_of_other_types_are_not_shared():
    loaded = PythonModel(model(prepare=repr)(lambda p, rng, text: {}))
    for value in ([1], [1.0], [True]):
        assert loaded.prepared(["a"], [value]) == (repr({"a": value}),)


def test_every_built_in_game_shares_its_preparation_between_some_cells(tmp_path):
    games = built_in_games(open_project(tmp_path))
    functions = {name: getattr(importlib.import_module(module), name) for name, module in games.items()}
    prepared = {name: function for name, function in functions.items() if options_of(function).prepare}
    assert len(prepared) > 10
    # It prepares only for the policy `optimal`, whose solver is handed all the parameters.
    del prepared["spellbook"]
    for name, function in prepared.items():
        read = attributes_read(options_of(function).prepare)
        fields = set(PythonModel(function).param_tree.fields)
        # The preparation of `skill_tree` tries builds against the boss, so every parameter matters to it.
        assert read is not None and (read == fields if name == "skill_tree" else read < fields), name
