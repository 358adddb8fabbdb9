"""Leaves a stored run to a job on the cluster, which then is its driver. `job.py` is the other side."""

import base64
import contextlib
import json
import shlex
import sys
import time
from typing import Any

from steelyard.core.code_hash import fingerprint
from steelyard.core.errors import InputError, SteelyardError
from steelyard.results.runs.run import Run
from steelyard.results.storage.lease import Lease, holders, machine
from steelyard.results.store import Store
from steelyard.workers.engines.ray.address import Cluster
from steelyard.workers.engines.ray.jobs_api import JobsApi
from steelyard.workers.progress import Progress, Status

REFUSAL = "Steelyard refuses: "  # starts the job's last line
_START_SECONDS = 300


def jobs_of(cluster: Cluster | None) -> JobsApi:
    """Raises InputError unless a job can be left there."""
    if cluster is None:
        raise InputError("--detach leaves the run to a cluster. Name one: --address http://head:8265")
    if cluster.jobs is None:
        why = "--detach" if cluster.driver_address else "A machine that is no node of the cluster"
        raise InputError(
            f"--address {cluster.address}: {why} needs Ray's Jobs API. Start the head with its dashboard, "
            "and give that address: http://head:8265"
        )
    cluster.jobs.about()
    return cluster.jobs


def hand_over(jobs: JobsApi, store: Store, run: Run, lease: Lease, workers: int | None) -> None:
    """Returns once the job holds a lease of its own, so the run is never without one."""
    name = f"steelyard-{run.id}-{lease.name}"
    order = {
        "store": vars(store.folder),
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
                    return  # it has done its work already
                raise InputError(_refusal(jobs.output(name)))
            if time.monotonic() > deadline:
                raise InputError(f"The job {name} did not start in {_START_SECONDS} s. See {jobs.url}")
            time.sleep(0.3)
    except BaseException:
        with contextlib.suppress(SteelyardError):
            jobs.stop(name)
        raise


def _command(order: dict[str, Any]) -> str:
    """A job gets a bare shell, whose `python` need not be the one that Ray was started with."""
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
