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
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from steelyard.core.errors import InputError
from steelyard.core.files import cache_folder
from steelyard.experiments.sources.source import MAX_CLIMB, FrozenSource, Source
from steelyard.results.runs.run import Run, UnreadableRun

_SQLITE = b"SQLite format 3\0"


def digest_of(*things: object) -> str:
    return hashlib.sha256(json.dumps(things, sort_keys=True).encode()).hexdigest()[:32]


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
        try:
            with zipfile.ZipFile(io.BytesIO(run.folder.read("snapshot.zip"))) as archive:
                snapshot = cls(
                    {n: archive.read(_member(n)) if h else None for n, h in run.manifest.files.items()}
                )
            if snapshot.hashes == run.manifest.files:
                return snapshot
        except (OSError, KeyError, zipfile.BadZipFile):
            pass
        raise UnreadableRun(
            f"Run {run.id}: snapshot.zip is damaged or missing, so it cannot be played. Run its spec anew."
        )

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
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in self.files.items():
                if data is not None:
                    archive.writestr(zipfile.ZipInfo(_member(name)), data, zipfile.ZIP_DEFLATED, 1)
        return buffer.getvalue()

    def unpack(self) -> Path:
        """Write it into this machine's cache and return its root, which depends on the contents alone."""
        home = cache_folder() / "snapshots" / self.digest[:20]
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
            if not name.endswith("/") and not (path.is_file() and path.read_bytes() == (data or b"")):
                path.write_bytes(data or b"")
                path.chmod(0o755)  # an outside engine may be one of the files
        return root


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
