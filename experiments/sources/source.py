"""A source is where a run's files come from: the working tree, a git commit or an earlier run's snapshot.

Files go by *name*: a `/` path from the project's root, which may start with `../`. Names under `@games/`
and `@specs/` are the built-in games and the shipped specs.
"""

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PurePath

import steelyard.experiments.specs
import steelyard.sims.games
from steelyard.core.errors import InputError
from steelyard.results.format.manifest import GAMES, MAX_CLIMB, SPECS

_IN_CHECKOUT = {GAMES: "sims/games", SPECS: "experiments/specs"}
INSTALLED = {
    GAMES: Path(steelyard.sims.games.__file__).parent,
    SPECS: Path(steelyard.experiments.specs.__file__).parent,
}
_NOISE = {"__pycache__", ".git", ".steelyard", ".DS_Store"}


def join(folder: str, *relative: str) -> str:
    """Return the name of `relative` as seen from `folder`. The root's own name is empty."""
    name = posixpath.normpath(posixpath.join(folder, *relative) or ".")
    return "" if name == "." else name


def parent(name: str) -> str:
    return join(name, "..")


class Source(ABC):
    """Reads the files of one version of a project."""

    root: Path
    commit: str | None = None
    branch: str | None = None
    where = ""  # for messages, such as " at v1.2"

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """Return a file's contents, or None if there is no such file."""

    @abstractmethod
    def entries(self, name: str) -> list[str] | None:
        """Return what lies in a folder, with `/` after each folder, or None if there is no such folder."""

    def is_file(self, name: str) -> bool:
        return self.read(name) is not None

    @property
    def is_commit(self) -> bool:
        """Whether its files are a commit's, and so may differ from those in the project's folder."""
        return bool(self.where)

    @property
    def notices(self) -> list[str]:
        """What went wrong in reading it that changes no result."""
        return []

    def is_dirty(self, names: list[str]) -> bool:
        """Return whether any of these files differs from `commit`."""
        return False

    def name_of(self, written: str | PurePath, folder: str = "") -> str:
        """Return the name of a path as a user wrote it, in a file that lies in `folder`."""
        path = Path(os.path.expanduser(str(written).replace("\\", "/")))
        try:
            relative = (
                os.path.relpath(path.parent.resolve() / path.name, self.root) if path.is_absolute() else None
            )
        except ValueError:  # on another drive
            relative = "../" * (MAX_CLIMB + 1)
        name = join(folder, path.as_posix()) if relative is None else join("", Path(relative).as_posix())
        if name.split("/").count("..") > MAX_CLIMB:
            raise InputError(f"{written} lies too far from the project, {self.root}. Move it closer.")
        return name

    def show(self, name: str) -> str:
        """Return the name as the user would type it."""
        if name.startswith("@"):
            return name.partition("/")[2] + self.where
        path = Path(os.path.normpath(self.root / name))
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path) + self.where

    def unmounted(self, name: str) -> str | Path:
        """Return a name within the project, or the real path of an installed file.

        A checkout of Steelyard brings its own games and specs.
        """
        mount, _, rest = name.partition("/")
        if mount not in INSTALLED:
            return name
        return join(_IN_CHECKOUT[mount], rest) if self._is_steelyard else INSTALLED[mount] / rest

    @cached_property
    def _is_steelyard(self) -> bool:
        return self.is_file("sims/games/__init__.py") and b'name = "steelyard"' in (
            self.read("pyproject.toml") or b""
        )


class DiskSource(Source):
    """Reads the files under a folder."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, name: str) -> bytes | None:
        try:
            return self.path(name).read_bytes() if self.is_file(name) else None
        except OSError as error:
            raise InputError(
                f"{self.show(name)} cannot be read: {error.strerror}. Close it, or grant access."
            ) from None

    def is_file(self, name: str) -> bool:
        return os.path.isfile(self.path(name))

    def entries(self, name: str) -> list[str] | None:
        try:
            with os.scandir(self.path(name)) as found:
                return sorted(
                    entry.name + "/" * entry.is_dir() for entry in found if entry.name not in _NOISE
                )
        except (OSError, ValueError):
            return None

    def path(self, name: str) -> Path:
        return self.root / self.unmounted(name)


class FrozenSource(Source):
    """Reads files that are held in memory, such as a stored run's."""

    def __init__(self, files: Mapping[str, bytes | None], root: Path) -> None:
        self.files, self.root = files, root

    def read(self, name: str) -> bytes | None:
        return self.files.get(name)

    def entries(self, name: str) -> list[str] | None:
        prefix = f"{name}/" if name else ""
        below = [each.removeprefix(prefix).partition("/") for each in self.files if each.startswith(prefix)]
        return (
            sorted({head + slash for head, slash, _ in below} - {"", "../", f"{GAMES}/", f"{SPECS}/"})
            if below
            else None
        )


class Overlay(Source):
    """Reads another source with some files swapped. A file whose contents are None is taken away."""

    def __init__(self, under: Source, files: Mapping[str, bytes | None]) -> None:
        self.root, self.commit, self.branch, self.where = under.root, under.commit, under.branch, under.where
        self._under, self._files = under, files
        self._added = FrozenSource({n: data for n, data in files.items() if data is not None}, under.root)

    def read(self, name: str) -> bytes | None:
        return self._files[name] if name in self._files else self._under.read(name)

    def is_file(self, name: str) -> bool:
        return self._files[name] is not None if name in self._files else self._under.is_file(name)

    def entries(self, name: str) -> list[str] | None:
        under, added = self._under.entries(name), self._added.entries(name)
        if under is None and added is None:
            return None
        prefix = f"{name}/" if name else ""
        return sorted(
            {*(entry for entry in under or () if prefix + entry not in self._files), *(added or ())}
        )

    def is_dirty(self, names: list[str]) -> bool:
        return any(name in self._files for name in names) or self._under.is_dirty(names)
