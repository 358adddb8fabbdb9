"""Imports the models of a snapshot, and watches what they read. This also runs in a game's own Python."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any, NamedTuple

import steelyard.sims.games
from steelyard.core.errors import InputError, MissingModule, suggest
from steelyard.sims.python.failures import explain
from steelyard.sims.python.generators import seed_globals
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.param_tree import Paths
from steelyard.workers.child.read_tracker import ReadTracker


class Place(NamedTuple):
    """Says where a game's files lie."""

    root: Path  # Snapshot names start here.
    home: Path  # No name reaches above this.
    games: Path  # the folder of the built-in games
    in_snapshot: bool = True  # If not, it is the project's own folder, and the game goes unwatched.


class Location(NamedTuple):
    """Says where a model's function is found, in the terms of its `ModelRecord`."""

    module: str
    function: str
    folder: str
    roots: Sequence[str]
    built_in: bool


class GameImporter(Paths):
    """Imports models into this process. `read` turns a function into a model."""

    def __init__(self, place: Place, read: Callable[[Any, Paths], PythonModel]) -> None:
        self.root, self._home, games, self._in_snapshot = place
        self._read = read
        self._tracker: ReadTracker | None = None
        self._has_entered = False
        self._models: dict[tuple[str, str], PythonModel] = {}
        steelyard.sims.games.__path__[:] = [str(games)]
        sys.dont_write_bytecode |= not place.in_snapshot

    @property
    def touched(self) -> set[str]:
        return self._tracker.touched if self._tracker else set()

    def leave_cell(self) -> None:
        """Forget the files that the last cell's parameters named. Another cell's key may lack them."""
        if self._tracker:
            self._tracker.declared.clear()

    def name(self, path: PurePath) -> str:
        whole = Path(os.path.abspath(path))
        return Path(
            os.path.relpath(whole, self.root) if whole.is_relative_to(self._home) else whole
        ).as_posix()

    def locate(self, name: str) -> Path:
        if self._tracker:
            self._tracker.declared.add(name)
        return Path(os.path.normpath(self.root / name))

    def load(self, model: Location) -> PythonModel:
        """Import and read a model. Raises InputError if it cannot be imported, or is no model."""
        if (model.module, model.function) not in self._models:
            module = self._import(model)
            try:
                function = attrgetter(model.function)(module)
            except AttributeError:
                own = [
                    n
                    for n, v in vars(module).items()
                    if callable(v) and getattr(v, "__module__", "") == module.__name__
                ]
                raise InputError(
                    f'{model.module} has no function "{model.function}". {suggest(model.function, own)}'
                ) from None
            try:
                self._models[model.module, model.function] = self._read(function, self)
            except Exception as error:
                reason = str(error) if isinstance(error, ValueError) else explain(error)
                raise InputError(f"{model.module}:{model.function}: {reason}") from None
        return self._models[model.module, model.function]

    def _import(self, model: Location) -> ModuleType:
        if not model.built_in and not self._has_entered:
            self._has_entered = True
            os.chdir(self.root / model.folder)
            sys.path[:0] = [os.path.normpath(self.root / root) for root in model.roots]
            if self._in_snapshot:
                self._tracker = ReadTracker(self.root, self._home, model.module.partition(".")[0])
                self._tracker.install()
        if not model.built_in:
            seed_globals(0)
        try:
            return self._import_shadowed(model) or importlib.import_module(model.module)
        except (Exception, SystemExit) as error:
            problem = f"{model.module} cannot be imported: {explain(error)}."
            if isinstance(error, ModuleNotFoundError):
                raise MissingModule(problem) from None
            if "file" in str(error).lower():
                problem += (
                    " If native code opens a file that the project has, list it in the model's `files`."
                )
            raise InputError(problem) from None

    def _import_shadowed(self, model: Location) -> ModuleType | None:
        """Import a file such as `platform.py`, whose name Python has given to a module of its own."""
        file = self.root / "".join(model.roots[:1]) / f"{model.module}.py"
        taken = sys.modules.get(model.module)
        if (
            taken is None
            or not file.exists()
            or str(getattr(taken, "__file__", "")).startswith(str(self._home))
        ):
            return None
        spec: Any = importlib.util.spec_from_file_location(f"game_{model.module}", file)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
