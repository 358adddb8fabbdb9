"""What is on the list of operations gives Python's result, and what is not is refused with its line."""

import importlib
import importlib.util
import math
import shutil
import sys
import textwrap
import warnings
from pathlib import Path

import numpy as np
import pytest

import steelyard.examples
import steelyard.sims.games
from steelyard.core.columns import row_at
from steelyard.core.errors import TrialError
from steelyard.sims import Rng
from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.choose_backend import choose_backend, read_model
from steelyard.sims.compiler import stand_ins
from steelyard.sims.compiler.backend import CompiledBackend
from steelyard.sims.compiler.support import NotCompilable
from steelyard.sims.compiler.translation import translate
from steelyard.sims.compiler.value_types import only, parameter_type, type_of
from support.random_programs import compare_games

TRIALS = 400
HEADER = """\
import math
from typing import NamedTuple
import numpy as np
from steelyard.sims import model
TABLE = np.zeros(3)
class P(NamedTuple):
    case: int = 0
    costs: tuple[int, ...] = (1, 2)
class Out(NamedTuple):
    value: float
"""
UNITS = "units = [(rng.below(3), i) for i in range(20)]\n"
TIES = "ties = np.array([rng.below(3) for _ in range(20)])\n"

# Compiled code plays every trial of these by itself.
STAND_INS = {
    "sorted": UNITS + "return sorted(units, key=lambda unit: unit[0])[rng.below(20)][1]",
    "sort reversed": UNITS
    + "units.sort(key=lambda unit: unit[0], reverse=True)\nreturn units[rng.below(20)][1]",
    "max of ties": UNITS + "return max(units, key=lambda unit: unit[0])[1]",
    "max or a default": "return max((i for i in range(3) if rng.chance(0.3)), default=-1)",
    "min by key or None": "left = [i for i in range(3) if rng.chance(0.3)]\n"
    "weakest = min(left, key=lambda i: -i, default=None)\nreturn 9 if weakest is None else weakest",
    "argsort": TIES + "return np.argsort(ties)[rng.below(20)]",
    "stable argsort": TIES + "return np.argsort(ties, kind='stable')[rng.below(20)]",
    "round": "return round(rng.below(10_000) / 1000, 2)",
    "round of a NumPy float": "return round(np.full(1, rng.below(10_000) / 1000)[0], 2)",
    "array sum": "return np.array([rng.normal() for _ in range(1 + rng.below(200))]).sum()",
    "sum of a generator": "return sum(rng.random() for _ in range(30))",
    "any stops early": "return any(rng.chance(0.3) for _ in range(9)) + rng.random()",
    "assignment inside": "return (roll := rng.below(6)) * roll + (1 < rng.random() * 4 < 2 < roll)",
    "long shift": "return 1000 >> 60 + rng.below(10)",
    "square": "return (rng.random() * 1000) ** 2",
    "max of NaN": "return max(math.nan if rng.chance(0.5) else 1.0, 2.0, math.nan) == 2",
    "float in a list of ints": "gold = [0] * 3\ngold[1] += rng.random()\nreturn gold[1] + (not gold)",
    "overlap": "row = np.arange(6)\nrow[1:] += row[:-1]\nreturn row[rng.below(6)]",
}
# In some trials of these, compiled code raises, and the interpreter gives the result or the error.
GUARDED = {
    "uint8": "hp = np.full(1, rng.below(9), np.uint8)\nreturn hp[0] - 5",
    "top bit": "return (1 << 60 + rng.below(4)) >> 56",
    "big quotient": "return (2**53 - 2 + rng.below(9)) / 3",
    "big comparison": "return 2**53 - 2 + rng.below(9) > 2.0**53",
    "int held as a float": "gold = 2**53 - 2 + rng.below(9) if rng.chance(0.5) else 0.5\nreturn gold % 2",
    "big round": "return round(np.full(1, 2**53 - 2 + rng.below(9))[0]) % 2",
    "least int": "return abs(-(2**63) + rng.below(3)) % 10",
    "unassigned": "if rng.chance(0.9):\n    bonus = 2\nreturn bonus",
    "exp": "return min(math.exp(705 + rng.below(6)), 1.0)",
    "int of infinity": "return int(1e308 * rng.below(3)) % 7",
    "index": "return p.costs[rng.between(-3, 2)]",
}
REFUSED = {
    "return list({8, rng.below(9)})[0]": "`{8, rng.below(9)}` uses a set",
    "return len(p.costs + p.costs) if rng.chance(1e-9) else 0": "p.costs` uses + on a tuple parameter",
    "return len(p.costs * 2)": "uses * on a tuple parameter and an int",
    "return (1 << 63) >> 56": "`1 << 63` uses a whole number beyond 64 bits",
    "return (TABLE[0] > 1) + (TABLE[1] > 1)": "uses + on a NumPy bool and a NumPy bool",
    "return ~(p.case > 1)": "uses ~ on a bool",
    "return np.ones(3, np.float32)[0]": "Use int64 or float64",
    "return 1.15 ** np.arange(3)[2]": "uses ** on a float and a NumPy int64",
    "return np.exp(rng.random())": "Use the math module",
    "TABLE[0] += 1\nreturn 0": "Leave globals as they are",
    "p.costs[0] = 1\nreturn 0": "uses []= on a tuple parameter",
    "global X\nX = 1\nreturn 0": "uses the statement `global`",
    "try:\n    return 1 // p.case\nexcept ZeroDivisionError:\n    return 0": "uses the statement `try`",
    "return p.case + 1000 is p.case + 1000": "Compare with ==",
    "return len(str(p.case))": "`str(p.case)` uses str()",
    "return {1: 2}[1]": "on a dict",
}


