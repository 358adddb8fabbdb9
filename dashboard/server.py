"""Starts Streamlit. This is the only module that uses names which Streamlit does not document."""

import contextlib
import ipaddress
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path

from steelyard.core.errors import InputError
from steelyard.results.store import Store

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_DOWNLOAD_SECONDS = 30  # A browser has at least this long to fetch a file that was made for it.
_STREAMLIT_OPTIONS = {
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


def serve(store: Store, host: str, port: int, allow_code: bool) -> None:
    """Serve the store's dashboard until Ctrl-C or SIGTERM."""
    location = store.folder.location
    address = _free_address(host, port)
    os.environ["STEELYARD_STORE"] = location
    message = f"The dashboard of {location} is at http://{_host_in_url(host)}:{port} (Ctrl-C ends it)."
    if not (allow_code or address.is_loopback):
        message += " It only reads, since others can reach it. --allow-code lets them launch and replay."
    our_handler = signal.getsignal(signal.SIGTERM)
    threading.Thread(target=_announce, args=(address, port, message, our_handler), daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        _run_streamlit(streamlit_arguments(host, address, port, allow_code))


def streamlit_arguments(host: str, address: Address, port: int, allow_code: bool) -> list[str]:
    """Return Streamlit's command line. Flags outrank any configuration that the user has for other apps."""
    options = _STREAMLIT_OPTIONS | {"server.address": str(address), "server.port": str(port)}
    # A web page can point a name of its own at loopback, so only our own names are answered there.
    names = dict.fromkeys([host, str(address), "localhost"] if address.is_loopback else ["*"])
    return [
        "run",
        str(Path(__file__).with_name("app.py")),
        *(f"--{name}={value}" for name, value in options.items()),
        *(f"--server.allowedHosts={name}" for name in names),
        "--",
        *(["--allow-code"] if allow_code or address.is_loopback else []),
    ]


def _free_address(host: str, port: int) -> Address:
    """Return the host's address, after checking that the port is free there."""
    try:
        family, _, _, _, place = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise InputError(f'--host "{host}" is no known name. Give an address of this machine.') from None
    try:
        socket.create_server(place[:2], family=family).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"Cannot serve on {_host_in_url(host)}:{port}: {reason}. "
            f"Choose another port, such as --port {port % 65535 + 1}, or another --host."
        ) from None
    return ipaddress.ip_address(place[0])


def _host_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _announce(address: Address, port: int, message: str, our_handler: object) -> None:
    """Print the message once the server answers and has taken over SIGTERM, so that it can end cleanly."""
    while signal.getsignal(signal.SIGTERM) is our_handler:
        time.sleep(0.05)
    while True:
        with contextlib.suppress(OSError):
            socket.create_connection(("localhost" if address.is_unspecified else str(address), port)).close()
            return print(message, file=sys.stderr, flush=True)
        time.sleep(0.2)


def _run_streamlit(arguments: list[str]) -> None:
    """Run Streamlit in this process, so that no server outlives the command."""
    from streamlit import net_util
    from streamlit.web import cli

    # To judge a request from a foreign page, Streamlit would ask outside services for this machine's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    keep_downloads_until_fetched()
    with cli.main.make_context("streamlit", arguments) as context:
        cli.main.invoke(context)


def keep_downloads_until_fetched() -> None:
    """Make Streamlit clear away its unused files seldom.

    It clears after each redraw of any visitor's page, and a download is gone after two clearings. On a page
    that follows the store, those can come between the click and the browser's request for the file.
    """
    from streamlit.runtime.media_file_manager import MediaFileManager

    clear, last = MediaFileManager.remove_orphaned_files, time.monotonic()

    def clear_if_due(self: MediaFileManager) -> None:
        nonlocal last
        if time.monotonic() - last >= _DOWNLOAD_SECONDS:
            last = time.monotonic()
            clear(self)

    MediaFileManager.remove_orphaned_files = clear_if_due  # type: ignore[method-assign]
