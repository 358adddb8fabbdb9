"""Turns what many games gave for one field into a column, or says why no column can hold it."""

import dataclasses
import math
import sys
from collections.abc import Callable, Iterable
from enum import Enum
from itertools import chain
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np

from steelyard.core.columns import FamilyColumn, as_kind, kind_of
from steelyard.core.errors import TrialError
from steelyard.core.members import MOST_MEMBERS, too_many_members
from steelyard.core.metrics import (
    CATEGORY,
    ITEMS,
    Family,
    FieldKind,
    MetricKind,
    Shape,
    common_kind,
    shape_change,
    widest,
)
from steelyard.sims.python.result_fields import NESTED, NestedResult, key_of

_SHAPES = "A metric is true or false, a number, text, a list of numbers or of text, or a dict of numbers"


# It raises TrialError for the entry at a place, with words that go on from "the metric NAME".
_Refuse = Callable[[int, str], NoReturn]


def to_column(name: str, values: list[Any], known: FieldKind, start: int) -> np.ndarray | FamilyColumn | None:
    """Return the values of trials `start` onwards as a column, or None if the field is a nested result."""
    types = set(map(type, values))
    if isinstance(known, MetricKind) and (quick := _uniform_numbers(values, types, known)) is not None:
        return quick
    if not known and NestedResult in types:
        for i, value in enumerate(values):
            if value is not NESTED and value is not None:
                found = f"the metric {name} is {value!r:.60}, but in other games it is {NESTED}"
                raise TrialError(start + i, f"{found}. Keep to one shape")
        return None
    kind = _agreed_shape(name, values, types, known, start)
    if isinstance(kind, MetricKind):
        return _plain_column(name, values, kind, start)
    return _family_column(name, [None if _is_nan(value) else value for value in values], kind, start)


def _uniform_numbers(values: list[Any], types: set[type], known: MetricKind) -> np.ndarray | None:
    """Convert values that are all bools, all whole numbers or all floats. Most are, and it is quick."""
    kind = MetricKind.of_python_type(next(iter(types))) if len(types) == 1 else MetricKind.UNKNOWN
    if not kind or known not in (MetricKind.UNKNOWN, kind):
        return None
    try:
        column = np.array(values, kind.traits.dtype)
    except OverflowError:
        return None
    return None if (column == kind.traits.missing).any() or (column == -math.inf).any() else column


def _agreed_shape(name: str, values: list[Any], types: set[type], known: FieldKind, start: int) -> FieldKind:
    """Return the family that the values belong to, or `known` if they are those of a plain metric."""
    if isinstance(known, MetricKind) and all(cls is type(None) or _is_number(cls) for cls in types):
        return known
    kind = known
    for i, value in enumerate(values):
        found = _shape_of(value)
        if found is None:
            raise TrialError(start + i, f"the metric {name} is {value!r:.60}. {_cure_for(value)}")
        if found != kind:
            agreed = common_kind(kind, found)
            if agreed is None:
                raise TrialError(start + i, shape_change(name, f"{value!r:.60}", kind))
            kind = agreed
    return kind if isinstance(kind, Family) else known


def _shape_of(value: Any) -> FieldKind | None:
    """Return the kind of field that one value shows, or None if no field can hold it."""
    if value is None or _is_nan(value):
        return MetricKind.UNKNOWN
    if isinstance(value, list):
        first = next((item for item in value if item is not None), None)
        if first is None:
            return Family(Shape.LIST)
        if isinstance(first, str | Enum):
            return ITEMS
        return Family(Shape.SERIES) if _is_number(type(first)) else None
    if isinstance(value, dict):
        return Family(Shape.BREAKDOWN)
    if _is_number(type(value)):  # An IntEnum is a number too.
        return _kind_of(value)
    return CATEGORY if isinstance(value, str | Enum) else None


