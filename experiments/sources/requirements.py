"""Reads a requirements file, with the files that it names, so that another machine can install the same."""

import os
import posixpath
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from steelyard.core.errors import InputError
from steelyard.core.text import decode
from steelyard.experiments.sources.snapshot import digest_of
from steelyard.experiments.sources.source import DiskSource, Source, join, parent

_FROM_ANYWHERE = "@packages"  # In a snapshot, this folder holds what was named by an absolute path.
_ARCHIVES = (".whl", ".tar.gz", ".zip")
_NOT_SOURCE = re.compile(r"\..*|build/|dist/|node_modules/|.*\.egg-info/")
_FLAGS = {"requirement": "r", "constraint": "c", "find-links": "f", "editable": "e"}
_OPTION = re.compile(rf"(?:-([rcfe])|--({'|'.join(_FLAGS)})\b)[=\s]*(.+)")
# This splits a line into "name @", what may be a path, and the extras, markers and hashes that follow.
_PACKAGE = re.compile(r"([\w.\[\], -]+@\s*)?(.*?)((?:\[[\w, -]*\])?(?:\s*;.*|\s+--.*)?)")


class Line(NamedTuple):
    """A line for the installer. If it names a local file or folder, its `name` stands between two texts."""

    before: str
    name: str = ""
    after: str = ""


class Requirements:
    """Holds the lines of a requirements file and of those that it includes, and all the local files."""

    def __init__(self, source: Source, name: str) -> None:
        self._source = source
        self.lines: list[Line] = []
        self.constraints: list[Line] = []
        self.files: dict[str, bytes] = {}  # by snapshot name
        self._add_list(source, name, name, self.lines)

    def _add_list(self, source: Source, path: str, name: str, lines: list[Line]) -> None:
        if name in self.files:
            return
        if (data := source.read(path)) is None:
            raise InputError(f"{source.show(path)} does not exist. Paths start at the file that names them.")
        self.files[name] = data
        for text in _lines_of(decode(data).text, source.show(path)):
            self._add_line(text, name, lines)

    def _add_line(self, text: str, file: str, lines: list[Line]) -> None:
        if option := _OPTION.fullmatch(text):
            flag, text_after = option[1] or _FLAGS[option[2]], option[3].strip("\"'")
        else:
            flag, text_after = "", text
        before, written, after = "", text_after, ""
        if flag in ("", "e") and (package := _PACKAGE.fullmatch(text_after)):
            before, written, after = package[1] or "", package[2], package[3]
        if not _is_local(written, is_path=bool(flag)):
            lines.append(Line(text))
            return
        source, path, name = self._locate(written, file)
        if flag in ("r", "c"):
            self._add_list(source, path, name, self.constraints if flag == "c" else lines)
        elif flag == "f":
            archives = [entry for entry in source.entries(path) or () if entry.endswith(_ARCHIVES)]
            if not archives:
                raise InputError(
                    f"{self._source.show(file)} names {written}, which holds no wheels. Add them."
                )
            self._keep(source, {join(name, entry): join(path, entry) for entry in archives})
            lines.append(Line("--find-links ", name or "."))
        elif source.is_file(path):
            self._keep(source, {name: path})
            lines.append(Line(before, name, after))
        elif not name or file.startswith(f"{name}/"):
            # The game's own code comes from its snapshot, so of its project only the needs are installed.
            self._add_list(source, join(path, "pyproject.toml"), join(name, "pyproject.toml"), lines)
        else:
            self._keep(source, {join(name, each): join(path, each) for each in _files_under(source, path)})
            lines.append(Line(before, name, after))

    def _locate(self, written: str, file: str) -> tuple[Source, str, str]:
        """Return the source that holds a path, its name there, and its name in the snapshot.

        As in pip, a relative path may start at the file or at the project. What a commit lacks, such as a
        folder of wheels that git ignores, comes from the disk.
        """
        if written.startswith("file:"):
            from urllib.request import url2pathname

            written = url2pathname(urlsplit(written).path)
        written = written.replace("\\", "/")
        disk = DiskSource(self._source.root)
        if re.match(r"/|~|\w:", written):
            name = join(_FROM_ANYWHERE, digest_of(written)[:8], posixpath.basename(written.rstrip("/")))
            places = [(self._source, name, name), (disk, Path(os.path.expanduser(written)).as_posix(), name)]
        else:
            names = [self._source.name_of(written, folder) for folder in (parent(file), "")]
            places = [(source, name, name) for source in (self._source, disk) for name in names]
        for source, path, name in places:
            if source.is_file(path) or source.entries(path) is not None:
                return source, path, name
        raise InputError(f"{self._source.show(file)} names {written}, which does not exist. Check the path.")

    def _keep(self, source: Source, paths: dict[str, str]) -> None:
        self.files |= {name: source.read(path) or b"" for name, path in paths.items()}


def _lines_of(text: str, shown: str) -> list[str]:
    """Return the lines without comments, or the dependencies of a pyproject.toml."""
    if ".toml" in shown:
        try:
            return list(tomllib.loads(text).get("project", {}).get("dependencies", ()))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{shown}: {error}.") from None
    joined = re.sub(r"\\\r?\n", " ", text)
    return [line for each in joined.splitlines() if (line := re.sub(r"(^|\s)#.*", "", each).strip())]


def _is_local(written: str, *, is_path: bool) -> bool:
    if written.startswith("file:"):
        return True
    if "://" in written or "${" in written or written.startswith("-"):
        return False
    return (
        is_path or written.startswith(".") or written.endswith(_ARCHIVES) or bool(set(written) & set("/\\"))
    )


def _files_under(source: Source, folder: str) -> Iterator[str]:
    """Yield the files of a package's source folder, by their paths within it."""
    entries = source.entries(folder) or []
    for entry in () if "pyvenv.cfg" in entries else entries:
        if _NOT_SOURCE.fullmatch(entry):
            continue
        if entry.endswith("/"):
            yield from (entry + each for each in _files_under(source, join(folder, entry)))
        else:
            yield entry
