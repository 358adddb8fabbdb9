"""Functions, dicts and DataFrames make runs like any other. The models here are those of a test module."""

import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import steelyard
from steelyard.sims import Rng, log

SIDES = 100
BAND = {"metric": "win", "low": 0.4, "high": 0.6}


class Unit(NamedTuple):
    power: int = 50


class Params(NamedTuple):
    hero: Unit = Unit()


class Result(NamedTuple):
    win: bool
    roll: int


def roll(p: Params, rng: Rng) -> Result:
    value = rng.below(SIDES)
    log("rolled {} of {}", value, SIDES)
    return Result(value < p.hero.power, value)


def echo(p):
    return {name: str(value) for name, value in p["row"].items()}


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def study(**more):
    units = pd.DataFrame({"power": [50, 20]}, index=["Knight", "Witch"])
    keys = {"tables": {"units": units}, "vary": {"hero": {"table": "units"}}, "band": BAND}
    return keys | {"trials": 1000, "workers": 1, "engine": "local"} | more


def test_a_function_is_compiled_stored_and_compared_like_a_file(project, monkeypatch):
    before = steelyard.run(roll, **study())
    assert before.manifest.sweeps[0].compiled and [path.name for path in project.folder.iterdir()] == [
        ".steelyard"
    ]
    frame = before.to_pandas().query("metric == 'win'")
    assert dict(zip(frame["hero"], frame["verdict"])) == {"Knight": "inside", "Witch": "below"}

    project.write("game.py", "def play(p, rng): return {'thrown': rng.below(100)}")
    by_file = steelyard.run({"sweep": [{"model": "game.py:play"}], "trials": 1000}, engine="local")
    assert before.trials().column_names == ["run", "sweep", "cell", "trial", "win", "roll"]
    assert before.trials()["roll"][:1000] == by_file.trials()["thrown"]

    with pytest.raises(steelyard.GateFailed, match=r"hero = Witch: win \d+\.\d% .* below 40-60%"):
        steelyard.run(roll, check=True, **study())
    assert project.store.run("roll").manifest.played == 0

    stronger = pd.DataFrame({"name": ["Knight", "Witch"], "power": [50, 45]})
    after = steelyard.run(roll, **study(tables={"units": stronger}))
    assert (after.manifest.played, after.manifest.reused) == (1000, 1000)
    found = steelyard.diff(before, after)
    assert [edit["text"] for edit in found.edits] == ["units.Witch.power 20 -> 45"]
    assert found.to_pandas().query("verdict == 'changed'")["hero"].tolist() == ["Witch"]

    monkeypatch.setitem(globals(), "SIDES", 6)
    game = steelyard.replay(before, cell="Witch", trial=3)
    assert game.log == [f"rolled {before.trials()['roll'][1003]} of 100"] and "rolled" in game._repr_html_()
    effects = steelyard.sensitivity(
        lambda p, rng: {"win": rng.below(SIDES) < p["power"]}, set={"power": 3}, trials=600
    )
    assert effects.to_pandas()["delta"].tolist() == [pytest.approx(1 / 6, abs=0.05)]


def test_a_frame_s_values_arrive_as_they_are():
    columns = {"name": ["a", "b"], "code": ["007", "Zoë"], "rate": [0.1 + 0.2, 1.125], "hp": [np.nan, 3]}
    frame = pd.DataFrame(columns | {"tags": [["x"], ["y", "z"]], "flies": [True, False]})
    sweeps = [{"name": name, "model": echo, "vary": {"row": {"table": name}}} for name in ("pandas", "arrow")]
    spec = {"sweep": sweeps, "tables": {"pandas": frame, "arrow": pa.table(frame)}}
    games = steelyard.run(spec, trials=1, workers=1).trials().to_pydict()
    assert games["code"] == ["007", "Zoë"] * 2 and games["rate"] == ["0.30000000000000004", "1.125"] * 2
    assert games["hp"] == [None, "3"] * 2 and games["tags"] == ["['x']", "['y', 'z']"] * 2
    assert games["flies"] == ["True", "False"] * 2


def test_frames_are_also_axes_cells_and_values_and_a_failure_is_said(capsys):
    def total(p):
        return {"power": sum(unit["power"] for unit in p["team"]) + p["hero"]["power"] // p["split"]}

    units = pd.DataFrame({"name": ["Knight", "Witch"], "power": [50, 20]})
    sweeps = [
        {"name": "axis", "model": total, "vary": {"hero": units, "split": [10]}},
        {"name": "cells", "model": total, "cells": pd.DataFrame({"hero.power": [8, 8], "split": [2, 0]})},
    ]
    sweeps = [sweep | {"set": {"team": units}} for sweep in sweeps]
    run = steelyard.run({"sweep": sweeps}, trials=np.int64(1), workers=1)
    assert run.trials()["power"].to_pylist() == [75, 72, 74]
    assert "ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("spec", "keys", "said"),
    [
        (roll, {"varry": {}}, 'Did you mean "vary"'),
        (roll, {"vary": {"hero": [object()]}}, "vary, hero: a spec holds numbers"),
        (roll, {"tables": {"units": pd.DataFrame()}}, 'the table "units": it has no rows'),
        (roll, {"band": {"metric": "win", "lo": 1}}, "the spec of roll: sweep 1, band 1, lo: unknown key"),
        ({"sweep": roll}, {}, "list of dicts"),
        (lambda hp=10: hp, {}, "first argument holds all its parameters"),
        (
            roll,
            {"vary": {"hero": pd.DataFrame({"a": [1]})}, "tables": {"hero_table": "a.csv"}},
            "another table",
        ),
        (7, {}, "a dict shaped like a spec, or a function"),
    ],
)
def test_bad_input_is_refused_with_its_cure(spec, keys, said):
    from steelyard.experiments.experiment import Experiment

    with pytest.raises(ValueError, match=said):
        Experiment.load(spec, keys=keys)


def test_a_script_needs_no_guard_and_sees_its_modules_as_they_are_now(project):
    project.write("rules.py", "HP = 1\ndef play(p): return {'hp': HP}\n")
    project.commit()
    project.write("rules.py", "HP = 2\ndef play(p): return {'hp': HP}\n")
    project.write("bonus.txt", "10")
    script = """
        from pathlib import Path
        import steelyard, rules

        def boosted(p):
            return {"hp": rules.play(p)["hp"] + int((Path(__file__).parent / "bonus.txt").read_text())}

        rules.HP = 3
        run = steelyard.run(boosted, trials=2, workers=1)
        print(run.to_pandas()["value"].item(), "bonus.txt" in run.manifest.files)
        row, = steelyard.compare(rules.play, "HEAD", trials=2, workers=1).rows
        print(row["base"], row["head"])
    """
    done = subprocess.run([sys.executable, project.write("study.py", script)], capture_output=True, text=True)
    assert done.stdout.split() == ["13.0", "True", "1.0", "2.0"], done.stderr
    assert "rules.HP" in done.stderr
