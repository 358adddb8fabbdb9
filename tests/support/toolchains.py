"""Checks for the programs and data that some tests need besides Python."""

import os
import shutil

import pytest


def need(*programs):
    """Skip the test if a program is missing. In CI, which installs them all, fail."""
    _stop_for([program for program in programs if not shutil.which(program)])


def need_files(packages):
    """Do the same for data. `packages` maps the name of each Debian package to a path that it installs."""
    _stop_for([package for package, path in packages.items() if not os.path.exists(path)])


def _stop_for(missing):
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"not installed: {', '.join(missing)}")
