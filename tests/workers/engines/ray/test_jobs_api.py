import json
import socket

import pytest

from steelyard.core.errors import InputError
from steelyard.workers.engines.ray import jobs_api
from steelyard.workers.engines.ray.jobs_api import JobsApi
from support.cluster import free_port
from support.web_server import web_server

TOKEN = "5ec2e7" * 8
ABOUT = {"ray_version": "2", "session_name": "one"}


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)


def test_the_token_goes_to_the_cluster_past_any_proxy_and_follows_no_redirect(monkeypatch):
    sent = []

    def answer(request):
        sent.append(request.headers["Authorization"])
        if request.path == "/api/version":
            return 302, {"Location": "/moved"}, b""
        return 200, {}, json.dumps(ABOUT).encode()

    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with web_server(answer) as url:
        assert JobsApi(url).about() == ABOUT
    assert sent == [f"Bearer {TOKEN}", None]


@pytest.mark.parametrize(
    ("status", "token", "words"),
    [
        (401, TOKEN, "token is missing or refused"),
        (500, TOKEN, "HTTP 500"),
        (200, TOKEN, "the answer is not Ray's"),
        (200, f"{TOKEN}\nsecond line", "does not answer"),
    ],
)
def test_no_message_quotes_the_token(monkeypatch, status, token, words):
    monkeypatch.setenv("RAY_AUTH_TOKEN", token)
    with web_server(lambda _: (status, {}, TOKEN.encode())) as url:
        with pytest.raises(InputError, match=words) as refusal:
            JobsApi(url).about()
    assert TOKEN not in str(refusal.value)


def test_a_silent_server_is_given_up(monkeypatch):
    monkeypatch.setattr(jobs_api, "_ANSWER_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(InputError, match="timed out"):
        JobsApi(f"http://127.0.0.1:{server.getsockname()[1]}").about()
