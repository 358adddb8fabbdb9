"""Who is playing a run. At most one process holds its lease, and a dead holder is noticed."""

import contextlib
import json
import os
import secrets
import socket
import threading
import time
from typing import Any

from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.processes import is_alive, start_time
from steelyard.results.storage.folder import Folder

BEAT_SECONDS = 10
STALE_SECONDS = 60


def machine() -> str:
    """Process ids mean something only on one machine, and there only within one container."""
    namespace = ""
    with contextlib.suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return socket.gethostname() + namespace


def _is_alive(holder: dict[str, Any]) -> bool:
    if holder["machine"] != machine():
        return bool(time.time() - holder["beat"] < STALE_SECONDS)
    return is_alive(holder["pid"], holder["born"])


def holders(run: Folder) -> list[str]:
    """The names of the live leases."""
    leases, alive = run / "leases", []
    for name in leases.names():
        with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            if name.endswith(".json") and _is_alive(json.loads(leases.read(name))):
                alive.append(name)
    return alive


class LeaseLost(SteelyardError):
    """Another driver has taken the run over, so this one must write nothing more."""


class Lease:
    """Each claimant writes its own file and then looks for others, so two can never both see none.

    The winner removes the files of the dead. One that was only asleep finds its file gone, and gives way.
    A lease that is the `heir_of` another is taken while that one is still held.
    """

    def __init__(self, run: Folder, heir_of: str = "") -> None:
        self.name = f"{heir_of}-heir" if heir_of else secrets.token_hex(6)
        self.file = f"leases/{self.name}.json"  # in the run's folder
        self._run, self._id = run, run.location.rpartition("/")[2]
        self._family = {f"{name}.json" for name in (self.name, heir_of, f"{self.name}-heir")}
        self._released, self._renewing = threading.Event(), threading.Lock()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)
        self._beaten, self._lost = 0.0, False

    def __enter__(self) -> "Lease":
        for _ in range(5):
            self._beat(self._run)
            names = set((self._run / "leases").names())
            if self._family.issuperset(holders(self._run)):
                for name in (name for name in names - self._family if name.endswith(".json")):
                    self._run.remove(f"leases/{name}")
                self._heart.start()
                return self
            self._run.remove(self.file)
            time.sleep(0.02 + secrets.randbelow(100) / 1000)
        cure = f"Wait for it, or stop it with: steelyard cancel {self._id}"
        raise InputError(f"Run {self._id} is being played. {cure}")

    def __exit__(self, *error: object) -> None:
        self._released.set()
        self._heart.join()
        with contextlib.suppress(OSError):
            self._run.impatient().remove(self.file)

    def confirm(self) -> None:
        """Call it before writing. It costs nothing unless beats were missed, as under a closed lid."""
        if time.time() - self._beaten > STALE_SECONDS / 2:
            self._renew(self._run)
        if self._lost:
            raise LeaseLost(f"Run {self._id} was resumed elsewhere, or deleted. See: steelyard runs")

    def has_heir(self) -> bool:
        return self._run.exists(f"leases/{self.name}-heir.json")

    def _beat(self, run: Folder) -> None:
        pid, now = os.getpid(), time.time()
        holder = {"machine": machine(), "pid": pid, "born": start_time(pid), "beat": now}
        run.write(self.file, json.dumps(holder).encode())
        self._beaten = now

    def _renew(self, run: Folder) -> None:
        with self._renewing:
            missed = time.time() - self._beaten > STALE_SECONDS / 2
            self._lost = self._lost or not run.exists(self.file)
            if not self._lost:
                self._beat(run)
                self._lost = missed and not self._family.issuperset(holders(run))

    def _keep_beating(self) -> None:
        while not self._released.wait(BEAT_SECONDS):
            with contextlib.suppress(OSError):
                self._renew(self._run.impatient())
