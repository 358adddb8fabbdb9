"""A process has at most one connection to Ray. Its labs share it, and leave a program's own one alone."""

import contextlib
import logging
import signal
import sys
import threading
from collections.abc import Iterator

from steelyard.core.errors import InputError
from steelyard.workers.engines.ray.address import Cluster
from steelyard.workers.engines.ray.embedded import embedded_ray, environment
from steelyard.workers.engines.ray.jobs_api import TOKEN_CURE, forget_token


class _Shared:
    lock = threading.Lock()
    users = 0
    stack = contextlib.ExitStack()
    embedded = False


@contextlib.contextmanager
def connection(cluster: Cluster | None, workers: int) -> Iterator[bool]:
    """To `cluster`; with none, to the program's Ray or else a private one. Gives whether it is private."""
    with _Shared.lock:
        if not _is_connected():
            with contextlib.ExitStack() as stack:
                stack.callback(_let_ray_print, True)
                stack.enter_context(_joined(cluster) if cluster else embedded_ray(workers))
                _let_ray_print(False)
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


def _let_ray_print(allowed: bool) -> None:
    """Ray tells of a dead worker on stdout, whatever `log_to_driver` says, and stdout is for results."""
    if "ray" in sys.modules:
        sys.modules["ray"]._private.worker._worker_logs_enabled = allowed


def _is_connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _is_current(cluster: Cluster) -> bool:
    import ray

    if ray.util.client.ray.is_connected():
        return cluster.driver_address.startswith("ray://")
    return ray.get_runtime_context().gcs_address == cluster.driver_address


@contextlib.contextmanager
def _joined(cluster: Cluster) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.enter_context(environment({"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}))
        import ray

        forget_token()
        constants = ray._private.ray_constants
        stack.callback(setattr, constants, "ENABLE_RAY_CLUSTER", constants.ENABLE_RAY_CLUSTER)
        if cluster.node_ip:  # or Ray puts this machine's LAN address in the place of 127.0.0.1
            constants.ENABLE_RAY_CLUSTER = not cluster.node_ip.startswith(("127.", "::1"))
        client = cluster.driver_address.startswith("ray://")  # `embedded_ray` says why others pose as one
        handler = signal.getsignal(signal.SIGTERM)
        stack.callback(ray.shutdown)
        try:
            ray.init(
                cluster.driver_address,
                job_config=None if client else ray.job_config.JobConfig(_client_job=True),
                log_to_driver=False,
                logging_level=logging.ERROR,
            )
        except Exception as error:
            cure = "Every machine needs the same Python, Ray and Steelyard."
            if isinstance(error, ray.exceptions.AuthenticationError):
                cure = TOKEN_CURE
            reason = " ".join(str(error).split()).rstrip(".")
            raise InputError(f"--address {cluster.address}: Ray did not connect: {reason}. {cure}") from None
        finally:
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, handler)
        yield
