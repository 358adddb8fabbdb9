"""Names, parses and orders the members of families. A member's name is `family[key]`."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from steelyard.core.metrics import Family, FieldKind

MOST_MEMBERS = 10_000
EVERY = "*"  # In a band, this key stands for every member of the family.


class Member(NamedTuple):
    """One metric of a family. Its key is always text, also where it is the step of a series."""

    family: str
    key: str

    @property
    def name(self) -> str:
        return f"{self.family}[{self.key}]"


def split_name(name: str) -> Member | None:
    """Read a name of the form `family[key]`. A family's name has no bracket, so a key may hold any text."""
    family, bracket, rest = name.partition("[")
    return Member(family, rest[:-1]) if bracket and rest.endswith("]") else None


def member_of(name: str, fields: Mapping[str, FieldKind]) -> Member | None:
    """Return the member that has this name, or None if it is no member of a family among `fields`."""
    member = split_name(name)
    return member if member and isinstance(fields.get(member.family), Family) else None


def step_of(key: str) -> int | None:
    """Return the step of a series that a key names, or None if it names none."""
    return int(key) if re.fullmatch("0|[1-9][0-9]{0,8}", key) else None


def in_order(keys: Iterable[str]) -> list[str]:
    """Sort keys as a person would: numbers by their value, then text by the alphabet, "a2" before "a10"."""
    return sorted(keys, key=_place_in_order)


def _place_in_order(key: str) -> tuple[object, ...]:
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key):
        return 0, float(key), key
    pieces = re.split("([0-9]+)", key.casefold())
    return 1, [float(piece) if i % 2 else piece for i, piece in enumerate(pieces)], key


def too_many_members(name: str, family: Family) -> str:
    """Return the error for a family that has outgrown the limit."""
    if family.shape.is_named:
        what = "different keys"
        cure = "Return a few names that recur, and write what differs in every game with log()"
    else:
        what, cure = "steps", "Keep only some of them, such as every tenth"
    return f"the metric {name} has more than {MOST_MEMBERS:,} {what}, which is the limit. {cure}"
