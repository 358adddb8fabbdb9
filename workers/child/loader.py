"""Imports the models of a child's snapshot, and keeps a backend for each."""

import hashlib
import importlib
import importlib.util
import json
import os
import sys
from operator import attrgetter
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

import numpy as np

import steelyard.sims.games
from steelyard.core.errors import InputError, suggest
from steelyard.core.files import cache_folder
from steelyard.results.format.manifest import GAMES, MAX_CLIMB, ModelRecord, SweepRecord
from steelyard.sims.backends.base import Backend, CellInputs
from steelyard.sims.backends.clock import CELL
from steelyard.sims.backends.interpreted import InterpretedBackend
from steelyard.sims.choose_backend import choose_backend, read_model
from steelyard.sims.python.failures import explain
from steelyard.sims.python.generators import seed_globals
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.param_tree import Paths
from steelyard.workers.child.read_tracker import ReadTracker


class GameLoader(Paths):
    """Gives a job its model, its backend and the inputs of its cells. Each child has one."""

    def __init__(self, root: Path, clock: np.ndarray) -> None:
        self.root, self.clock = root, clock
        self._home = root.parents[MAX_CLIMB - 1]
        self._tracker: ReadTracker | None = None
        self._in_snapshot, self._has_entered = True, False
        self._models: dict[tuple[str, str], PythonModel] = {}
        self._backends: dict[tuple[str, ...], tuple[Backend, str]] = {}
        steelyard.sims.games.__path__[:] = [str(root / GAMES)]

    def leave_snapshot(self, project: Path) -> None:
        """Take the game from the project's own folder, unwatched. Call this before any model is loaded."""
        self.root = self._home = project
        self._in_snapshot = False
        sys.dont_write_bytecode = True

    def name(self, path: PurePath) -> str:
        whole = Path(os.path.abspath(path))
        return Path(
            os.path.relpath(whole, self.root) if whole.is_relative_to(self._home) else whole
        ).as_posix()

    def locate(self, name: str) -> Path:
        if self._tracker:
            self._tracker.declared.add(name)
        return Path(os.path.normpath(self.root / name))

    def unknown_reads(self, model: ModelRecord) -> list[str]:
        """Return what the game has touched that `model` does not account for."""
        touched = self._tracker.touched if self._tracker else set()
        unknown = touched.difference(model.touched, model.outside)
        # A file that was only listed is among the files, but is empty.
        return sorted(name for name in unknown if name not in model.files or not self._is_filled(name))

    def load(self, model: ModelRecord) -> PythonModel:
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
                self._models[model.module, model.function] = read_model(function, self)
            except Exception as error:
                reason = str(error) if isinstance(error, ValueError) else explain(error)
                raise InputError(f"{model.module}:{model.function}: {reason}") from None
        return self._models[model.module, model.function]

    def inputs(self, sweep: SweepRecord, seed: int, cell: int, params: str) -> CellInputs:
        """Turn the clock to a cell, and return its inputs. `params` is the JSON of its parameters."""
        self.clock[CELL] = cell
        if self._tracker:
            self._tracker.declared.clear()
        values = json.loads(params)
        return CellInputs(list(values), list(values.values()), seed, sweep.fields, sweep.timeout)

    def plain_backend(self, model: ModelRecord) -> Backend:
        """Return a backend that needs no compiling."""
        return self.backend(model, None)[0] if model.command else InterpretedBackend(self.load(model))

    def backend(self, model: ModelRecord, inputs: CellInputs | None) -> tuple[Backend, str]:
        """Return the fastest backend, and why it is not compiled. Compiling takes any cell's `inputs`."""
        key = (model.module, model.function, *model.command, model.in_place and model.key)
        if key not in self._backends:
            self._backends[key] = self._start_engine(model) if model.command else self._choose(model, inputs)
        return self._backends[key]

    def _choose(self, model: ModelRecord, inputs: CellInputs | None) -> tuple[Backend, str]:
        assert inputs
        loaded = self.load(model)
        # A read that the key leaves out may be frozen into compiled code, which is then not shared.
        key = model.key + (os.urandom(8).hex() if self.unknown_reads(model) else "")
        return choose_backend(loaded, key, inputs)

    def _start_engine(self, model: ModelRecord) -> tuple[Backend, str]:
        from steelyard.sims.backends.external import ExternalBackend
        from steelyard.workers.child.environment import build_engine

        folder = Path(model.in_place) if model.in_place else self.root / model.folder
        built = hashlib.sha256(
            repr((model.folder, model.build, model.in_place and model.key)).encode()
        ).hexdigest()
        build_engine(
            model.build, folder, (cache_folder() / "built" if model.in_place else self._home) / built[:16]
        )
        return ExternalBackend(model.command, folder), "it is an outside engine"

    def _import(self, model: ModelRecord) -> ModuleType:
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
            cure = " Install it, or check the name." if isinstance(error, ModuleNotFoundError) else ""
            if not cure and "file" in str(error).lower():
                cure = " If native code opens a file that the project has, list it in the model's `files`."
            raise InputError(f"{model.module} cannot be imported: {explain(error)}.{cure}") from None

    def _import_shadowed(self, model: ModelRecord) -> ModuleType | None:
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

    def _is_filled(self, name: str) -> bool:
        path = self.root / name
        return path.is_file() and path.stat().st_size > 0
