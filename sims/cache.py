"""The folder for what can be made again: unpacked snapshots and compiled games."""

import os
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("STEELYARD_CACHE"):
        return Path(chosen).resolve()
    from platformdirs import user_cache_path

    return user_cache_path("steelyard", appauthor=False).resolve()
