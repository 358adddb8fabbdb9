"""An error never costs a run that was handed over or holds trials, and is never hidden by the clean-up."""

import errno

import pytest

from steelyard.core.errors import InputError
from steelyard.experiments.experiment import Experiment
from steelyard.results.runs.recorder import Recorder
from steelyard.results.runs.run import UnreadableRun
from steelyard.results.storage.local import LocalFolder
from steelyard.workers.engines.choose import Engines
from steelyard.workers.runner import Runner
from steelyard.workers.scheduling import attempt, start
from steelyard.workers.scheduling.resume import inherit_run
from support.unseen import write_game


@pytest.fixture
def game(project):
    write_game(project, "roll")
    return project


def play(project):
    with Runner(project.store_path, engine="local", workers=1) as runner:
        return runner.run(Experiment.load(project.folder / "spec.toml"))


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def on_cluster(monkeypatch, driver):
    """Hand new runs to `driver`, which gets the store, the run and the submitter's lease."""
    monkeypatch.setattr(Engines, "jobs_api_for", lambda engines, detach: "the cluster")
    monkeypatch.setattr(
        attempt, "hand_over", lambda jobs, store, run, lease, *rest: driver(store, run, lease)
    )


def drive(store, run, lease):
    with Runner(store, engine="local", workers=1) as runner:
        inherit_run(runner.context, store.run(run.id), lease.name, at_home=True)


def test_a_run_that_the_cluster_refuses_is_removed(game, monkeypatch):
    on_cluster(monkeypatch, raising(InputError("no room")))
    with pytest.raises(InputError, match="no room"):
        play(game)
    assert not list((game.store_path / "runs").iterdir())


def test_a_run_that_was_handed_over_survives_an_error_of_its_follower(game, monkeypatch):
    on_cluster(monkeypatch, lambda store, run, lease: None)
    monkeypatch.setattr(start, "follow", raising(UnreadableRun("torn")))
    with pytest.raises(UnreadableRun):
        play(game)
    assert len(game.store.runs()) == 1


def test_a_run_survives_an_error_once_its_heir_holds_a_lease(game, monkeypatch):
    def take_over(store, run, lease):
        run.folder.write(f"leases/{lease.name}-heir.json", b"{}")
        raise OSError("the connection was lost")

    on_cluster(monkeypatch, take_over)
    with pytest.raises(OSError, match="connection"):
        play(game)
    assert len(game.store.runs()) == 1


def test_a_run_survives_an_error_after_its_heir_has_come_and_gone(game, monkeypatch):
    def finish(store, run, lease):
        drive(store, run, lease)
        raise OSError("the connection was lost")

    on_cluster(monkeypatch, finish)
    with pytest.raises(OSError, match="connection"):
        play(game)
    assert (game.store.run().status, game.store.run().manifest.played) == ("complete", 200)


def test_a_run_that_holds_trials_survives_bad_input(game, monkeypatch):
    monkeypatch.setattr(Recorder, "finish", raising(InputError("late")))
    with pytest.raises(InputError, match="late"):
        play(game)
    assert (game.store.run().status, game.store.run().manifest.played) == ("incomplete", 200)


def test_a_read_only_store_shows_the_error_of_its_first_write(game, monkeypatch):
    (game.store_path / "runs").mkdir()
    monkeypatch.setattr(LocalFolder, "write", raising(OSError(errno.EROFS, "Read-only file system")))
    monkeypatch.setattr(LocalFolder, "remove", raising(OSError(errno.EACCES, "No right to delete")))
    with pytest.raises(OSError, match="Read-only"):
        play(game)
