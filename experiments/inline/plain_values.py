"""Turns Python's ways of writing a value into those of a spec, and writes them as TOML."""

import dataclasses
import datetime
import enum
import json
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import PurePath
from typing import Any

from steelyard.core.errors import InputError
from steelyard.experiments.inline.frames import frame_rows, is_frame
from steelyard.sims.dice import Dice


def plain(value: Any) -> Any:
    """Return the value as numbers, text, lists and dicts. Anything else is left as it is."""
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value.value, str) else value.name
    if isinstance(value, PurePath):
        return os.path.abspath(value)
    if isinstance(value, Dice | datetime.date | datetime.timedelta):
        return str(value)
    if isinstance(value, Decimal):
        return float(value)
    if is_frame(value):
        return plain(frame_rows(value)[0])
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {
            each.name: plain(getattr(value, each.name)) for each in dataclasses.fields(value) if each.init
        }
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(each) for key, each in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=lambda each: (str(type(each)), each))
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(map(plain, value))
    return value


def as_toml(keys: Mapping[str, Any]) -> bytes:
    """Write plain keys in their order, which a TOML library would change, although it numbers the cells."""
    return "".join(f"{entry}\n" for entry in _entries(keys, "")).encode()


def _entries(keys: Mapping[str, Any], place: str) -> list[str]:
    """A key whose value is None is left out, so that its default stands."""
    return [f"{_text(key)} = {_value(each, place + key)}" for key, each in keys.items() if each is not None]


def _value(value: Any, place: str) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_entries(value, f"{place}, ")) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_value(each, place) for each in value) + "]"
    if isinstance(value, str | bool):
        return _text(value)
    if isinstance(value, int | float):
        return repr(value)
    cure = "Vary a name, and let the game look the thing up"
    raise InputError(f"{place}: a spec holds numbers, text, lists and dicts, not {value!r:.60}. {cure}.")


def _text(value: str | bool) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
