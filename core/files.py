"""Finds the cache folder, and replaces a file in one step."""

import os
import secrets
import time
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("STEELYARD_CACHE"):
        return Path(chosen).resolve()
    from platformdirs import user_cache_path

    return user_cache_path("steelyard", appauthor=False).resolve()


def temp_path(target: Path) -> Path:
    """Return an unused name beside `target`, under which its next contents can be written."""
    return target.with_name(f"{target.name}.{secrets.token_hex(4)}.unfinished")


def swap_in(temporary: Path, target: Path) -> None:
    """Rename `temporary` to `target`. Windows refuses while a reader has it open, so try for a moment."""
    for _ in range(20):
        try:
            return os.replace(temporary, target)
        except PermissionError:
            time.sleep(0.05)
    os.replace(temporary, target)
