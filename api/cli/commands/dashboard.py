import contextlib
import ipaddress
import os
import signal
import socket
import sys
import threading
import time
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from steelyard.cli import options as o
from steelyard.core.errors import InputError

_SETTINGS = {
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "server.baseUrlPath": "",
    "server.enableCORS": "true",
    "server.enableXsrfProtection": "true",
    "server.enableStaticServing": "false",
    "browser.gatherUsageStats": "false",
    "logger.hideWelcomeMessage": "true",
    "logger.level": "error",
    "runner.magicEnabled": "false",
    "client.toolbarMode": "viewer",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "theme.light.primaryColor": "#0072B2",
    "theme.dark.primaryColor": "#2B8FCB",
}


def dashboard(
    port: Annotated[
        int, Option("--port", metavar="N", min=1, max=65535, help="The port to serve on.")
    ] = 8501,
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Beyond loopback, the dashboard only reads.")
    ] = "127.0.0.1",
    allow_code: Annotated[
        bool, Option("--allow-code", help="Let visitors launch and replay, whatever the host.")
    ] = False,
    store: o.StorePath = None,
) -> None:
    """Browse, compare and launch runs in a browser."""
    from steelyard.results.store import open_store

    location = open_store(store).folder.location
    address = _claim(host, port)
    os.environ["STEELYARD_STORE"] = location
    ready = f"The dashboard of {location} is at http://{_in_url(host)}:{port} (Ctrl-C ends it)."
    if not (allow_code or address.is_loopback):
        ready += " It only reads, since others can reach it. --allow-code lets them launch and replay."
    threading.Thread(
        target=_announce, args=(address, port, ready, signal.getsignal(signal.SIGTERM)), daemon=True
    ).start()
    with contextlib.suppress(KeyboardInterrupt):
        _serve(streamlit_arguments(host, address, port, allow_code))


Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def streamlit_arguments(host: str, address: Address, port: int, allow_code: bool) -> list[str]:
    """Flags outrank any Streamlit configuration that the user has for other apps."""
    app = find_spec("steelyard.dashboard.app")
    assert app and app.origin
    settings = _SETTINGS | {"server.address": str(address), "server.port": str(port)}
    # A web page can point a name of its own at loopback, so only our own names are answered there.
    names = dict.fromkeys([host, str(address), "localhost"] if address.is_loopback else ["*"])
    return [
        "run",
        app.origin,
        *(f"--{name}={value}" for name, value in settings.items()),
        *(f"--server.allowedHosts={name}" for name in names),
        "--",
        *["--allow-code"] * (allow_code or address.is_loopback),
    ]


def _claim(host: str, port: int) -> Address:
    """The host's address, once the port has proved to be free there."""
    try:
        family, _, _, _, place = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise InputError(f'--host "{host}" is no known name. Give an address of this machine.') from None
    try:
        socket.create_server(place[:2], family=family).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"Cannot serve on {_in_url(host)}:{port}: {reason}. "
            f"Choose another port, such as --port {port % 65535 + 1}, or another --host."
        ) from None
    return ipaddress.ip_address(place[0])


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _announce(address: Address, port: int, ready: str, our_handler: object) -> None:
    """Once the server answers, and would end in good order."""
    while signal.getsignal(signal.SIGTERM) is our_handler:
        time.sleep(0.05)
    while True:
        with contextlib.suppress(OSError):
            socket.create_connection(("localhost" if address.is_unspecified else str(address), port)).close()
            return print(ready, file=sys.stderr, flush=True)
        time.sleep(0.2)


def _serve(arguments: list[str]) -> None:
    """In this process, so that no server outlives the command. Streamlit takes over Ctrl-C and SIGTERM."""
    from streamlit import net_util
    from streamlit.web import cli

    # To judge a request from a foreign page, Streamlit would ask outside services for this machine's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    with cli.main.make_context("streamlit", arguments) as context:
        cli.main.invoke(context)
