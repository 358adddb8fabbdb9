import inspect
import ipaddress
import signal
import socket
import sys
from pathlib import Path

import psutil
import pytest

from steelyard.dashboard import server
from steelyard.dashboard.server import streamlit_arguments
from support.pages import served


def test_streamlit_still_has_the_undocumented_names_that_the_server_uses():
    from streamlit import net_util
    from streamlit.web import cli
    from streamlit.web.server import server_util

    assert "run" in cli.main.commands
    for name in ("get_external_ip", "get_internal_ip"):
        assert callable(getattr(net_util, name))
        # Replacing the function helps only while Streamlit looks it up in that module.
        assert f"net_util.{name}" in inspect.getsource(server_util)


def test_a_download_outlasts_redraws_and_is_cleared_away_later(monkeypatch):
    from streamlit.runtime.media_file_manager import MediaFileManager
    from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

    # Setting it to itself has it put back after the test.
    monkeypatch.setattr(MediaFileManager, "remove_orphaned_files", MediaFileManager.remove_orphaned_files)
    server.keep_downloads_until_fetched()
    files = MediaFileManager(MemoryMediaFileStorage("/media"))
    made = Path(files.execute_deferred(files.add_deferred(lambda: b"1,2", "text/csv", "1"))).stem
    for _ in range(5):
        files.remove_orphaned_files()
    assert files.read_file(made).content == b"1,2"
    monkeypatch.setattr(server, "_DOWNLOAD_SECONDS", 0)
    for _ in range(2):
        files.remove_orphaned_files()
    assert files.read_file(made) is None


@pytest.mark.skipif(sys.platform == "win32", reason="these signals cannot be sent there")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_listens_on_loopback_alone_and_ends_cleanly(project, number):
    with served(project) as (process, port):
        sockets = psutil.Process(process.pid).net_connections()
        assert [tuple(s.laddr) for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", port)]
        process.send_signal(number)
        assert process.wait(120) == 0
        assert "Traceback" not in process.stderr.read()


def test_a_busy_port_is_a_clear_error(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = project.cli("dashboard", "--port", port, code=2).stderr
    assert f"127.0.0.1:{port}" in said and "--port" in said


@pytest.mark.parametrize(
    ("host", "flag", "allowed"),
    [("127.0.0.1", False, True), ("::1", False, True), ("0.0.0.0", False, False), ("0.0.0.0", True, True)],
)
def test_code_runs_only_on_loopback_or_with_the_flag(host, flag, allowed):
    arguments = streamlit_arguments(host, ipaddress.ip_address(host), 8501, flag)
    assert ("--allow-code" in arguments) == allowed
    assert ("--server.allowedHosts=*" in arguments) == (host == "0.0.0.0")
    assert "--browser.gatherUsageStats=false" in arguments
