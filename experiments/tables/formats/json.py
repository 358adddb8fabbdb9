"""Reads JSON tables: a list of objects, or an object of objects by name, alone or under a top-level key."""

import json
import re
from typing import Any

from steelyard.core.errors import InputError, suggest
from steelyard.core.text import decode
from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.sheet import EMPTY, Entry, Line, Sheet, trim
from steelyard.sims.params import flatten


class _Twice:
    """This class stands for the value of a key that one object has twice."""


def recognises(data: bytes, suffix: str) -> bool:
    return suffix in ("json", "jsonl", "ndjson") or bool(re.match(rb'\s*(\[\s*)?\{\s*"', data))


def read(data: bytes, file: str, sheet_name: str | None) -> Sheet:
    document = _parse(decode(data).text, file)
    source = file
    if isinstance(document, dict):
        document = {name: value for name, value in document.items() if not name.startswith(("$", "//"))}
        if part := _part(document, file, sheet_name):
            document, source = document[part], f'{file}, "{part}"'
    elif sheet_name is not None:
        raise InputError(f'{file} holds one list, so it has no part "{sheet_name}". Remove `sheet`.')
    records = [flatten(record) for record in _records(document, source)]
    names = list(dict.fromkeys(name for record in records for name in record))
    # Tools sort and shuffle keys, so the first key names the rows only if nothing better does.
    if isinstance(document, list) and (named := matches("name", names) or matches("id", names)):
        names.sort(key=lambda name: name != named[0])
    lines = [Line(0, [Entry(trim(name)) for name in names])] if records else []
    for number, record in enumerate(records, 1):
        lines.append(Line(number, [_entry(record.get(name)) for name in names]))
    return Sheet(source, lines, line_word="entry", has_known_header=True, separator=",")


def _parse(text: str, file: str) -> Any:
    if not text.strip():
        return []
    try:
        try:
            return json.loads(text, object_pairs_hook=_object)
        except json.JSONDecodeError as error:
            lines = [line for line in text.split("\n") if line.strip()]
            if error.msg != "Extra data" or not all(line.strip()[0] == "{" for line in lines):
                raise
            return json.loads(f"[{','.join(lines)}]", object_pairs_hook=_object)  # It is JSON Lines.
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
            "Look for a comment, a trailing comma or a missing quote."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{file} is nested too deeply or holds too long a number.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        found[name] = _Twice if name in found else value
    return found


def _part(document: dict[str, Any], file: str, sheet_name: str | None) -> str | None:
    """Return the top-level key that holds the table, or None if the document itself is the table."""
    if sheet_name is not None:
        if len(found := matches(sheet_name, document)) != 1:
            raise InputError(f'{file} has no top-level key "{sheet_name}". {suggest(sheet_name, document)}')
        return found[0]
    lists = [name for name, value in document.items() if isinstance(value, list) and _are_objects(value)]
    groups = [
        name for name, value in document.items() if isinstance(value, dict) and _are_objects(value.values())
    ]
    if len(lists) + len(groups) > 1 and (lists or len(groups) == len(document)):
        if lists or len({tuple(sorted(document[name])) for name in groups}) > 1:
            raise InputError(
                f"{file} holds several tables: {', '.join(lists + groups)}. "
                f'Choose one under [tables], as in {{ path = "...", sheet = "{(lists + groups)[0]}" }}.'
            )
    if lists:
        return lists[0]
    others = [value for name, value in document.items() if name not in groups]
    return groups[0] if len(groups) == 1 and not any(isinstance(value, dict) for value in others) else None


def _are_objects(values: Any) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _records(document: Any, source: str) -> list[dict[str, Any]]:
    """Return the object of each row. Where the rows go by name, the name becomes its first key."""
    if isinstance(document, dict):
        for name, value in document.items():
            if value is _Twice:
                raise InputError(f'{source}: "{name}" stands twice. Rename one of them.')
        if _are_objects(document.values()):
            key = "name"
            while any(matches(key, record) for record in document.values()):
                key = f"row {key}"
            return [{key: name, **record} for name, record in document.items()]
    if isinstance(document, list) and (not document or _are_objects(document)):
        return document
    raise InputError(
        f'{source} is not a table. Write a list of rows, [{{"name": "Witch", "hp": 30}}], '
        'or rows by name, {"Witch": {"hp": 30}}.'
    )


def _entry(value: Any) -> Entry:
    if value is None:
        return EMPTY
    if value is _Twice:
        return Entry("?", fault="the entry has this key twice. Remove one")
    if isinstance(value, str):
        return Entry(trim(value))
    return Entry(json.dumps(value, ensure_ascii=False, default=lambda _: "?"), typed=value)
