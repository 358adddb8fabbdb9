"""Reads the result of a game as it is written, into a flat dict of fields."""

from __future__ import annotations

import dataclasses
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from enum import Enum
from functools import cache
from numbers import Real
from typing import Any

from steelyard.sims.python.classes import class_values, is_named_tuple
from steelyard.sims.python.compatibility import is_numpy

DEEPEST = 8  # Results may be nested this deep. More is taken for a result that contains itself.
_UNCHANGING = frozenset((bool, int, float, str, type(None)))
RESERVED = ("run", "sweep", "cell", "trial")


class NestedResult:
    """Stands in for a nested result, whose fields have been given dotted names of their own."""

    def __repr__(self) -> str:
        return "a nested result"

    def __reduce__(self) -> str:
        return "NESTED"  # There is only the one, also after pickling.


NESTED = NestedResult()


def key_of(value: Any) -> str:
    """Return the key that stands for a value. That of an Enum is its value if that is text, else its name."""
    if isinstance(value, Enum):
        return str(value.value if isinstance(value.value, str) else value.name)
    if is_numpy(value, "generic"):
        value = value.item()
    return str(value) if isinstance(value, str) else json.dumps(value)


def check_names(names: Sequence[object]) -> None:
    seen = set()
    for name in names:
        if not isinstance(name, str) or not name:
            raise ValueError(f"a metric is named {name!r}. Name metrics with text")
        if name.lower() in RESERVED:
            raise ValueError(f'a metric cannot be named "{name}": {", ".join(RESERVED)} are taken. Rename it')
        if name.lower() in seen:
            raise ValueError(f'two metrics are named "{name}", but for letter case. Rename one')
        seen.add(name.lower())


def as_metrics(result: Any) -> dict[str, Any]:
    """Copy a game's result into a flat dict, since the game may reuse the object and its lists."""
    fields = _fields_of(result)
    return fields if _UNCHANGING.issuperset(map(type, fields.values())) else _flattened(fields, "", 1)


def _flattened(fields: Mapping[str, Any], prefix: str, depth: int) -> dict[str, Any]:
    """Copy each field, and give the fields of a nested result dotted names such as `hero.hp`."""
    flat = {}
    for own_name, value in fields.items():
        name = f"{prefix}{own_name}" if prefix else own_name
        if type(value) in _UNCHANGING:
            flat[name] = value
        elif type(value) in (list, dict):
            flat[name] = value.copy()
        elif type(value) in (Counter, defaultdict):
            flat[name] = dict(value)
        elif depth < DEEPEST and is_nested(type(value)):
            flat[name] = NESTED
            flat |= _flattened(_fields_of(value), f"{name}.", depth + 1)
        else:
            flat[name] = _copied(value)
    return flat


def is_nested(cls: type) -> bool:
    """Return whether a field of this class is a nested result, whose own fields are metrics."""
    return (is_named_tuple(cls) or dataclasses.is_dataclass(cls)) and not issubclass(cls, Enum)


def _copied(value: Any) -> Any:
    """Return a plain list or dict in place of any other collection. A set has no order, so it is sorted."""
    if isinstance(value, (str, bytes, Enum)) or is_nested(type(value)):
        return value
    if is_numpy(value, "ndarray"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        if all(isinstance(item, (str, Enum)) for item in value):
            return sorted(value, key=key_of)
        return set(value)
    return list(value) if isinstance(value, Collection) else value


def _fields_of(result: Any) -> dict[str, Any]:
    """Return the fields of a result by name. A bare bool is named `win`, and any other bare value `value`."""
    if isinstance(result, tuple) and hasattr(result, "_fields"):
        return dict(zip(result._fields, result))
    if isinstance(result, (dict, Mapping)):
        return dict(result)
    if dataclasses.is_dataclass(result):
        return {name: getattr(result, name) for name in result.__dataclass_fields__}
    if isinstance(result, bool) or is_numpy(result, "bool_"):
        return {"win": result}
    if isinstance(result, (Real, str, Enum)):
        return {"value": result}
    if hasattr(result, "__dict__"):
        own = {name: value for name, value in vars(result).items() if not name.startswith("_")}
        return _class_defaults(result.__class__) | own
    if slots := getattr(result, "__slots__", None):
        return {name: getattr(result, name, None) for name in slots if not name.startswith("_")}
    raise TypeError(f"the model returned {result!r:.60}. Return a NamedTuple or a dict of metrics")


@cache
def _class_defaults(cls: type) -> dict[str, Any]:
    """Return the metrics that a class sets, such as `won = False`, which an instance may not set again."""
    values = class_values(cls).items()
    return {name: v for name, v in values if isinstance(v, (Real, str, Enum)) and not name.isupper()}
