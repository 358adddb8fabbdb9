"""Loads the models of a child's snapshot, here or in their own Python, and keeps a backend for each."""

import hashlib
import json
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from steelyard.core.files import cache_folder
from steelyard.results.format.manifest import GAMES, MAX_CLIMB, ModelRecord, SweepRecord
from steelyard.sims.backends.base import Backend, CellInputs
from steelyard.sims.backends.interpreted import InterpretedBackend, Playable
from steelyard.sims.choose_backend import choose_backend, read_model
from steelyard.sims.clock import CELL
from steelyard.workers.child.importer import GameImporter, Location, Place

if TYPE_CHECKING:
    from steelyard.workers.child.host import Guest


class GameLoader:
    """Gives a job its model, its backend and the inputs of its cells. Each child has one."""

    def __init__(self, root: Path, clock: np.ndarray) -> None:
        self.clock = clock
        self.may_compile = False  # It is set once a model is loaded that has no known obstacle.
        self._snapshot = root
        self._place = Place(root, root.parents[MAX_CLIMB - 1], root / GAMES)
        self._guest: Guest | None = None
        self._backends: dict[tuple[str, ...], tuple[Backend, str]] = {}
        self._cell: tuple[str, list[str], list[Any]] = "", [], []  # the last cell's JSON, names and values

    @cached_property
    def _importer(self) -> GameImporter:
        return GameImporter(self._place, read_model)

    def leave_snapshot(self, project: Path) -> None:
        """Take the game from the project's own folder, unwatched. Call this before anything else."""
        self._place = self._place._replace(root=project, home=project, in_snapshot=False)

    def unknown_reads(self, model: ModelRecord) -> list[str]:
        """Return what the game has touched that `model` does not account for."""
        unknown = (self._guest or self._importer).touched.difference(model.touched, model.outside)
        # A file that was only listed is among the files, but is empty.
        return sorted(name for name in unknown if name not in model.files or not self._is_filled(name))

    def load(self, model: ModelRecord) -> Playable:
        """Import and read a model. Raises InputError if it cannot be imported, or is no model."""
        if not model.has_own_python:
            loaded = self._importer.load(_location_of(model))
            self.may_compile |= not loaded.info.reason
            return loaded
        if self._guest is None:
            from steelyard.experiments.sources.environments import interpreter_for
            from steelyard.experiments.sources.source import DiskSource
            from steelyard.workers.child.host import Guest

            self._guest = Guest(interpreter_for(model, DiskSource(self._snapshot)), self._place)
        return self._guest.load(_location_of(model))

    def inputs(self, sweep: SweepRecord, seed: int, cell: int, params: str) -> CellInputs:
        """Turn the clock to a cell, and return its inputs. `params` is the JSON of its parameters.

        While the cell stays the same, so does its list of values. What is built from them is kept by that.
        """
        self.clock[CELL] = cell
        if params != self._cell[0]:
            self._importer.leave_cell()
            values = json.loads(params)
            self._cell = params, list(values), list(values.values())
        return CellInputs(self._cell[1], self._cell[2], seed, sweep.fields, sweep.timeout)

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
        if model.has_own_python:
            return self.plain_backend(model), self.load(model).info.reason
        loaded = self._importer.load(_location_of(model))
        # A read that the key leaves out may be frozen into compiled code, which is then not shared.
        key = model.key + (os.urandom(8).hex() if self.unknown_reads(model) else "")
        return choose_backend(loaded, key, inputs)

    def _start_engine(self, model: ModelRecord) -> tuple[Backend, str]:
        from steelyard.sims.backends.external import ExternalBackend
        from steelyard.workers.child.environment import build_engine

        folder = Path(model.in_place) if model.in_place else self._place.root / model.folder
        built = hashlib.sha256(
            repr((model.folder, model.build, model.in_place and model.key)).encode()
        ).hexdigest()
        markers = cache_folder() / "built" if model.in_place else self._place.home
        build_engine(model.build, folder, markers / built[:16])
        return ExternalBackend(model.command, folder), "it is an outside engine"

    def _is_filled(self, name: str) -> bool:
        path = self._place.root / name
        return path.is_file() and path.stat().st_size > 0


def _location_of(model: ModelRecord) -> Location:
    return Location(model.module, model.function, model.folder, model.roots, model.built_in)
