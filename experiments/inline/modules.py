"""Tells which of a session's modules a child can import, and what the session has in their globals.

A child imports a project's module from the snapshot, so it would miss `rules.HP = 12` in a notebook's cell.
"""

import dis
import enum
import functools
import inspect
import os
import re
import sys
import sysconfig
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType, NoneType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from steelyard.core.code_hash import is_our_code
from steelyard.core.errors import InputError
from steelyard.experiments.inline.lookups import names_in, opens_any_global, public_globals
from steelyard.experiments.inline.source_text import is_as_in_its_file

_MOST_DEPTH = 20
_PLAIN = (NoneType, Number, bytes, range, enum.Enum, np.generic, np.ndarray, date, timedelta, re.Pattern)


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
        self,
        root: Path,
        importable: dict[str, ModuleType],
        of_session: Iterable[str],
        things: Iterable[Any],
        codes: Iterable[CodeType],
    ) -> None:
        self._root, self._importable = root, importable
        self._users = {*importable, *of_session, "__main__"}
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
        for live in self._used():
            if any(cls.__module__ == "unittest.mock" for cls in type(live.value).__mro__):
                raise InputError(
                    f"{live.owner.__name__}.{live.name} is a mock, which cannot be copied to the processes "
                    "that play. Put a function or a value in its place."
                )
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
        """Return what a container, or an object of one of the user's classes, holds."""
        if isinstance(value, dict | MappingProxyType):
            return [*value, *value.values()]
        if isinstance(value, list | tuple | set | frozenset | deque):
            return value
        if isinstance(value, functools.partial):
            return [value.func, *value.args, *value.keywords.values()]
        if isinstance(value, SimpleNamespace) or type(value).__module__ in self._users:
            state: Any = object.__getstate__(value)  # With slots, this is a pair of dicts.
            return [
                part
                for names in (state if isinstance(state, tuple) else [state])
                for part in (names or {}).values()
            ]
        return None

    def _is_plain(self, value: Any, holders: tuple[int, ...]) -> bool:
        """Tell whether a copy of the value would do in its place."""
        if isinstance(value, str | PurePath):
            # A copy of a path into the project leads into the snapshot. Another may come from `__file__`.
            return not os.path.isabs(value) or Path(value).is_relative_to(self._root)
        if isinstance(value, _PLAIN):
            return True
        if isinstance(value, FunctionType | type):
            is_of_session = value.__module__ not in self._importable and _is_users(value)
            return is_of_session or is_found_by_name(value) or value is MappingProxyType
        if isinstance(value, functools._lru_cache_wrapper):
            return self._is_plain(value.__wrapped__, holders) or is_found_by_name(value)
        if type(value).__module__.partition(".")[0] in ("pandas", "steelyard"):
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
