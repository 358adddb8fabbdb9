"""One game again, with its log."""

from collections.abc import Sequence

from steelyard.results.run import Run
from steelyard.workers.engine import LocalEngine
from steelyard.workers.inspection import Replay
from steelyard.workers.replaying import replay_trials


def replay(run: Run, cell: int, trials: Sequence[int]) -> list[Replay]:
    """This runs the code in the run's snapshot."""
    engine = LocalEngine(1)
    try:
        return replay_trials(engine, run, cell, trials)
    finally:
        engine.close()
