"""What `--address` names: a cluster that answers, and the ways into it that this machine has."""

import contextlib
import socket
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import psutil

from steelyard.core.errors import InputError
from steelyard.workers.engines.ray.jobs_api import TOKEN_CURE, JobsApi, forget_token

_FORMS = "Give the Jobs API's address, as http://head:8265, or Ray's own, as head:6379."
_ANSWER_SECONDS = 20


@dataclass(frozen=True)
class Cluster:
    address: str  # as the user wrote it
    driver_address: str = ""  # for `ray.init`, which works only on one of the cluster's own machines
    node_ip: str = ""  # that of the node on this machine
    jobs: JobsApi | None = None
    cores: int = 0


def find_cluster(address: str) -> Cluster:
    """Raises InputError within seconds. Left to itself, Ray would try a dead address for minutes."""
    forget_token()
    written = _running_here() if address == "auto" else address.strip()
    try:
        url = urlsplit(written if "://" in written else f"gcs://{written}")
        port = url.port or {"http": 80, "https": 443}.get(url.scheme)
    except ValueError:
        raise InputError(f'--address "{address}" is no address. {_FORMS}') from None
    if "@" in url.netloc:
        raise InputError("--address takes no password. Set RAY_AUTH_TOKEN to the cluster's token.")
    if url.scheme not in ("gcs", "http", "https", "ray") or not url.hostname or not port:
        raise InputError(f'--address "{address}" is no address. {_FORMS}')
    try:
        socket.create_connection((url.hostname, port), timeout=5).close()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        cure = "Check the host and the port, and that `ray start --head` is running there."
        raise InputError(f"--address {address}: no Ray cluster can be reached ({reason}). {cure}") from None
    if url.scheme == "ray":
        return Cluster(address, written)
    return _through_gcs(address, url.netloc) if url.scheme == "gcs" else _through_jobs(address, written)


def _through_jobs(address: str, url: str) -> Cluster:
    jobs = JobsApi(url.rstrip("/"))
    about = jobs.about()
    if about["ray_version"] != version("ray"):
        raise InputError(
            f"--address {address}: version mismatch. The cluster has Ray {about['ray_version']}, and this "
            f"machine {version('ray')}. Install the same Steelyard and Ray on both."
        )
    here = next((node for node in _local_nodes() if node.get("session-name") == about["session_name"]), {})
    return Cluster(address, here.get("gcs-address", ""), here.get("node_ip_address", ""), jobs, jobs.cores())


def _through_gcs(address: str, place: str) -> Cluster:
    import ray

    answer: Future[tuple[list[Any], bytes | None]] = Future()

    def ask() -> None:
        try:
            client = ray._raylet.GcsClient(address=place)
            nodes = list(client.get_all_node_info(timeout=_ANSWER_SECONDS).values())
            answer.set_result((nodes, client.internal_kv_get(b"dashboard", b"dashboard", _ANSWER_SECONDS)))
        except Exception as error:
            answer.set_exception(error)

    if _speaks_http(place):
        raise InputError(f"--address {address} is a web server. If it is Ray's, write http://{place}.")
    try:
        ray._private.authentication.authentication_token_setup.ensure_token_if_auth_enabled(None, False)
        threading.Thread(target=ask, daemon=True).start()
        nodes, dashboard = answer.result(_ANSWER_SECONDS)
    except ray.exceptions.AuthenticationError:
        raise InputError(f"--address {address}: the token is missing or refused. {TOKEN_CURE}") from None
    except (TimeoutError, ray.exceptions.RayError):
        raise InputError(f"--address {address}: what listens there is no Ray head. {_FORMS}") from None
    alive = {node.node_id.hex(): node for node in nodes if node.state == node.ALIVE}
    here = next((node for node in _local_nodes() if node.get("node_id") in alive), {})
    jobs = None
    if dashboard:
        host, _, port = dashboard.decode().rpartition(":")
        jobs = JobsApi(f"http://{host if here else place.rpartition(':')[0]}:{port}")
    cores = int(sum(node.resources_total.get("CPU", 0) for node in alive.values()))
    return Cluster(address, here.get("gcs-address", ""), here.get("node_ip_address", ""), jobs, cores)


def _speaks_http(place: str) -> bool:
    """Ray's own port greets a caller at once, in HTTP/2. A web server waits to be asked."""
    host, _, port = place.rpartition(":")
    with contextlib.suppress(OSError), socket.create_connection((host.strip("[]"), int(port)), 5) as line:
        line.sendall(b"HEAD / HTTP/1.0\r\n\r\n")
        return line.recv(5) == b"HTTP/"
    return False


def _running_here() -> str:
    addresses = {node["gcs-address"] for node in _local_nodes() if "gcs-address" in node}
    if len(addresses) != 1:
        raise InputError(f"--address auto: this machine is in {len(addresses)} Ray clusters. {_FORMS}")
    return addresses.pop()


def _local_nodes() -> list[dict[str, str]]:
    """The options of each Ray node on this machine."""
    nodes = []
    for process in psutil.process_iter(["name"]):
        with contextlib.suppress(psutil.Error):
            if process.info["name"] in ("raylet", "raylet.exe"):
                options = (word.removeprefix("--").partition("=") for word in process.cmdline())
                nodes.append({name: value for name, _, value in options})
    return nodes
