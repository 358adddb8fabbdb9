"""The cache folder, and how a file is replaced whole."""

import os
import secrets
import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass


def cache_folder() -> Path:
    if chosen := os.environ.get("STEELYARD_CACHE"):
        return Path(chosen).resolve()
    from platformdirs import user_cache_path

    return user_cache_path("steelyard", appauthor=False).resolve()


UNFINISHED = ".unfinished"


def temp_path(target: Path) -> Path:
    return target.with_name(f"{target.name}.{secrets.token_hex(4)}{UNFINISHED}")


def swap_in(draft: Path, target: Path) -> None:
    """Rename over `target`. Windows refuses for as long as a reader has it open, so try for a moment."""
    for _ in range(20):
        try:
            return os.replace(draft, target)
        except PermissionError:
            time.sleep(0.05)
    os.replace(draft, target)
