"""Jobs as Ray tasks. A task hands its job to a child process, just as the local engine does."""

import contextlib
import os
from concurrent.futures import Future
from functools import cache
from typing import TYPE_CHECKING, Any

from steelyard.results.errors import InputError
from steelyard.results.folder import Folder
from steelyard.workers.embedded_ray import embedded_ray
from steelyard.workers.host import Host
from steelyard.workers.protocol import Crash, Job, Reply

if TYPE_CHECKING:
    from steelyard.experiments.snapshot import Snapshot


@cache
def _host() -> Host:
    return Host(1)


def _perform(job: Job, digest: str, code: list[Any], home: dict[str, str]) -> Reply:
    """`code` is a reference inside a list, so that Ray fetches the snapshot only when it is asked to."""
    import ray

    os.environ.update(home)
    return _host().perform(job, digest, lambda: ray.get(code[0]).unpack())


class RayEngine:
    name = "ray"

    def __init__(self, workers: int, address: str | None) -> None:
        if address:
            raise InputError("--address is not available yet.")
        self._workers = workers
        self._home = {name: os.environ[name] for name in ("HOME", "USERPROFILE") if name in os.environ}
        self._stack = contextlib.ExitStack()
        self._stack.enter_context(embedded_ray(workers))
        import ray

        self._ray = ray
        self._task = ray.remote(num_cpus=1, max_retries=0)(_perform)
        self._shipped: dict[str, Any] = {}
        self._pending: set[Any] = set()

    def cores(self) -> int:
        return self._workers

    def reaches(self, folder: Folder) -> bool:
        return True

    def submit(self, job: Job, code: "Snapshot") -> "Future[Reply]":
        if code.digest not in self._shipped:
            self._shipped = {code.digest: self._ray.put(code)}
        reference = self._task.remote(job, code.digest, [self._shipped[code.digest]], self._home)
        self._pending.add(reference)
        future: Future[Reply] = Future()

        def finish(done: "Future[Reply]") -> None:
            self._pending.discard(reference)
            error = done.exception()
            if isinstance(error, self._ray.exceptions.RayTaskError):
                future.set_exception(error)
            else:
                future.set_result(
                    Reply(crash=Crash(-1, -1, "its Ray worker was lost")) if error else done.result()
                )

        reference.future().add_done_callback(finish)
        return future

    def abandon(self) -> None:
        for reference in list(self._pending):
            self._ray.cancel(reference, force=True)

    def close(self) -> None:
        self._stack.close()
