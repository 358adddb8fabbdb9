"""A game plays in another interpreter, or in an environment built from its requirements, as it does here."""

import ast
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import steelyard
from steelyard.core.errors import InputError
from steelyard.core.variables import environment
from steelyard.experiments.sources.requirements import Line, Requirements
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.experiments.sources.source import DiskSource
from steelyard.verbs.doctor import doctor
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.engines.machine_fit import differences_here
from steelyard.workers.replay import replay_trials
from support.natural_games import write_rogue
from support.toolchains import need
from support.wheels import write_wheel

ROOT = Path(__file__).parents[3]
GAME = """
from __future__ import annotations

import enum, os, random, sqlite3
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Annotated, NamedTuple

from steelyard.sims import Dice, Range, log, model

class Loot(enum.Enum):
    GOLD = "gold"
    GEM = (1, 2)

class Tier(enum.IntEnum):
    LOW = 1
    HIGH = 2

@dataclass
class Unit:
    name: str
    hp: int | None = None

@dataclass
class Rules:
    units: list[Unit]
    roll: Dice = Dice("2d6")
    bonus: Annotated[int, Range(0, 9)] = 0
    prices: dict[Loot, int] = field(default_factory=lambda: {Loot.GOLD: 1, Loot.GEM: 5})

class Hero(NamedTuple):
    hp: int

def check(p):
    if p.bonus == 9:
        raise ValueError("nine is too many")

def prepare(p):
    files = sum(len(Path("levels", name).read_text()) for name in sorted(os.listdir("levels")))
    (stored,) = sqlite3.connect("data.db").execute("SELECT n FROM t").fetchone()
    return [files + stored + Path("flag").exists() + int(os.environ.get("HARD", 0))]

@model(check=check, prepare=prepare)
def play(p: Rules, rng, prepared):
    prepared.append(0)
    unit = random.choice(p.units)
    unit.hp -= p.roll.roll(rng) + p.bonus
    loot = random.choices(list(Loot), k=3)
    log("{} is left with {}", unit.name, unit.hp)
    print("printed")
    return {
        "hero": Hero(unit.hp), "read": sum(prepared) + len(prepared), "first": loot[0], "loot": loot,
        "paid": Counter({each: p.prices[each] for each in loot}), "tier": random.choice(list(Tier)),
        "tiers": [Tier.LOW], "curve": (rng.random(), Fraction(1, 4)),
    }

def fails(p):
    if p["how"] == "crash":
        os.kill(os.getpid(), 11)
    while p["how"] == "hang":
        pass
    return {"x": Unit("odd") if p["how"] == "none" else [Unit("odd")] if p["how"] == "object" else 1 / 0}
"""
SPEC = """
trials = 12
[[sweep]]
model = "game.py:play"
set.units = [{ name = "Ash", hp = 20 }, { name = "Birch", hp = 30 }]
vary.bonus = [0, 3]
"""


@pytest.fixture
def game(project):
    import sqlite3

    need("pypy3")
    project.write("game.py", GAME)
    project.write("spec.toml", SPEC)
    project.write("levels/one.txt", "abc")
    project.write("flag", "")
    sqlite3.connect(project.folder / "data.db").executescript("CREATE TABLE t (n); INSERT INTO t VALUES (10)")
    return project


def test_the_roguelike_gives_the_same_rows_on_pypy(project):
    need("pypy3")
    spec = write_rogue(project)
    here, there = (project.run(spec, trials=40, workers=1, python=python) for python in (None, "pypy3"))
    assert there.manifest.played == 40
    assert there.manifest.sweeps[0].model.outside["<python>"].startswith("PyPy 3.")
    assert project.trials(there).equals(project.trials(here))


@pytest.mark.slow
def test_tables_members_reads_and_replays_work_in_pypy(game):
    with environment({"HARD": "100"}):
        there = game.run(python="pypy3", workers=1)
        rows = game.trials(there)
        assert set(rows["read"].to_pylist()) == {3 + 10 + 1 + 100 + 2}
        assert rows.equals(game.trials(game.run(workers=1)))
        assert game.run(python="pypy3", workers=1).manifest.reused == 24
        engine = LocalEngine(1)
        (replay,) = replay_trials(engine, there, 1, [5])
        engine.close()
    assert "is left with" in replay.log[0] and replay.log[1] == "printed"
    model = there.manifest.sweeps[0].model
    assert {"levels/one.txt", "data.db", "flag"} <= set(model.files) and "<variable>HARD" in model.outside
    with pytest.raises(InputError, match="nine is too many"):
        game.run(python="pypy3", set={"bonus": 9})


