"""The engine that runs jobs on this machine, without Ray."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from steelyard.workers.engines.child_pool import ChildPool
from steelyard.workers.protocol import Job, Reply

if TYPE_CHECKING:
    from steelyard.experiments.sources.snapshot import Snapshot


class LocalEngine:
    name = "local"

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self.pool = ChildPool(workers)
        self._threads = ThreadPoolExecutor(workers, "steelyard")

    def cores(self) -> int:
        return self._workers

    def room(self) -> int:
        return 2 * self._workers

    def submit(self, job: Job, code: "Snapshot") -> "Future[Reply]":
        return self._threads.submit(self.pool.perform, job, code.digest, code.unpack)

    def perform(self, job: Job, code: "Snapshot") -> Reply:
        return self.pool.perform(job, code.digest, code.unpack)

    def abandon(self) -> None:
        self.close()
        self.pool, self._threads = ChildPool(self._workers), ThreadPoolExecutor(self._workers, "steelyard")

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.pool.close()
        self._threads.shutdown()
