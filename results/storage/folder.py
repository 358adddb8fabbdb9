"""Reads and writes a folder of a store. Every write appears whole or not at all, so readers need no lock."""

import contextlib
import os
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steelyard.core.files import swap_in, temp_path

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Folder:
    """A folder whose files are named by relative paths with `/`.

    It can be pickled, to tell a worker where to write.
    """

    location: str

    def to_json(self) -> dict[str, Any]:
        """Describe the folder for a process on another machine. The description holds no credentials."""
        return asdict(self)

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Folder":
        """Return the folder that `to_json` described."""
        if data["location"].startswith("s3://"):
            from steelyard.results.storage.s3 import S3Folder

            return S3Folder(**data)
        return Folder(**data)

    def __truediv__(self, name: str) -> "Folder":
        return replace(self, location=self.path(name))

    @property
    def remote(self) -> bool:
        """Tell whether the folder is in a bucket, where `path` gives a URL in place of a file's path."""
        return "://" in self.location

    def arrow(self) -> tuple[Any, str]:
        """Return the folder's PyArrow file system, and its path there."""
        from pyarrow.fs import LocalFileSystem

        return LocalFileSystem(), self.location

    def impatient(self) -> "Folder":
        """Return the same folder, for a caller who would rather fail than wait out an outage."""
        return self

    def path(self, name: str) -> str:
        return f"{self.location}/{name}"

    def read(self, name: str) -> bytes:
        """Return the contents of a file, or raise FileNotFoundError."""
        return Path(self.path(name)).read_bytes()

    def open(self, name: str) -> Any:
        """Open a file for PyArrow to read."""
        import pyarrow as pa

        return pa.OSFile(self.path(name))

    def write(self, name: str, data: bytes) -> None:
        """Create or replace a file in one step."""
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = temp_path(target)
        try:
            temporary.write_bytes(data)
            swap_in(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)

    def link(self, name: str, source: "Folder", source_name: str) -> None:
        """Make a copy that outlives its source. Where the disk has hard links, it takes no room."""
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(source.path(source_name), target)
        except OSError:
            self.write(name, source.read(source_name))

    def exists(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def modified(self, name: str) -> float:
        """Return when a file was last written, in seconds since 1970, or raise FileNotFoundError."""
        return os.path.getmtime(self.path(name))

    def names(self) -> list[str]:
        """List what lies directly in the folder. A folder that does not exist is empty."""
        try:
            return sorted(os.listdir(self.location))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def sizes(self) -> dict[str, int]:
        """Return the size of every file at any depth, by its name."""
        sizes = {}
        for place, _, names in os.walk(self.location):
            for path in (Path(place, name) for name in names):
                with contextlib.suppress(FileNotFoundError):
                    sizes[path.relative_to(self.location).as_posix()] = path.stat().st_size
        return sizes

    def remove(self, name: str) -> None:
        """Remove a file or a whole folder, if it is there."""
        path = Path(self.path(name))
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def free_bytes(self) -> int | None:
        """Return the room that is left, or None where no limit is known."""
        path = Path(self.location)
        return shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists())).free

    def read_table(self, name: str, columns: list[str] | None = None) -> "pa.Table":
        import pyarrow.parquet as pq

        with self.open(name) as file:
            return pq.ParquetFile(file).read(columns)

    def write_table(self, name: str, table: "pa.Table") -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd")
        self.write(name, sink.getvalue().to_pybytes())
