"""Finds the files that a Python model imports, by reading its source and never by running it."""

import ast
import importlib.util
import os
import re
import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from steelyard.core.errors import InputError
from steelyard.experiments.sources.source import GAMES, Source, join, parent

GAMES_PACKAGE = "steelyard.sims.games"
_VERSIONED = {"steelyard", "numpy", "numba"}  # every key holds their versions


class Imports:
    """Follows imports from file to file. `roots` gains the folders of the packages that it finds."""

    def __init__(self, source: Source, roots: list[str]) -> None:
        self._source = source
        self.roots = list(dict.fromkeys(roots))
        self.files: set[str] = set()
        self.installed: set[str] = set()  # third-party packages
        self._seen: set[str] = set()

    def add_module(self, module: str) -> bool:
        """Add a module, the packages above it, and all they import. Return whether the project has it."""
        steps = module.split(".")
        if module.startswith(f"{GAMES_PACKAGE}."):
            return self._add_steps(GAMES, steps[3:])
        if steps[0] == "steelyard" or module in self._seen:
            return False
        self._seen.add(module)
        root = next((root for root in self.roots if self._holds(root, steps)), None)
        if root is None and steps[0] not in sys.stdlib_module_names and steps[0] not in _VERSIONED:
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
        return any(self._source.is_file(stem + end) for stem in stems for end in (".py", "/__init__.py"))

    def _add_steps(self, folder: str, steps: list[str]) -> bool:
        found = False
        for step in steps:
            folder = join(folder, step)
            found = self.add_file(join(folder, "__init__.py")) or self.add_file(f"{folder}.py")
        return found

    def _elsewhere(self, steps: list[str]) -> str | None:
        """Return the root of a package that is installed for editing, on PYTHONPATH, or in the project."""
        home = package_home(steps[0])
        if home is not None and _is_installed(home):
            self.installed.add(steps[0])
            return None
        candidates = ["", "src"]
        try:
            candidates[:0] = [] if home is None else [self._source.name_of(home.parent)]
        except InputError:
            self.installed.add(steps[0])
        root = next((root for root in candidates if self._holds(root, steps)), None)
        self.roots += [] if root is None else [root]
        return root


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


def package_home(package: str) -> Path | None:
    """Return the folder or file that this Python would import a top-level name from."""
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return None
    place = spec and next(iter(spec.submodule_search_locations or [spec.origin or ""]))
    return Path(place) if place and os.path.isabs(place) else None


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
