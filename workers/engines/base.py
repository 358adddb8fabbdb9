"""What every engine offers to the scheduler."""

from concurrent.futures import Future
from typing import TYPE_CHECKING, Protocol, TypeVar

from steelyard.workers.protocol import Job, Reply

if TYPE_CHECKING:
    from steelyard.experiments.sources.snapshot import Snapshot

T = TypeVar("T")


class Engine(Protocol):
    """Runs jobs in child processes, here or on other machines."""

    name: str

    def cores(self) -> int:
        """Return how many jobs it can work on at once, as of now. A cluster may have none for a while."""

    def room(self) -> int:
        """Return how many jobs it should hold, those that wait included."""

    def submit(self, job: Job[T], snapshot: "Snapshot") -> "Future[Reply[T]]": ...

    def abandon(self) -> None:
        """End the jobs in hand, and stay ready for more."""

    def close(self) -> None: ...
