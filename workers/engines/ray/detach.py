"""Leaves a stored run to a driver on the cluster. `detached_driver.py` is the other side."""

import base64
import contextlib
import json
import shlex
import sys
import time
from typing import TYPE_CHECKING, Any

from steelyard.core.code_hash import fingerprint
from steelyard.core.errors import InputError, SteelyardError
from steelyard.results.runs.run import Run
from steelyard.results.storage.lease import Lease, holders, machine
from steelyard.results.store import Store
from steelyard.workers.progress import Progress, Status

if TYPE_CHECKING:
    from steelyard.workers.engines.ray.jobs_api import JobsApi

REFUSAL = "Steelyard refuses: "  # This starts the last line of a driver that refuses its run.
_START_SECONDS = 300


def hand_over(jobs: "JobsApi", store: Store, run: Run, lease: Lease, workers: int | None) -> None:
    """Start the driver, and return once it holds a lease of its own, so the run is never without one."""
    name = f"steelyard-{run.id}-{lease.name}"
    order = {
        "store": store.folder.to_json(),
        "run": run.id,
        "lease": lease.name,
        "workers": workers,
        "fingerprint": fingerprint(),
        "machine": machine(),
    }
    before, deadline = run.folder.read("run.json"), time.monotonic() + _START_SECONDS
    try:
        jobs.submit(name, _command(order))
        while not lease.has_heir():
            if jobs.has_ended(name):
                if run.folder.read("run.json") != before:
                    return  # It has done its work already.
                raise InputError(_refusal(jobs.output(name)))
            if time.monotonic() > deadline:
                raise InputError(f"The job {name} did not start in {_START_SECONDS} s. See {jobs.url}")
            time.sleep(0.3)
    except BaseException:
        with contextlib.suppress(SteelyardError):
            jobs.stop(name)
        raise


def _command(order: dict[str, Any]) -> str:
    """Return the driver's shell command. That shell's `python` need not be the one that started Ray."""
    text = base64.urlsafe_b64encode(json.dumps(order).encode()).decode()
    absent = f"{REFUSAL}Version mismatch: the head node's `python` has no Steelyard, or an older one."
    cure = "Install the same there, and start Ray with that environment activated."
    return (
        f"for python in python python3 {shlex.quote(sys.executable)}; do "
        f'"$python" -P -c "import steelyard.workers.engines.ray.jobs_api" 2>/dev/null && '
        f'exec "$python" -P -m steelyard.workers.detached_driver {text}; done; '
        f"echo {shlex.quote(f'{absent} {cure}')}; exit 2"
    )


def _refusal(output: str) -> str:
    said = [line.removeprefix(REFUSAL) for line in output.splitlines() if line.startswith(REFUSAL)]
    return said[-1] if said else f"The job ended before it took up the run:\n{output.strip()[-1500:]}"


def follow(run: Run, progress: Progress) -> Run:
    """Wait for a run that is played elsewhere. An interrupt cancels it, as it would a run played here."""
    try:
        while holders(run.folder):
            manifest = Run(run.folder).manifest
            done, speed = manifest.played + manifest.reused, manifest.played / (manifest.seconds or 1)
            left = (manifest.planned - done) / speed if speed else None
            progress.update(Status("playing", done, manifest.planned, speed, left))
            time.sleep(1)
    except KeyboardInterrupt:
        run.folder.impatient().write("cancel", b"")
        raise
    return Run(run.folder)
