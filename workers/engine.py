"""What an engine is, and the local one."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Protocol

from steelyard.workers.host import Host
from steelyard.workers.protocol import Job, Reply

if TYPE_CHECKING:
    from steelyard.experiments.sources.snapshot import Snapshot


class Engine(Protocol):
    name: str

    def cores(self) -> int:
        """How many jobs it can work on at once, as of now. A cluster may have none for a while."""

    def room(self) -> int:
        """How many jobs it should hold, those that wait included."""

    def submit(self, job: Job, code: "Snapshot") -> "Future[Reply]": ...

    def abandon(self) -> None:
        """End the jobs in hand, and stay ready for more."""

    def close(self) -> None: ...


class LocalEngine:
    name = "local"

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self.host = Host(workers)
        self._threads = ThreadPoolExecutor(workers, "steelyard")

    def cores(self) -> int:
        return self._workers

    def room(self) -> int:
        return 2 * self._workers

    def submit(self, job: Job, code: "Snapshot") -> "Future[Reply]":
        return self._threads.submit(self.host.perform, job, code.digest, code.unpack)

    def perform(self, job: Job, code: "Snapshot") -> Reply:
        return self.host.perform(job, code.digest, code.unpack)

    def abandon(self) -> None:
        self.close()
        self.host, self._threads = Host(self._workers), ThreadPoolExecutor(self._workers, "steelyard")

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.host.close()
        self._threads.shutdown()
