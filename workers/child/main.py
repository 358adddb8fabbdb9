"""The process in which game code runs. It serves one snapshot, so two never share an imported module.

Jobs come on standard input and replies leave on standard output, both moved out of the game's reach. When
the input ends, the driver is gone, and this process takes all that it started down with it.
"""

import contextlib
import faulthandler
import gc
import importlib
import mmap
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import IO, Any, NoReturn

import numpy as np

from steelyard.core.errors import MissingModule, SteelyardError
from steelyard.results.format.manifest import ModelRecord
from steelyard.sims.clock import CLOCK_BYTES, IDLE
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.protocol import END_OF_JOB, OFFER_REQUIREMENTS, Job, Reply

_COMPILER = ("numba", "steelyard.sims.compiler.backend")
_LOAD_AHEAD = ("steelyard.workers.jobs.shard", *_COMPILER)


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    early = sys.argv.pop() == "early"
    with open(sys.argv.pop(), "r+b") as file:
        clock = np.frombuffer(mmap.mmap(file.fileno(), CLOCK_BYTES), np.int64)
    with contextlib.suppress(OSError):
        os.unlink(file.name)  # On Windows the pool does it later.
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    ahead = list(_LOAD_AHEAD) if early else []
    loader = GameLoader(_next(inbox, ahead), clock)
    while True:
        reply = _perform(loader, _next(inbox, ahead))
        if not loader.may_compile:
            ahead = [module for module in ahead if module not in _COMPILER]
        clock[:] = IDLE
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        os.write(2, END_OF_JOB)
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


def _next(inbox: "queue.SimpleQueue[bytes]", ahead: list[str]) -> Any:
    """Return the driver's next message. Until it comes, import what playing is likely to need."""
    while ahead:
        try:
            return pickle.loads(inbox.get(timeout=0.005))
        except queue.Empty:
            with contextlib.suppress(Exception):  # If it is needed, it will fail where that can be told.
                importlib.import_module(ahead.pop(0))
    return pickle.loads(inbox.get())


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[bytes]") -> NoReturn:
    """Pass on each message, still pickled: unpickling imports modules, which only the main thread may do."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        else:
            from steelyard.core.processes import kill_descendants

            kill_descendants(os.getpid())
        os._exit(1)


def _perform(loader: GameLoader, job: Job[Any]) -> Reply[Any]:
    reply: Reply[Any] = Reply()
    try:
        reply.value = job.run(loader)
    except MissingModule as error:
        reply.error = MissingModule(f"{error} {_cure_for_missing(job.model)}")
    except SteelyardError as error:
        reply.error = error
    except OSError as error:
        reply.error = OSError(error.errno, error.strerror or str(error), error.filename)
    except Exception:
        reply.error = RuntimeError(traceback.format_exc())
    reply.touched = loader.unknown_reads(job.model)
    return reply


def _cure_for_missing(model: ModelRecord) -> str:
    if model.requirements:
        return f"Add its package to {model.requirements}, or check the name."
    install = f"Install it for {model.python}" if model.python else "Install it"
    return f"{install}, or check the name. {OFFER_REQUIREMENTS}"


if __name__ == "__main__":
    gc.set_threshold(50_000)  # Importing Numba makes a great many objects, and no garbage.
    main()
