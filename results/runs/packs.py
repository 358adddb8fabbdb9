"""Keeps the bulk of large snapshots once for a whole store.

A pack is a zip of some of a snapshot's files, named by a hash of them. The store has one copy of each. On a
disk, each run's folder also has a hard link to that copy, so the folder stays whole and takes no more room.
"""

import contextlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Container
from dataclasses import replace
from pathlib import Path

from steelyard.results.storage.folder import Folder

PACKS = "snapshot-packs"
DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError)
_PACK_FILE = re.compile(r"([0-9a-f]{32})\.zip")


def add_pack(run: Folder, pack: str, make: Callable[[], bytes]) -> None:
    """Give a new run a pack. `make` returns its contents, and is called only if the store lacks them."""
    store, name = _store_of(run), _file_of(pack)
    if run.remote:
        if not store.exists(name):
            store.write(name, make())
        return
    Path(run.path(PACKS)).mkdir(parents=True, exist_ok=True)
    # The store's copy may be missing or damaged, or have as many links as a file can: 1,024 on Windows.
    with contextlib.suppress(OSError, *DAMAGED_ZIP):
        with zipfile.ZipFile(store.path(name)) as archive:
            is_intact = archive.testzip() is None
        if is_intact:
            return os.link(store.path(name), run.path(name))
    store.write(name, make())
    run.link(name, store, name)


def open_pack(run: Folder, pack: str) -> zipfile.ZipFile:
    """Open one of a run's packs, or raise FileNotFoundError."""
    name = _file_of(pack)
    holder = run if run.exists(name) else _store_of(run)
    return zipfile.ZipFile(io.BytesIO(holder.read(name)))


def unused_packs(store: Folder, used: Container[str]) -> list[str]:
    """Return the store's files of the packs that are not `used`."""
    files = filter(None, map(_PACK_FILE.fullmatch, (store / PACKS).names()))
    return [_file_of(file[1]) for file in files if file[1] not in used]


def _file_of(pack: str) -> str:
    return f"{PACKS}/{pack}.zip"


def _store_of(run: Folder) -> Folder:
    return replace(run, location=run.location.rsplit("/", 2)[0])
