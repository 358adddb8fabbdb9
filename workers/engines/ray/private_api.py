"""Every use of a name that Ray does not promise to keep, which is why Ray's version is held so closely.

Ray is imported only inside the functions, since it reads its variables as it is imported.
"""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import psutil

_UNWANTED_SERVICES = ("start_monitor", "start_api_server", "start_log_monitor")


@dataclass(frozen=True)
class LocalNode:
    """A Ray node that runs on this machine."""

    id: str = ""
    ip: str = ""
    gcs_address: str = ""  # This is the address of its cluster's head.
    session: str = ""  # This is the name of its cluster's session.


@dataclass(frozen=True)
class HeadReport:
    """What the head of a cluster says of the cluster."""

    cores: dict[str, float]  # This gives the cores of each live node by the node's id.
    dashboard: str  # This is host:port, or empty if the head has no dashboard.


def local_nodes() -> list[LocalNode]:
    """Find the Ray nodes on this machine, by the command lines of their raylets."""
    nodes = []
    for process in psutil.process_iter(["name"]):
        with contextlib.suppress(psutil.Error):
            if process.info["name"] in ("raylet", "raylet.exe"):
                nodes.append(_node_started_by(process.cmdline()))
    return nodes


def _node_started_by(command: list[str]) -> LocalNode:
    options = dict(word.split("=", 1) for word in command if "=" in word)
    return LocalNode(
        id=options.get("--node_id", ""),
        ip=options.get("--node_ip_address", ""),
        gcs_address=options.get("--gcs-address", ""),
        session=options.get("--session-name", ""),
    )


def ask_head(address: str, seconds: float) -> HeadReport:
    """Ask a cluster's head about the cluster without joining it. Connecting may outlast `seconds`."""
    import ray

    client = ray._raylet.GcsClient(address=address)
    nodes = client.get_all_node_info(timeout=seconds).values()
    dashboard = client.internal_kv_get(b"dashboard", b"dashboard", seconds) or b""
    alive = [node for node in nodes if node.state == node.ALIVE]
    cores = {node.node_id.hex(): node.resources_total.get("CPU", 0) for node in alive}
    return HeadReport(cores, dashboard.decode())


def require_token() -> None:
    """Raise Ray's AuthenticationError if a token is needed and this machine has none."""
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled

    ensure_token_if_auth_enabled(None, False)


def token_header() -> dict[str, str]:
    """Return the HTTP header for the token that Ray finds on this machine, if it finds one."""
    import ray

    return ray._raylet.AuthenticationTokenLoader.instance().get_token_for_http_header()


def forget_token() -> None:
    """Make Ray read its token again. It reads it only once, but a program may use several clusters."""
    ray = sys.modules.get("ray")
    if ray and not ray.is_initialized():
        ray._raylet.AuthenticationTokenLoader.instance().reset_cache()


def let_ray_print(allowed: bool) -> None:
    """Switch Ray's reports of dead workers, which go to stdout whatever `log_to_driver` says."""
    if ray := sys.modules.get("ray"):
        ray._private.worker._worker_logs_enabled = allowed


def is_ray_client() -> bool:
    """Return whether this process is connected through a ray:// address."""
    import ray

    return ray.util.client.ray.is_connected()


def isolated_job_config() -> Any:
    """Return a job config that keeps the current folder off the workers' import path.

    A game may have its own `queue.py` there. Ray leaves the folder out only for the jobs of a Ray Client.
    """
    import ray

    return ray.job_config.JobConfig(_client_job=True)


def loopback_options() -> dict[str, Any]:
    """Return the options of `ray.init` that put a new node on the loopback address."""
    return {"_node_ip_address": "127.0.0.1"}


def lan_address(allowed: bool) -> contextlib.AbstractContextManager[None]:
    """Allow or forbid, within a `with` block, that Ray replaces 127.0.0.1 by this machine's LAN address."""
    from ray._private import ray_constants

    return _replaced(ray_constants, "ENABLE_RAY_CLUSTER", allowed)


@contextlib.contextmanager
def without_services() -> Iterator[None]:
    """Make `ray.init` start no autoscaler, API server, log relay or metrics.

    A private Ray needs none of them, they are half of its start-up, and `ray.init` has no switches for them.
    """
    from ray._private import node, utils

    with contextlib.ExitStack() as stack:
        for name in _UNWANTED_SERVICES:
            stack.enter_context(_replaced(node.Node, name, lambda *_, **__: None))
        # Ray's agent loads no modules when it believes that the dashboard's libraries are missing.
        stack.enter_context(_replaced(utils, "get_dashboard_dependency_error", ImportError))
        yield


@contextlib.contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
