"""Keeps a store on a disk.

This does not use PyArrow's file system, which has no hard links, and whose import would delay the start of
the first child process.
"""

import contextlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from steelyard.core.files import swap_in, temp_path
from steelyard.results.storage.folder import Folder, StoredFile


class LocalFolder(Folder):
    """A folder on a disk. A file is written under a temporary name, and then renamed."""

    def arrow(self) -> tuple[Any, str]:
        from pyarrow.fs import LocalFileSystem

        return LocalFileSystem(), self.location

    def read(self, name: str) -> bytes:
        with open(self.path(name), "rb", buffering=0) as file:
            return file.read()

    def open(self, name: str) -> Any:
        import pyarrow as pa

        return pa.OSFile(self.path(name))

    def write(self, name: str, data: bytes) -> None:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = temp_path(target)
        try:
            temporary.write_bytes(data)
            swap_in(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)

    def link(self, name: str, source: Folder, source_name: str) -> None:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(source.path(source_name), target)
        except OSError:
            self.write(name, source.read(source_name))

    def exists(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def modified(self, name: str) -> float:
        return os.path.getmtime(self.path(name))

    def names(self) -> list[str]:
        try:
            return sorted(os.listdir(self.location))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def files(self) -> list[StoredFile]:
        files = []
        for place, _, names in os.walk(self.location):
            for path in (os.path.join(place, name) for name in names):
                with contextlib.suppress(FileNotFoundError):
                    name, facts = path[len(self.location) + 1 :].replace(os.sep, "/"), os.stat(path)
                    files.append(StoredFile(name, facts.st_size, (facts.st_dev, facts.st_ino or path)))
        return files

    def __truediv__(self, name: str) -> "LocalFolder":
        return LocalFolder(self.path(name))

    def sizes_of(self, below: str, names: Iterable[str]) -> dict[str, int]:
        sizes = {}
        for name in names:
            with contextlib.suppress(OSError):
                sizes[name] = os.stat(self.path(name)).st_size
        return sizes

    def remove(self, name: str) -> None:
        path = Path(self.path(name))
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def free_bytes(self) -> int | None:
        path = Path(self.location)
        return shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists())).free
