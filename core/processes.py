"""Counts cores, and finds and ends processes."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable

import psutil

# The start time that a system reports for one process can shift a little when its clock is adjusted.
_START_TIME_TOLERANCE_SECONDS = 2


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def machine() -> str:
    """Name this machine and container, outside of which its process ids mean nothing."""
    namespace = ""
    with contextlib.suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return socket.gethostname() + namespace


def start_time(pid: int) -> float:
    """Return when a process started, which tells it from a later process that is given the same id."""
    return psutil.Process(pid).create_time()


def is_alive(pid: int, started: float) -> bool:
    """Return whether the process with this id and this `start_time` is still running."""
    try:
        process = psutil.Process(pid)
        is_same = abs(process.create_time() - started) < _START_TIME_TOLERANCE_SECONDS
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def descendants(pid: int) -> list[psutil.Process]:
    """Return the processes below this one. They can be found only while it lives."""
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def descendants_mentioning(text: str) -> list[psutil.Process]:
    """Return our descendants whose command line holds `text`, together with their own descendants."""
    found = []
    for process in descendants(os.getpid()):
        with contextlib.suppress(psutil.Error):
            if text in " ".join(process.cmdline()):
                found += [process, *descendants(process.pid)]
    return found


def kill_all(processes: Iterable[psutil.Process]) -> None:
    """Kill each of the processes that has not ended yet."""
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def kill_descendants(pid: int) -> None:
    kill_all(descendants(pid))


def kill_group(leader: "subprocess.Popen[bytes]") -> None:
    """Kill a process that leads a session of its own, and all that it started, and wait for its end."""
    kill_descendants(leader.pid)
    if sys.platform != "win32":
        # The group also holds the processes whose parent has died, which are no longer descendants.
        with contextlib.suppress(OSError):
            os.killpg(leader.pid, signal.SIGKILL)
    leader.kill()
    leader.wait()