def test_pypy_s_quicker_generator_gives_the_same_numbers():
    need("pypy3")
    script = """if True:
        import sys, types
        sys.modules["steelyard"] = types.ModuleType("steelyard")
        sys.modules["steelyard"].__path__ = [sys.argv[1]]
        from steelyard.sims.python.pypy_rng import WordRng
        from steelyard.sims.rng import GAMMA, MASK, Rng

        def draws(rng):
            bounds = (1, 6, True, 2**31 - 1, 2**31, 2**63 + 1, MASK)
            return [(rng.below(n), rng.random(), rng.stream(n % 3).dice(2, 6)) for n in bounds]

        for trial in range(300):
            assert draws(WordRng(-7, trial)) == draws(Rng(-7, trial))
        one, other = WordRng(), Rng()
        one._state = other._state = -GAMMA & MASK  # The next word is 0, which `below(6)` must reject.
        assert [one.below(6), one.random()] == [other.below(6), other.random()]
        """
    subprocess.run(["pypy3", "-c", script, ROOT], check=True)


@pytest.mark.slow
def test_failures_in_pypy_are_traced_to_their_trials(game):
    cells = '["raise", "object", "hang", "crash"]'
    model = '{ function = "game.py:fails", python = "pypy3" }'
    game.write("spec.toml", f"trials = 1\ntimeout = 0.5\n[[sweep]]\nmodel = {model}\nvary.how = {cells}")
    failures = sorted(game.run(workers=1).manifest.failures, key=lambda failure: failure.cell)
    expected = ["ZeroDivisionError: division by zero (game.py", "[Unit(name='odd'", "timed out", "SIGSEGV"]
    assert [(each.trial, words in each.message) for each, words in zip(failures, expected)] == [(0, True)] * 4


def test_doctor_times_pypy(project, monkeypatch):
    need("pypy3")
    monkeypatch.setattr("steelyard.verbs.doctor.pypy_timing.PROGRAMS", ("pypy3",))
    project.write("game.py", "import random\ndef play(p):\n    return random.random()")
    (advice,) = doctor(project.write("spec.toml", '[[sweep]]\nmodel = "game.py:play"'), trials=9).findings
    assert "times as fast once it has warmed up" in advice.message
    assert "games that both played are the same" in advice.message


@pytest.fixture
def pinned(project):
    """A game that needs a package and a `numpy` that Steelyard lacks."""
    for version in ("1.0", "2.0"):
        write_wheel(project.folder / "wheels", "armoury", version, f"DAMAGE = {version}", ["numpy<1"])
    write_wheel(project.folder / "wheels", "numpy", "0.1", "")
    project.write(".gitignore", "wheels\n.steelyard")
    project.write("requirements.txt", "--no-index\n--find-links wheels\narmoury==1.0  # pinned")
    project.write(
        "game.py",
        """
        import armoury, numpy, random
        def play(p):
            return {"damage": armoury.DAMAGE + random.random(), "numpy": numpy.__version__}
        """,
    )
    model = '{ function = "game.py:play", requirements = "requirements.txt" }'
    project.write("spec.toml", f"trials = 50\n[[sweep]]\nmodel = {model}")
    return project


@pytest.mark.slow
def test_each_ref_plays_with_its_own_requirements(pinned):
    pinned.commit()
    pinned.edit("requirements.txt", "==1.0", "==2.0")
    diff = steelyard.compare(pinned.folder / "spec.toml", base="HEAD", store=pinned.store_path, workers=1)
    for run, least in ((diff.base, 1), (diff.head, 2)):
        rows = pinned.trials(run).to_pylist()
        assert len(rows) == 50
        assert all(least <= row["damage"] < least + 1 and row["numpy"] == "0.1" for row in rows)