def _cure_for(value: Any) -> str:
    """Say what to return in place of a value that no field can hold."""
    if value is NESTED:
        return "In other games it is not. Keep to one shape"
    if isinstance(value, list):
        return _cure_for_entry(next(item for item in value if item is not None))
    if isinstance(value, set):
        return "A set has no order, so it must hold text. Return a list for a series, or str() of each item"
    if dataclasses.is_dataclass(value) or isinstance(value, tuple):
        return "It is nested too deeply. Return only the figures to measure"
    if _is_number(type(value)):
        return 'Numbers must be finite, but for math.inf, which means "never"'
    return _SHAPES


def _cure_for_entry(entry: Any) -> str:
    """Say what to do about an entry of a list or a dict that is neither a number nor text."""
    if _is_number(type(entry)):
        return _cure_for(entry)
    if isinstance(entry, list | dict | set | np.ndarray) or type(entry) is tuple:
        return "That is nested too deeply. Give each inner list or dict a field of its own"
    return "Objects cannot be measured. Return the name or a number of each, as in [x.name for x in items]"


def _plain_column(name: str, values: list[Any], known: MetricKind, start: int) -> np.ndarray:
    kind = known
    for i, value in enumerate(values):
        if value is None or _is_nan(value):
            values[i] = None
            continue
        found = _kind_of(value)
        if found is None:
            raise TrialError(start + i, f"the metric {name} is {value!r:.60}. {_cure_for(value)}")
        if known.is_rate and value in (0, 1):  # Compiled code allows this too, since its types unify.
            continue
        if known and not known.is_rate and found.is_rate:
            continue
        kind = kind or found
        if kind.is_rate != found.is_rate:
            was = "true or false" if kind.is_rate else "a number"
            raise TrialError(
                start + i, f"the metric {name} should be {was}, but is {value!r}. Keep to one type"
            )
        if found is MetricKind.FLOAT:
            kind = found
    return _array(values, kind)


def _family_column(name: str, values: list[Any], family: Family, start: int) -> FamilyColumn:
    applies = np.array([value is not None for value in values], bool)
    given = [value for value in values if value is not None]
    lengths = applies.astype(np.int64)
    if family.shape is Shape.CATEGORY:
        entries = given
    else:
        lengths[applies] = list(map(len, given))
        entries = list(chain.from_iterable(given))

    def trial_of(entry: int) -> int:
        return start + int(np.searchsorted(np.cumsum(lengths), entry, "right"))

    def refuse(entry: int, problem: str) -> NoReturn:
        raise TrialError(trial_of(entry), f"the metric {name} {problem}")

    if not family.shape.is_named:
        if (too_long := lengths > MOST_MEMBERS).any():
            raise TrialError(start + int(too_long.argmax()), too_many_members(name, family))
        kind, numbers = _numbers(entries, family.kind, refuse)
        return FamilyColumn(Family(family.shape, kind), applies, lengths, numbers)
    names, codes = _coded(entries, family.shape, refuse)
    if len(names) > MOST_MEMBERS:
        raise TrialError(trial_of(int(np.argmax(codes == MOST_MEMBERS))), too_many_members(name, family))
    if family.shape.is_text:
        return FamilyColumn.of_text(family, applies, lengths, codes, names)
    amounts = list(chain.from_iterable(value.values() for value in given))
    kind, numbers = _numbers(amounts, family.kind, refuse)
    column = FamilyColumn(Family(family.shape, kind), applies, lengths, numbers, codes, names)
    _check_breakdown(column, entries, amounts, refuse)
    return column


