import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from steelyard.core.variables import environment
from support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# One cache for all tests, so that each game compiles once; never the user's own, nor their store.
os.environ.setdefault("STEELYARD_CACHE", str(Path(__file__).parents[1] / ".steelyard_cache"))
os.environ.pop("STEELYARD_STORE", None)
# Otherwise `dotnet` reports its use, and looks for updates.
os.environ |= {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1"}


@pytest.fixture
def project(tmp_path):
    """An empty project folder with a store of its own."""
    return Project(tmp_path / "project")


@pytest.fixture(autouse=True)
def doctor_without_pypy(monkeypatch):
    """Keep `doctor` from timing PyPy, which takes seconds and has a test of its own."""
    monkeypatch.setattr("steelyard.verbs.doctor.pypy_timing.PROGRAMS", ())


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """Start one S3 server for all tests. It is None if SeaweedFS is not installed."""
    from support.s3_server import S3Server

    if not shutil.which("weed"):
        yield None
        return
    with S3Server(tmp_path_factory.mktemp("s3")) as started:
        yield started


@pytest.fixture
def s3(s3_server):
    """Give the S3 server, with the variables set that lead a client to it."""
    if s3_server is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("SeaweedFS's `weed` is not on PATH")
    with environment(s3_server.env):
        yield s3_server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as slow the tests that have a project, since they play runs, and those that compile the games."""
    for item in items:
        if "project" in item.fixturenames or item.path.parent == Path(__file__).with_name("games"):
            item.add_marker(pytest.mark.slow)
