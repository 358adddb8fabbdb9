"""Hashes of Steelyard's own code. They read folders at every depth, so a file that moves stays in them."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_PLAYS_GAMES = ("core", "sims", "workers/child", "workers/jobs")
_RUNS_ON_NODES = ("core", "experiments", "results", "sims", "workers")
_IN_SNAPSHOTS = ("sims/games/", "experiments/specs/")  # A run's snapshot has its own copy of these.


@cache
def runtime_digest() -> str:
    """Return a hash of the code that stands between a game and its results."""
    return _hash_folders(_PLAYS_GAMES)[:16]


@cache
def fingerprint() -> dict[str, str]:
    """Return what two machines must share. Builds from git differ under one version, so code is hashed."""
    from importlib.metadata import version  # It is slow to import, and every child loads this module.

    return {
        "Steelyard": f"{version('steelyard')} (build {_hash_folders(_RUNS_ON_NODES)[:8]})",
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "NumPy": version("numpy"),
        "Numba": version("numba"),
    }


def is_our_code(path: Path) -> bool:
    """Return whether a file is Steelyard's own code, as opposed to a game's, a built-in one included."""
    name = path.relative_to(_PACKAGE).as_posix() if path.is_relative_to(_PACKAGE) else ""
    return name.partition("/")[0] in _RUNS_ON_NODES and not name.startswith(_IN_SNAPSHOTS)


def _hash_folders(folders: Iterable[str]) -> str:
    paths = (path for folder in folders for path in (_PACKAGE / folder).rglob("*.py"))
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in paths):
        if not name.startswith(_IN_SNAPSHOTS):
            digest.update((_PACKAGE / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
