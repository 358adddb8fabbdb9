"""Whose fault it is when a job does not come back: a trial's, or the machinery's."""

from collections import Counter

from steelyard.core.errors import SteelyardError
from steelyard.results.format.manifest import Failure
from steelyard.workers.protocol import Crash, Lost

MOST_CRASHES = 4
_MOST_LOSSES = 5  # of everything in flight, with no job coming back in between


class CrashPolicy:
    def __init__(self) -> None:
        self._crashes: Counter[tuple[int, int]] = Counter()
        self._losses = 0.0

    def crashed(self, crash: Crash, cell: int, start: int) -> Failure | None:
        """A process may be killed from outside, so a trial is blamed only when it brings down two."""
        trial = max(crash.trial, start)
        self._crashes[cell, trial] += 1
        if crash.hung or self._crashes[cell, trial] >= (2 if crash.trial >= 0 else MOST_CRASHES):
            return Failure(cell, trial, crash.message)
        return None

    def lost(self, lost: Lost, room: int) -> None:
        """A lost worker is never a cell's fault. If none ever answers, the run stops, to be resumed."""
        self._losses += 1 / max(room, 4)
        if self._losses > _MOST_LOSSES:
            raise SteelyardError(f"Ray keeps losing its workers ({lost.why.rstrip('.')})")

    def answered(self) -> None:
        self._losses = 0.0
