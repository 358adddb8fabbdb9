"""Starts a private Ray on this machine, which listens only on loopback and leaves nothing behind."""

import contextlib
import logging
import os
import secrets
import shutil
import signal
import site
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import psutil

from steelyard.core.errors import SteelyardError
from steelyard.core.processes import descendants_mentioning, kill_all
from steelyard.core.variables import environment
from steelyard.workers.engines.ray import private_api
from steelyard.workers.engines.ray.janitor import janitor_for

_NO_METRICS = {"RAY_enable_metrics_collection": "0", "RAY_task_events_report_interval_ms": "0"}


def loopback_environment(folder: Path) -> dict[str, str]:
    """Prepare `folder` as Ray's home, and return the variables that keep Ray on this machine.

    Without them, Ray looks up its LAN address, reports usage and queries cloud metadata services.
    """
    # Ray asks no cloud about this machine if it finds this file in its home.
    (folder / "ray_bootstrap_config.yaml").write_text("{}", "utf-8")
    return {
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "RAY_TMPDIR": str(folder),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        # When memory runs out, Ray's monitor would end the worker. The system ends the game's process.
        "RAY_memory_monitor_refresh_ms": "0",
        # Under `uv run`, Ray would upload the current folder.
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    }


def private_folder() -> Path:
    """Make a temporary folder with a short path, because Ray's socket paths may have only 107 bytes."""
    short = sys.platform != "win32" and len(tempfile.gettempdir()) > 24
    return Path(tempfile.mkdtemp(prefix="sy-", dir="/tmp" if short else None))


@contextlib.contextmanager
def keep_sigterm_handler() -> Iterator[None]:
    """Put the program's handler of SIGTERM back after the block, since `ray.init` installs its own."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


@contextlib.contextmanager
def embedded_ray(workers: int) -> Iterator[None]:
    """Run a private Ray with this many workers, and stay connected to it within a `with` block."""
    with contextlib.ExitStack() as stack:
        folder = private_folder()
        note_started = stack.enter_context(janitor_for(folder))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        settings = loopback_environment(folder)
        home = {name: settings.pop(name) for name in ("HOME", "USERPROFILE")}
        # Python finds the user's own packages through HOME, and must go on finding them.
        stack.enter_context(environment(settings | {"PYTHONUSERBASE": site.getuserbase()} | _NO_METRICS))
        import ray

        private_api.forget_token()
        # The variable for this comes too late if the program has imported Ray already.
        stack.enter_context(private_api.lan_address(allowed=False))
        stack.callback(_stop, folder)
        stack.enter_context(keep_sigterm_handler())
        try:
            with environment(home), private_api.without_services(), keep_sigterm_handler():
                ray.init(
                    address="local",
                    num_cpus=workers,
                    num_gpus=0,
                    resources={"TPU": 0},
                    object_store_memory=100 * 2**20,
                    include_dashboard=False,
                    job_config=private_api.isolated_job_config(),
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                    **private_api.loopback_options(),
                )
        except Exception as error:
            raise SteelyardError(f"Ray did not start: {error}. Use --engine local.") from error
        note_started()
        yield


def _stop(folder: Path) -> None:
    """Shut Ray down, and kill the processes that it leaves. They are known by its private folder."""
    import ray

    mine = descendants_mentioning(str(folder), os.getpid())
    try:
        ray.shutdown()
    finally:
        kill_all(mine)
        psutil.wait_procs(mine, timeout=0.5)
