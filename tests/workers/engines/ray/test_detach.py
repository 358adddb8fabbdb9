"""Following a run that a driver elsewhere plays."""

import contextlib

import numpy as np
import pytest

from steelyard.core.code_hash import fingerprint
from steelyard.core.errors import InputError, SteelyardError
from steelyard.results.storage.lease import Lease
from steelyard.results.storage.local import LocalFolder
from steelyard.workers.detached_driver import drive
from steelyard.workers.engines.ray import detach
from steelyard.workers.progress import Progress
from support.made_runs import made_run


def torn(data):
    return data[:20]


def timed_out(data):
    raise OSError("timed out")


@pytest.mark.parametrize("fault", [torn, timed_out])
@pytest.mark.parametrize("playing", [True, False])
def test_follow_survives_a_read_that_fails_for_a_moment(tmp_path, monkeypatch, fault, playing):
    run = made_run(tmp_path, {"a": {"gold": np.arange(5)}})
    read, faults = LocalFolder.read, [fault] * 2

    def unsteady(folder, name):
        return faults.pop()(read(folder, name)) if name == "run.json" and faults else read(folder, name)

    class Ending(Progress):
        def update(self, status):
            driver.close()

    monkeypatch.setattr(LocalFolder, "read", unsteady)
    monkeypatch.setattr(detach.time, "sleep", lambda seconds: None)
    with contextlib.ExitStack() as driver:
        if playing:
            driver.enter_context(Lease(run.folder))
        assert detach.follow(run, Ending()).status == "complete" and not faults


def test_a_follower_that_loses_the_store_says_that_the_run_goes_on(tmp_path, monkeypatch):
    run = made_run(tmp_path, {"a": {"gold": np.arange(5)}})
    monkeypatch.setattr(LocalFolder, "names", timed_out)
    with pytest.raises(SteelyardError, match=f"goes on at the cluster.*steelyard show {run.id}") as lost:
        detach.follow(run, Progress())
    assert lost.value.exit_code == 3


def test_a_job_refuses_another_minor_version_of_python():
    order = {"fingerprint": fingerprint() | {"Python": "3.99"}}
    with pytest.raises(InputError, match=r"has Python 3\.\d+, and the run was started with 3\.99"):
        drive(order)
