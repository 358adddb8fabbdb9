"""Outside engines work through the whole of `run`, with files, builds and failures, and leave no process."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import tomlkit

import steelyard
from steelyard.core.errors import InputError
from steelyard.sims.backends.seeds import engine_seeds
from support.project import COMMAND

UNRULY = [sys.executable, "-S", str(Path(__file__).parents[2] / "support" / "unruly_engine.py")]
SEEDS = engine_seeds(0, 0, 300)
READER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    for seed in request["seeds"]:
        gold = int(open("built.txt").read()) + request["params"]["hero"]["gold"]
        print(json.dumps({"seed": seed, "metrics": {"gold": gold}, "log": [f"seed {seed}"]}))
"""


def write_spec(folder, model, **keys):
    (folder / "spec.toml").write_text(
        tomlkit.dumps({"trials": 300, "sweep": [{"model": model, **keys}]}), "utf-8"
    )
    return folder / "spec.toml"


def play(spec, **options):
    return steelyard.run(
        spec, store=spec.parent / ".steelyard", **{"engine": "local", "workers": 1, **options}
    )


def unruly(fault):
    return {"command": UNRULY, "params": {"fault": fault, "at": SEEDS[200], "bonus": 0}}


def survivors(folder):
    pids = {int(pid) for pid in (folder / "pids").read_text("utf-8").split()}
    found = [process for process in psutil.process_iter() if process.pid in pids]
    return [process for process in psutil.wait_procs(found, timeout=3)[1] if process.status() != "zombie"]


@pytest.mark.slow
def test_faults_fail_their_own_cells_and_leave_the_other_rows_right(tmp_path):
    faults = ["chatter", "crash", "stderr", "helper", "reversed", "type", "wrong-seed"]
    run = play(write_spec(tmp_path, unruly(""), vary={"fault": faults}, timeout=1.5), workers=2)
    failures = {faults[failure.cell]: failure for failure in run.manifest.failures}
    assert (run.status, set(failures)) == ("incomplete", {"crash", "helper", "type", "wrong-seed"})
    assert all(f.trial == 200 and str(SEEDS[200]) in f.message for f in failures.values())
    rows = steelyard.open_store(tmp_path / ".steelyard").sql(
        "select echo from trials where cell in (0, 2, 4) order by cell, trial"
    )
    assert rows["echo"].to_pylist() == SEEDS * 3
    assert not survivors(tmp_path)


@pytest.mark.slow
def test_killing_the_driver_ends_a_hung_engine_and_its_children(tmp_path):
    write_spec(tmp_path, unruly("helper"))
    command = [*COMMAND, "run", "spec.toml", "--engine", "local", "--workers", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as driver:
        while driver.poll() is None and not (
            (tmp_path / "pids").exists() and os.path.getsize(tmp_path / "pids")
        ):
            time.sleep(0.1)
        driver.kill()
    assert not survivors(tmp_path)


@pytest.mark.slow
def test_files_are_built_in_the_snapshot_and_decide_reuse(tmp_path):
    (tmp_path / "data" / "deep").mkdir(parents=True)
    (tmp_path / "reader.py").write_text(READER, "utf-8")
    build = "open('built.txt', 'w').write(open('data/deep/gold.txt').read())"
    model = {
        "command": [sys.executable, "-S", "reader.py"],
        "files": ["reader.py", "data/**"],
        "build": [sys.executable, "-S", "-c", build],
        "params": {"hero": {"gold": 10}},
    }
    spec, runs = write_spec(tmp_path, model), []
    for gold in "112":
        (tmp_path / "data" / "deep" / "gold.txt").write_text(gold, "utf-8")
        runs.append(play(spec))
    assert [(r.summary["mean"][0].as_py(), r.manifest.reused) for r in runs] == [(11, 0), (11, 300), (12, 0)]
    assert not (tmp_path / "built.txt").exists()
    replay = [*COMMAND, "replay", runs[0].id, "--cell", "0", "--trial", "7", "--format", "json"]
    replayed = json.loads(subprocess.check_output(replay, cwd=tmp_path))
    assert (replayed["metrics"], replayed["log"]) == ({"gold": 11}, [f"seed {SEEDS[7]}"])
    with pytest.raises(InputError, match=r"hero\.gold"):
        play(spec, set={"hero.glod": 1})


def test_an_engine_without_files_is_played_again(tmp_path):
    spec = write_spec(tmp_path, unruly(""))
    assert [play(spec).manifest.played for _ in range(2)] == [300, 300]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"command": ["no-such-engine"]}, "cannot start"),
        ({"command": UNRULY, "build": [sys.executable, "-c", "exit(5)"]}, "failed with exit code 5"),
    ],
)
def test_an_engine_that_cannot_start_leaves_no_run(tmp_path, model, words):
    with pytest.raises(InputError, match=words):
        play(write_spec(tmp_path, model))
    assert steelyard.open_store(tmp_path / ".steelyard").runs() == []
