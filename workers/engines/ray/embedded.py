"""A private Ray on this machine: on loopback only, silent, and gone afterwards."""

import contextlib
import logging
import os
import secrets
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from steelyard.core.errors import SteelyardError
from steelyard.core.processes import descendants_mentioning, kill_all
from steelyard.workers.engines.ray.jobs_api import forget_token

_NO_METRICS = {"RAY_enable_metrics_collection": "0", "RAY_task_events_report_interval_ms": "0"}


def loopback_environment(folder: Path) -> dict[str, str]:
    """Without these, Ray looks up its LAN address, reports usage and queries cloud metadata services."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}", "utf-8")  # found through HOME: "this is no cloud"
    return {
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "RAY_TMPDIR": str(folder),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_memory_monitor_refresh_ms": "0",  # it ends the worker, where the system ends the game's process
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or under `uv run` it uploads the current folder
    }


def private_folder() -> Path:
    """Short, because Ray's socket paths may have only 107 bytes."""
    short = sys.platform != "win32" and len(tempfile.gettempdir()) > 24
    return Path(tempfile.mkdtemp(prefix="sy-", dir="/tmp" if short else None))


@contextlib.contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})


@contextlib.contextmanager
def embedded_ray(workers: int) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        folder = private_folder()
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        settings = loopback_environment(folder)
        home = {name: settings.pop(name) for name in ("HOME", "USERPROFILE")}
        # Python finds the user's own packages through HOME, and must go on finding them.
        stack.enter_context(environment(settings | {"PYTHONUSERBASE": _user_base()} | _NO_METRICS))
        import ray

        forget_token()
        constants = sys.modules["ray._private.ray_constants"]
        constants.ENABLE_RAY_CLUSTER = False  # type: ignore[attr-defined]  # in case Ray was imported before
        stack.callback(_stop, folder)
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, handler := signal.getsignal(signal.SIGTERM))
        try:
            with environment(home), _without_services():
                ray.init(
                    address="local",
                    _node_ip_address="127.0.0.1",
                    num_cpus=workers,
                    num_gpus=0,
                    resources={"TPU": 0},
                    object_store_memory=100 * 2**20,
                    include_dashboard=False,
                    # Or workers import from the current folder, where a game may have its own `queue.py`.
                    job_config=ray.job_config.JobConfig(_client_job=True),
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                )
        except Exception as error:
            raise SteelyardError(f"Ray did not start: {error}. Use --engine local.") from error
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
        yield


@contextlib.contextmanager
def _without_services() -> Iterator[None]:
    """A private Ray needs no autoscaler, API server, log relay or metrics, which are half of its start-up.

    `ray.init` has no switches for them, which is one reason why Ray's version is held so closely.
    """
    from ray._private import node, utils

    unwanted = ("start_monitor", "start_api_server", "start_log_monitor")
    changes: list[tuple[object, str, object]] = [
        (node.Node, name, lambda *_, **__: None) for name in unwanted
    ]
    changes.append((utils, "get_dashboard_dependency_error", ImportError))  # so its agent loads no modules
    with contextlib.ExitStack() as stack:
        for owner, name, replacement in changes:
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        yield


def _user_base() -> str:
    import site

    return site.getuserbase()


def _stop(folder: Path) -> None:
    """Ray's processes all carry its private folder in their environment or their command."""
    import ray

    mine = descendants_mentioning(str(folder))
    try:
        ray.shutdown()
    finally:
        kill_all(mine)
        psutil.wait_procs(mine, timeout=0.5)
