"""Pickles functions and classes so that equal code gives equal bytes, in any cell and any session."""

import contextlib
import dataclasses
import dis
import functools
import hashlib
import io
import os
import random
import typing
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from steelyard.experiments.inline.modules import (
    is_found_by_name,
    is_users_file,
)
from steelyard.experiments.inline.source_text import source_of, with_nested
from steelyard.sims.python import captured
from steelyard.sims.python.classes import hints_of

# A function's lines get a file name such as "def play", by which errors name their place.
_SOURCE_MARK = "def "
# A copy of one of these would not do. The generators are seeded for each trial.
_SINGLETONS: dict[int, Any] = {
    id(random._inst): (getattr, (random, "_inst")),
    id(np.random.mtrand._rand): (getattr, (np.random.mtrand, "_rand")),
    id(dataclasses.MISSING): (getattr, (dataclasses, "MISSING")),
}
_GENERATORS: dict[type, Callable[[], Any]] = {
    random.Random: random.Random,
    np.random.Generator: np.random.default_rng,
    np.random.RandomState: np.random.RandomState,
}


@contextlib.contextmanager
def copying(modules: dict[str, ModuleType]) -> Iterator[None]:
    """Have cloudpickle copy what these modules define, where it would otherwise only name it."""
    with contextlib.ExitStack() as stack:
        for name in modules.keys() - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, modules[name])
        yield


class SessionPickler(cloudpickle.Pickler):
    """Leaves out all that differs between two sessions with the same code, and notes what it meets."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.data = io.BytesIO()
        super().__init__(self.data, protocol=5)
        self._root, self._folder = root, folder
        self._texts: dict[str, str] = {}
        self._sets: dict[int, tuple[int, set[Any]]] = {}
        self._generators = 0
        self.codes: list[CodeType] = []
        self.functions: list[FunctionType] = []  # These are the user's, and are copied, as are the classes.
        self.classes: list[type] = []
        self.imported: list[Any] = []  # These modules, functions and classes are named, and not copied.
        self.module_names: set[str] = set()
        self.used: dict[str, Any] = {}  # These are the globals and closed-over values of what is copied.

    def persistent_id(self, value: Any) -> Any:
        """Sort sets, make equal texts one, and lead paths into the project to the snapshot instead."""
        if type(value) is str or isinstance(value, Path):
            if (relative := self._within_project(str(value))) is not None:
                return captured.PATH if isinstance(value, Path) else captured.PATH_TEXT, relative
            return self._texts.setdefault(value, value) if type(value) is str else None
        if type(value) is frozenset:
            return captured.FROZEN_SET, sorted(value, key=repr)
        if type(value) is set:
            number, _ = self._sets.setdefault(id(value), (len(self._sets), value))
            return captured.SET, sorted(value, key=repr), number
        return None

    def reducer_override(self, value: Any) -> Any:
        if id(value) in _SINGLETONS:
            return _SINGLETONS[id(value)]
        if type(value) in _GENERATORS:
            self._generators += 1
            return captured.generator, (_GENERATORS[type(value)], self._generators)
        if isinstance(value, CodeType):
            return self._reduce_code(value)
        if isinstance(value, functools.cached_property):
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if isinstance(value, functools._lru_cache_wrapper):
            if _must_be_copied(value):
                size, typed = value.cache_parameters().values()
                return captured.cached, (value.__wrapped__, size, typed)
        if isinstance(value, FunctionType) and hasattr(value, "dispatch") and hasattr(value, "registry"):
            if _must_be_copied(value):
                registry = dict(value.registry)
                return captured.dispatching, (registry[object],), registry, None, None, captured.register_all
        reduced = super().reducer_override(value)
        if reduced is NotImplemented:
            if isinstance(value, ModuleType | FunctionType | type):
                self.imported.append(value)
                self.module_names.add(value.__name__ if isinstance(value, ModuleType) else value.__module__)
            return reduced
        if isinstance(value, FunctionType):
            reduced[1][1].pop("__file__", None)  # It is among the globals anyway if the code reads it.
            self._note_function(value, reduced[2][1])
        elif len(reduced) > 2:
            reduced = self._reduce_class(value, reduced)
        return reduced

    def _within_project(self, text: str) -> str | None:
        if not f"{text}{os.sep}".startswith(os.path.join(self._root, "")):
            return None
        if self._root.parent == self._root and not (_SOURCE_MARK in text or os.path.isfile(text)):
            return None  # At the top of a disk, any text that starts with a slash would pass for a path.
        return PurePath(os.path.relpath(text, self._folder)).as_posix() + "/" * text.endswith(os.sep)

    def _reduce_code(self, code: CodeType) -> Any:
        """Take code out of its cell or file, whose name and other lines have no say in what it does."""
        if not code.co_filename:
            return NotImplemented
        self.codes.append(code)
        steps = (step for each in with_nested(code) for step in dis.get_instructions(each))
        self.module_names.update(step.argval for step in steps if step.opname == "IMPORT_NAME")
        if not is_users_file(code.co_filename):
            return NotImplemented
        source = source_of(code)
        file = os.path.join(self._folder, digest(source.encode()), _SOURCE_MARK + code.co_name.strip("<>"))
        bare = captured.moved(code, "", 1 - code.co_firstlineno)
        return captured.with_source, (bare, file, source)

    def _note_function(self, function: FunctionType, slots: dict[str, Any]) -> None:
        slots["__annotations__"] = _resolved(function, slots["__annotations__"])
        if (
            is_users_file(function.__code__.co_filename)
            and "__create_fn__" not in function.__code__.co_qualname
        ):
            self.functions.append(function)
            cells = zip(function.__code__.co_freevars, function.__closure__ or ())
            with contextlib.suppress(ValueError):  # A cell may be empty.
                self.used |= slots["__globals__"] | {name: cell.cell_contents for name, cell in cells}
            self.used |= {
                each.__name__: each for each in slots["__annotations__"].values() if isinstance(each, type)
            }

    def _reduce_class(self, cls: type, reduced: tuple[Any, ...]) -> tuple[Any, ...]:
        self.classes.append(cls)
        make, arguments, (names, slots), *rest = reduced
        # The last argument but one is a random id, and the names hold caches and a line number.
        names = {
            name: each for name, each in names.items() if name not in ("__slotnames__", "__firstlineno__")
        }
        if "__annotations__" in names:
            names["__annotations__"] = _resolved(cls, names["__annotations__"])
        return make, (*arguments[:-2], None, arguments[-1]), (names, slots), *rest


def _must_be_copied(function: Any) -> bool:
    is_of_session = function.__module__ in ("__main__", *cloudpickle.list_registry_pickle_by_value())
    return is_of_session or not is_found_by_name(function)


def _resolved(owner: Any, annotations: dict[str, Any]) -> dict[str, Any]:
    """Look up the annotations that are text now, since the child will lack the names in them."""
    try:
        hints = hints_of(owner)
    except KeyError:  # It belongs to no module.
        hints = {}
    return {
        name: hints.get(name, Any if isinstance(written, str | typing.ForwardRef) else written)
        for name, written in annotations.items()
    }


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
