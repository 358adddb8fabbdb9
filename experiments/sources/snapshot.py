"""A snapshot is a frozen copy of the files that a run needs, named by a hash of their contents."""

import contextlib
import hashlib
import io
import json
import os
import secrets
import shutil
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path

from steelyard.core.cache import SHARED_FILES, SNAPSHOTS, use_entry
from steelyard.core.errors import InputError
from steelyard.core.files import cache_folder, swap_in, temp_path
from steelyard.experiments.sources.source import MAX_CLIMB, FrozenSource, Source
from steelyard.results.runs.packs import DAMAGED_ZIP, PACKS, add_pack, open_pack
from steelyard.results.runs.run import Run, UnreadableRun
from steelyard.results.storage.folder import Folder

_SQLITE = b"SQLite format 3\0"
_PACK_BYTES = 128 * 1024  # Less than this is not worth a pack.
_MOST_MIXED_PACKS = 128


def digest_of(*things: object) -> str:
    return hashlib.sha256(json.dumps(things, sort_keys=True).encode()).hexdigest()[:32]


def cache_entry(digest: str) -> Path:
    """Return the folder of the cache in which the snapshot with this digest is unpacked."""
    return cache_folder() / SNAPSHOTS / digest[:20]


class Snapshot:
    """Holds files by name. A name with no contents is one that a model saw in a folder but never opened."""

    def __init__(self, files: Mapping[str, bytes | None]) -> None:
        self.files = dict(sorted(files.items()))

    @classmethod
    def take(cls, source: Source, names: Iterable[str], unopened: Iterable[str] = ()) -> "Snapshot":
        files = {name: source.read(name) for name in names}
        for name, data in list(files.items()):
            if data and data.startswith(_SQLITE):
                files[name] = _whole_database(data, source.read(f"{name}-wal"))
                files.pop(f"{name}-wal", None)
                files.pop(f"{name}-shm", None)
        return cls(dict.fromkeys(unopened) | files)

    @classmethod
    def of_run(cls, run: Run) -> "Snapshot":
        manifest = run.manifest
        with contextlib.suppress(OSError, KeyError, *DAMAGED_ZIP):
            archives = [zipfile.ZipFile(io.BytesIO(run.folder.read("snapshot.zip")))]
            archives += [open_pack(run.folder, pack) for pack in manifest.packs]
            members = {name: archive.read(name) for archive in archives for name in archive.namelist()}
            snapshot = cls(
                {n: members[_member(n)] if digest else None for n, digest in manifest.files.items()}
            )
            if snapshot.hashes == manifest.files:
                return snapshot
        what, cure = "snapshot.zip", "Run its spec anew."
        if manifest.packs:
            what = f"snapshot.zip or a file of {PACKS}/"
            cure = f"Run its spec anew. If it was copied from a bucket, copy that store's {PACKS}/ too."
        raise UnreadableRun(f"Run {run.id}: {what} is damaged or missing, so it cannot be played. {cure}")

    @cached_property
    def hashes(self) -> dict[str, str]:
        return {
            name: "" if data is None else hashlib.sha256(data).hexdigest()
            for name, data in self.files.items()
        }

    @cached_property
    def digest(self) -> str:
        return digest_of(self.hashes)

    def as_source(self, root: Path) -> Source:
        return FrozenSource(self.files, root)

    def to_zip(self) -> bytes:
        """Return a zip of the files that are in no pack."""
        return self._zip(name for name in self.files if name not in self._packed)

    def store_packs(self, run: Folder) -> list[str]:
        """Give a new run the packs of this snapshot, and return their names."""
        for pack, names in self._packs.items():
            add_pack(run, pack, partial(self._zip, names))
        return list(self._packs)

    @cached_property
    def _packs(self) -> dict[str, list[str]]:
        """The files of each pack, by its name. An edit to one file changes one pack.

        A large file is a pack by itself. If the small ones add up to much, their names share them out.
        """
        sizes = {name: len(data) for name, data in self.files.items() if data}
        groups = [[name] for name, size in sizes.items() if size >= _PACK_BYTES]
        small = [name for name, size in sizes.items() if size < _PACK_BYTES]
        filled = min(sum(sizes[name] for name in small) // _PACK_BYTES, _MOST_MIXED_PACKS)
        if filled > 1:
            count = 1 << (filled.bit_length() - 1)  # As a power of two it seldom changes.
            mixed = defaultdict(list)
            for name in small:
                mixed[zlib.crc32(name.encode(errors="replace")) % count].append(name)
            groups += mixed.values()
        return {digest_of({name: self.hashes[name] for name in names}): names for names in groups}

    @cached_property
    def _packed(self) -> set[str]:
        return {name for names in self._packs.values() for name in names}

    def _zip(self, names: Iterable[str]) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name in names:
                if (data := self.files[name]) is not None:
                    archive.writestr(zipfile.ZipInfo(_member(name)), data, zipfile.ZIP_DEFLATED, 1)
        return buffer.getvalue()

    def unpack(self, user: int | None = None) -> Path:
        """Write it into this machine's cache and return its root, which depends on the contents alone.

        It stays there for as long as the process with the id `user` lives, by default this one.
        """
        home = cache_entry(self.digest)
        use_entry(home, user)
        if not home.exists():
            temporary = home.with_name(f"{home.name}.{secrets.token_hex(4)}")
            try:
                self._write(temporary)
                os.rename(temporary, home)
            except OSError:
                if not home.exists():  # else another process was first
                    raise
            finally:
                shutil.rmtree(temporary, ignore_errors=True)
        return self._write(home)  # mends what a game, or a cache cleaner, has changed

    def _write(self, home: Path) -> Path:
        root = home.joinpath(*"_" * MAX_CLIMB)  # deep enough for names that start with ../
        root.mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            path = Path(os.path.normpath(root / name))
            if not path.is_relative_to(home):
                raise InputError(f"The snapshot names a file outside itself: {name}. Run its spec anew.")
            (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            if name.endswith("/") or _holds(path, data or b""):
                continue
            if data and name in self._packed:
                _link(path, data, cache_folder() / SHARED_FILES / digest_of(name, self.hashes[name]))
            else:
                _put(path, data or b"")
        return root


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def _put(path: Path, data: bytes) -> None:
    """Replace a file, and leave alone any other link to it."""
    temporary = temp_path(path)
    temporary.write_bytes(data)
    temporary.chmod(0o755)  # An outside engine may be one of the files.
    swap_in(temporary, path)


def _link(path: Path, data: bytes, shared: Path) -> None:
    """Make `path` a hard link to the `shared` copy of `data`. If that fails, `path` becomes that copy."""
    with contextlib.suppress(OSError):
        if _holds(shared, data):
            return _replace_by_link(path, shared)
    _put(path, data)
    with contextlib.suppress(OSError):  # Not every disk has hard links.
        shared.parent.mkdir(exist_ok=True)
        _replace_by_link(shared, path)


def _replace_by_link(path: Path, source: Path) -> None:
    temporary = temp_path(path)
    try:
        os.link(source, temporary)
        swap_in(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _whole_database(data: bytes, log: bytes | None) -> bytes:
    """Return an SQLite database with the changes that wait in its write-ahead log.

    A copy of the log would not do, since the first worker to close the database would take it away.
    """
    if not log:
        return data
    import sqlite3

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "database")
        path.write_bytes(data)
        Path(folder, "database-wal").write_bytes(log)
        # The game will report a damaged database, in the place where it reads it.
        with contextlib.suppress(sqlite3.DatabaseError), contextlib.closing(sqlite3.connect(path)) as copy:
            copy.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return path.read_bytes()


def _member(name: str) -> str:
    return name.replace("../", "@up/") if name.startswith("../") else name
