"""Records which entries of the cache are in use, so that the others can be removed while games are played.

An entry is a file or folder `KIND/NAME` of the cache. Each can be made again from a run or from a project.
"""

import contextlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from steelyard.core.files import cache_folder
from steelyard.core.processes import is_alive, machine, start_time

if TYPE_CHECKING:
    from filelock import BaseFileLock

SNAPSHOTS = "snapshots"
SHARED_FILES = "snapshot-files"  # Unpacked snapshots hold hard links to these.
# STEELYARD_CACHE may name a folder that holds other things too, so only these kinds are ever removed.
_KINDS = (SNAPSHOTS, "compiled", "environments", "launches")
_USERS, _TRASH = "entry-users", "entry-trash"
_FOREIGN_USE_SECONDS = 7 * 86_400  # Whether a process of another machine lives cannot be seen from here.


def use_entry(entry: Path, pid: int | None = None) -> None:
    """Keep an entry for as long as a process lives, by default this one. Call this before looking at it."""
    pid = pid or os.getpid()
    users = _users_of(entry)
    with _lock():
        users.mkdir(parents=True, exist_ok=True)
        for user in users.iterdir():
            if not _is_live(user):
                user.unlink()
        user = users / f"{pid}-{secrets.token_hex(4)}"
        user.write_text(json.dumps([machine(), pid, start_time(pid)]), "utf-8")


def unused_entries(is_stale: Callable[[Path, float], bool]) -> Iterator[Path]:
    """Yield the entries that no process uses and that `is_stale`, given each with its last time of use."""
    for kind in _KINDS:
        for entry in sorted((cache_folder() / kind).glob("*/")):
            with contextlib.suppress(FileNotFoundError):
                last_use = max(path.stat().st_mtime for path in (entry, _users_of(entry)) if path.exists())
                if is_stale(entry, last_use) and not _is_in_use(entry):
                    yield entry


def remove_entry(entry: Path) -> None:
    """Remove an entry unless it has come into use. It goes in one step, so no half of it is ever found."""
    trash = cache_folder() / _TRASH
    with _lock(), contextlib.suppress(OSError):  # Windows refuses to move what a program has open.
        if not _is_in_use(entry):
            trash.mkdir(exist_ok=True)
            entry.rename(trash / secrets.token_hex(8))
            shutil.rmtree(_users_of(entry), ignore_errors=True)


def empty_trash() -> None:
    """Free the room of the removed entries, and of the shared files that no snapshot links to any more."""
    shutil.rmtree(cache_folder() / _TRASH, ignore_errors=True)
    for file in (cache_folder() / SHARED_FILES).glob("*"):
        with contextlib.suppress(OSError):
            if file.stat().st_nlink == 1:
                file.unlink()


def _users_of(entry: Path) -> Path:
    return cache_folder() / _USERS / f"{entry.parent.name}-{entry.name}"


def _is_in_use(entry: Path) -> bool:
    return any(map(_is_live, _users_of(entry).glob("*")))


def _is_live(user: Path) -> bool:
    try:
        where, pid, born = json.loads(user.read_bytes())
        if where == machine():
            return is_alive(pid, born)
        return time.time() - user.stat().st_mtime < _FOREIGN_USE_SECONDS
    except (FileNotFoundError, ValueError):
        return False


def _lock() -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(cache_folder() / "entries.lock")
