"""Runs jobs as Ray tasks. A task hands its job to a child process, just as the local engine does.

Ray retries nothing: a task that is lost comes back as such, and the scheduler hands its trials out again.
"""

import contextlib
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

from steelyard.core.code_hash import fingerprint
from steelyard.core.variables import values_of
from steelyard.workers.engines.ray.address import Cluster
from steelyard.workers.engines.ray.connection import connection
from steelyard.workers.protocol import Job, Lost, Reply, Unfit

if TYPE_CHECKING:
    from steelyard.experiments.sources.snapshot import Snapshot

T = TypeVar("T")

_WATCH_SECONDS = 1.0
_GRACE_SECONDS = (3.0, 60.0)
_DRAINED_IDLE = 4  # Ray's DeathReason for a node that the autoscaler removed for having no work


def _task(expected: dict[str, str] | None) -> Callable[[bytes, list[Any]], bytes | str]:
    """Return the function of every task. It refuses a node whose fingerprint is not the `expected` one.

    Ray sends a nested function as code, so this one runs even where Steelyard is another or missing.
    """

    def steelyard_job(payload: bytes, snapshot: list[Any]) -> bytes | str:
        """Run one job. The snapshot is a reference inside a list, so it is fetched only if needed."""
        import socket

        import ray

        try:
            from steelyard.workers.engines.ray.task import mismatch, perform
        except ImportError as error:
            cure = "Install the same Steelyard in the environment that starts Ray there."
            return f"Version mismatch: node {socket.gethostname()} lacks Steelyard ({error}). {cure}"
        if expected and (difference := mismatch(expected)):
            return difference
        return perform(payload, lambda: ray.get(snapshot[0]), expected is None)

    return steelyard_job


class RayEngine:
    """The engine that plays on Ray."""

    name = "ray"

    def __init__(self, cluster: Cluster | None, workers: int | None, own_cores: int) -> None:
        """Connect to `cluster`. With none, it uses the program's own Ray, or starts a private one."""
        home = {name: os.environ[name] for name in ("HOME", "USERPROFILE") if name in os.environ}
        with contextlib.ExitStack() as stack:
            private = stack.enter_context(connection(cluster, workers or own_cores))
            import ray

            self._ray, self._cap, self._home = ray, workers, home if private else {}
            self._private = private
            self._task = ray.remote(num_cpus=1, max_retries=0)(_task(None if private else fingerprint()))
            self._shipped: dict[str, Any] = {}
            self._pending: dict[Any, tuple[Future[Reply[Any]], float]] = {}  # by reference, with its time
            self._suspects: dict[Any, float] = {}  # by reference, when to give it up
            self._latencies = deque([0.0], 256)
            self._alive: set[str] = set()
            self._check_nodes()
            self._closed = threading.Event()
            watcher = threading.Thread(target=self._watch, daemon=True)
            watcher.start()
            stack.callback(watcher.join, 5)
            stack.callback(self._closed.set)
            self._stack = stack.pop_all()

    def cores(self) -> int:
        return min(self._cores, self._cap or self._cores)

    def room(self) -> int:
        """Return twice the cores. Half wait in Ray's queue, for new nodes and the autoscaler to see."""
        room = max(2, 2 * self._cores)
        if self._cap is None or (self._private and self._cores <= self._cap):
            return room
        return min(room, self._cap)

    def submit(self, job: Job[T], snapshot: "Snapshot") -> "Future[Reply[T]]":
        if snapshot.digest not in self._shipped:
            self._shipped = {snapshot.digest: self._ray.put(pickle.dumps(snapshot))}
        variables = values_of(job.model.env)
        payload = pickle.dumps((job, snapshot.digest, self._home, variables), pickle.HIGHEST_PROTOCOL)
        reference = self._task.remote(payload, [self._shipped[snapshot.digest]])
        future: Future[Reply[T]] = Future()
        self._pending[reference] = future, time.monotonic()
        reference.future().add_done_callback(lambda done: self._finish(reference, done))
        return future

    def abandon(self) -> None:
        for reference in list(self._pending):
            self._give_up(reference, "it was abandoned")

    def close(self) -> None:
        self._stack.close()

    def _finish(self, reference: Any, done: "Future[bytes | str]") -> None:
        if not (flight := self._pending.pop(reference, None)):
            return
        future, since = flight
        try:
            answer = done.result()
            self._latencies.append(time.monotonic() - since)
            future.set_result(Reply(error=Unfit(answer)) if isinstance(answer, str) else pickle.loads(answer))
        except BaseException as error:
            cause, errors = getattr(error, "cause", None) or error, self._ray.exceptions
            if isinstance(cause, errors.RayError | ConnectionError):
                memory = isinstance(cause, errors.OutOfMemoryError)
                future.set_result(Reply(lost=Lost(str(cause).strip().partition("\n")[0], memory)))
            else:
                future.set_exception(error)

    def _give_up(self, reference: Any, why: str) -> None:
        if flight := self._pending.pop(reference, None):
            with contextlib.suppress(Exception):  # the cluster may be gone
                self._ray.cancel(reference, force=True, recursive=False)
            flight[0].set_result(Reply(lost=Lost(why)))

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            with contextlib.suppress(self._ray.exceptions.RayError, ConnectionError):
                self._check_nodes()
            now = time.monotonic()
            for reference in [each for each, due in self._suspects.items() if now > due]:
                del self._suspects[reference]
                self._give_up(reference, "its node stopped answering")

    def _check_nodes(self) -> None:
        """Count the living nodes, and set a time to give up the tasks that a dead one may have had.

        Ray sees within a minute that a node is frozen, but waits five more for the node's tasks.
        It does not say where a task runs. So once a node dies, each task gets the time that tasks lately
        took, twice over, and is then given up.
        """
        nodes = self._ray.nodes()
        alive = {node["NodeID"]: node["Resources"].get("CPU", 0) for node in nodes if node["Alive"]}
        gone = (node for node in nodes if node["NodeID"] in self._alive and not node["Alive"])
        if any(node.get("DeathReason") != _DRAINED_IDLE for node in gone):
            grace = min(max(2 * max(self._latencies.copy()), _GRACE_SECONDS[0]), _GRACE_SECONDS[1])
            self._suspects = dict.fromkeys(list(self._pending), time.monotonic() + grace) | self._suspects
        self._alive, self._cores = set(alive), sum(map(int, alive.values()))
