"""Runs jobs as Ray tasks. A task hands its job to a child process, just as the local engine does.

Ray retries nothing: a task that is lost comes back as such, and the scheduler hands its trials out again.
"""

import contextlib
import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from steelyard.core.code_hash import fingerprint
from steelyard.core.errors import SteelyardError
from steelyard.core.variables import values_of
from steelyard.workers.engines.ray.address import Cluster
from steelyard.workers.engines.ray.connection import connection
from steelyard.workers.engines.ray.dispatcher import ANYWHERE, Dispatcher, Task
from steelyard.workers.engines.ray.silence import Silence
from steelyard.workers.progress import Progress
from steelyard.workers.protocol import Job, Lost, Reply, Unfit

if TYPE_CHECKING:
    from steelyard.experiments.sources.snapshot import Snapshot

T = TypeVar("T")

_WATCH_SECONDS = 1.0
_MOST_SILENT_SECONDS = 40  # After 60, Ray gives up on its head and ends this process with no warning.
_DRAINED_IDLE = 4  # Ray's DeathReason for a node that the autoscaler removed for having no work
_Answer = tuple[str, bytes | str]  # a node's id, and its pickled reply or why it refuses


class CutOff(SteelyardError):
    """The driver has lost its cluster."""

    def __init__(self) -> None:
        super().__init__(
            "this machine lost its connection to the cluster, or the cluster's head went down. Nothing goes "
            "on there: only a run with --detach outlives a connection"
        )


def _task(expected: dict[str, str] | None) -> Callable[[bytes, list[Any]], _Answer]:
    """Return the function of every task. It refuses a node whose fingerprint is not the `expected` one.

    Ray sends a nested function as code, so this one runs even where Steelyard is another or missing.
    """

    def steelyard_job(payload: bytes, snapshot: list[Any]) -> _Answer:
        """Run one job. The snapshot is a reference inside a list, so it is fetched only if needed."""
        import ray

        return ray.get_runtime_context().get_node_id(), answer(payload, snapshot)

    def answer(payload: bytes, snapshot: list[Any]) -> bytes | str:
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


@dataclass(eq=False)
class _Order:
    """A job on its way through Ray."""

    payload: bytes
    snapshot: Any  # a reference
    future: "Future[Reply[Any]]"


class RayEngine:
    """The engine that plays on Ray. One thread deals with Ray's tasks, and another watches its nodes."""

    name = "ray"

    def __init__(
        self, cluster: Cluster | None, workers: int | None, own_cores: int, progress: Progress
    ) -> None:
        """Connect to `cluster`. With none, it uses the program's own Ray, or starts a private one."""
        home = {name: os.environ[name] for name in ("HOME", "USERPROFILE") if name in os.environ}
        with contextlib.ExitStack() as stack:
            private = stack.enter_context(connection(cluster, workers or own_cores))
            import ray

            self._ray, self._cap, self._home = ray, workers, home if private else {}
            self._private = private
            self._task = ray.remote(num_cpus=1, max_retries=0)(_task(None if private else fingerprint()))
            self._shipped: dict[str, Any] = {}
            self._dispatcher = Dispatcher[_Order](self._start, self._cancel, time.monotonic)
            self._calls: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
            self._alive: set[str] = set()
            self._check_nodes()
            self._silence = Silence(progress, _describe_silence)
            if not private:
                stack.enter_context(self._silence)
            self._closed, self._is_cut_off = threading.Event(), False
            for work in (self._dispatch, self._watch):
                thread = threading.Thread(target=work, daemon=True)
                thread.start()
                stack.callback(thread.join, 2)
            stack.callback(self._calls.put, lambda: None)
            stack.callback(self._closed.set)
            self._stack = stack.pop_all()

    def cores(self) -> int:
        """Return the number of CPUs to play on. Raise CutOff if the cluster has long been silent."""
        self._is_cut_off |= not self._private and self._silence.seconds > _MOST_SILENT_SECONDS
        if self._is_cut_off:
            raise CutOff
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
        order = _Order(payload, self._shipped[snapshot.digest], Future())
        self._calls.put(partial(self._dispatcher.add, order))
        return order.future

    def abandon(self) -> None:
        done = threading.Event()
        self._calls.put(partial(self._drop_all, Reply(lost=Lost("it was abandoned"))))
        self._calls.put(done.set)
        done.wait(5)

    def close(self) -> None:
        self._stack.close()

    def _dispatch(self) -> None:
        """Make the calls that other threads leave for the dispatcher, one at a time."""
        while not self._closed.is_set():
            try:
                self._calls.get()()
            except Exception as error:
                self._drop_all(Reply(error=CutOff() if isinstance(error, ConnectionError) else error))

    def _start(self, task: Task[_Order]) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        function = self._task
        if task.node != ANYWHERE:
            function = function.options(
                scheduling_strategy=NodeAffinitySchedulingStrategy(task.node, soft=False)
            )
        task.reference = function.remote(task.job.payload, [task.job.snapshot])
        task.reference.future().add_done_callback(
            lambda done: self._calls.put(partial(self._finish, task, done))
        )

    def _cancel(self, task: Task[_Order]) -> None:
        with contextlib.suppress(Exception):  # The cluster may be gone.
            self._ray.cancel(task.reference, force=True, recursive=False)

    def _finish(self, task: Task[_Order], done: "Future[_Answer]") -> None:
        node = None
        try:
            node, answer = done.result()
            reply = Reply(error=Unfit(answer)) if isinstance(answer, str) else pickle.loads(answer)
        except Exception as error:
            cause, errors = getattr(error, "cause", None) or error, self._ray.exceptions
            reply = Reply(error=error)
            if isinstance(cause, errors.RayError | ConnectionError):
                memory = isinstance(cause, errors.OutOfMemoryError)
                reply = Reply(lost=Lost(str(cause).strip().partition("\n")[0], memory))
        if self._dispatcher.finish(task, node):
            task.job.future.set_result(reply)

    def _drop_all(self, reply: Reply[Any]) -> None:
        for order in list(self._dispatcher.tasks):
            order.future.set_result(reply)
            self._dispatcher.drop(order)

    def _review(self) -> None:
        for order in self._dispatcher.review(0 if self._private else self._cap or sys.maxsize):
            order.future.set_result(Reply(lost=Lost("its node stopped answering")))

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            with contextlib.suppress(Exception):  # The silence will tell.
                self._check_nodes()
                self._silence.heard()
            self._calls.put(self._review)

    def _check_nodes(self) -> None:
        """Count the living nodes, and tell the dispatcher of those that have failed.

        Ray sees within a minute that a node is frozen, but waits five more for the node's tasks.
        """
        nodes = self._ray.nodes()
        alive = {node["NodeID"]: int(node["Resources"].get("CPU", 0)) for node in nodes if node["Alive"]}
        gone = (node for node in nodes if node["NodeID"] in self._alive and not node["Alive"])
        failed = {node["NodeID"] for node in gone if node.get("DeathReason") != _DRAINED_IDLE}
        self._alive, self._cores = set(alive), sum(alive.values())
        self._calls.put(partial(self._dispatcher.set_nodes, {} if self._private else alive, failed))


def _describe_silence(seconds: float) -> str:
    silent = f"The cluster has not answered for {seconds:.0f} s."
    if seconds > _MOST_SILENT_SECONDS:
        return f"{silent} The run is stopping, and keeps what is finished."
    return (
        f"{silent} This process drives the run, so nothing is played meanwhile. "
        f"After {_MOST_SILENT_SECONDS} s the run stops, and keeps what is finished."
    )
