"""The engine that runs jobs on this machine, without Ray."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from steelyard.workers.engines.child_pool import ChildPool
from steelyard.workers.protocol import Job, Reply

if TYPE_CHECKING:
    from steelyard.experiments.sources.snapshot import Snapshot

T = TypeVar("T")


class LocalEngine:
    """Runs each job in a child of this process, with a thread to watch it."""

    name = "local"

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self.pool = ChildPool(workers)
        self._threads = ThreadPoolExecutor(workers, "steelyard")

    def cores(self) -> int:
        return self._workers

    def room(self) -> int:
        return 2 * self._workers

    def submit(self, job: Job[T], snapshot: "Snapshot") -> "Future[Reply[T]]":
        return self._threads.submit(self.pool.perform, job, snapshot.digest, snapshot.unpack)

    def perform(self, job: Job[T], snapshot: "Snapshot") -> Reply[T]:
        """Run a job, and wait for its reply."""
        return self.pool.perform(job, snapshot.digest, snapshot.unpack)

    def abandon(self) -> None:
        self.close()
        self.pool, self._threads = ChildPool(self._workers), ThreadPoolExecutor(self._workers, "steelyard")

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.pool.close()
        self._threads.shutdown()
