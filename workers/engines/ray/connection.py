"""Keeps a process's one connection to Ray. Runners share it, and never close one that the program made."""

import contextlib
import logging
import re
import sys
import threading
from collections.abc import Iterator

from steelyard.core.errors import InputError
from steelyard.core.variables import environment
from steelyard.workers.engines.ray import private_api
from steelyard.workers.engines.ray.address import Cluster
from steelyard.workers.engines.ray.embedded import embedded_ray, keep_sigterm_handler
from steelyard.workers.engines.ray.jobs_api import TOKEN_CURE

_DRIVER_SETTINGS = {
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Ray would end this process after 60 s without its head, even while it waits to record the run.
    "RAY_gcs_rpc_server_reconnect_timeout_s": "3600",
}
_LEAVE_SECONDS = 10
_REMOTE_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n( .*\n)*")


class _Shared:
    """The connection's state: how many use it, how it is closed, and whether its Ray is embedded."""

    lock = threading.Lock()
    users = 0
    stack = contextlib.ExitStack()
    embedded = False


@contextlib.contextmanager
def connection(cluster: Cluster | None, workers: int) -> Iterator[bool]:
    """Connect to `cluster`, and yield whether the connection is to an embedded Ray.

    With no cluster, use the Ray that the program is connected to, or else start an embedded one.
    """
    with _Shared.lock:
        if not _is_connected():
            with contextlib.ExitStack() as stack:
                stack.callback(private_api.let_ray_print, True)
                stack.enter_context(_joined(cluster) if cluster else embedded_ray(workers))
                private_api.let_ray_print(False)
                _Shared.stack, _Shared.embedded = stack.pop_all(), cluster is None
        elif cluster and not _is_current(cluster):
            raise InputError(
                f"--address {cluster.address}: this program is connected to another Ray. Call ray.shutdown() "
                'first, or play on that one with engine="ray" and no address.'
            )
        _Shared.users += 1
    try:
        yield _Shared.embedded
    finally:
        with _Shared.lock:
            _Shared.users -= 1
            if not _Shared.users:
                _Shared.embedded = False
                _Shared.stack.close()


def _is_connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _is_current(cluster: Cluster) -> bool:
    """Return whether the open connection is to this cluster."""
    import ray

    if private_api.is_ray_client():
        return cluster.driver_address.startswith("ray://")
    return ray.get_runtime_context().gcs_address == cluster.driver_address


def _leave() -> None:
    """Disconnect, in a thread that can be left behind, since Ray waits for a head that is out of reach."""
    import ray

    leaving = threading.Thread(target=ray.shutdown, daemon=True)
    leaving.start()
    leaving.join(_LEAVE_SECONDS)


@contextlib.contextmanager
def _joined(cluster: Cluster) -> Iterator[None]:
    """Join the cluster as a driver, and leave it afterwards."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(environment(_DRIVER_SETTINGS))
        import ray

        private_api.forget_token()
        if cluster.node_ip:
            on_loopback = cluster.node_ip.startswith(("127.", "::1"))
            stack.enter_context(private_api.lan_address(allowed=not on_loopback))
        is_client = cluster.driver_address.startswith("ray://")
        stack.callback(_leave)
        try:
            with keep_sigterm_handler():
                ray.init(
                    cluster.driver_address,
                    job_config=None if is_client else private_api.isolated_job_config(),
                    log_to_driver=False,
                    # Ray Client would log a lost connection, which the engine tells in its own words.
                    logging_level=logging.CRITICAL if is_client else logging.ERROR,
                )
        except Exception as error:
            cure = "Every machine needs the same Python, Ray and Steelyard."
            if isinstance(error, ray.exceptions.AuthenticationError):
                cure = TOKEN_CURE
            reason = " ".join(_REMOTE_TRACEBACK.sub("", str(error)).split()).rstrip(".")
            raise InputError(f"--address {cluster.address}: Ray did not connect: {reason}. {cure}") from None
        yield