@pytest.mark.slow
def test_another_machine_installs_the_same_versions_from_the_snapshot_alone(pinned, tmp_path):
    wheels = shutil.move(pinned.folder / "wheels", tmp_path / "far away")
    pinned.write("requirements.txt", f"--no-index\n-f {wheels}\narmoury")
    run = pinned.run(workers=1)
    model, snapshot = run.manifest.sweeps[0].model, Snapshot.of_run(run)
    assert model.outside["<distribution>armoury"] == "2.0"
    shutil.rmtree(wheels)
    model.outside["<distribution>armoury"] = "1.0"  # It is as if 2.0 had come out since.
    with environment({"STEELYARD_CACHE": str(tmp_path / "node")}):
        assert differences_here(model, lambda: snapshot.as_source(tmp_path), at_home=False) == []
    installed = (tmp_path / "node").glob("environments/**/armoury-*.dist-info")
    assert [folder.name for folder in installed] == ["armoury-1.0.dist-info"]


def test_a_node_that_lacks_a_package_or_a_python_is_named(project, tmp_path, monkeypatch):
    from steelyard.results.format.manifest import ModelRecord

    monkeypatch.setattr("socket.gethostname", lambda: "worker-7")
    source = DiskSource(tmp_path)
    lacking = ModelRecord("play", outside={"<package>armoury": ""})
    with pytest.raises(InputError, match=r"package armoury, which node worker-7 lacks.*`requirements ="):
        differences_here(lacking, lambda: source, at_home=False)
    venv = ModelRecord("play", python=str(tmp_path / ".venv/bin/python"))
    with pytest.raises(InputError, match=r"which node worker-7 lacks.*`requirements ="):
        differences_here(venv, lambda: source, at_home=False)
    other = ModelRecord("play", python=sys.executable, outside={"<python>": "CPython 3.9.1"})
    with pytest.raises(InputError, match=r"planned in CPython 3\.9\.1, but node worker-7"):
        differences_here(other, lambda: source, at_home=False)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("spec.toml", "requirements.txt", "needs.txt", "sweep 1, model: requirements: .*needs.txt does not"),
        ("spec.toml", "requirements =", 'python = "pypy99", requirements =', '"pypy99" is not on the PATH'),
        ("spec.toml", "requirements =", 'python = "git", requirements =', "does not answer as Python does"),
        ("requirements.txt", "wheels", "weels", "names weels, which does not exist"),
        ("requirements.txt", "==1.0", "==7.0", r"(?s)requirements\.txt cannot be installed.*armoury==7"),
        ("game.py", "armoury,", "shields,", "No module named 'shields'.*Add its package to requirements.txt"),
    ],
)
def test_a_mistake_is_named_with_its_cure(pinned, file, old, new, words):
    pinned.edit(file, old, new)
    with pytest.raises(InputError, match=words):
        pinned.run(workers=1)


def test_requirements_bring_the_local_files_that_they_name(project):
    for name in ("lib/a/setup.py", "lib/a/.hidden", "b-1-py3-none-any.whl", "needs/c-1.tar.gz"):
        project.write(name, "")
    project.write("pyproject.toml", '[project]\ndependencies = ["d>1"]')
    project.write("needs/limits.txt", "d<3")
    project.write(
        "needs/all.txt",
        """
        -r all.txt
        --constraint=limits.txt
        -e lib/a[x]
        -e ..
        b @ ./b-1-py3-none-any.whl ; os_name != "x"
        c-1.tar.gz
        e==1 \\
            --hash=sha256:00
        f @ https://example.invalid/f.whl
        """,
    )
    found = Requirements(DiskSource(project.folder), "needs/all.txt")
    assert found.constraints == [Line("d<3")]
    assert [" ".join("".join(line).split()) for line in found.lines] == [
        "lib/a[x]",
        "d>1",
        'b @ b-1-py3-none-any.whl ; os_name != "x"',
        "needs/c-1.tar.gz",
        "e==1 --hash=sha256:00",
        "f @ https://example.invalid/f.whl",
    ]
    assert len(found.files) == 6 and "lib/a/setup.py" in found.files


def test_the_code_for_a_game_s_python_checks_types_as_python_3_9_can():
    """Ruff holds these files to Python 3.9, but lets `isinstance(x, A | B)` pass."""
    patterns = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["ruff"]["per-file-target-version"]
    files = []
    for pattern in patterns:
        folder, _, names = pattern.removesuffix(".py").rpartition("/")
        files += [file for name in names.strip("{}").split(",") for file in ROOT.glob(f"{folder}/{name}.py")]
    assert len(files) > 30
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("isinstance", "issubclass"):
                assert not isinstance(node.args[1], ast.BinOp), f"{file}, line {node.lineno}"
