"""Leaves a stored run to a driver on the cluster. `detached_driver.py` is the other side."""

import base64
import contextlib
import json
import secrets
import shlex
import sys
import time
from typing import TYPE_CHECKING, Any

from steelyard.core.code_hash import fingerprint
from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.processes import machine
from steelyard.core.variables import values_of
from steelyard.results.format.manifest import Manifest
from steelyard.results.runs.run import Run, UnreadableRun
from steelyard.results.storage.lease import Lease, holders
from steelyard.results.store import Store
from steelyard.workers.engines.ray.silence import Silence
from steelyard.workers.progress import Progress, Status

if TYPE_CHECKING:
    from steelyard.workers.engines.ray.jobs_api import JobsApi

REFUSAL = "Steelyard refuses: "  # This starts the last line of a driver that refuses its run.
_START_SECONDS = 300
_READ_RETRIES = 5
# Ray keeps a job's command. So variables travel in it masked, and their key lies in the store for a moment.
_KEY_FILE = "hand-over.key"


def hand_over(jobs: "JobsApi", store: Store, run: Run, lease: Lease, workers: int | None) -> None:
    """Start the driver, and return once it holds a lease of its own, so the run is never without one."""
    name = f"steelyard-{run.id}-{lease.name}"
    variables = values_of(name for sweep in run.manifest.sweeps for name in sweep.model.env)
    plain = json.dumps(variables).encode()
    key = secrets.token_bytes(len(plain))
    order = {
        "store": store.folder.to_json(),
        "run": run.id,
        "lease": lease.name,
        "workers": workers,
        "fingerprint": fingerprint(),
        "machine": machine(),
        "variables": _masked(plain, key).hex() if variables else "",
    }
    before, deadline = run.folder.read("run.json"), time.monotonic() + _START_SECONDS
    try:
        if variables:
            run.folder.write(_KEY_FILE, key)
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
    finally:
        if variables:
            with contextlib.suppress(OSError):
                run.folder.impatient().remove(_KEY_FILE)


def sent_variables(order: dict[str, Any], run: Run) -> dict[str, str | None]:
    """Return the values of the models' `env`. It works only until the driver has taken the run over."""
    if not order["variables"]:
        return {}
    return dict(json.loads(_masked(bytes.fromhex(order["variables"]), run.folder.read(_KEY_FILE))))


def _masked(data: bytes, key: bytes) -> bytes:
    """Hide data under a random key of the same length, or bring it back."""
    return bytes(a ^ b for a, b in zip(data, key, strict=True))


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
    goes_on = "The run goes on at the cluster, if that still reaches the store."
    next_step = f"See how it stands with: steelyard show {run.id}"

    def describe(seconds: float) -> str:
        return f"The store has not answered this machine for {seconds:.0f} s. {goes_on} Still trying."

    try:
        with Silence(progress, describe) as silence:
            while holders(run.folder):
                _tell(_read_patiently(run).manifest, progress)
                silence.heard()
                time.sleep(1)
            ended = _read_patiently(run)
    except KeyboardInterrupt:
        try:
            run.folder.impatient().write("cancel", b"")
        except OSError:
            cure = f"Stop it later with: steelyard cancel {run.id}"
            raise SteelyardError(
                f"The store cannot be reached to cancel run {run.id}. {goes_on} {cure}"
            ) from None
        raise
    except OSError as error:
        lost = f"This machine has lost the store, so it no longer follows run {run.id} ({error.strerror})."
        raise SteelyardError(f"{lost} {goes_on} {next_step}") from None
    for notice in ended.manifest.job_notices:
        progress.notice(notice)
    return ended


def _tell(manifest: Manifest, progress: Progress) -> None:
    for notice in manifest.job_notices:
        progress.notice(notice)
    done, speed = manifest.played + manifest.reused, manifest.played / (manifest.seconds or 1)
    left = (manifest.planned - done) / speed if speed else None
    progress.update(Status("playing", done, manifest.planned, speed, left))


def _read_patiently(run: Run) -> Run:
    """Open a run again. A read may fail for a moment while the driver rewrites its manifest."""
    for _ in range(_READ_RETRIES):
        with contextlib.suppress(UnreadableRun, OSError):
            return Run(run.folder, Run(run.folder.impatient()).manifest)
        time.sleep(1)
    return Run(run.folder)
