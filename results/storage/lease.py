"""Records who is playing a run. At most one process holds its lease, and a dead holder is noticed."""

import contextlib
import json
import os
import secrets
import threading
import time

from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.processes import is_alive, machine, start_time
from steelyard.results.storage.folder import Folder

BEAT_SECONDS = 10
STALE_SECONDS = 60


def holders(run: Folder) -> list[str]:
    """Return the file names of the run's live leases."""
    leases = run / "leases"
    names = _lease_names(leases)
    live = [name for name in names if _is_live(leases, name)]
    if names and not live and _lease_names(leases) != names:
        return holders(run)  # The run may have been handed over while its leases were being read.
    return live


def _lease_names(leases: Folder) -> list[str]:
    return [name for name in leases.names() if name.endswith(".json")]


def _is_live(leases: Folder, name: str) -> bool:
    try:
        holder = json.loads(leases.read(name))
        if holder["machine"] == machine():
            return is_alive(holder["pid"], holder["born"])
        return _is_recent(holder["beat"])
    except FileNotFoundError:
        return False
    except (ValueError, KeyError, TypeError):
        # A damaged lease may still have a holder, who would have written it within the last few beats.
        with contextlib.suppress(FileNotFoundError):
            return _is_recent(leases.modified(name))
        return False


def _is_recent(beat: float) -> bool:
    return time.time() - beat < STALE_SECONDS


class LeaseLost(SteelyardError):
    """Another driver has taken the run over, so this one must write nothing more."""


class Lease:
    """The right to write to a run, held within a `with` block and renewed by a thread.

    Each claimant writes its own file and then looks for others, so two can never both see none. The winner
    removes the files of the dead. A holder that was only asleep finds its file gone, and gives way.

    To hand a run over, the new driver takes a lease that is the `heir_of` the one still held.
    """

    def __init__(self, run: Folder, heir_of: str = "") -> None:
        self.name = f"{heir_of}-heir" if heir_of else secrets.token_hex(6)
        self.file = f"leases/{self.name}.json"  # This path is relative to the run's folder.
        self._run = run
        self._id = run.location.rpartition("/")[2]
        # These leases are no rivals: this one, the one that it inherits from, and its heir.
        self._family = {f"{name}.json" for name in (self.name, heir_of, f"{self.name}-heir")}
        self._released = threading.Event()
        self._renewing = threading.Lock()
        self._heartbeat = threading.Thread(target=self._keep_beating, daemon=True)
        self._last_beat = 0.0
        self._lost = False

    def __enter__(self) -> "Lease":
        for _ in range(5):
            self._beat(self._run)
            names = set(_lease_names(self._run / "leases"))
            if self._family.issuperset(holders(self._run)):
                for name in names - self._family:
                    self._run.remove(f"leases/{name}")
                self._heartbeat.start()
                return self
            self._run.remove(self.file)
            time.sleep(0.02 + secrets.randbelow(100) / 1000)
        cure = f"Wait for it, or stop it with: steelyard cancel {self._id}"
        raise InputError(f"Run {self._id} is being played. {cure}")

    def __exit__(self, *error: object) -> None:
        self._released.set()
        self._heartbeat.join()
        with contextlib.suppress(OSError):
            self._run.impatient().remove(self.file)

    def confirm(self) -> None:
        """Raise LeaseLost if the lease is no longer held. Call this before each write.

        It costs nothing unless beats were missed, as when a laptop has slept.
        """
        if self._has_missed_beats():
            self._renew(self._run)
        if self._lost:
            raise LeaseLost(f"Run {self._id} was resumed elsewhere, or deleted. See: steelyard runs")

    def has_heir(self) -> bool:
        return self._run.exists(f"leases/{self.name}-heir.json")

    def _has_missed_beats(self) -> bool:
        return time.time() - self._last_beat > STALE_SECONDS / 2

    def _beat(self, run: Folder) -> None:
        pid, now = os.getpid(), time.time()
        holder = {"machine": machine(), "pid": pid, "born": start_time(pid), "beat": now}
        run.write(self.file, json.dumps(holder).encode())
        self._last_beat = now

    def _renew(self, run: Folder) -> None:
        with self._renewing:
            missed = self._has_missed_beats()
            self._lost = self._lost or not run.exists(self.file)
            if not self._lost:
                self._beat(run)
                self._lost = missed and not self._family.issuperset(holders(run))

    def _keep_beating(self) -> None:
        while not self._released.wait(BEAT_SECONDS):
            with contextlib.suppress(OSError):
                self._renew(self._run.impatient())
