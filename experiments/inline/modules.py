"""Tells which of a session's modules a child can import, and what the session has in their globals.

A child imports a project's module from the snapshot, so it would miss `rules.HP = 12` in a notebook's cell.
"""

import dis
import enum
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from steelyard.core.code_hash import is_our_code
from steelyard.experiments.inline.lookups import names_in, opens_any_global, public_globals
from steelyard.experiments.inline.source_text import is_as_in_its_file

_MOST_DEPTH = 20


class LiveValue(NamedTuple):
    """A global of a module, or an attribute of a class, as the session has it."""

    owner: ModuleType | type
    name: str
    value: Any


def is_users_file(file: str) -> bool:
    """Tell whether a file is neither Python's, nor Steelyard's, nor part of an installed package."""
    path = Path(file)
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return not (is_installed or file.startswith(sysconfig.get_path("stdlib")) or is_our_code(path))


def users_modules() -> tuple[dict[str, ModuleType], dict[str, ModuleType]]:
    """Return by name the user's modules that a child can import, and those that it cannot or must not.

    Those are tests, modules that are still running their top level, and those that no import would find.
    """
    running = {frame.f_globals.get("__name__") for frame in _frames() if frame.f_code.co_name == "<module>"}
    importable: dict[str, ModuleType] = {}
    of_session: dict[str, ModuleType] = {}
    for name, module in list(sys.modules.items()):
        names = vars(module) if type(module) is ModuleType else {}
        file = names.get("__file__")
        if name.partition(".")[0] == "steelyard" or names.get("__name__") != name:
            continue
        if isinstance(file, str) and file.endswith(".py") and is_users_file(file):
            path = Path(file.removesuffix(".py").removesuffix(f"{os.sep}__init__"))
            is_found = path.as_posix().endswith("/" + name.replace(".", "/"))
            is_test = "@py_builtins" in names or path.name.startswith(("test_", "conftest"))
            (importable if is_found and not is_test and name not in running else of_session)[name] = module
        elif (
            file is None and names.get("__spec__") is None and "." not in name and _has_own_functions(module)
        ):
            of_session[name] = module
    return importable, of_session


def _frames() -> Iterator[Any]:
    frame = inspect.currentframe()
    while frame:
        yield frame
        frame = frame.f_back


def _has_own_functions(module: ModuleType) -> bool:
    return any(
        type(each) is FunctionType and each.__globals__ is vars(module) for each in vars(module).values()
    )


class ModuleState:
    """Follows the names that some code uses into the project's modules, and on through their functions."""

    def __init__(
        self, importable: dict[str, ModuleType], things: Iterable[Any], codes: Iterable[CodeType]
    ) -> None:
        self._importable = importable
        self._owners: dict[ModuleType | type, None] = {}
        self._functions: list[FunctionType] = []
        self._seen: dict[int, Any] = {}
        self.names = {name for code in codes for name in names_in(code)}
        for thing in things:
            self._visit(thing)
        while True:
            before = len(self._seen)
            for live in list(self._used()):
                self._visit(live.value)
            if len(self._seen) == before:
                break

    @property
    def classes(self) -> list[type]:
        return [owner for owner in self._owners if isinstance(owner, type)]

    def edited_modules(self) -> list[str]:
        """Name the modules whose files no longer hold the functions that the session imported."""
        edited = (
            function.__globals__["__name__"]
            for function in self._functions
            if function.__code__.co_filename == function.__globals__.get("__file__")
            and not is_as_in_its_file(function.__code__)
        )
        return sorted(set(edited))

    def values(self) -> list[LiveValue]:
        """Return the values that the code reads, where they are plain enough to be copied."""
        edited = self.edited_modules()
        assigned = {
            step.argval
            for function in self._functions
            for step in dis.get_instructions(function)
            if step.opname == "STORE_GLOBAL"
        }
        found = [
            live
            for live in self._used()
            if (live.owner.__module__ if isinstance(live.owner, type) else live.owner.__name__) not in edited
            and live.name not in assigned  # It is the game's own state, as is a private container.
            and not (live.name.startswith("_") and isinstance(live.value, dict | list | set))
            and self._is_plain(live.value, ())
        ]
        return sorted(found, key=lambda live: (live.owner.__name__, live.name))

    def _used(self) -> Iterator[LiveValue]:
        for owner in self._owners:
            for name, value in vars(owner).items():
                if not name.startswith("__") and name in self.names:
                    yield LiveValue(owner, name, value)

    def _visit(self, value: Any, depth: int = 0) -> None:
        if id(value) in self._seen or depth > _MOST_DEPTH or isinstance(value, int | float | str):
            return
        self._seen[id(value)] = value
        parts: Iterable[Any] = ()
        if isinstance(value, ModuleType):
            if self._importable.get(value.__name__) is value:
                self._owners[value] = None
        elif isinstance(value, FunctionType):
            parts = inspect.getclosurevars(value).nonlocals.values() if _has_full_cells(value) else ()
            if module := self._importable.get(value.__globals__.get("__name__", "")):
                self._owners[module] = None
                self._functions.append(value)
                self.names |= names_in(value.__code__)
                if opens_any_global(value.__code__):
                    self.names.update(dict(public_globals(value.__globals__)))
                parts = [*parts, *value.__annotations__.values(), *vars(value).values()]
        elif isinstance(value, type):
            if value.__module__ in self._importable:
                if is_found_by_name(value) and not issubclass(value, enum.Enum):
                    self._owners[value] = None
                parts = [*value.__bases__, *vars(value).values()]
        elif isinstance(value, property):
            parts = [value.fget]
        else:
            wrapped = [inspect.getattr_static(value, "__wrapped__", None), getattr(value, "__func__", None)]
            parts = [type(value), *wrapped, *(self._parts(value) or ())]
        for part in parts:
            self._visit(part, depth + 1)

    def _parts(self, value: Any) -> Iterable[Any] | None:
        """Return what a container, or an object of one of the project's classes, holds."""
        if isinstance(value, dict):
            return [*value, *value.values()]
        if isinstance(value, list | tuple | set | frozenset):
            return value
        return (
            vars(value).values()
            if type(value).__module__ in self._importable and hasattr(value, "__dict__")
            else None
        )

    def _is_plain(self, value: Any, holders: tuple[int, ...]) -> bool:
        """Tell whether a copy of the value would do in its place."""
        if isinstance(value, str):
            return not os.path.isabs(value)  # In the child, a path from `__file__` leads into the snapshot.
        if value is None or isinstance(
            value, int | float | bytes | range | enum.Enum | np.generic | np.ndarray
        ):
            return True
        if isinstance(value, FunctionType | type):
            is_of_session = value.__module__ not in self._importable and _is_users(value)
            return is_of_session or is_found_by_name(value)
        if type(value).__module__.partition(".")[0] == "pandas" or type(value).__module__.startswith(
            "steelyard."
        ):
            return True
        parts = self._parts(value)
        if parts is None or id(value) in holders or len(holders) > _MOST_DEPTH:
            return False
        return self._is_plain(type(value), ()) and all(
            self._is_plain(part, (*holders, id(value))) for part in parts
        )


def _has_full_cells(function: FunctionType) -> bool:
    try:
        return bool([cell.cell_contents for cell in function.__closure__ or ()])
    except ValueError:
        return False


def _is_users(thing: FunctionType | type) -> bool:
    return not isinstance(thing, FunctionType) or is_users_file(thing.__code__.co_filename)


def is_found_by_name(thing: Any) -> bool:
    found: Any = sys.modules.get(thing.__module__)
    for step in thing.__qualname__.split("."):
        found = getattr(found, step, None)
    return found is thing
