"""Hashes the outer values that compiling freezes into a game, so that none is ever out of date.

They can differ between two processes with the same files, as when a module reads a setting on import. They
can also change within one process, when `prepare` or `check` fills a global array.
"""

import contextlib
import enum
import hashlib
import inspect
from collections.abc import Iterator
from functools import reduce
from types import FunctionType
from typing import Any

import numpy as np

from steelyard.sims.compiler.support import compiled_call_graph
from steelyard.sims.dice import Dice
from steelyard.sims.python.call_graph import Reference


def globals_digest(function: FunctionType) -> str:
    """Return a hash of the present values of all that `function` and its helpers name."""
    digest = hashlib.sha256()
    for value in (function, *map(_present_value, compiled_call_graph(function).references)):
        for piece in _pieces(value):
            digest.update(piece + b"\0")
    return digest.hexdigest()


def _present_value(reference: Reference) -> Any:
    first, *attributes = reference.name.split(".")
    function: Any = reference.function
    if first not in function.__code__.co_freevars:
        with contextlib.suppress(KeyError, AttributeError):
            return reduce(getattr, attributes, function.__globals__[first])
    return reference.value


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, np.ndarray | np.generic):
        yield f"{value.dtype} {value.shape}".encode() + value.tobytes()
    elif isinstance(value, int | float | str | Dice | enum.Enum | None):
        yield repr(value).encode()
    else:
        yield (value.__name__ if inspect.ismodule(value) else _full_name(value)).encode()
        parts = _parts(value)
        yield str(len(parts)).encode()
        for part in parts:
            yield from _pieces(part)


def _full_name(value: Any) -> str:
    named = value if hasattr(value, "__name__") else type(value)
    line = value.__code__.co_firstlineno if isinstance(value, FunctionType) else ""
    return f"{getattr(named, '__module__', '')}.{named.__name__} {line}"


def _parts(value: Any) -> list[Any]:
    """Return the items of a tuple, the defaults of a function or a NamedTuple, or the members of an Enum."""
    if isinstance(value, FunctionType):
        return [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    if isinstance(value, tuple | enum.EnumType):
        return list(value)
    return list(getattr(value, "_field_defaults", {}).values()) if isinstance(value, type) else []