def load(path, source):
    path.write_text(source)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return read_model(module.play)


def source_of(bodies):
    cases = (f"def case_{i}(p, rng):\n{textwrap.indent(body, '    ')}\n" for i, body in enumerate(bodies))
    calls = (f"    if p.case == {i}: return Out(float(case_{i}(p, rng)))\n" for i in range(len(bodies)))
    return f"{HEADER}{''.join(cases)}def play(p: P, rng) -> Out:\n{''.join(calls)}    return Out(0.0)\n"


LISTED = source_of([*STAND_INS.values(), *GUARDED.values()])


def inputs(case=0):
    return CellInputs(["case", "costs"], [case, [1, 2]], 0, {"value": "float"})


def check_list(model):
    values = [param.default for param in model.info.params]
    prepared = model.prepared([param.name for param in model.info.params], values)
    assert model.info.reason == ""
    return translate(model.function, [parameter_type(model.param_tree), only(Rng), *map(type_of, prepared)])


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    return load(tmp_path_factory.mktemp("games") / "listed.py", LISTED)


@pytest.fixture
def backend(listed):
    """It is compiled once, and then comes from the cache."""
    return CompiledBackend(listed, LISTED, inputs())


def outcome(backend, case, trial):
    try:
        with warnings.catch_warnings(action="ignore"):
            return row_at(backend.play(inputs(case), trial, 1, private_clock()), 0)["value"]
    except TrialError as error:
        return str(error)


@pytest.mark.slow
@pytest.mark.parametrize(("case", "name"), list(enumerate(STAND_INS)))
@pytest.mark.xdist_group("listed_operations")
def test_a_stand_in_is_exact_and_stays_compiled(backend, case, name):
    params = backend.model.build(*inputs(case)[:2])
    truth = [backend.model.function(params, Rng(0, trial)).value for trial in range(TRIALS)]
    words = backend.play_until_raised(inputs(case), 0, TRIALS, private_clock())
    assert words.view(np.float64)[0].tolist() == truth


@pytest.mark.slow
@pytest.mark.parametrize(("case", "name"), list(enumerate(GUARDED, len(STAND_INS))))
@pytest.mark.xdist_group("listed_operations")
def test_a_guard_leaves_a_trial_to_the_interpreter(backend, case, name):
    trials = range(60)
    played = [backend.play_until_raised(inputs(case), trial, 1, private_clock()).size for trial in trials]
    assert 0 < sum(played) < len(trials)
    assert [outcome(backend, case, t) for t in trials] == [
        outcome(backend.interpreter, case, t) for t in trials
    ]


