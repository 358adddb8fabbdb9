"""Runs jobs in child processes, and is their watchdog. Both engines play through this."""

import contextlib
import pickle
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TypeVar

from steelyard.core.processes import kill_group
from steelyard.core.variables import values_of
from steelyard.sims.clock import CELL, TRIAL
from steelyard.workers.engines.child_process import take_or_start
from steelyard.workers.protocol import END_OF_JOB, Crash, Job, Reply

T = TypeVar("T")
_OUTPUT_BYTES = 1 << 16  # kept of each job's printing
_LOOK_SECONDS = 0.1


class Child:
    """One child process. It starts blank, so that it can boot while its snapshot is still being taken."""

    def __init__(self, *, early: bool = False) -> None:
        self.context: object = None
        self._process = take_or_start(early=early)
        self.pid = self._process.pid
        self._replies: queue.SimpleQueue[Reply[Any] | None] = queue.SimpleQueue()
        self._outputs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._ending = threading.Lock()
        self.alive = True
        for read, pipe in (
            (self._read_replies, self._process.stdout),
            (self._read_output, self._process.stderr),
        ):
            threading.Thread(target=read, args=(pipe,), daemon=True).start()

    def bind(self, context: object, root: Path) -> None:
        self.context = context
        self._send(root)

    def call(self, job: Job[T]) -> Reply[T]:
        self._send(job)
        seen, since = self._clock(), time.monotonic()
        while True:
            try:
                reply = self._replies.get(timeout=_LOOK_SECONDS) or self._crashed()
                break
            except queue.Empty:
                if (now := self._clock()) != seen:
                    seen, since = now, time.monotonic()
                elif now[1] >= 0 and time.monotonic() - since > job.timeout:
                    self.close()
                    cure = "If the game is only slow, raise `timeout` in the spec"
                    reply = Reply(
                        crash=Crash(*now, f"timed out: still running after {job.timeout:g} s. {cure}", True)
                    )
                    break
        with contextlib.suppress(queue.Empty):
            reply.output = self._outputs.get(timeout=2)
        return reply

    def close(self) -> None:
        with self._ending:
            if not self.alive:
                return
            self.alive = False
            kill_group(self._process)
            self._process.clean_up()

    def _clock(self) -> tuple[int, int]:
        words = memoryview(self._process.clock).cast("q")
        return words[CELL], words[TRIAL]

    def _crashed(self) -> Reply[Any]:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.close()
        code = self._process.returncode
        how = f"exit code {code}"
        if code < 0:
            how = signal.Signals(-code).name + (", as when memory runs out" if code == -9 else "")
        return Reply(crash=Crash(*self._clock(), f"the process crashed ({how})"))

    def _send(self, message: object) -> None:
        """Send a message. It is pickled twice, so that the child can receive it without opening it."""
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # it has died, which the reply will show
            self._process.stdin.write(pickle.dumps(pickle.dumps(message, pickle.HIGHEST_PROTOCOL)))
            self._process.stdin.flush()

    def _read_replies(self, pipe: IO[bytes]) -> None:
        with pipe, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(pipe))
        self._replies.put(None)

    def _read_output(self, pipe: Any) -> None:
        kept = b""
        with pipe:
            while chunk := pipe.read1():
                *finished, kept = (kept + chunk).split(END_OF_JOB)
                for output in finished:
                    self._outputs.put(output)
                if len(kept) > _OUTPUT_BYTES:
                    kept = kept[: _OUTPUT_BYTES // 2] + b"\n[...]\n" + kept[-_OUTPUT_BYTES // 4 :]
        self._outputs.put(kept)


class ChildPool:
    """A pool of children. Each serves one snapshot and, but for the built-in games, one module."""

    def __init__(self, size: int) -> None:
        self._most_idle = 2 * size + 1
        self._idle: list[Child] = []  # the most recently used last
        self._all: set[Child] = set()
        self._lock = threading.Lock()
        self._closed = False

    def boot(self) -> None:
        """Start a child before it is needed."""
        with self._lock:
            self._idle.insert(0, self._spawn(early=True))

    def perform(self, job: Job[T], digest: str, unpack: Callable[[int], Path]) -> Reply[T]:
        """Run a job in a child that serves the snapshot with this `digest`.

        `unpack` is given the id of the child's process, and returns the snapshot's root.
        """
        model = job.model
        context: tuple[object, ...] = (digest, values_of(model.env))  # A child keeps its first environment.
        if model.has_own_python:
            context += (model.python, model.requirements, model.outside)
        if not model.built_in:
            context += (model.folder, model.module, *model.roots, *model.command)
        child = self._take(context)
        try:
            if child.context is None:
                child.bind(context, unpack(child.pid))
            reply = child.call(job)
        except BaseException:
            child.close()
            raise
        with self._lock:
            self._idle += [child] if child.alive else []
            surplus, self._idle = self._idle[: -self._most_idle], self._idle[-self._most_idle :]
        for each in surplus:
            each.close()
        return reply

    def close(self) -> None:
        """End every child, also in the middle of a job."""
        with self._lock:
            self._closed = True
        self.clear()

    def clear(self) -> None:
        """End every child, so that the next job starts in a fresh process."""
        with self._lock:
            children, self._all, self._idle = self._all, set(), []
        for child in children:
            child.close()

    def _take(self, context: object) -> Child:
        with self._lock:
            for wanted in (context, None):
                for child in reversed(self._idle):
                    if child.context == wanted and child.alive:
                        self._idle.remove(child)
                        return child
            return self._spawn()

    def _spawn(self, *, early: bool = False) -> Child:
        if self._closed:
            raise RuntimeError("the pool is closed")
        child = Child(early=early)
        self._all = {each for each in self._all if each.alive} | {child}
        return child
