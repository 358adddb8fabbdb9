"""Who is playing a run. At most one process holds its lease, and a dead holder is noticed."""

import contextlib
import json
import os
import secrets
import socket
import threading
import time
from typing import Any

import psutil

from steelyard.results.errors import InputError
from steelyard.results.folder import Folder

BEAT_SECONDS = 10
STALE_SECONDS = 60


def _machine() -> str:
    """Process ids mean something only on one machine, and there only within one container."""
    namespace = ""
    with contextlib.suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return socket.gethostname() + namespace


def _is_alive(holder: dict[str, Any]) -> bool:
    if holder["machine"] != _machine():
        return bool(time.time() - holder["beat"] < STALE_SECONDS)
    try:
        process = psutil.Process(holder["pid"])
        return abs(process.create_time() - holder["born"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def holders(run: Folder) -> list[str]:
    """The names of the live leases."""
    leases, alive = run / "leases", []
    for name in leases.names():
        with contextlib.suppress(FileNotFoundError, ValueError):
            if name.endswith(".json") and _is_alive(json.loads(leases.read(name))):
                alive.append(name)
    return alive


class Lease:
    """Each claimant writes its own file and then looks for others, so two can never both see none."""

    def __init__(self, run: Folder) -> None:
        self._run, self._name = run, f"{secrets.token_hex(6)}.json"
        self._released = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)

    def __enter__(self) -> "Lease":
        for _ in range(5):
            self._beat()
            if holders(self._run) == [self._name]:
                self._heart.start()
                return self
            self._run.remove(f"leases/{self._name}")
            time.sleep(0.02 + secrets.randbelow(100) / 1000)
        run = self._run.location.rpartition("/")[2]
        raise InputError(f"Run {run} is being played. Wait for it, or stop it with: steelyard cancel {run}")

    def __exit__(self, *error: object) -> None:
        self._released.set()
        self._heart.join()
        with contextlib.suppress(OSError):
            self._run.remove(f"leases/{self._name}")

    def _beat(self) -> None:
        me = psutil.Process()
        holder = {"machine": _machine(), "pid": me.pid, "born": me.create_time(), "beat": time.time()}
        self._run.write(f"leases/{self._name}", json.dumps(holder).encode())

    def _keep_beating(self) -> None:
        while not self._released.wait(BEAT_SECONDS):
            with contextlib.suppress(OSError):
                self._beat()
