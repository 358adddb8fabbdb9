"""Tells `prices.gacha = 500`, which sets one entry, from `prices = { gacha = 500 }`, which sets a whole dict.

TOML reads both alike. So the text is read a second time, with a marker put after each dot of a key.
"""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

_MARKER = "\0"
_STRING = r'"(?:\\.|[^"\\\n])*"' + r"|'[^'\n]*'"
_LONG_STRING = r'"{3}(?:\\[\s\S]|[^\\])*?"{3,5}' + r"|'{3}[\s\S]*?'{3,5}"
_KEY = rf"[ \t]*(?:[\w-]+|{_STRING})[ \t]*"
_DOT_IN_KEY = re.compile(rf"{_LONG_STRING}|{_STRING}|#.*|(?P<dot>\.)(?={_KEY}(?:\.{_KEY})*=)")
_BY_PARAMETER = {"set", "vary", "cells", "exclude", "baseline", "where", "accept"}  # Their keys are names.


def is_whole_form(keys: Mapping[str, Any]) -> bool:
    """Say whether nested keys are a range or a reference to a table, which is one value."""
    return "table" in keys or keys.keys() >= {"from", "to"}


def join_dotted_names(keys: dict[str, Any], text: str) -> dict[str, Any]:
    """Return the keys of a spec's `text`, with each parameter's name that has dots as one key."""
    marked = tomllib.loads(_DOT_IN_KEY.sub(lambda found: r'."\u0000".' if found["dot"] else found[0], text))
    if "sweep" not in keys:
        return keys
    return keys | {"sweep": _joined(keys["sweep"], _inside(marked, "sweep"), has_names=False)}


def _inside(marked: dict[str, Any], key: str) -> Any:
    return marked[key] if key in marked else marked[_MARKER][key]


def _joined(plain: Any, marked: Any, has_names: bool) -> Any:
    """Return a sweep or a part of one, with the dotted names in it joined."""
    if isinstance(plain, list):
        return [_joined(*pair, has_names) for pair in zip(plain, marked)]
    if not isinstance(plain, dict):
        return plain
    joined: dict[str, Any] = {}
    for key, value in plain.items():
        inner = _inside(marked, key)
        if not has_names:
            has_more = key == "band" or key in _BY_PARAMETER
            joined[key] = _joined(value, inner, key != "band") if has_more else value
        elif isinstance(value, dict) and _MARKER in inner and not is_whole_form(value):
            entries = {f"{key}.{name}": each for name, each in _joined(value, inner, True).items()}
            is_repeated = not entries.keys().isdisjoint(plain)  # Planning then says what is given twice.
            joined |= {key: value} if is_repeated else entries
        else:
            joined[key] = value
    return joined
