"""Ray's Jobs API. Ray's own client has no time limits, and lets RAY_ADDRESS overrule the address given."""

import contextlib
import http.client
import json
import os
import sys
import urllib.error
import urllib.request
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from steelyard.core.errors import InputError

TOKEN_CURE = (
    "Set RAY_AUTH_TOKEN to the cluster's token, or RAY_AUTH_MODE=disabled for a cluster that has none."
)
_ANSWER_SECONDS = 30


def forget_token() -> None:
    """Ray reads its token once a process, but one program may use several clusters in turn."""
    if "ray" in sys.modules and not sys.modules["ray"].is_initialized():
        sys.modules["ray"]._raylet.AuthenticationTokenLoader.instance().reset_cache()


def _authorization() -> dict[str, str]:
    if token := os.environ.get("RAY_AUTH_TOKEN", "").strip():
        return {"Authorization": f"Bearer {token}"}
    import ray

    return ray._raylet.AuthenticationTokenLoader.instance().get_token_for_http_header()


@dataclass(frozen=True)
class JobsApi:
    url: str

    def about(self) -> dict[str, Any]:
        about = self._call("/api/version")
        if not (isinstance(about, dict) and {"ray_version", "session_name"} <= about.keys()):
            raise self._unreachable("the answer is not Ray's")
        return about

    def cores(self) -> int:
        """0 if it does not say."""
        with contextlib.suppress(InputError, KeyError, TypeError):
            nodes = self._call("/api/v0/nodes?limit=10000")["data"]["result"]["result"]
            return int(sum(n["resources_total"].get("CPU", 0) for n in nodes if n["state"] == "ALIVE"))
        return 0

    def submit(self, name: str, command: str) -> None:
        self._call("/api/jobs/", {"entrypoint": command, "submission_id": name})

    def has_ended(self, name: str) -> bool:
        return self._call(f"/api/jobs/{name}")["status"] in ("SUCCEEDED", "FAILED", "STOPPED")

    def output(self, name: str) -> str:
        return self._call(f"/api/jobs/{name}/logs")["logs"] or self._call(f"/api/jobs/{name}")["message"]

    def stop(self, name: str) -> None:
        self._call(f"/api/jobs/{name}/stop", {})

    def _call(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"})
        for name, value in _authorization().items():
            request.add_unredirected_header(name, value)
        local = urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if local else None))
        try:
            with opener.open(request, timeout=_ANSWER_SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            if error.code in (401, 403):
                raise InputError(
                    f"--address {self.url}: the token is missing or refused. {TOKEN_CURE}"
                ) from None
            raise self._unreachable(f"HTTP {error.code}") from None
        except OSError as error:
            raise self._unreachable(getattr(error, "reason", error)) from None
        except (ValueError, http.client.HTTPException):  # its text may quote the token
            raise self._unreachable("the answer is not Ray's") from None

    def _unreachable(self, reason: object) -> InputError:
        return InputError(
            f"Ray's Jobs API does not answer at {self.url} ({reason}). Give --address the address of "
            "the head's dashboard, usually http://head:8265, or forward that port to this machine."
        )
