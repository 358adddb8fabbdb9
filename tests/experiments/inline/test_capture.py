"""A captured function plays as the session's does, and its text changes exactly when what it does may."""

import importlib
import linecache
import os
import random
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from steelyard.core.errors import InputError
from steelyard.experiments.inline.capture import capture, describe_changes
from steelyard.sims.python import generators
from steelyard.sims.python.classes import declared_fields, hints_of

CELL = """
    from __future__ import annotations
    import enum, functools
    from dataclasses import dataclass, field
    from random import random
    import numpy as np

    BONUS, UNUSED = 1, 1
    TAGS = {"fire", "ice", "earth", "air"}
    COSTS = {"sword": [1, 2]}
    CURVE = np.arange(3)

    class Role(enum.Enum):
        TANK = 10

    @dataclass
    class Params:
        needed: int
        hp: int = 100
        bag: list[int] = field(default_factory=list)

    class Base:
        armour = 1000
        def block(self):
            return self.armour

    class Unit(Base):
        @functools.cached_property
        def power(self):
            return self.block() + Role.TANK.value

    @functools.lru_cache(maxsize=None)
    def helper(n=2):
        return BONUS if n == 0 else helper(n - 1) + 1

    def scaled(factor):
        return lambda x: x * factor

    double = scaled(2)

    def play(p: Params):
        return double(helper()) + len(TAGS) + sum(COSTS["sword"]) + int(CURVE.sum()) + Unit().power + random()
"""


def run_cell(text, names):
    """Run text as IPython does: under a new file name, which only the line cache knows."""
    text, file = textwrap.dedent(text), f"<cell-{os.urandom(4).hex()}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    exec(compile(text, file, "exec"), names)
    return names


def text_of(function, folder):
    return capture(function, "play", folder, folder, with_globals=True).text


def restored(text, folder):
    names = {"__file__": str(folder / "copy.py")}
    exec(text, names)
    return names["play"]


def result(function):
    random.seed(1)
    return function(None)


@pytest.fixture
def session():
    return run_cell(CELL, {"__name__": "__main__"})


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("def play(p): return 7", "play changed"),
        ("def helper(): return 7", "helper changed"),
        ("BONUS = 2; helper.cache_clear()", "BONUS 1 -> 2"),
        ("TAGS.add('void')", "TAGS changed"),
        ("COSTS['sword'][1] = 5", "COSTS changed"),
        ("CURVE[0] = 9", "CURVE changed"),
        ("Base.armour = 5", "Unit changed"),
        ("Base.block = lambda self: 3", "Unit changed"),
        ("class Role(enum.Enum): TANK = 11", "Role changed"),
        ("double = scaled(3)", "factor 2 -> 3"),
    ],
)
def test_each_change_that_the_function_can_see_changes_the_copy(session, change, said, tmp_path):
    before, was = text_of(session["play"], tmp_path), result(session["play"])
    run_cell(change, session)
    after = text_of(session["play"], tmp_path)
    assert said in describe_changes(before.encode(), after.encode())
    assert result(restored(after, tmp_path)) == result(session["play"]) != was
    assert result(restored(before, tmp_path)) == was


@pytest.mark.parametrize(
    ("cell", "change", "said"),
    [
        ("K = 1\ndef play(p): return globals().get('K', 0)", "K = 2", "K 1 -> 2"),
        ("K, RULE = 'a', 'K * 2'\ndef play(p): return eval(RULE)", "K = 'b'", "K 'a' -> 'b'"),
        (
            "K = 1\ndef bot_a(): return K\ndef play(p, bot='a'): return globals()[f'bot_{bot}']()",
            "K = 2",
            "K 1 -> 2",
        ),
        (
            "import pandas as pd\nK = 1\ndef play(p): return len(pd.DataFrame({'n': [2]}).query('n > @K'))",
            "K = 2",
            "K 1 -> 2",
        ),
        (
            "class Card: pass\nclass Zap(Card): pass\nclass Bash(Card): pass\n"
            "def play(p): return Bash and [card.__name__ for card in Card.__subclasses__()]",
            "class Anger(Card): pass",
            "Anger added",
        ),
        (
            "import functools\n@functools.singledispatch\ndef cost(x): return 1\n"
            "cost.register(list, lambda x: sum(map(cost, x)))\ndef play(p): return cost([0, ''])",
            "cost.register(int, lambda x: 5)",
            "cost changed",
        ),
    ],
)
def test_what_is_reached_without_its_name_is_copied_too(cell, change, said, tmp_path):
    others = "import threading, steelyard\nLOCK, TOKEN, In = threading.Lock(), 'secret', ['secret']\n"
    session = run_cell(others + cell, {"__name__": "__main__"})
    before, was = text_of(session["play"], tmp_path), result(session["play"])
    run_cell(change, session)
    after = text_of(session["play"], tmp_path)
    assert describe_changes(before.encode(), after.encode()) == [said]
    assert result(restored(after, tmp_path)) == result(session["play"]) != was
    assert result(restored(before, tmp_path)) == was
    assert not {"LOCK", "TOKEN", "In", "steelyard"} & restored(after, tmp_path).__globals__.keys()


