"""A client of Ray's Jobs API. Ray's own has no time limits, and lets RAY_ADDRESS overrule the address."""

import contextlib
import os
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests

from steelyard.core.errors import InputError
from steelyard.workers.engines.ray.private_api import token_header

TOKEN_CURE = (
    "Set RAY_AUTH_TOKEN to the cluster's token, or RAY_AUTH_MODE=disabled for a cluster that has none."
)
_ANSWER_SECONDS = 30


class _Session(requests.Session):
    """Sends the cluster's token with each request, but never to where a redirect points."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.auth = _add_token
        # A proxy that the environment names cannot reach this machine's loopback address.
        self.trust_env = urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1")
        # The system's certificates include a studio's own, which those of `requests` do not.
        self.verify = ssl.get_default_verify_paths().cafile or True

    def should_strip_auth(self, old_url: str, new_url: str) -> bool:
        return True


def _add_token(request: requests.PreparedRequest) -> requests.PreparedRequest:
    token = os.environ.get("RAY_AUTH_TOKEN", "").strip()
    request.headers.update({"Authorization": f"Bearer {token}"} if token else token_header())
    return request


def _describe(error: Exception) -> str:
    """Say why a request failed, without the error's own text, which may quote the token."""
    match error:
        case requests.Timeout():
            return "timed out"
        case requests.exceptions.SSLError():
            return "it has no certificate that this machine trusts"
        case requests.exceptions.ProxyError():
            return "the proxy did not connect"
        case requests.ConnectionError():
            return "no web server answers there"
    return "the answer is not Ray's"


@dataclass(frozen=True)
class JobsApi:
    """The Jobs API of one cluster. A request that fails raises InputError."""

    url: str

    def about(self) -> dict[str, Any]:
        """Return the cluster's `ray_version` and `session_name`."""
        about = self._call("/api/version")
        if not (isinstance(about, dict) and {"ray_version", "session_name"} <= about.keys()):
            raise self._unreachable("the answer is not Ray's")
        return about

    def cores(self) -> int:
        """Return the number of cores on the live nodes, or 0 if the cluster does not say."""
        with contextlib.suppress(InputError, KeyError, TypeError):
            nodes = self._call("/api/v0/nodes?limit=10000")["data"]["result"]["result"]
            return int(sum(n["resources_total"].get("CPU", 0) for n in nodes if n["state"] == "ALIVE"))
        return 0

    def submit(self, name: str, command: str) -> None:
        self._call("/api/jobs/", {"entrypoint": command, "submission_id": name})

    def has_ended(self, name: str) -> bool:
        return self._call(f"/api/jobs/{name}")["status"] in ("SUCCEEDED", "FAILED", "STOPPED")

    def output(self, name: str) -> str:
        """Return what a job printed, or else what Ray says of it."""
        return self._call(f"/api/jobs/{name}/logs")["logs"] or self._call(f"/api/jobs/{name}")["message"]

    def stop(self, name: str) -> None:
        self._call(f"/api/jobs/{name}/stop", {})

    def _call(self, path: str, body: object = None) -> Any:
        """Get `path`, or post `body` to it, and return the JSON of the answer."""
        method = "GET" if body is None else "POST"
        try:
            with _Session(self.url) as session:
                response = session.request(method, self.url + path, json=body, timeout=_ANSWER_SECONDS)
            if response.ok:
                return response.json()
        except (OSError, ValueError) as error:
            raise self._unreachable(_describe(error)) from None
        if response.status_code in (401, 403):
            raise InputError(f"--address {self.url}: the token is missing or refused. {TOKEN_CURE}")
        raise self._unreachable(f"HTTP {response.status_code}")

    def _unreachable(self, reason: object) -> InputError:
        return InputError(
            f"Ray's Jobs API does not answer at {self.url} ({reason}). Give --address the address of "
            "the head's dashboard, usually http://head:8265, or forward that port to this machine."
        )
