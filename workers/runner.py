"""The `Runner`, through which every verb plays its runs."""

import contextlib
import os
import sys
from typing import TYPE_CHECKING

from steelyard.results.runs.run import Run
from steelyard.results.store import Store, open_store
from steelyard.workers.engines.choose import Engines
from steelyard.workers.notebook_progress import NotebookProgress
from steelyard.workers.progress import Progress
from steelyard.workers.scheduling.context import RunContext

if TYPE_CHECKING:
    from steelyard.experiments.experiment import Experiment
    from steelyard.experiments.sources.source import Source
    from steelyard.workers.preflight.estimate import Cost
    from steelyard.workers.preflight.planner import GamePlanner


def _is_in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class Runner:
    """A store and the engines that play into it. A verb that makes many runs keeps one, and so warm workers.

    Use it in a `with` block. Its methods import what they need, so that the first worker boots meanwhile.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | Store | None = None,
        *,
        engine: str = "auto",
        workers: int | None = None,
        address: str | None = None,
        reuse: bool = True,
        progress: Progress | None = None,
        shard_rows: int | None = None,
    ) -> None:
        self.progress = progress or (NotebookProgress() if _is_in_notebook() else Progress())
        self.engines = Engines(engine, workers, address, self.progress)
        self.store = open_store(store)
        self.context = RunContext(self.store, self.engines, self.progress, reuse, shard_rows)

    def __enter__(self) -> "Runner":
        self.engines.local.pool.boot()
        return self

    def __exit__(self, *error: object) -> None:
        with contextlib.ExitStack() as stack:
            if self.context.store_changed:
                stack.callback(self.store.refresh_views)
            stack.callback(self.engines.close)
            self.progress.ended(is_done=error[0] is None)

    def planner(self, source: "Source") -> "GamePlanner":
        """Return a planner that knows which files the games of the store's runs have opened."""
        from steelyard.workers.scheduling.start import planner_for

        return planner_for(self.context, source, self.store.runs_to_consult())

    def estimate(self, experiment: "Experiment") -> list["Cost"]:
        """Return what each sweep would cost to play, and store nothing."""
        from steelyard.workers.scheduling.start import NewRun

        return NewRun(self.context, experiment).estimate()

    def run(self, experiment: "Experiment", purpose: str = "run", *, detach: bool = False) -> Run:
        """Plan and play. The run comes back incomplete if a cell failed or it was cancelled.

        With `detach` it comes back as soon as the cluster has taken it over.
        """
        from steelyard.workers.scheduling.start import NewRun

        return NewRun(self.context, experiment).play(purpose, detach=detach)

    def resume(self, run: Run, *, detach: bool = False) -> Run:
        """Play what a run lacks, from its own snapshot."""
        from steelyard.workers.scheduling.resume import resume_run

        return resume_run(self.context, run, detach=detach)
