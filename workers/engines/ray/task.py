"""What a Ray worker does with a job: make sure that it would play the same game, and hand it to a child."""

import os
import pickle
import socket
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from steelyard.core.code_hash import fingerprint
from steelyard.core.errors import InputError, MissingModule
from steelyard.core.touched import VARIABLE
from steelyard.core.variables import environment
from steelyard.results.format.manifest import ModelRecord
from steelyard.workers.engines.child_pool import ChildPool
from steelyard.workers.engines.machine_fit import differences_here
from steelyard.workers.protocol import Job, Reply, Unfit

_checked: set[str] = set()


def mismatch(expected: dict[str, str]) -> str:
    """Return how this machine differs from the one that started the run, or an empty text."""
    here = fingerprint()
    for name in (name for name in expected if here.get(name) != expected[name]):
        return (
            f"Version mismatch: node {socket.gethostname()} has {name} {here.get(name)}, and the run was "
            f"started with {expected[name]}. Install the same on every machine, and restart Ray there."
        )
    return ""


def perform(payload: bytes, fetch_snapshot: Callable[[], bytes], private: bool) -> bytes:
    """Run a pickled job, and return its pickled reply. A `private` Ray is on the driver's own machine."""
    job: Job[Any]
    job, digest, home, variables = pickle.loads(payload)
    os.environ.update(home)
    with environment(variables):  # The worker may go on to serve another run, which must not see them.
        if not private and (lack := _what_differs(job.model, fetch_snapshot)):
            return pickle.dumps(Reply(error=Unfit(lack)))
        try:
            reply = _pool().perform(job, digest, lambda pid: pickle.loads(fetch_snapshot()).unpack(pid))
        except OSError as error:
            reply = Reply(error=Unfit(f"Node {socket.gethostname()} cannot set up the game: {error}"))
    if not private and isinstance(reply.error, MissingModule):
        # The driver has imported it from this very snapshot, so what it looked for in vain is no news.
        reply = Reply(error=Unfit(f"On node {socket.gethostname()}, {reply.error}"))
    return pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)


@cache
def _pool() -> ChildPool:
    return ChildPool(1)


def _what_differs(model: ModelRecord, fetch_snapshot: Callable[[], bytes]) -> str:
    """Return what the model takes from beyond its snapshot that is not the same here, or an empty text."""
    if model.key in _checked:
        return ""
    node = f"node {socket.gethostname()}"
    if model.in_place and not os.path.isdir(model.in_place):
        return f"{model.name} runs in {model.in_place}, which {node} lacks. List its `files` in the spec."
    try:
        different = differences_here(
            model, lambda: pickle.loads(fetch_snapshot()).as_source(Path.cwd()), at_home=False
        )
    except InputError as error:
        return str(error)
    if different:
        cure = "Make it the same there, or make it a parameter."
        if different[0].tag == VARIABLE:
            cure = "List it in the model's `env`, and every node is sent its value."
        return f"{model.name} reads {different[0].shown}, which differs on {node}. {cure}"
    _checked.add(model.key)
    return ""
