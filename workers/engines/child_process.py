"""Starts the process of a child. It imports little, so that a command can start one before all else."""

import atexit
import contextlib
import mmap
import os
import subprocess
import sys
import tempfile

from steelyard.sims.clock import CLOCK_BYTES, IDLE_CLOCK

_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # Otherwise a game that walks a set of strings differs between processes.
    "PYTHONIOENCODING": "utf-8:replace",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}


class ChildProcess(subprocess.Popen[bytes]):
    """A child's process, with its three pipes and the clock that it shares with its watchdog.

    An `early` one is started before it is needed, and imports the compiler while it waits.
    """

    def __init__(self, *, early: bool) -> None:
        descriptor, self._clock_file = tempfile.mkstemp(prefix="steelyard-clock-")
        with open(descriptor, "r+b") as file:
            file.write(IDLE_CLOCK)
            file.flush()
            self.clock = mmap.mmap(file.fileno(), CLOCK_BYTES)
        module = "steelyard.workers.child.main"
        super().__init__(
            [sys.executable, "-P", "-m", module, self._clock_file, "early" if early else "late"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C goes to the driver alone, and one signal ends the whole group.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def clean_up(self) -> None:
        """Close the input of a process that has ended, and remove its clock's file."""
        assert self.stdin
        with contextlib.suppress(OSError):
            self.stdin.close()
        with contextlib.suppress(OSError):
            os.unlink(self._clock_file)


_spares: list[ChildProcess] = []


def start_spare() -> None:
    """Start a process for `take_or_start` to hand out. If none is asked for, it is ended at exit."""
    atexit.register(_end_spares)
    _spares.append(ChildProcess(early=True))


def take_or_start(*, early: bool) -> ChildProcess:
    return _spares.pop() if early and _spares else ChildProcess(early=early)


def _end_spares() -> None:
    for process in _spares:
        process.kill()
        process.wait()
        process.clean_up()
