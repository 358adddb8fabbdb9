"""A model that cannot compile is told why, and is then played by the interpreter."""

import enum
import math
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numba
import pytest

from steelyard.sims import Dice, Rng, log, model
from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.backends.interpreted import InterpretedBackend
from steelyard.sims.choose_backend import choose_backend, read_model
from steelyard.sims.compiler import support
from steelyard.sims.compiler.lowering import rng as compiled_rng
from steelyard.sims.python.model import PythonModel


class Tier(enum.Enum):
    LOW = 1


@dataclass
class Card:
    cost: int = 1


class Hand(NamedTuple):
    costs: list[int] = [1]  # noqa: RUF012


class P(NamedTuple):
    n: int = 1


class Subclass(P):
    pass


def model_with_field(annotation, default):
    class Params(NamedTuple):
        x: annotation = default

    def game(p: Params, rng: Rng) -> bool:
        return True

    return PythonModel(game)


@pytest.mark.parametrize(
    ("annotation", "default", "reason", "mutable", "checked"),
    [
        (tuple[Dice, ...], (), "", False, False),
        (tuple[P, ...], (), "", False, False),
        (Path | None, None, "", False, False),
        (Subclass, Subclass(), "", True, True),
        (int | None, 1, "x may be None", False, False),
        (float, math.inf, "the default of x is inf", False, False),
        (Tier, Tier.LOW, "x is an Enum", False, False),
        (tuple[Tier, ...], (), "x is an Enum", False, False),
        (Literal[1, "a"], 1, "the choices of x are of mixed types", False, False),
        (tuple[tuple[int, ...], ...], (), "x is not a flat list of values", False, False),
        (list[int], [], "x is a list", True, False),
        (tuple[list[int], ...], (), "x is a list", True, False),
        (tuple[Hand, ...], (), "costs is a list", True, False),
        (dict, {}, "x has no type that compiles", True, True),
        (Card, Card(), "Card is not a NamedTuple", True, True),
        (tuple[Card, ...], (), "Card is not a NamedTuple", True, True),
    ],
)
def test_compiling_mutability_and_checking_are_decided_apart(annotation, default, reason, mutable, checked):
    loaded = model_with_field(annotation, default)
    assert support.why_not(loaded).partition(". ")[0] == reason
    assert (loaded.param_tree.mutable, loaded.info.checked) == (mutable, checked)


NAMES = ["a"]


def countdown(n):
    return countdown(n - 1) if n else 0


def recursive(p: P, rng: Rng) -> int:
    return countdown(p.n)


def unseeded(p: P, rng: Rng) -> float:
    return random.random()


def reads_a_list(p: P, rng: Rng) -> int:
    return len(NAMES)


def set_title(p):
    global TITLE
    TITLE = str(p.n)


def draw():
    return TITLE + NAMES[0]


@model(prepare=set_title)
def only_logs_them(p: P, rng: Rng, _) -> int:
    log(draw)
    return p.n


@pytest.mark.parametrize(
    ("game", "reason"),
    [
        (recursive, "countdown is recursive"),
        (unseeded, "unseeded uses random"),
        (reads_a_list, "reads_a_list uses the global list NAMES"),
        (only_logs_them, ""),
    ],
)
def test_what_a_model_calls_is_judged_without_its_log_lines(game, reason):
    assert read_model(game).info.reason.partition(". ")[0] == reason


class Loose(NamedTuple):
    costs: list[int]
    cap: int | None = None


def hindered_five_ways(p: Loose, rng: Rng) -> int:
    seen = {rng.below(3)}
    return len(seen) + len(NAMES) + random.randint(1, 2) + random.choice(p.costs)


def test_one_refusal_names_the_obstacles_of_every_kind_once():
    inputs = CellInputs(["costs", "cap"], [[1], None], 0, {"value": "int"})
    _, reason = choose_backend(read_model(hindered_five_ways), "key", inputs)
    for words in ("NAMES", "random", "costs is a list", "cap may be None", "`{rng.below(3)}` uses a set"):
        assert reason.count(words) == 1


def draws_below_text(p: P, rng: Rng) -> int:
    return rng.below("six") if p.n > 1 else 4


def test_a_model_that_numba_refuses_is_interpreted_and_told_its_line(tmp_path, monkeypatch):
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path))
    inputs = CellInputs(["n"], [1], 0, {"value": "int"})
    backend, reason = choose_backend(read_model(draws_below_text), "key", inputs)
    assert isinstance(backend, InterpretedBackend)
    assert reason.startswith(f"test_support.py, line {draws_below_text.__code__.co_firstlineno + 1}: ")
    assert backend.play(inputs, 0, 1, private_clock())["value"].tolist() == [4]


@pytest.mark.parametrize("name", ["game.py", "loop.py", "main_loop.py", "numba_tests/sims/rng.py"])
def test_only_the_games_own_frames_are_named(tmp_path, name):
    loop_file = tmp_path / "cache" / "loop.py"
    files = [numba.__file__, compiled_rng.__file__, sys.modules[Dice.__module__].__file__, loop_file]
    report = "Bad type\n" + "".join(f'File "{file}", line 3:\n' for file in files)
    report += f'File "{tmp_path / name}", line 7:\n'
    reason = support.explain_numba_error(TypeError(report), loop_file)
    assert reason.startswith(f"{Path(name).name}, line 7: Bad type. ")


def test_asking_why_not_does_not_load_numba():
    code = "import sys, steelyard.sims.choose_backend; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
