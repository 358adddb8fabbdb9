"""However a run is played, split, reused or resumed, it has the same rows."""

import os
import re
import signal
import sys

import psutil
import pytest

from steelyard.experiments.experiment import Experiment
from steelyard.workers.runner import Runner
from support.project import wait_for

SPEC = """
    seed = 3
    trials = 3000
    [[sweep]]
    model = "duel"
    vary.hero.hp = [24, 32, 40]
    [[sweep]]
    model = "startup"
    vary.cash = [15000, 20000]
    band = [{ metric = "final_cash", stat = "p90", high = 60000 }]
"""
LONG = '[[sweep]]\nmodel = "slow.py:play"\ntrials = 1200\nvary.bias = [0.2, 0.6]'
SLOW = """
    import time

    def play(p, rng):
        time.sleep(0.002)
        return {"win": rng.chance(p["bias"]), "score": rng.normal(0, 1)}
"""


def test_workers_engines_and_shard_sizes(project):
    experiment = Experiment.load(project.write("spec.toml", SPEC))
    runs = []
    for engine, workers, shard_rows in (
        ("local", 1, None),
        ("local", 2, 7000),
        ("local", 7, 97),
        ("ray", 2, 611),
    ):
        with Runner(
            project.store, engine=engine, workers=workers, shard_rows=shard_rows, reuse=False
        ) as runner:
            runs.append(runner.run(experiment))
    assert [run.manifest.engine for run in runs] == ["local", "local", "local", "ray"]
    assert len({len(run.manifest.parts) for run in runs}) == 4
    assert len(project.trials(runs[0])) == 15_000
    for run in runs[1:]:
        assert run.rows() == runs[0].rows()
        assert project.trials(run) == project.trials(runs[0])


def test_more_trials_play_only_the_extra_ones_and_fewer_play_none(project):
    project.write("spec.toml", SPEC)
    small, topped = project.run(trials=1000), project.run(trials=2000)
    fresh, trimmed = project.run(trials=2000, no_reuse=True), project.run(trials=700)
    counts = [(run.manifest.played, run.manifest.reused) for run in (small, topped, fresh, trimmed)]
    assert counts == [(5000, 0), (5000, 5000), (10_000, 0), (0, 3500)]
    project.store.delete(small.id)
    assert project.trials(topped) == project.trials(fresh) and topped.rows() == fresh.rows()
    assert trimmed.rows() == project.run(trials=700, no_reuse=True).rows()


def test_an_edit_replays_only_its_cells_and_equal_cells_are_played_once(project):
    project.write("heroes.csv", "name,hp\nA,20\nB,30\nC,40\n")
    project.write(
        "spec.toml",
        'trials = 500\ntables.heroes = "heroes.csv"\n[[sweep]]\nmodel = "duel"\nvary.hero.table = "heroes"',
    )
    project.run()
    project.write("heroes.csv", "name,hp\nC,40\nNew,35\nTwin,35\nA,20\n")
    run = project.run()
    assert (run.manifest.played, run.manifest.reused) == (500, 1500)
    assert project.trials(run) == project.trials(project.run(no_reuse=True))


def test_no_stale_compile_and_no_stale_reuse(project):
    project.write("rules/limits.py", "BONUS = 1")
    project.write(
        "helper.py", "from rules.limits import BONUS\n\ndef score(roll):\n    return roll * 1 + BONUS"
    )
    project.write(
        "game.py",
        """
        from typing import NamedTuple
        import helper

        class P(NamedTuple):
            sides: int = 1

        class Out(NamedTuple):
            score: int

        def play(p: P, rng) -> Out:
            return Out(helper.score(rng.between(1, p.sides)))
        """,
    )
    project.write("spec.toml", 'trials = 50\n[[sweep]]\nmodel = "game.py:play"')
    runs = [project.run()]
    project.write("notes.txt", "A file that the game does not read changes nothing.")
    assert project.run().manifest.played == 0 and "notes.txt" not in project.store.run().manifest.files
    project.edit("helper.py", "* 1", "* 5")
    runs.append(project.run())
    project.edit("rules/limits.py", "1", "7")
    runs.append(project.run())
    assert [run.rows()[0]["mean"] for run in runs] == [2, 6, 12]
    assert all(run.manifest.sweeps[0].compiled and run.manifest.played == 50 for run in runs)
    assert project.json("replay", runs[0].id, "--cell", 0, "--trial", 3)["metrics"] == {"score": 2}


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize(("engine", "blow"), [("local", "SIGKILL"), ("ray", "SIGINT"), ("ray", "SIGKILL")])
def test_a_stopped_run_leaves_no_process_and_resumes_to_the_same_rows(project, engine, blow):
    project.write("slow.py", SLOW)
    project.write("spec.toml", LONG)
    driver = project.start("run", "spec.toml", "--engine", engine, "--workers", 1)
    wait_for(lambda: list(project.store_path.glob("runs/*/trials/*/*.parquet")))
    family = psutil.Process(driver.pid).children(recursive=True)
    words = (word for process in family for word in process.cmdline())
    folders = {found[0] for word in words if (found := re.search(r"/[^\s=]*/sy-\w+", word))}
    assert len(folders) == (engine == "ray")
    driver.send_signal(signal.Signals[blow])
    assert "Traceback" not in driver.communicate()[1]
    assert driver.returncode == (3 if blow == "SIGINT" else -9)
    wait_for(lambda: not any(map(_alive, family)), 20)
    assert not any(map(os.path.exists, folders))
    assert project.json("show", "latest")["status"] == "incomplete"
    if (engine, blow) == ("ray", "SIGKILL"):
        return  # The other two show that what is left can be resumed.

    project.write("slow.py", "raise SystemExit('the snapshot should be played, not this')")
    resumed = project.json("resume", "latest", "--workers", 4)
    assert resumed["status"] == "complete" and resumed["reused"] > 0
    assert resumed["played"] + resumed["reused"] == 2400
    project.write("slow.py", SLOW.replace("0.002", "0"))
    whole = project.run()
    assert resumed["rows"] == whole.rows() and project.trials(resumed["run"]) == project.trials(whole)


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
