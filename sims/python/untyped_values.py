"""Restores parameters that JSON would alter, such as sets, nested tuples and dicts with numbers as keys.

The game gets its own default back untouched. A spec's value is shaped after the annotation or the default.
"""

from __future__ import annotations

import copy
import dataclasses
import enum
import itertools
import json
import random
import sys
import typing
from collections.abc import Callable
from typing import Any

from steelyard.sims.params import OWN_DEFAULT
from steelyard.sims.python.compatibility import is_numpy

_MOST_UNPACKED = 1000  # A larger array is data, and would swell the parameters of every cell.


def plain_default(default: Any) -> Any:
    try:
        return json.loads(json.dumps(_unpacked(default), allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        return OWN_DEFAULT


def _unpacked(value: Any) -> Any:
    """Turn arrays, dataclasses and Enum keys into plain data, so that a name can reach into them."""
    if _is_record(value):
        value = {each.name: getattr(value, each.name) for each in dataclasses.fields(value) if each.init}
    if isinstance(value, dict):
        return {_plain_key(key): _unpacked(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_unpacked(item) for item in value]
    return value.tolist() if is_numpy(value, "ndarray") and value.size <= _MOST_UNPACKED else value


def _is_record(value: Any) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def _plain_key(key: Any) -> Any:
    if not isinstance(key, enum.Enum) or isinstance(key, (int, str)):
        return key
    return key.value if isinstance(key.value, str) else key.name


def restorer(hint: Any, default: Any) -> Callable[[Any], Any]:
    """Return a function that turns a plain value into a new object for the game."""
    # A copy of a generator would roll the same dice in every trial. The global one is seeded for each.
    if type(default) is random.Random:
        return lambda _: random.Random(random.getrandbits(64))
    if is_numpy(default, "Generator", "numpy.random"):
        return lambda _: sys.modules["numpy.random"].default_rng(random.getrandbits(64))
    plain = plain_default(default)
    written = repr(plain)  # Comparing with == alone would take 1 for True.
    return lambda v: (
        copy.deepcopy(default) if v == plain and repr(v) == written else _shaped(v, hint, default)
    )


def _shaped(value: Any, hint: Any, example: Any) -> Any:
    cls, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if not isinstance(cls, type) or cls is Any:
        cls, arguments = type(example), ()
    if isinstance(value, dict) and _is_record(example):
        fields = {name: _shaped(item, None, getattr(example, name, None)) for name, item in value.items()}
        return dataclasses.replace(example, **fields)
    if isinstance(value, dict):
        key_hint, item_hint = arguments if len(arguments) == 2 else (None, None)
        examples = example if isinstance(example, dict) else {}
        key, item = next(iter(examples.items()), (None, None))
        keys = [_key(name, key_hint or type(key)) for name in value]
        items = {k: _shaped(v, item_hint, examples.get(k, item)) for k, v in zip(keys, value.values())}
        shaped = copy.copy(examples)  # The copy keeps the type of a Counter or a defaultdict.
        shaped.clear()
        shaped.update(items)
        return shaped
    if isinstance(value, list):
        known = list(example) if isinstance(example, (list, tuple, set, frozenset)) else []
        models = itertools.chain(known, itertools.repeat(known[0] if known else None))
        hints = (
            arguments if len(arguments) == len(value) and ... not in arguments else arguments[:1] * len(value)
        )
        values = list(map(_shaped, value, hints or [None] * len(value), models))
        if (numpy := sys.modules.get("numpy")) and cls is numpy.ndarray:
            return numpy.array(values)
        if hasattr(example, "_make") and len(values) == len(example):  # It is a NamedTuple.
            return example._make(values)
        return cls(values) if cls in (tuple, set, frozenset) else values
    if isinstance(example, enum.Enum) and isinstance(example, (int, str)):
        value = next((member for member in type(example) if member == value), value)
    if type(value) is str and issubclass(cls, enum.Enum):
        return _key(value, cls)
    return value


def _key(name: str, cls: Any) -> Any:
    """Convert a key to its declared type, since TOML and JSON keys are always text."""
    if isinstance(cls, type) and issubclass(cls, enum.Enum):
        return next((member for member in cls if name in (member.name, str(member.value))), name)
    if cls is bool:
        return name == "true"
    return cls(name) if cls in (int, float) else name