@pytest.mark.parametrize("make", ["np.random.default_rng(1)", "np.random.RandomState(1)", "Random(1)"])
def test_a_generator_of_the_session_is_seeded_for_each_trial(make, tmp_path, monkeypatch):
    monkeypatch.setattr(generators, "_adopted", [])
    cell = (
        f"import random, numpy as np\nfrom random import Random\nA, B = {make}, {make}\n"
        "def play(p): return A.random(), B.random(), random.random(), np.random.random()"
    )
    session = run_cell(cell, {"__name__": "__main__"})
    text = text_of(session["play"], tmp_path)
    session["play"](None)
    assert text_of(session["play"], tmp_path) == text
    play, games = restored(text, tmp_path), []
    for seed in (5, 6, 5):
        generators.seed_globals(seed)
        games.append(play(None))
    assert games[0] == games[2] and len({*games[0], *games[1]}) == 8


def test_the_same_code_gives_the_same_copy_in_any_cell_and_process(session, tmp_path, monkeypatch):
    # A dataclass's methods belong to the real `__main__`, which `python -m pytest` puts in a package.
    monkeypatch.setattr(sys.modules["__main__"], "__package__", None)
    text = text_of(session["play"], tmp_path)
    result(session["play"])
    run_cell("UNUSED = 2", session)
    assert text_of(session["play"], tmp_path) == text
    assert text_of(run_cell("\n\n" + CELL, session)["play"], tmp_path) == text
    script = (
        f"import runpy, pathlib; t = runpy.run_path({__file__!r}); "
        f"print(t['text_of'](t['run_cell'](t['CELL'], {{'__name__': '__main__'}})['play'], "
        f"pathlib.Path({str(tmp_path / 'elsewhere')!r})), end='')"
    )
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    assert subprocess.check_output([sys.executable, "-P", "-c", script], env=environment, text=True) == text


def test_postponed_annotations_and_defaults_survive(session, tmp_path):
    params = hints_of(restored(text_of(session["play"], tmp_path), tmp_path))["p"]
    assert params is not session["Params"]
    assert declared_fields(params) == declared_fields(session["Params"])


def test_a_path_into_the_project_leads_into_the_snapshot(tmp_path):
    text, path = str(tmp_path / "data/cards.csv"), tmp_path / "data"
    copy = restored(text_of(lambda p: (text, path), tmp_path), Path("/snapshot").absolute())
    assert copy(None) == (os.path.abspath("/snapshot/data/cards.csv"), Path("/snapshot/data").absolute())


def test_what_cannot_be_copied_is_named(tmp_path):
    cell = (
        "import threading\nLOCK = threading.Lock()\ndef helper(): return LOCK\ndef play(p): return helper()"
    )
    with pytest.raises(InputError, match="play uses LOCK, which cannot be copied"):
        text_of(run_cell(cell, {"__name__": "__main__"})["play"], tmp_path)


def test_bytecode_of_another_python_is_refused(session, tmp_path):
    text = text_of(session["play"], tmp_path).replace(f"'{sys.implementation.name} 3.", "'other 3.")
    with pytest.raises(RuntimeError, match="cannot be played by"):
        restored(text, tmp_path)


def test_a_module_s_globals_are_the_session_s_unless_its_code_was_edited(tmp_path, monkeypatch):
    file = tmp_path / "captured_rules.py"
    file.write_text("HP, SECRET = 1, 'unread'\nclass Boss: hp = 10\ndef play(p): return HP + Boss.hp\n")
    monkeypatch.syspath_prepend(tmp_path)
    rules = importlib.import_module("captured_rules")
    try:
        rules.HP, rules.Boss.hp = 2, 20
        text = text_of(rules.play, tmp_path)
        assert "SECRET" not in text and "import captured_rules" in text
        del sys.modules["captured_rules"]
        assert restored(text, tmp_path)(None) == 22
        file.write_text("def play(p): return 0\n")
        copy = capture(sys.modules["captured_rules"].play, "play", tmp_path, tmp_path, with_globals=True)
        assert copy.edited_modules == ["captured_rules"] and "HP" not in copy.text
    finally:
        del sys.modules["captured_rules"]


@pytest.mark.parametrize(
    "value",
    [
        "Boss(7)",
        "Own()",
        "Fraction(1, 3)",
        "deque([1])",
        "SimpleNamespace(a=1)",
        "partial(Boss, 2)",
        "FILE",
        "Mock()",
    ],
)
def test_a_module_s_global_may_be_set_to_any_usual_value(value, tmp_path, monkeypatch):
    (tmp_path / "patched_rules.py").write_text(
        "import dataclasses\nVALUE = 0\n@dataclasses.dataclass(slots=True)\nclass Boss: hp: int\n"
        "def play(p): return repr(VALUE)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    cell = f"""
        from collections import deque
        from fractions import Fraction
        from functools import partial
        from types import SimpleNamespace
        from unittest.mock import Mock
        import patched_rules
        from patched_rules import Boss, play
        class Own:
            def __repr__(self): return "own"
        patched_rules.VALUE = {value}
    """
    try:
        play = run_cell(cell, {"__name__": "__main__", "FILE": tmp_path / "hard.csv"})["play"]
        if value == "Mock()":
            with pytest.raises(InputError, match="VALUE is a mock"):
                text_of(play, tmp_path)
        else:
            text = text_of(play, tmp_path)
            del sys.modules["patched_rules"]
            assert restored(text, tmp_path)(None) == play(None)
    finally:
        del sys.modules["patched_rules"]
