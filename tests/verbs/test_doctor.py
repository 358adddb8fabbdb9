"""`doctor` names each planted fault, and nothing else."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import tomlkit

import steelyard
from steelyard.experiments.catalog import built_in_games, open_project
from steelyard.sims.backends.seeds import engine_seeds
from steelyard.verbs.doctor import doctor
from support.project import COMMAND

pytestmark = pytest.mark.slow

GAME = """
import random
from dataclasses import dataclass
from steelyard.sims import log

@dataclass
class P:
    sides: int = 6
    unused: int = 0

OWN, ONCE, DECK, FIRST = random.Random(), random.Random(1), list(range(50)), {}

def sound(p: P, rng):
    log("rolling {}", p.sides)
    return {"roll": rng.dice(3, p.sides)}

def reseeds(p: P):
    random.seed(42)
    return {"roll": random.random() * p.sides}

def own_dice(p: P):
    return OWN.random() < 3 / p.sides

def seeded_once(p: P):
    return ONCE.random() < 3 / p.sides

def shared_deck(p: P, rng):
    rng.shuffle(DECK)
    return {"top": DECK[0] % p.sides}

def stale_cache(p: P, rng):
    return {"roll": rng.below(FIRST.setdefault("sides", p.sides)) + p.sides}

def hangs(p: P, rng):
    roll = rng.below(p.sides)
    while roll == 7:
        pass
    return {"roll": roll}

def fails(p: P, rng):
    return {"share": 1 / rng.below(p.sides)}

def lopsided(p: P, rng):
    log("rolled {}", rng.random())
    return {"sides": p.sides}

def log_rolls(p: P, rng):
    log(lambda: str(rng.random()))
    return {"roll": rng.random() * p.sides}
"""
EXPECTED = {
    "sound": [],
    "lopsided": [],
    "reseeds": ["seed-ignored"],
    "own_dice": ["not-repeatable"],
    "seeded_once": ["state-leak"],
    "shared_deck": ["state-leak"],
    "stale_cache": ["state-leak"],
    "hangs": ["hang"],
    "fails": ["error"],
    "log_rolls": ["replay-differs"],
    "idle": ["idle-parameter"],
    "engine hangs": ["hang"],
}
ENGINE = [sys.executable, "-S", str(Path(__file__).parents[1] / "support" / "unruly_engine.py")]


def write_spec(folder, sweeps, game=GAME):
    (folder / "game.py").write_text(game, "utf-8")
    (folder / "spec.toml").write_text(tomlkit.dumps({"trials": 100, "sweep": sweeps}), "utf-8")
    return folder / "spec.toml"


def sweep(function, name=None, **axes):
    return {"name": name or function, "model": f"game.py:{function}", "vary": {"sides": [6, 8], **axes}}


@pytest.fixture(scope="module")
def checkup(tmp_path_factory):
    stuck = {"command": ENGINE, "params": {"fault": "hang", "at": engine_seeds(0, 40, 1)[0], "bonus": 0}}
    sweeps = [
        {**sweep("hangs"), "timeout": 1},
        {"name": "engine hangs", "model": stuck, "timeout": 1},
        *(sweep(name) for name in EXPECTED if f"def {name}(" in GAME and name != "hangs"),
        sweep("sound", "idle", unused=[1, 2]),
    ]
    return doctor(write_spec(tmp_path_factory.mktemp("doctor"), sweeps), trials=60)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.xdist_group("checkup")
def test_a_planted_fault_is_named(checkup, name):
    assert [fault.check for fault in checkup.faults if fault.sweep == name] == EXPECTED[name]


@pytest.mark.xdist_group("checkup")
def test_a_finding_says_where_and_what_to_change(checkup):
    messages = {(finding.sweep, finding.check): finding.message for finding in checkup.findings}
    assert "(sides = 8)" in messages["hangs", "hang"]
    assert "trial 40" in messages["engine hangs", "hang"]
    assert '"unused"' in messages["idle", "idle-parameter"]
    assert "NamedTuple" in messages["sound", "not-compiled"]


@pytest.mark.parametrize(("function", "code"), [("sound", 0), ("reseeds", 1)])
def test_only_a_fault_fails_the_command(tmp_path, function, code):
    spec = write_spec(
        tmp_path, [sweep(function)], GAME.replace('"rolling {}", p.sides', 'f"rolling {p.sides}"')
    )
    result = subprocess.run([*COMMAND, "doctor", spec, "--format", "json"], cwd=tmp_path, capture_output=True)
    advice = {
        f["check"]: f["message"] for f in json.loads(result.stdout)["findings"] if f["level"] == "advice"
    }
    assert (result.returncode, set(advice)) == (code, {"not-compiled", "f-string"})
    assert advice["f-string"].startswith("game.py, line 14:")
    assert not (tmp_path / ".steelyard").exists()


def test_a_run_warns_of_the_faults_that_cost_nothing_to_find(tmp_path, capsys):
    sweeps = [sweep("sound"), sweep("reseeds"), sweep("sound", "idle", unused=[1, 2])]
    spec = write_spec(tmp_path, sweeps, GAME.replace('"rolling {}", p.sides', 'f"rolling {p.sides}"'))
    steelyard.run(spec, store=tmp_path / "store", workers=1, engine="local")
    same, idle, f_string = [
        line for line in capsys.readouterr().err.splitlines() if line.startswith("Warning")
    ]
    assert '"reseeds" every game of a cell is the same' in same
    assert '"idle", varying "unused" changes nothing' in idle
    assert "game.py, line 14" in f_string


def test_every_built_in_game_passes(tmp_path):
    games = list(built_in_games(open_project(tmp_path)))
    assert "duel" in games
    checkup = doctor(write_spec(tmp_path, [{"model": game} for game in games]), trials=20)
    assert [finding for finding in checkup.findings if finding.check != "lopsided"] == []


def test_what_the_compiler_refuses_comes_with_its_line_and_a_cure(tmp_path):
    game = """from typing import NamedTuple
class P(NamedTuple):
    sides: int = 6
def play(p: P, rng) -> int:
    return len({rng.below(p.sides), 1})
"""
    (finding,) = doctor(write_spec(tmp_path, [sweep("play")], game), trials=20).findings
    assert "game.py, line 5" in finding.message
    assert finding.message.endswith("Use a list, or an array of flags.")
