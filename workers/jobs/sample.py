"""Jobs that play a few trials and store none: for `doctor`, and to see which files a game opens."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from steelyard.core.columns import Columns
from steelyard.core.errors import TrialError
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.base import SweepJob

_EVERY_CELL_SECONDS = 20.0  # for the first trial of all the cells of a sweep
_MORE_TRIALS_SECONDS = 1.0
_MOST_REHEARSED_TRIALS = 1000


class FailedTrial(NamedTuple):
    trial: int
    message: str
    hung: bool


class Sample(NamedTuple):
    """The results of a few trials of one cell."""

    columns: Columns
    seconds: float = 0.0
    reason: str = ""  # why the model is not compiled
    failure: FailedTrial | None = None


@dataclass(frozen=True)
class PlaySample(SweepJob):
    """Plays `count` trials of one cell. With `logged`, it plays trial `start` alone, as a replay does."""

    params: str
    start: int
    count: int
    logged: bool = False

    def run(self, loader: GameLoader) -> Sample:
        inputs = loader.inputs(self.sweep, self.seed, 0, self.params)
        try:
            if self.logged:
                return Sample(loader.plain_backend(self.model).replay(inputs, self.start, loader.clock, []))
            backend, reason = loader.backend(self.model, inputs)
            began = time.perf_counter()
            columns = backend.play(inputs, self.start, self.count, loader.clock)
            return Sample(columns, time.perf_counter() - began, reason)
        except TrialError as error:
            return Sample({}, failure=FailedTrial(error.trial, str(error), error.hung))


@dataclass(frozen=True)
class PlayInProject(SweepJob):
    """Plays trials of one cell in the project's own folder. It needs a fresh child."""

    project: Path
    params: str
    start: int
    count: int

    def run(self, loader: GameLoader) -> Sample:
        loader.leave_snapshot(self.project)
        inputs = loader.inputs(self.sweep, self.seed, 0, self.params)
        try:
            return Sample(loader.plain_backend(self.model).play(inputs, self.start, self.count, loader.clock))
        except TrialError as error:
            return Sample({}, failure=FailedTrial(error.trial, str(error), error.hung))


@dataclass(frozen=True)
class Rehearse(SweepJob):
    """Plays a little of every cell, only so that its games open their files. Failures are left to the run."""

    cells: Sequence[str]

    @property
    def timeout(self) -> float:
        return min(self.sweep.timeout, _EVERY_CELL_SECONDS)

    def run(self, loader: GameLoader) -> None:
        backend = loader.plain_backend(self.model)
        deadline = time.monotonic() + _EVERY_CELL_SECONDS
        for trial in range(min(self.sweep.trials, _MOST_REHEARSED_TRIALS)):
            for place, params in enumerate(self.cells):
                with contextlib.suppress(TrialError):
                    backend.play(loader.inputs(self.sweep, self.seed, place, params), trial, 1, loader.clock)
                if time.monotonic() > deadline:
                    return
            deadline = min(deadline, time.monotonic() + _MORE_TRIALS_SECONDS)
