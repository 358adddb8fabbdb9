"""Following a run that a driver elsewhere plays."""

import contextlib

import numpy as np
import pytest

from steelyard.results.storage.lease import Lease
from steelyard.results.storage.local import LocalFolder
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
