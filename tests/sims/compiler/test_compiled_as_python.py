"""Compiled play gives Python's answer or Python's error, also in games that no cross-check samples."""

import math
from typing import NamedTuple

import numpy as np
import pytest

from steelyard.core.columns import row_at
from steelyard.core.errors import TrialError
from steelyard.sims import Rng, model
from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.backends.interpreted import InterpretedBackend
from steelyard.sims.choose_backend import read_model
from steelyard.sims.compiler.backend import CompiledBackend
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.outcomes import to_columns


class P(NamedTuple):
    case: int = 0
    n: int = 1
    x: float = 1.0
    xs: tuple[float, ...] = ()


class Out(NamedTuple):
    whole: int
    real: float


def arithmetic(p: P, rng: Rng) -> Out:
    whole, real = p.n, p.x
    if p.case == 0:
        whole += whole // 10
    elif p.case == 1:
        whole = -whole - whole
    elif p.case == 2:
        whole *= 3
    elif p.case == 3:
        whole = 3 << whole
    elif p.case == 4:
        whole **= 3
    elif p.case == 5:
        whole = int(real)
    elif p.case == 6:
        whole = math.floor(real)
    elif p.case == 7:
        real = math.sqrt(whole)
    elif p.case == 8:
        real = math.log(real)
    elif p.case == 9:
        real = real**0.5
    elif p.case == 10:
        whole = (whole * 6364136223846793005 + 1442695040888963407) & (2**63 - 1)
    elif p.case == 12:
        whole = (1 if p.xs else 0) + 2 * (not p.xs) + (4 if p.n and p.xs else 0)
    elif p.case == 13:
        real = 2**-whole + 10**-3
    else:
        whole = (whole * 6364136223846793005 ^ whole << 40) % 2**32
    return Out(whole, real)


def backend_for(function, compiled, folder):
    loaded = read_model(function)
    assert not loaded.info.reason
    return CompiledBackend(loaded, str(folder), inputs()) if compiled else InterpretedBackend(loaded)


def inputs(*values):
    return CellInputs(P._fields, list(P(*values)), 0, {"whole": "int", "real": "float"})


@pytest.fixture(scope="module")
def calculator(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEELYARD_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        return backend_for(arithmetic, True, folder)


@pytest.mark.parametrize(
    ("case", "fine", "faulty"),
    [
        (0, (8 * 10**18,), (9 * 10**18,)),
        (1, (2**62 - 1,), (2**62 + 1,)),
        (2, (-(10**18),), (-4 * 10**18,)),
        (3, (61,), (62,)),
        (3, (0,), (64,)),
        (4, (2**20,), (2**21,)),
        (5, (1, -9e18), (1, 1e19)),
        (6, (1, -2.5), (1, -1e30)),
        (7, (0,), (-1,)),
        (8, (1, 1.0), (1, -1.0)),
        (9, (1, 4.0), (1, -4.0)),
        (10, (123456789012345,), None),
        (11, (123456789012345,), None),
        (13, (3,), None),
        *((12, (1, 1.0, xs), None) for xs in ((), (0.0,), (1.0, 2.0))),
    ],
)
def test_arithmetic_is_pythons_or_fails(calculator, case, fine, faulty):
    assert calculator.play_until_raised(inputs(case, *fine), 0, 1, private_clock()).size
    for values in filter(None, (fine, faulty)):
        assert outcome(calculator, case, *values) == outcome(calculator.interpreter, case, *values)


def outcome(backend, *values):
    try:
        return row_at(backend.play(inputs(*values), 0, 1, private_clock()), 0)
    except TrialError as error:
        return str(error)


def new_deck(p):
    return np.arange(10)


@model(prepare=new_deck)
def stacked(p: P, rng: Rng, deck) -> Out:
    if rng.below(20) == 0:
        deck[0] += 1
    return Out(deck[0], 0.0)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_change_to_what_prepare_made_stays_in_its_trial(compiled, tmp_path, monkeypatch):
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path))
    backend = backend_for(stacked, compiled, tmp_path)
    for start in (0, 100):
        truth = [int(Rng(0, trial).below(20) == 0) for trial in range(start, start + 100)]
        assert backend.play(inputs(), start, 100, private_clock())["whole"].tolist() == truth


def test_prepare_is_not_shared_by_cells_with_other_parameters():
    loaded = PythonModel(model(prepare=lambda p: repr(p))(lambda p, rng, text: {}))
    for cell in ({"a": 1}, {"a": 1, "b": 5}, {"b": 1}, {"b": True}):
        assert loaded.prepared(list(cell), list(cell.values())) == (repr(cell),)


def test_a_declared_metric_takes_0_and_1_for_false_and_true():
    games = [{"win": 0, "hits": True}, {"win": 1, "hits": 2}, {"win": True, "hits": False}]
    columns = to_columns(games, {"win": "bool", "hits": "int"}, 0)
    assert (columns["win"].tolist(), columns["hits"].tolist()) == ([0, 1, 1], [1, 2, 0])
    with pytest.raises(TrialError, match="should be true or false"):
        to_columns([{"win": 2}], {"win": "bool"}, 0)


BONUS = 0


def set_bonus(p):
    global BONUS
    BONUS = p.n


@model(prepare=set_bonus)
def with_bonus(p: P, rng: Rng, _) -> Out:
    return Out(BONUS, 0.0)


def test_a_global_that_prepare_sets_is_never_frozen():
    loaded = read_model(with_bonus)
    assert "sets the global BONUS" in loaded.info.reason
    played = [
        InterpretedBackend(loaded).play(inputs(0, n), 0, 1, private_clock())["whole"][0] for n in (1, 2, 1)
    ]
    assert played == [1, 2, 1]


def test_returns_may_differ_in_a_metric_s_type(project):
    project.write(
        "game.py",
        """
        from typing import NamedTuple

        class P(NamedTuple):
            odds: float = 0.5

        class Out(NamedTuple):
            turns: int | None
            share: float

        def play(p: P, rng) -> Out:
            if rng.chance(p.odds):
                return Out(3, 0)
            return Out(None, 0.5)
        """,
    )
    project.write("spec.toml", 'trials = 9\n[[sweep]]\nmodel = "game.py:play"\nvary.odds = [0, 1]')
    run = project.run()
    assert run.manifest.sweeps[0].compiled
    assert [(row["n"], row["mean"]) for row in run.rows()] == [(0, None), (9, 0.5), (9, 3), (9, 0)]