@pytest.mark.parametrize(("body", "said"), REFUSED.items())
def test_what_is_not_listed_is_refused_with_its_line(tmp_path, body, said):
    with pytest.raises(NotCompilable) as refusal:
        check_list(load(tmp_path / "refused.py", source_of([body])))
    assert str(refusal.value).startswith("refused.py, line 12: ") and said in str(refusal.value)


def test_a_refusal_names_every_obstacle_and_is_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path))
    model = load(tmp_path / "two.py", source_of(["return len({1})", "return np.exp(1.0)"]))
    reasons = [choose_backend(model, "key", inputs())[1] for _ in range(2)]
    assert (
        reasons[0] == reasons[1] and "line 12: `{1}`" in reasons[0] and "line 14: `np.exp(1.0)`" in reasons[0]
    )


def test_obstacles_within_a_refused_statement_are_named_too(tmp_path):
    body = "try:\n    x = len({1})\nexcept ValueError:\n    x = np.exp(1.0)\nreturn (x, 1) * 2"
    reason = choose_backend(load(tmp_path / "nested.py", source_of([body])), "nested", inputs())[1]
    assert "`try:`" in reason and "`{1}`" in reason and "`np.exp(1.0)`" in reason


@pytest.mark.slow
def test_a_copy_of_each_built_in_game_and_the_example_pass_the_list(tmp_path, monkeypatch):
    copy = shutil.copytree(steelyard.sims.games.__path__[0], tmp_path / "copied_games")
    for path in copy.rglob("*.py"):
        path.write_text(path.read_text("utf-8").replace("steelyard.sims.games", copy.name), "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    games = sorted(copy.glob("*/[a-z]*.py"))
    assert len(games) >= 30
    for path in games:
        module = importlib.import_module(f"{copy.name}.{path.parent.name}.{path.stem}")
        assert check_list(read_model(getattr(module, path.stem))).entry
    pig = Path(steelyard.examples.__path__[0], "python", "pig.py").read_text()
    assert check_list(load(tmp_path / "pig.py", pig)).entry


@pytest.mark.slow
def test_a_loop_is_never_used_for_other_globals_or_other_prepared_types(tmp_path, monkeypatch):
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path))
    game = """
        def prepare(p):
            TABLE[0] = p.case // 2
            return np.True_ if p.case == 1 else True
        @model(prepare=prepare)
        def play(p: P, rng, flag) -> Out:
            return Out(TABLE[0] + (flag + flag))
    """
    backend = CompiledBackend(load(tmp_path / "frozen.py", HEADER + textwrap.dedent(game)), "key", inputs())
    assert [outcome(backend, case, 0) for case in (0, 1, 2)] == [2, 1, 3]
    assert "+ on a NumPy bool" in backend.why_slow


@pytest.mark.slow
@pytest.mark.xdist_group("listed_operations")
def test_a_game_that_mostly_raises_is_left_to_the_interpreter_and_says_why(backend):
    case = len(STAND_INS) + list(GUARDED).index("top bit")
    truth = [(1 << 60 + Rng(0, trial).below(4)) >> 56 for trial in range(2000)]
    assert backend.play(inputs(case), 0, 2000, private_clock())["value"].tolist() == truth
    assert "passes 64 bits" in backend.why_slow


def test_a_compensated_total_is_exact_where_a_plain_one_is_not():
    assert stand_ins.compensated_total([0.1] * 10) == 1.0 != stand_ins.total([0.1] * 10)
    assert stand_ins.compensated_total([1e100, 1.0, -1e100]) == 1.0
    assert stand_ins.compensated_total([math.inf, 1.0]) == math.inf


@pytest.mark.slow
def test_generated_games_agree_with_python(tmp_path):
    findings = compare_games(range(60), tmp_path)
    assert findings.differences == []
    assert findings.counts["compiled"] >= 52 and findings.counts["trials agreed"] > 3200
