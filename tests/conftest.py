import os
from pathlib import Path

import pytest
from hypothesis import settings

from support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# One cache for all tests, so that each game compiles once; never the user's own, nor their store.
os.environ.setdefault("STEELYARD_CACHE", str(Path(__file__).parents[1] / ".steelyard_cache"))
os.environ.pop("STEELYARD_STORE", None)


@pytest.fixture
def project(tmp_path):
    """An empty project folder with a store of its own."""
    return Project(tmp_path / "project")
