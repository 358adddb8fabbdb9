"""Decides whose fault it is when a job does not come back: a trial's, or the machinery's."""

from collections import Counter

from steelyard.core.errors import SteelyardError
from steelyard.results.format.manifest import Failure
from steelyard.workers.protocol import Crash, Lost

MOST_CRASHES = 4
_MOST_LOSSES = 5  # of everything in flight, with no job coming back in between


class CrashPolicy:
    """Counts a run's crashes and lost workers, and says when to stop trying again."""

    def __init__(self) -> None:
        self._crashes: Counter[tuple[int, int]] = Counter()
        self._losses = 0.0

    def crashed(self, crash: Crash, cell: int, start: int) -> Failure | None:
        """Return the cell's failure, or None to try again.

        A process may be killed from outside, so a trial fails only when it brings down two.
        """
        trial = max(crash.trial, start)
        self._crashes[cell, trial] += 1
        if crash.hung or self._crashes[cell, trial] >= (2 if crash.trial >= 0 else MOST_CRASHES):
            return Failure(cell, trial, crash.message)
        return None

    def lost(self, lost: Lost, room: int) -> None:
        """Count a lost worker, which is never a cell's fault. If none answers, stop the run for `resume`."""
        self._losses += 1 / max(room, 4)
        if self._losses > _MOST_LOSSES:
            raise SteelyardError(f"Ray keeps losing its workers ({lost.why.rstrip('.')})")

    def answered(self) -> None:
        self._losses = 0.0
