"""Defines what a folder of a store can do, whether it is on a disk or in a bucket."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa


class StoredFile(NamedTuple):
    """A file of a folder. Hard links to one file have one `identity`."""

    name: str
    size: int
    identity: object


@dataclass(frozen=True)
class Folder(ABC):
    """A folder whose files are named by relative paths with `/`.

    Every write appears whole or not at all, so readers need no lock. A folder can be pickled, to tell a
    worker where to write.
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
        from steelyard.results.storage.local import LocalFolder

        return LocalFolder(**data)

    def __truediv__(self, name: str) -> "Folder":
        return replace(self, location=self.path(name))

    @property
    def remote(self) -> bool:
        """Tell whether the folder is in a bucket, where `path` gives a URL in place of a file's path."""
        return "://" in self.location

    @abstractmethod
    def arrow(self) -> tuple[Any, str]:
        """Return the folder's PyArrow file system, and its path there."""

    def impatient(self) -> "Folder":
        """Return the same folder, for a caller who would rather fail than wait out an outage."""
        return self

    def path(self, name: str) -> str:
        return f"{self.location}/{name}"

    @abstractmethod
    def read(self, name: str) -> bytes:
        """Return the contents of a file, or raise FileNotFoundError."""

    @abstractmethod
    def open(self, name: str) -> Any:
        """Open a file for PyArrow to read."""

    @abstractmethod
    def write(self, name: str, data: bytes) -> None:
        """Create or replace a file in one step."""

    @abstractmethod
    def link(self, name: str, source: "Folder", source_name: str) -> None:
        """Make a copy that outlives its source. Where the disk has hard links, it takes no room."""

    @abstractmethod
    def exists(self, name: str) -> bool:
        """Tell whether there is a file or a folder of this name."""

    @abstractmethod
    def modified(self, name: str) -> float:
        """Return when a file was last written, in seconds since 1970, or raise FileNotFoundError."""

    @abstractmethod
    def names(self) -> list[str]:
        """List what lies directly in the folder. A folder that does not exist is empty."""

    @abstractmethod
    def files(self) -> list[StoredFile]:
        """List the files at any depth."""

    def sizes(self) -> dict[str, int]:
        """Return the size of every file at any depth, by its name."""
        return {file.name: file.size for file in self.files()}

    def sizes_of(self, below: str, names: Iterable[str]) -> dict[str, int]:
        """Return the size of at least those of the files that exist. They all lie in the folder `below`."""
        return {f"{below}/{name}": size for name, size in (self / below).sizes().items()}

    @abstractmethod
    def remove(self, name: str) -> None:
        """Remove a file or a whole folder, if it is there."""

    @abstractmethod
    def free_bytes(self) -> int | None:
        """Return the room that is left, or None where no limit is known."""

    def read_table(self, name: str, columns: list[str] | None = None) -> "pa.Table":
        import pyarrow.parquet as pq

        with self.open(name) as file:
            return pq.ParquetFile(file).read(columns)

    def write_table(self, name: str, table: "pa.Table") -> None:
        with self.table_writer(name) as add:
            add(table)

    @contextlib.contextmanager
    def table_writer(self, name: str) -> Iterator[Callable[["pa.Table"], None]]:
        """Give a function to call with each piece of a table. The file appears at the end of the block."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        sink, writers = pa.BufferOutputStream(), list[pq.ParquetWriter]()
        with contextlib.ExitStack() as stack:

            def add(piece: "pa.Table") -> None:
                if not writers:
                    writers.append(
                        stack.enter_context(pq.ParquetWriter(sink, piece.schema, compression="zstd"))
                    )
                writers[0].write_table(piece)

            yield add
        self.write(name, sink.getvalue().to_pybytes())
