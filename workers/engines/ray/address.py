"""Finds the cluster that `--address` names, and the ways into it that this machine has."""

import contextlib
import socket
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.metadata import version
from urllib.parse import urlsplit

from steelyard.core.errors import InputError
from steelyard.workers.engines.ray import private_api
from steelyard.workers.engines.ray.jobs_api import TOKEN_CURE, JobsApi
from steelyard.workers.engines.ray.private_api import HeadReport, LocalNode

_FORMS = "Give the Jobs API's address, as http://head:8265, or Ray's own, as head:6379."
_ANSWER_SECONDS = 20


@dataclass(frozen=True)
class Cluster:
    """A Ray cluster that answers.

    `address` is what the user wrote. `driver_address` is for `ray.init`, and `node_ip` is the address of the
    cluster's node on this machine. Both are empty on a machine that cannot join the cluster.
    """

    address: str
    driver_address: str = ""
    node_ip: str = ""
    jobs: JobsApi | None = None
    cores: int = 0


def find_cluster(address: str) -> Cluster:
    """Return the cluster, or raise InputError within seconds. Ray would try a dead address for minutes."""
    private_api.forget_token()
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
    nodes = private_api.local_nodes()
    here = next((node for node in nodes if node.session == about["session_name"]), LocalNode())
    return Cluster(address, here.gcs_address, here.ip, jobs, jobs.cores())


def _through_gcs(address: str, place: str) -> Cluster:
    """Reach a cluster at the port of its head's control service, which Ray calls the GCS."""
    if _speaks_http(place):
        raise InputError(f"--address {address} is a web server. If it is Ray's, write http://{place}.")
    report = _ask_head(address, place)
    here = next((node for node in private_api.local_nodes() if node.id in report.cores), LocalNode())
    jobs = None
    if report.dashboard:
        host, _, port = report.dashboard.rpartition(":")
        if not here.id:
            host = place.rpartition(":")[0]
        jobs = JobsApi(f"http://{host}:{port}")
    return Cluster(address, here.gcs_address, here.ip, jobs, int(sum(report.cores.values())))


def _ask_head(address: str, place: str) -> HeadReport:
    """Ask in a thread that can be left behind, since Ray takes no time limit for connecting."""
    import ray

    answer: Future[HeadReport] = Future()

    def ask() -> None:
        try:
            answer.set_result(private_api.ask_head(place, _ANSWER_SECONDS))
        except Exception as error:
            answer.set_exception(error)

    try:
        private_api.require_token()
        threading.Thread(target=ask, daemon=True).start()
        return answer.result(_ANSWER_SECONDS)
    except ray.exceptions.AuthenticationError:
        raise InputError(f"--address {address}: the token is missing or refused. {TOKEN_CURE}") from None
    except (TimeoutError, ray.exceptions.RayError):
        raise InputError(f"--address {address}: what listens there is no Ray head. {_FORMS}") from None


def _speaks_http(place: str) -> bool:
    """Return whether a web server listens there. Ray's own port answers in HTTP/2 instead."""
    host, _, port = place.rpartition(":")
    with contextlib.suppress(OSError), socket.create_connection((host.strip("[]"), int(port)), 5) as line:
        line.sendall(b"HEAD / HTTP/1.0\r\n\r\n")
        return line.recv(5) == b"HTTP/"
    return False


def _running_here() -> str:
    """Return the address of the one cluster that has a node on this machine."""
    addresses = {node.gcs_address for node in private_api.local_nodes() if node.gcs_address}
    if len(addresses) != 1:
        raise InputError(f"--address auto: this machine is in {len(addresses)} Ray clusters. {_FORMS}")
    return addresses.pop()
