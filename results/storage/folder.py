"""A folder of a store. Every write appears whole or not at all, so no reader ever needs a lock."""

import contextlib
import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steelyard.core.files import swap_in, temp_path

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Folder:
    """Names are relative and use `/`. It can be pickled, to tell a worker where to write."""

    location: str

    def __truediv__(self, name: str) -> "Folder":
        return replace(self, location=self.path(name))

    @property
    def remote(self) -> bool:
        """Whether it lies in a bucket (see `s3.py`), where `path` gives no path that `open` would take."""
        return "://" in self.location

    def arrow(self) -> tuple[Any, str]:
        """Its PyArrow file system, and its path there."""
        from pyarrow.fs import LocalFileSystem

        return LocalFileSystem(), self.location

    def impatient(self) -> "Folder":
        """The same folder, for a caller who would rather fail than wait out an outage."""
        return self

    def path(self, name: str) -> str:
        return f"{self.location}/{name}"

    def read(self, name: str) -> bytes:
        """Raises FileNotFoundError."""
        return Path(self.path(name)).read_bytes()

    def open(self, name: str) -> Any:
        """For PyArrow to read parts of."""
        import pyarrow as pa

        return pa.OSFile(self.path(name))

    def write(self, name: str, data: bytes) -> None:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = temp_path(target)
        try:
            draft.write_bytes(data)
            swap_in(draft, target)
        finally:
            draft.unlink(missing_ok=True)

    def link(self, name: str, source: "Folder", source_name: str) -> None:
        """A copy that outlives its source, and takes no room where the disk allows it."""
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(source.path(source_name), target)
        except OSError:
            self.write(name, source.read(source_name))

    def exists(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def names(self) -> list[str]:
        """What lies directly in the folder; nothing if there is no such folder."""
        try:
            return sorted(os.listdir(self.location))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def sizes(self) -> dict[str, int]:
        """Every file at any depth."""
        sizes = {}
        for place, _, names in os.walk(self.location):
            for path in (Path(place, name) for name in names):
                with contextlib.suppress(FileNotFoundError):
                    sizes[path.relative_to(self.location).as_posix()] = path.stat().st_size
        return sizes

    def remove(self, name: str) -> None:
        """A file or a whole folder, if it is there."""
        path = Path(self.path(name))
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def free_bytes(self) -> int | None:
        """None where there is no limit to know."""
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