def _check_breakdown(column: FamilyColumn, keys: list[Any], amounts: list[Any], refuse: _Refuse) -> None:
    games, codes, _ = column.entries()
    if len(games) < len(amounts):
        entry = next(i for i, amount in enumerate(amounts) if amount is None or _is_nan(amount))
        cure = "Leave the key out if it counts as 0, or give it a field of its own"
        refuse(entry, f"has {amounts[entry]} for {keys[entry]!r:.60}. {cure}")
    if len(set(map(type, keys))) > 1:
        firsts = np.unique(games * len(column.names) + codes, return_index=True)[1]
        for entry in np.setdiff1d(np.arange(len(keys)), firsts)[:1].tolist():
            refuse(entry, f'has two keys that both read "{key_of(keys[entry]):.60}". Keep to one type of key')


def _numbers(entries: list[Any], known: MetricKind, refuse: _Refuse) -> tuple[MetricKind, np.ndarray]:
    """Return the numbers of a series or a breakdown as one column, of the narrowest kind that fits."""
    column = _uniform_numbers(entries, set(map(type, entries)), MetricKind.UNKNOWN)
    if column is not None:
        kind = widest(known, kind_of(column))
        return kind, as_kind(column, kind)
    kind = known
    for i, entry in enumerate(entries):
        if entry is None:
            continue
        found = MetricKind.FLOAT if _is_nan(entry) else _kind_of(entry)
        if found is None:
            is_text = isinstance(entry, str | Enum)
            cure = "It must hold numbers alone. Give text a field of its own"
            refuse(i, f"holds {entry!r:.60}. {cure if is_text else _cure_for_entry(entry)}")
        if found is not kind:
            kind = widest(kind, found)
    return kind, _array(entries, kind)


def _coded(entries: list[Any], shape: Shape, refuse: _Refuse) -> tuple[list[str], np.ndarray]:
    """Return the distinct keys in order of appearance, and each entry's place among them (-1 for None)."""
    types = set(map(type, entries))
    allowed = str | Enum | None if shape.is_text else str | Enum | int | float | np.integer | np.floating
    if not all(issubclass(cls, allowed) for cls in types):
        i, entry = next((i, entry) for i, entry in enumerate(entries) if not isinstance(entry, allowed))
        if shape is Shape.BREAKDOWN:
            refuse(i, f"has the key {entry!r:.60}. Use text, a number or an Enum, such as the object's name")
        cure = (
            "Keep to text alone, or to numbers alone" if _is_number(type(entry)) else _cure_for_entry(entry)
        )
        refuse(i, f"holds {entry!r:.60}. {cure}")
    if len(types - {type(None)}) > 1:  # Values of different types may be equal, and yet have other keys.
        entries = [entry if entry is None else key_of(entry) for entry in entries]
    places: dict[str, int] = {}
    code_of: dict[Any, int] = {None: -1}
    for entry in _distinct(entries):
        key = key_of(entry)
        if not key.isascii() and key != key.encode(errors="replace").decode():
            refuse(entries.index(entry), f"holds {key!r:.60}, which is not valid Unicode. Mend the text")
        code_of[entry] = places.setdefault(key, len(places))
    return list(places), np.fromiter(map(code_of.__getitem__, entries), np.int64, len(entries))


def _distinct(entries: Iterable[Any]) -> list[Any]:
    return [entry for entry in dict.fromkeys(entries) if entry is not None]


def _array(values: list[Any], kind: MetricKind) -> np.ndarray:
    absent = kind.traits.missing
    return np.array([absent if value is None else value for value in values], kind.traits.dtype)


def _is_number(cls: type) -> bool:
    return issubclass(cls, int | float | np.bool_ | Real)


def _is_nan(value: Any) -> bool:
    return isinstance(value, float | np.floating) and math.isnan(value)


def _kind_of(value: Any) -> MetricKind | None:
    """Return the kind of a number, or None if no column can hold it."""
    if isinstance(value, bool | np.bool_):
        return MetricKind.BOOL
    if isinstance(value, int | Integral) and abs(int(value)) < 2**63:
        return MetricKind.INT
    number: Any = value
    fits = isinstance(value, float | Real) and (abs(number) <= sys.float_info.max or number == math.inf)
    return MetricKind.FLOAT if fits else None
