"""Programs that some tests need besides Python."""

import os
import shutil

import pytest


def need(*programs):
    """Skip the test if one is missing. In CI, which installs them all, fail."""
    if missing := [program for program in programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"not installed: {', '.join(missing)}")
