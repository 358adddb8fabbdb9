"""Counts cores, and finds and ends processes."""

import contextlib
import math
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

# The start time that a system reports for one process can shift a little when its clock is adjusted.
_START_TIME_TOLERANCE_SECONDS = 2


def usable_cores() -> int:
    """Count the cores that this process may run on, or the fewer that its container's CPU quota pays for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *map(math.ceil, cpu_quotas(Path("/")))])


@cache
def cpu_quotas(root: Path) -> list[float]:
    """Return the quota, in cores, of each of Linux's control groups that holds this process and has one."""
    quotas, groups = [], []
    with contextlib.suppress(OSError):
        groups = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text("utf-8").splitlines()]
    for _, controllers, path in groups:
        # Version 2 names no controller. A container sees its own group as the top one, whatever its path.
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        group = PurePosixPath(path.lstrip("/"))
        for each in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / each
            with contextlib.suppress(
                OSError, ValueError
            ):  # With no quota, version 2 says "max" and 1 says -1.
                quota, period = map(
                    int, " ".join((folder / name).read_text("utf-8") for name in files).split()
                )
                quotas += [quota / period] if quota > 0 else []
    return quotas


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


def descendants_mentioning(text: str, pid: int) -> list[psutil.Process]:
    """Return a process's descendants whose command line holds `text`, together with their own descendants."""
    found = []
    for process in descendants(pid):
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
