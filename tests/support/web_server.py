"""Serves HTTP on loopback, with answers that a test chooses."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _read_body(request):
    if request.headers["Transfer-Encoding"] != "chunked":
        return request.rfile.read(int(request.headers.get("Content-Length", 0)))
    body = b""
    while size := int(request.rfile.readline(), 16):
        body += request.rfile.read(size)
        request.rfile.readline()
    request.rfile.readline()
    return body


@contextlib.contextmanager
def web_server(answer):
    """Yield the URL of a server that answers with `answer(request)`: a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def respond(self):
            self.body = _read_body(self)
            status, headers, body = answer(self)
            with contextlib.suppress(ConnectionError):
                self.send_response_only(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body)

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
