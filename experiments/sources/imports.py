"""Finds the files that a Python model imports, by reading its source and never by running it."""

import ast
import contextlib
import importlib.util
import os
import re
import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from urllib.parse import urlsplit

from steelyard.core.errors import InputError
from steelyard.core.packages import origins
from steelyard.experiments.sources.interpreter import Interpreter
from steelyard.experiments.sources.source import GAMES, Source, join, parent

GAMES_PACKAGE = "steelyard.sims.games"
_VERSIONED = {"steelyard", "numpy", "numba"}  # every key holds their versions
_ENDINGS = ("/__init__.py", *EXTENSION_SUFFIXES, ".py")  # Python looks for a module in this order.


class Imports:
    """Follows imports from file to file. `roots` gains the folders of the packages that it finds."""

    def __init__(self, source: Source, roots: list[str], python: Interpreter | None = None) -> None:
        """`python` is the model's own, if it has one."""
        self._source, self._python = source, python
        self._versioned = set() if python else _VERSIONED
        self.roots = list(dict.fromkeys(roots))
        self.files: set[str] = set()
        self.installed: set[str] = set()  # third-party packages
        self.own_installed: set[str] = set()  # These are the project's, but run only as they are installed.
        self._seen: set[str] = set()

    @property
    def packages(self) -> set[str]:
        """The top-level names of all that is imported."""
        return {module.partition(".")[0] for module in self._seen}

    def add_module(self, module: str) -> bool:
        """Add a module, the packages above it, and all they import. Return whether the project has it."""
        steps = module.split(".")
        if module.startswith(f"{GAMES_PACKAGE}."):
            return self._add_steps(GAMES, steps[3:])
        if steps[0] == "steelyard" or module in self._seen:
            return False
        self._seen.add(module)
        root = next((root for root in self.roots if self._holds(root, steps)), None)
        if root is None and steps[0] not in sys.stdlib_module_names and steps[0] not in self._versioned:
            root = self._elsewhere(steps)
        return root is not None and self._add_steps(root, steps)

    def add_file(self, name: str) -> bool:
        """Add a file and all that it imports. Return whether there is such a file."""
        if name in self.files or (data := self._source.read(name)) is None:
            return name in self.files
        self.files.add(name)
        imports, literals = _scan(data) if name.endswith(".py") else ((), ())
        for level, module in imports:
            if level:
                self._add_steps(join(parent(name), *[".."] * (level - 1)), module.split("."))
            else:
                self.add_module(module)
        if name.startswith(f"{GAMES}/"):  # a user's data files are found by watching the game instead
            self.files.update(n for text in literals if self._source.is_file(n := join(parent(name), text)))
        return True

    def _holds(self, root: str, steps: list[str]) -> bool:
        stems = [join(root, *steps[:count]) for count in range(1, len(steps) + 1)]
        return any(self._source.is_file(stem + end) for stem in stems for end in _ENDINGS)

    def _add_steps(self, folder: str, steps: list[str]) -> bool:
        found = False
        for step in steps:
            folder = join(folder, step)
            found = any(self.add_file((folder + end).removeprefix("/")) for end in _ENDINGS)
        return found

    def _elsewhere(self, steps: list[str]) -> str | None:
        """Return the root of a package that is in the project, installed for editing, or on PYTHONPATH.

        The project's copy wins over an installed one, which would be the same at every commit.
        """
        package, home = steps[0], package_home(steps[0], self._python)
        root = next((root for root in self._candidates(home) if self._holds_like(root, steps, home)), None)
        if root is not None and not (home and self._lacks_compiled_part(root, steps, home)):
            self.roots.append(root)
            return root
        if home is not None:
            self.installed.add(package)
            if root is not None or self._installed_from(home):
                self.own_installed.add(package)
        return None

    def _candidates(self, home: Path | None) -> list[str]:
        """Return the folders that may hold a package which Python would import from `home`, best first."""
        above = ["/".join(root.split("/")[:end]) for root in self.roots for end in range(root.count("/") + 2)]
        projects = [folder for folder in reversed(above) if not folder.startswith("..")]
        folders = [join(project, rest) for project in [*projects, ""] for rest in ("", "src")]
        if home is None:
            return folders
        for project in self._installed_from(home):
            inner = (entry for entry in self._source.entries(project) or () if entry.endswith("/"))
            folders += [project, *(join(project, entry) for entry in inner)]
        if not _is_installed(home):
            with contextlib.suppress(InputError):  # It lies too far away for a snapshot.
                place = self._source.name_of(home.parent)
                is_a_copy = place.startswith("..") or any(home.parent.glob("*.dist-info"))
                folders.insert(len(folders) if is_a_copy else 0, place)
        return folders

    def _holds_like(self, root: str, steps: list[str], home: Path | None) -> bool:
        """Return whether `root` holds this module, and not just a script that is named like a library."""
        is_script = self._source.is_file(join(root, f"{steps[0]}.py"))
        return self._holds(root, steps) and not (is_script and home is not None and home.is_dir())

    def _lacks_compiled_part(self, root: str, steps: list[str], home: Path) -> bool:
        """Return whether an installed package has an extension module that its copy in `root` lacks."""
        if not _is_installed(home):
            return False
        # The rest of a namespace package may come from other projects.
        folder = home if (home / "__init__.py").exists() else home.joinpath(*steps[1:2])
        paths = (path for path in folder.rglob("*") if path.name.endswith(tuple(EXTENSION_SUFFIXES)))
        stems = (join(root, path.relative_to(home.parent).as_posix().partition(".")[0]) for path in paths)
        return any(not any(self._source.is_file(stem + end) for end in _ENDINGS) for stem in stems)

    def _installed_from(self, home: Path) -> list[str]:
        """Return the folders of the project from which pip has installed the package at `home`."""
        urls = [url for url in origins(home) if url.startswith("file:")]
        if not urls:
            return []
        from urllib.request import url2pathname  # This import is slow, and seldom needed.

        paths = (Path(url2pathname(urlsplit(url).path)).resolve() for url in urls)
        inside = (path for path in paths if path.is_relative_to(self._source.root) and path.is_dir())
        return [join(path.relative_to(self._source.root).as_posix()) for path in inside]


@lru_cache(maxsize=512)
def _scan(code: bytes) -> tuple[tuple[tuple[int, str], ...], tuple[str, ...]]:
    """Return a file's imports as (level, module), and its strings that look like file names."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):  # importing it will say so, with the line
        return (), ()
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return tuple(_imported(nodes)), tuple(text for text in texts if re.fullmatch(r"[\w/-]+\.\w+", text))


def _imported(nodes: list[ast.AST]) -> Iterator[tuple[int, str]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            stem = f"{node.module}." if node.module else ""
            yield from ((node.level, stem + alias.name.replace("*", "__init__")) for alias in node.names)


def package_home(package: str, python: Interpreter | None = None) -> Path | None:
    """Return the folder or file that a Python, by default this one, would import a top-level name from."""
    if python:
        return python.package_home(package)
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return None
    place = spec and next(iter(spec.submodule_search_locations or [spec.origin or ""]))
    return Path(place) if place and os.path.isabs(place) else None


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
