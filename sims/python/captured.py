"""Restores, in a child, a function that `experiments/inline/capture.py` took from a Python session.

Stored snapshots call the public functions here by name, so these must not move.
"""

from __future__ import annotations

import base64
import contextlib
import functools
import io
import linecache
import os
import pickle
import sys
from pathlib import Path
from types import CodeType
from typing import Any

from steelyard.sims.python.generators import adopt

# These tag the values that a pickle holds in a form of our own.
PATH, PATH_TEXT, SET, FROZEN_SET = "path", "path text", "set", "frozenset"
PYTHON = f"{sys.implementation.name} {sys.version_info.major}.{sys.version_info.minor}"

# By the name of a captured module, the globals of imported modules that were set to the session's values.
CHANGED_GLOBALS: dict[str, list[str]] = {}
_SUBCLASSES: list[type] = []  # Only `__subclasses__` leads to these, which would not keep them alive.


def restore(file: str, python: str, pickled: str) -> Any:
    """Return the function that the module in `file` holds. `python` made its bytecode, if it has any."""
    if python and python != PYTHON:
        raise RuntimeError(
            f"this function was taken from a session of {python}, and cannot be played by {PYTHON}. "
            "Put it in a file of its own, and import it from there"
        )
    data = io.BytesIO(base64.b64decode(pickled))
    subclasses, function, looked_up, values = _Unpickler(data, os.path.dirname(os.path.abspath(file))).load()
    _SUBCLASSES.extend(subclasses)
    for reader, names in looked_up:
        reader.__globals__.update(names)
    changed = CHANGED_GLOBALS[Path(file).stem] = []
    for owner, name, value in values:
        if not (hasattr(owner, name) and _are_alike(getattr(owner, name), value)):
            setattr(owner, name, value)
            changed.append(f"{owner.__name__}.{name}")
    return function


def with_source(code: CodeType, file: str, source: str) -> CodeType:
    """Return code whose source the compiler and tracebacks find under `file`, which need not exist."""
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    return moved(code, file, 0)


def cached(function: Any, size: int | None, typed: bool) -> Any:
    return functools.lru_cache(size, typed)(function)


def dispatching(default: Any) -> Any:
    return functools.singledispatch(default)


def register_all(dispatcher: Any, registry: dict[type, Any]) -> None:
    for cls, function in registry.items():
        dispatcher.register(cls, function)


def generator(make: Any, number: int) -> Any:
    """Return a generator that is seeded for each trial. A copy would roll the same dice in every process."""
    return adopt(make(), number)


def moved(code: CodeType, file: str, lines: int) -> CodeType:
    """Return code, and the code within it, as if it stood in another file and some lines further down."""
    constants = tuple(
        moved(each, file, lines) if isinstance(each, CodeType) else each for each in code.co_consts
    )
    return code.replace(co_filename=file, co_firstlineno=code.co_firstlineno + lines, co_consts=constants)


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: io.BytesIO, folder: str) -> None:
        super().__init__(data)
        self._folder = folder
        self._sets: dict[int, set[Any]] = {}  # Two names for one set stay that.

    def persistent_load(self, saved: Any) -> Any:
        if isinstance(saved, str):
            return sys.intern(saved)
        tag, value, *number = saved
        if tag in (PATH, PATH_TEXT):
            path = os.path.normpath(os.path.join(self._folder, value))
            return Path(path) if tag == PATH else path + os.sep * value.endswith("/")
        return frozenset(value) if tag == FROZEN_SET else self._sets.setdefault(number[0], set(value))


def _are_alike(one: Any, other: Any) -> bool:
    """Tell whether two values are equal or, for arrays and objects that cannot say, hold the same."""
    with contextlib.suppress(Exception):
        if type(one) is type(other) and (one == other) is True:
            return True
    with contextlib.suppress(Exception):
        return _contents(one) == _contents(other)
    return False


def _contents(value: Any) -> bytes:
    data = io.BytesIO()
    pickler = pickle.Pickler(data)
    pickler.fast = True  # It then takes no notice of which parts are one object.
    pickler.dump(value)
    return data.getvalue()
