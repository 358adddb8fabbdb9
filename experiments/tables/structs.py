"""Reads an entry that holds named values, as Unreal writes a struct: (Min=2,Max=5)."""

import re

from steelyard.experiments.tables.sheet import Entry

_START = re.compile(r"\(\s*[^\W\d][\w ]*=")
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[(),]')
_MEMBER = re.compile(r"\s*([\w ]+?)(?:_\d+_[0-9A-F]{32})?\s*=\s*(.*?)\s*", re.DOTALL)  # Blueprints add an id.
_DEPTH = 10


def is_struct(text: str) -> bool:
    return bool(_START.match(text)) and text.endswith(")")


def members(text: str, offset: int = 0, depth: int = 0) -> dict[str, Entry]:
    """Return a struct's values by dotted name. The span of each is its place in the struct's text."""
    found: dict[str, Entry] = {}
    level, start = 0, 1
    for token in _TOKEN.finditer(text):
        level += {"(": 1, ")": -1}.get(token[0], 0)
        if (token[0], level) not in ((",", 1), (")", 0)):
            continue
        if member := _MEMBER.fullmatch(text, start, token.start()):
            name, value = member.groups()
            span = offset + member.start(2), offset + member.end(2)
            if is_struct(value) and depth < _DEPTH:
                found |= {f"{name}.{key}": inner for key, inner in members(value, span[0], depth + 1).items()}
            else:
                found[name] = Entry(value.strip('"'), _number(value), span=span)
        start = token.end()
    return found


def _number(text: str) -> int | float | None:
    if not re.fullmatch(r"-?\d{1,18}(\.\d+)?", text):
        return None
    return float(text) if "." in text else int(text)
