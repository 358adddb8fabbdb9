"""What every engine offers to the scheduler."""

from concurrent.futures import Future
from typing import TYPE_CHECKING, Protocol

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
