"""Describes what a nested format's parser gives: plain lists, dicts and values, and a few special ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from steelyard.experiments.tables.name_matching import loose, matches
from steelyard.experiments.tables.request import ITEM, Request
from steelyard.sims.params import flatten

Record = dict[str, Any]


class Parsed(NamedTuple):
    document: Any
    notes: list[str]


@dataclass(frozen=True)
class Faulty:
    """Stands for a value that cannot be read. It matters only if a parameter asks for it."""

    fault: str


@dataclass(frozen=True)
class Packed:
    """A value that is also a list of numbers, for a parameter that takes a list."""

    plain: Any
    items: tuple[int, ...]


TWICE = Faulty("the entry has this key twice. Remove one")


def record_of(pairs: Iterable[tuple[str, Any]]) -> Record:
    found: Record = {}
    for name, value in pairs:
        found[name] = TWICE if name in found else value
    return found


def name_key(keys: Iterable[str]) -> str | None:
    """Return the key that names a record, if it has one."""
    listed = list(keys)
    return next((found[0] for name in ("defName", "name", "id") if (found := matches(name, listed))), None)


def flat(record: Record, request: Request) -> Record:
    """Return a record's values by dotted name, with the items of lists that `columns` names, as params.0."""
    values = flatten(record)
    for header in request.spec.columns:
        if (item := ITEM.fullmatch(header)) and header not in values:
            listed = next((value for name, value in values.items() if loose(name) == loose(item[1])), None)
            items = listed.items if isinstance(listed, Packed) else listed
            index = int(item[2] or item[3])
            if isinstance(items, list | tuple) and index < len(items):
                values[header] = items[index]
    return values
