"""Defines what the generated trial loop calls to write families, in the form that `family_words` reads."""

from typing import Any

import numpy as np
from numba import literal_unroll, types
from numba.core.errors import TypingError
from numba.extending import overload

from steelyard.core.metrics import CATEGORY, ITEMS, Family, MetricKind, Shape, widest
from steelyard.sims.compiler.family_words import FAMILIES, FixedDict
from steelyard.sims.compiler.lowering.containers import is_none, present
from steelyard.sims.compiler.lowering.text import TextType, hash_of, text_hash
from steelyard.sims.python.result_fields import key_of

_TEXTS = TextType | types.StringLiteral | types.UnicodeType | types.EnumMember
_NUMBERS = {MetricKind.BOOL: types.Boolean, MetricKind.INT: types.Integer, MetricKind.FLOAT: types.Float}


def _family_of(field: Any) -> Family | None:
    """Return the family of a field that has this Numba type, or None for a plain metric."""
    if isinstance(field, types.Optional):
        return _family_of(field.type)
    if isinstance(field, _TEXTS):
        return CATEGORY
    if isinstance(field, types.BaseNamedTuple):
        return Family(Shape.BREAKDOWN, _kind_of(field[1])) if field.instance_class is FixedDict else None
    if not isinstance(field, types.BaseTuple | types.List | types.Array):
        return None
    if not _entry_types(field):
        return Family(Shape.LIST)
    if all(isinstance(entry, _TEXTS) for entry in _entry_types(field)):
        return ITEMS
    return Family(Shape.SERIES, _kind_of(field))


def _entry_types(sequence: Any) -> list[Any]:
    if getattr(sequence, "ndim", 1) != 1:
        raise TypingError("a metric is an array that is not flat")
    return list(sequence) if isinstance(sequence, types.BaseTuple) else [sequence.dtype]


def _kind_of(numbers: Any) -> MetricKind:
    kind = MetricKind.UNKNOWN
    for entry in _entry_types(numbers):
        found = next((each for each, cls in _NUMBERS.items() if isinstance(entry, cls)), None)
        if found is None:
            raise TypingError(
                f"a metric holds values of the type {entry}, and not numbers alone or text alone"
            )
        kind = widest(kind, found)
    return kind


def family_code(field: Any) -> Any:
    """Return the place in FAMILIES of the field's family."""


@overload(family_code, strict=False)
def _family_code(field: Any) -> Any:
    code = FAMILIES.index(_family_of(field))
    return lambda field: code


def count_or_value(field: Any) -> Any:
    """Return a family's number of entries, which is -1 for None. A plain metric is returned as it is."""


@overload(count_or_value, strict=False)
def _count_or_value(field: Any) -> Any:
    family = _family_of(field)
    if family is None:
        return lambda field: field
    if isinstance(field, types.Optional):
        return lambda field: -1 if is_none(field) else count_or_value(present(field))
    if family.shape is Shape.BREAKDOWN:
        return lambda field: len(field.keys)
    return (lambda field: 1) if family == CATEGORY else (lambda field: len(field))


def write_entries(words: Any, used: Any, field: Any) -> Any:
    """Write a family's entries from `words[used]` on, as far as they fit, and return where they end."""


@overload(write_entries, strict=False)
def _write_entries(words: Any, used: Any, field: Any) -> Any:
    family = _family_of(field)
    if family is None or family.shape is Shape.LIST:
        return lambda words, used, field: used
    if isinstance(field, types.Optional):
        return lambda words, used, field: (
            used if is_none(field) else write_entries(words, used, present(field))
        )
    if family == CATEGORY:
        return lambda words, used, field: write_entries(words, used, (field,))
    if family.shape is Shape.BREAKDOWN:
        return lambda words, used, field: write_entries(
            words, write_entries(words, used, field.keys), field.values
        )
    word = _float_word if family.kind is MetricKind.FLOAT else _whole_word

    def write_alike(words: Any, used: Any, field: Any) -> Any:
        if used + len(field) <= len(words):
            for place, entry in enumerate(field):
                words[used + place] = word(entry)
        return used + len(field)

    def write_mixed(words: Any, used: Any, field: Any) -> Any:
        for entry in literal_unroll(field):
            if used < len(words):
                words[used] = word(entry)
            used += 1
        return used

    return write_mixed if isinstance(field, types.Tuple) else write_alike


def _float_word(entry: Any) -> Any:
    """Return the bits of a number as a float."""


@overload(_float_word, strict=False)
def _bits_of_float(entry: Any) -> Any:
    return lambda entry: np.float64(entry).view(np.int64)


def _whole_word(entry: Any) -> Any:
    """Return a whole number as it is, and the hash of the key for text or an Enum."""


@overload(_whole_word, strict=False)
def _number_or_hash(entry: Any) -> Any:
    if not isinstance(entry, types.EnumMember):
        return (
            (lambda entry: hash_of(entry)) if isinstance(entry, _TEXTS) else (lambda entry: np.int64(entry))
        )
    members = tuple(entry.instance_class)
    hashes = tuple(text_hash(key_of(member)) for member in members)

    def hash_of_member(entry: Any) -> Any:
        for place, member in enumerate(members):
            if member == entry:
                return hashes[place]
        raise ValueError("a metric is a combination of flags")

    return hash_of_member
