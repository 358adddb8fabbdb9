"""The job that plays stored trials again, so that the driver can see whether they still end the same."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from steelyard.core.columns import Columns
from steelyard.core.errors import TrialError
from steelyard.sims.backends.base import CellInputs
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.alarm import within
from steelyard.workers.jobs.base import SweepJob
from steelyard.workers.jobs.sample import FailedTrial

FEWEST_WINDOWS = 3  # A game of this many windows is played, however long that takes.
_INTERPRETER_SECONDS = 0.15  # If one window takes longer, the compiled game plays the rest.


class Window(NamedTuple):
    """Consecutive trials of one cell."""

    params: str
    start: int
    size: int


class ProbeResult(NamedTuple):
    """The first games of the first windows, and the failure that ended the probe if one did."""

    played: Sequence[Columns] = ()
    failure: FailedTrial | None = None
    failed_window: int = 0


@dataclass(frozen=True)
class Probe(SweepJob):
    """Plays as much of each window as `seconds` allow, or all of it if that is None."""

    windows: Sequence[Window]
    seconds: float | None = None
    restart_engine: bool = False

    def run(self, loader: GameLoader) -> ProbeResult:
        if self.restart_engine:
            loader.plain_backend(self.model).close()
        player, played = _Player(loader, self), list[Columns]()
        spent, games = 0.0, 0
        for place, (params, start, size) in enumerate(self.windows):
            if self.seconds is not None:
                if spent > self.seconds and place >= FEWEST_WINDOWS:
                    break
                # Each window is meant to take half its share, so that time is left to reach the last.
                share = self.seconds / len(self.windows) / 2
                size = max(1, min(size, int(share * games / spent))) if spent else 1
            began = time.perf_counter()
            inputs = loader.inputs(self.sweep, self.seed, place, params)
            try:
                played.append(player.play(inputs, start, size))
            except TrialError as error:
                return ProbeResult(played, FailedTrial(error.trial, str(error), error.hung), place)
            if place:  # The first window's time includes the game's set-up.
                spent += time.perf_counter() - began
                games += size
        return ProbeResult(played)


class _Player:
    """Plays interpreted, since a few games do not repay loading compiled code, unless they are very slow."""

    def __init__(self, loader: GameLoader, job: Probe) -> None:
        self._loader, self._model = loader, job.model
        self._backend = loader.plain_backend(job.model)
        self._may_compile = not (
            job.model.command or job.sweep.compiled is False or loader.load(job.model).info.reason
        )

    def play(self, inputs: CellInputs, start: int, size: int) -> Columns:
        clock = self._loader.clock
        if self._may_compile:
            self._backend.play(inputs, start, 0, clock)  # This calls `prepare`, which must not be cut short.
            columns = within(_INTERPRETER_SECONDS, lambda: self._backend.play(inputs, start, size, clock))
            if columns is not None:
                return columns
            self._backend, self._may_compile = self._loader.backend(self._model, inputs)[0], False
        return self._backend.play(inputs, start, size, clock)
