"""A lab's engines, and the choice between them."""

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

ENGINES = ("auto", "local", "ray")
MAX_WORKERS = 100_000
_RAY_REPAYS_SECONDS = 15.0


class Engines:
    def __init__(self, choice: str, workers: int | None, address: str | None, progress: Progress) -> None:
        if choice not in ENGINES:
            raise InputError(f'--engine "{choice}": choose from {", ".join(ENGINES)}.')
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise InputError(f"--workers {workers}: give 1 or more, or leave it out to use every core.")
        if address and choice == "local":
            raise InputError("--address names a Ray cluster, so it cannot go with --engine local. Drop one.")
        self.choice, self.workers, self._address = "ray" if address else choice, workers, address
        self.local = LocalEngine(usable_cores() if address else workers or usable_cores())
        self._progress = progress
        self._ray: Engine | None = None

    @cached_property
    def cluster(self) -> "Cluster | None":
        """The one that the address names. Raises InputError if it does not answer."""
        if not self._address:
            return None
        from steelyard.workers.engines.ray.address import find_cluster

        return find_cluster(self._address)

    def cores(self) -> int:
        """How many a long run would have."""
        if self.cluster and self.cluster.cores:
            return min(self.cluster.cores, self.workers or MAX_WORKERS)
        return self.workers or usable_cores()

    def pick(self, seconds_left: float) -> Engine:
        """`auto` plays locally until it is clear that enough is left to repay starting Ray."""
        long = self.choice == "auto" and seconds_left / self.local.cores() > _RAY_REPAYS_SECONDS
        if self._ray is None and (self.choice == "ray" or long):
            from steelyard.workers.engines.ray.engine import RayEngine

            self._progress.milestone("Connecting to Ray." if self._address else "Starting Ray.")
            try:
                self._ray = RayEngine(self.cluster, self.workers, usable_cores())
            except SteelyardError:
                if not long:
                    raise
                self.choice = "local"
                self._progress.notice("Ray did not start, so the run stays on the local engine.")
        return self._ray or self.local

    def abandon(self) -> None:
        for engine in filter(None, (self.local, self._ray)):
            engine.abandon()

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for engine in filter(None, (self._ray, self.local)):
                stack.callback(engine.close)
