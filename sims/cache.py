"""The folder for what can be made again: unpacked snapshots and compiled games."""

import hashlib
import os
from functools import cache
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("STEELYARD_CACHE"):
        return Path(chosen).resolve()
    from platformdirs import user_cache_path

    return user_cache_path("steelyard", appauthor=False).resolve()


@cache
def runtime_digest() -> str:
    """A hash of the code that stands between a game and its results."""
    here = Path(__file__).parent
    digest = hashlib.sha256()
    for path in sorted([*here.glob("*.py"), *here.glob("compiler/*.py")]):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
