"""Leases, lost workers and damaged parts, with no cluster."""

import json
import threading
from concurrent.futures import Future

import pytest

from steelyard.core.errors import InputError, SteelyardError
from steelyard.experiments.experiment import Experiment
from steelyard.results.storage import lease as leases
from steelyard.results.storage.lease import Lease, LeaseLost, holders
from steelyard.results.storage.local import LocalFolder
from steelyard.verbs.cancel import cancel
from steelyard.verbs.run import resume
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.shard import Shard
from steelyard.workers.progress import Progress
from steelyard.workers.protocol import Lost, Reply
from steelyard.workers.runner import Runner

GAME = """
from typing import NamedTuple
from steelyard.sims import Rng, model

class Die(NamedTuple):
    sides: int = 6

@model(compile=False)
def roll(p: Die, rng: Rng):
    bonus = 0
    return {"roll": rng.below(p.sides) + bonus}
"""


@pytest.fixture
def dice(project):
    project.write("game.py", GAME)
    project.write("spec.toml", 'trials = 90\n[[sweep]]\nmodel = "game.py:roll"\nvary = { sides = [4, 6, 8] }')
    return project


def play(project, **options):
    with Runner(project.store_path, engine="local", workers=1, reuse=False, **options) as runner:
        return runner.run(Experiment.load(project.folder / "spec.toml"))


def lose(monkeypatch, verdict):
    """Lose the shards for which `verdict` gives a reason, as Ray would."""
    submit = LocalEngine.submit

    def losing(engine, job, code):
        if isinstance(job, Shard) and (lost := verdict(job)):
            future = Future()
            future.set_result(Reply(lost=lost))
            return future
        return submit(engine, job, code)

    monkeypatch.setattr(LocalEngine, "submit", losing)


def test_a_worker_ended_for_memory_is_narrowed_to_its_trial(dice, monkeypatch):
    lose(
        monkeypatch, lambda shard: 1 in shard.cells and shard.start <= 37 < shard.stop and Lost("full", True)
    )
    run = play(dice)
    assert [(failure.cell, failure.trial) for failure in run.manifest.failures] == [(1, 37)]
    assert [sum(block.count for block in run.blocks(cell)) for cell in (0, 2)] == [90, 90]


def test_a_cluster_that_loses_everything_stops_the_run_and_blames_no_cell(dice, monkeypatch):
    lose(monkeypatch, lambda shard: Lost("its node died"))
    with pytest.raises(SteelyardError, match=r"keeps losing.*steelyard resume"):
        play(dice)
    assert (dice.store.run().status, dice.store.run().manifest.failures) == ("incomplete", [])


def test_damaged_and_missing_parts_are_named_and_two_resumes_mend_them_once(dice):
    run = play(dice, shard_rows=30)
    rows, (gone, cut, flipped) = dice.trials(run), (part.name for part in run.manifest.parts[:3])
    run.folder.remove(gone)
    run.folder.write(cut, run.folder.read(cut)[:50])
    run.folder.write(flipped, run.folder.read(flipped)[::-1])
    assert dice.store.run().status == "incomplete"
    both = [dice.start("resume", "--workers", 1) for _ in range(2)]
    said = "".join(process.communicate()[1] for process in both)
    assert sorted(process.returncode for process in both) in ([0, 0], [0, 2]), said
    assert [said.count(name) for name in (gone, cut, flipped)] == [1, 1, 1]
    assert dice.store.run().status == "complete" and dice.trials(run) == rows


class Cancelling(Progress):
    def __init__(self, project):
        super().__init__()
        self.project = project

    def started(self, run):
        assert cancel(self.project.store.run(run), wait_seconds=0).status == "running"


def test_a_cancelled_run_is_resumed(dice):
    run = play(dice, progress=Cancelling(dice))
    assert (run.status, run.manifest.stopped) == ("incomplete", "it was cancelled")
    assert "nothing to cancel" in dice.cli("cancel", run.id, code=2).stderr
    assert resume(run, store=dice.store_path, workers=1).status == "complete"


@pytest.mark.parametrize("there", [True, False])
def test_a_resumed_game_never_plays_without_a_file_that_the_project_has(dice, there):
    late = 'int(open("rare.txt").read()) if rng.below(9000) == 0 and os.path.exists("rare.txt") else 0'
    dice.write("game.py", "import os" + GAME.replace("bonus = 0", f"bonus = {late}"))
    dice.edit("spec.toml", "trials = 90", "trials = 40000")
    if there:
        dice.write("rare.txt", "100")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SteelyardError):
        patch.setattr(LocalEngine, "submit", lambda *_: (_ for _ in ()).throw(OSError("out of order")))
        play(dice)
    if not there:
        assert resume("latest", store=dice.store_path, workers=1).status == "complete"
        return
    for _ in range(2):
        with pytest.raises(SteelyardError, match=r"rare\.txt.*anew"):
            resume("latest", store=dice.store_path, workers=1)
    assert (
        dice.store.sql(f"SELECT max(roll) AS top FROM trials WHERE run = '{play(dice).id}'")["top"][0].as_py()
        > 99
    )


def test_at_most_one_of_many_claimants_holds_a_lease(tmp_path):
    run, won, tried = LocalFolder(tmp_path.as_posix()), [], threading.Barrier(6)

    def claim():
        try:
            with Lease(run):
                won.append(holders(run))
                tried.wait()
        except InputError:
            tried.wait()

    threads = [threading.Thread(target=claim) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(won) == 1 and not holders(run)


def test_a_driver_that_slept_through_its_lease_gives_way(tmp_path, monkeypatch):
    run = LocalFolder(tmp_path.as_posix())
    with Lease(run) as sleeper:
        sleeper.confirm()
        elsewhere = json.loads(run.read(sleeper.file)) | {"machine": "a laptop"}
        run.write(sleeper.file, json.dumps(elsewhere).encode())
        assert holders(run)
        woken = elsewhere["beat"] + leases.STALE_SECONDS + 1
        monkeypatch.setattr(leases.time, "time", lambda: woken)
        assert not holders(run)
        with Lease(run) as successor:
            successor.confirm()
        with pytest.raises(LeaseLost):
            sleeper.confirm()
