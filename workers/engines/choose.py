"""The engines of a `Runner`, and the choice between them."""

import contextlib
from functools import cached_property
from typing import TYPE_CHECKING

from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.processes import usable_cores
from steelyard.workers.engines.base import Engine
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.progress import Progress

if TYPE_CHECKING:
    from steelyard.workers.engines.ray.address import Cluster
    from steelyard.workers.engines.ray.jobs_api import JobsApi

ENGINES = ("auto", "local", "ray")
MAX_WORKERS = 100_000
_RAY_REPAYS_SECONDS = 15.0


class Engines:
    """Holds the local engine, and connects to Ray when the flags or the size of a run call for it."""

    def __init__(self, choice: str, workers: int | None, address: str | None, progress: Progress) -> None:
        if choice not in ENGINES:
            raise InputError(f'--engine "{choice}": choose from {", ".join(ENGINES)}.')
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise InputError(f"--workers {workers}: give 1 or more, or leave it out to use every core.")
        if address and choice == "local":
            raise InputError("--address names a Ray cluster, so it cannot go with --engine local. Drop one.")
        self.choice, self.workers, self._address = "ray" if address else choice, workers, address
        self.local = LocalEngine(usable_cores() if address else workers or usable_cores())
        self.apart = LocalEngine(1)  # Its processes play no shard, so they show what another process does.
        self._progress = progress
        self._ray: Engine | None = None

    @cached_property
    def cluster(self) -> "Cluster | None":
        """The cluster that `--address` names. Raises InputError if it does not answer."""
        if not self._address:
            return None
        from steelyard.workers.engines.ray.address import find_cluster

        return find_cluster(self._address)

    def jobs_api_for(self, *, detach: bool) -> "JobsApi | None":
        """Return where to leave a run that this process is not to drive, or cannot from outside the cluster.

        Returns None if this process drives it. Raises InputError if the run cannot be left there.
        """
        cluster = self.cluster
        if not detach and (cluster is None or cluster.driver_address):
            return None
        if cluster is None:
            raise InputError("--detach leaves the run to a cluster. Name one: --address http://head:8265")
        if cluster.jobs is None:
            why = "--detach" if cluster.driver_address else "A machine that is no node of the cluster"
            raise InputError(
                f"--address {cluster.address}: {why} needs Ray's Jobs API. Start the head with its "
                "dashboard, and give that address: http://head:8265"
            )
        cluster.jobs.about()
        return cluster.jobs

    def cores(self) -> int:
        """Return how many cores a long run would have."""
        if self.cluster and self.cluster.cores:
            return min(self.cluster.cores, self.workers or MAX_WORKERS)
        return self.workers or usable_cores()

    def pick(self, seconds_left: float) -> Engine:
        """Return the engine to use now. `auto` stays local until enough is left to repay starting Ray."""
        long = self.choice == "auto" and seconds_left / self.local.cores() > _RAY_REPAYS_SECONDS
        if self._ray is None and (self.choice == "ray" or long):
            from steelyard.workers.engines.ray.engine import RayEngine

            self._progress.milestone("Connecting to Ray." if self._address else "Starting Ray.")
            try:
                self._ray = RayEngine(self.cluster, self.workers, usable_cores(), self._progress)
            except SteelyardError:
                if not long:
                    raise
                self.choice = "local"
                self._progress.notice("Ray did not start, so the run stays on the local engine.")
        return self._ray or self.local

    def abandon(self) -> None:
        for engine in filter(None, (self.local, self.apart, self._ray)):
            engine.abandon()

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for engine in filter(None, (self._ray, self.local, self.apart)):
                stack.callback(engine.close)
