import sysconfig
from pathlib import Path

import pytest


@pytest.fixture
def site_packages(tmp_path, monkeypatch):
    """An empty folder that this process and its children take for one of installed packages."""
    base = str(tmp_path / "user")
    folder = Path(sysconfig.get_path("purelib", sysconfig.get_preferred_scheme("user"), {"userbase": base}))
    folder.mkdir(parents=True)
    monkeypatch.setenv("PYTHONUSERBASE", base)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.syspath_prepend(folder)
    return folder
