"""What a Ray worker does with a job: make sure that it would play the same game, and hand it to a child."""

import os
import pickle
import socket
from collections.abc import Callable
from functools import cache

from steelyard.core.code_hash import fingerprint
from steelyard.results.format.manifest import OUTSIDE_FILE, VARIABLE, ModelRecord
from steelyard.workers.engines.child_pool import ChildPool
from steelyard.workers.protocol import Job, Reply, Unfit

_checked: set[str] = set()


def mismatch(expected: dict[str, str]) -> str:
    """How this machine differs from the one that starts the run; empty if it does not."""
    here = fingerprint()
    for name in (name for name in expected if here.get(name) != expected[name]):
        return (
            f"Version mismatch: node {socket.gethostname()} has {name} {here.get(name)}, and the run was "
            f"started with {expected[name]}. Install the same on every machine, and restart Ray there."
        )
    return ""


def perform(payload: bytes, fetch_code: Callable[[], bytes], private: bool) -> bytes:
    """A `private` Ray runs on the driver's own machine."""
    job: Job
    job, digest, home = pickle.loads(payload)
    os.environ.update(home)
    if not private and (lack := _lack(job.model)):
        return pickle.dumps(Reply(error=Unfit(lack)))
    try:
        reply = _pool().perform(job, digest, lambda: pickle.loads(fetch_code()).unpack())
    except OSError as error:
        reply = Reply(error=Unfit(f"Node {socket.gethostname()} cannot set up the game: {error}"))
    return pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)


@cache
def _pool() -> ChildPool:
    return ChildPool(1)


def _lack(model: ModelRecord) -> str:
    """What a model takes from beyond its snapshot must be the same here, or the rows would differ."""
    if model.key in _checked:
        return ""
    node = f"node {socket.gethostname()}"
    if model.in_place and not os.path.isdir(model.in_place):
        return f"{model.name} runs in {model.in_place}, which {node} lacks. List its `files` in the spec."
    for name, digest in model.outside.items():
        if name.startswith((VARIABLE, OUTSIDE_FILE)):
            from steelyard.experiments.planning.model_files import outside_digest

            if outside_digest(name) != digest:
                cure = "Make it the same there, or make it a parameter."
                return f"{model.name} reads {name.partition('>')[2]}, which differs on {node}. {cure}"
    _checked.add(model.key)
    return ""
