"""Pickles a game's results for a process that has none of the game's classes.

Each such object becomes a stand-in that gives the same column, or the same complaint, as the object would.
"""

from __future__ import annotations

import io
import pickle
from enum import Enum
from functools import cache
from numbers import Integral, Real
from types import FunctionType
from typing import Any

from steelyard.sims.python.compatibility import is_numpy

PROTOCOL = 4
_PLAIN = frozenset((type(None), bool, int, float, str, bytes, list, dict, set, frozenset, tuple))
_AS_PLAIN: Any = ((Integral, int), (Real, float), (list, list), (dict, dict), (set, list))


def to_bytes(value: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer, PROTOCOL).dump(value)
    return buffer.getvalue()


class Unmeasurable:
    """Stands in for an object that no column can hold, and is shown as it was."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


EnumShape = tuple[str, Any, tuple[tuple[str, Any], ...]]  # its name, its base, and its names and values


def _member_like(shape: EnumShape, name: str) -> Any:
    return _enum_like(shape)[name]


@cache
def _enum_like(shape: EnumShape) -> Any:
    name, base, members = shape
    return Enum(name, members, type=base)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        cls = type(value)
        if cls in _PLAIN or _is_known_to_both(value):
            return NotImplemented
        if isinstance(value, Enum):
            return _reduce_member(value)
        if is_numpy(value, "generic") or is_numpy(value, "ndarray"):
            value = value.tolist()
            return (_as_it_is, (value,)) if type(value) in _PLAIN else _reduce_other(value)
        return _reduce_other(value)


def _as_it_is(value: Any) -> Any:
    return value


def _reduce_other(value: Any) -> tuple[Any, ...]:
    if isinstance(value, str):
        return _as_it_is, ("".join(value),)
    for family, plain in _AS_PLAIN:
        if isinstance(value, family):
            return _as_it_is, (plain(value),)
    return Unmeasurable, (f"{value!r:.200}",)


def _is_known_to_both(value: Any) -> bool:
    """Return whether this is one of Steelyard's own things, or what `pickle` itself refers to."""
    is_definition = isinstance(value, (type, FunctionType)) or value is getattr
    module = (value if is_definition else type(value)).__module__ or ""
    if module.startswith("steelyard."):
        return not module.startswith(("steelyard.sims.games.", "steelyard.sims.rng"))
    return is_definition and module in ("builtins", "copyreg")


def _reduce_member(member: Enum) -> tuple[Any, ...]:
    """A combination of flags is not listed in its class, so it gets a class of its own."""
    cls = type(member)
    is_listed = cls.__members__.get(member.name) is member
    return _member_like, (_shape_of(cls, None if is_listed else member), str(member.name))


@cache
def _shape_of(cls: type[Enum], only: Enum | None) -> EnumShape:
    base = next((base for base in (int, float, str) if issubclass(cls, base)), None)
    members = [only] if only is not None else list(dict.fromkeys(cls.__members__.values()))
    values = (m.value if type(m.value) in (int, float, str) else (i,) for i, m in enumerate(members))
    return cls.__name__, base, tuple(zip((str(m.name) for m in members), values))
