"""Reads from a real S3 server, through a proxy that chooses the worst moment for a rewrite or a refusal."""

import http.client
import json
from urllib.parse import urlsplit

import numpy as np
import pytest

from steelyard.core.variables import environment
from steelyard.results.storage.lease import Lease, holders
from steelyard.results.storage.s3 import open_bucket
from steelyard.results.store import Store
from support.made_runs import made_run
from support.web_server import web_server

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]


class Proxy:
    """Passes requests on to the server. Each GET first takes the next of `before_get`, and calls it.

    If that call returns an answer, the GET gets this answer in place of the server's.
    """

    def __init__(self, server):
        self.place = urlsplit(server.env["AWS_ENDPOINT_URL"]).netloc
        self.before_get = []
        self.suffix = ""  # Only a GET of a name that ends so is held up.

    def answer(self, request):
        is_read = request.command == "GET" and "?" not in request.path
        is_read = is_read and request.path.endswith(self.suffix)
        if is_read and self.before_get and (answer := self.before_get.pop(0)()):
            return answer
        connection = http.client.HTTPConnection(self.place, timeout=60)
        connection.request(request.command, request.path, request.body, _unchunked(request.headers))
        response = connection.getresponse()
        headers = _unchunked(response.headers)
        body = response.read()
        connection.close()
        return response.status, headers, body


def _unchunked(headers):
    return {name: value for name, value in headers.items() if name.lower() != "transfer-encoding"}


@pytest.fixture
def proxy(s3):
    return Proxy(s3)


@pytest.fixture
def folder(s3, proxy):
    with web_server(proxy.answer) as url, environment({"AWS_ENDPOINT_URL_S3": url}):
        yield open_bucket(s3.new_store())


@pytest.mark.parametrize("new", [b'{"played": 1000000}', b'{"played": 1}', b'{"played": 999}', b""])
def test_a_file_that_is_replaced_during_a_read_is_read_whole(folder, proxy, new):
    folder.write("run.json", b'{"played": 500}')
    proxy.before_get = [lambda: folder.write("run.json", new)]
    assert folder.read("run.json") == new


def test_a_file_that_is_removed_during_a_read_is_not_found(folder, proxy):
    folder.write("run.json", b"{}")
    proxy.before_get = [lambda: folder.remove("run.json")]
    with pytest.raises(FileNotFoundError):
        folder.read("run.json")


def test_a_file_that_never_keeps_still_is_an_error_and_no_torn_read(folder, proxy):
    folder.write("run.json", b"1")
    proxy.before_get = [lambda n=n: folder.write("run.json", b"1" * n) for n in range(2, 100)]
    with pytest.raises(OSError, match="rewritten"):
        folder.read("run.json")


def test_a_summary_that_is_replaced_during_a_query_is_read_whole(folder, proxy, tmp_path):
    later = made_run(tmp_path, {"knight": {"gold": np.arange(1000) / 7}, "witch": {"gold": np.ones(1000)}})
    run = made_run(Store(folder), {"knight": {"gold": np.ones(2)}, "witch": {"gold": np.ones(2)}})
    manifest = json.loads(run.folder.read("run.json")) | {"status": "running"}
    run.folder.write("run.json", json.dumps(manifest).encode())
    proxy.suffix = "summary.parquet"
    proxy.before_get = [lambda: run.folder.write("summary.parquet", later.folder.read("summary.parquet"))]
    assert Store(folder).sql("SELECT n FROM summary")["n"].to_pylist() == [1000, 1000]


def test_a_lease_that_is_renewed_during_a_read_is_live(folder, proxy):
    with Lease(folder) as lease:
        longer = json.dumps(json.loads(folder.read(lease.file)), indent=2).encode()
        proxy.before_get = [lambda: folder.write(lease.file, longer)]
        assert holders(folder)
        folder.write(lease.file, b'{"machine": "a lap')
        assert holders(folder)


@pytest.mark.parametrize("code", [None, "TooManyRequests", "Throttling"])
def test_a_server_that_asks_for_fewer_requests_is_asked_again(folder, proxy, code):
    body = f"<Error><Code>{code}</Code><Message>Wait.</Message></Error>".encode() if code else b""
    data = bytes(1000)  # The error's body must fit the buffer that PyArrow has made for the file.
    folder.write("run.json", data)
    proxy.before_get = [lambda: (429, {}, body)] * 3  # PyArrow itself makes at most three attempts.
    assert folder.read("run.json") == data


def test_a_refusal_is_not_asked_again(folder, proxy):
    folder.write("run.json", b"{}")
    proxy.before_get = [lambda: (403, {}, b"")]
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        folder.read("run.json")
