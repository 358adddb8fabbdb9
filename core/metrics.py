"""What a metric is, and all that follows from its kind. No other module lists the kinds.

A field of a game's result is either one plain metric or a family, whose members are metrics.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Union

if sys.version_info >= (3, 11):
    from enum import StrEnum
else:  # A game's own Python may be older than Steelyard's.
    from enum import Enum

    class StrEnum(str, Enum):
        __str__ = str.__str__


class _Traits(NamedTuple):
    """How the values of one kind are held, stored and summarised."""

    python_type: type
    dtype: str  # NumPy's name for its columns in memory
    missing: int | float  # what stands for "does not apply" in such a column
    arrow_type: str
    parquet_encoding: str
    sql_type: str
    interval: Literal["wilson", "t"]  # the method for the interval of its mean


_TRAITS = {
    "bool": _Traits(bool, "int8", -(2**7), "bool", "PLAIN", "BOOLEAN", "wilson"),
    "int": _Traits(int, "int64", -(2**63), "int64", "DELTA_BINARY_PACKED", "BIGINT", "t"),
    "float": _Traits(float, "float64", math.nan, "double", "BYTE_STREAM_SPLIT", "DOUBLE", "t"),
}


class MetricKind(StrEnum):
    """The kind of a metric's values. Each member equals the text that stores and JSON use for it."""

    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    UNKNOWN = ""  # No game has given the metric a value yet. It is false, and has the traits of FLOAT.

    @property
    def traits(self) -> _Traits:
        return _TRAITS[self or MetricKind.FLOAT]

    @property
    def is_rate(self) -> bool:
        """Whether its mean is a share of games, and so is shown in percent."""
        return self is MetricKind.BOOL

    @classmethod
    def of_python_type(cls, python_type: object) -> MetricKind:
        """Return the kind whose values have this type, or UNKNOWN if there is none."""
        return next((kind for kind in KNOWN_KINDS if kind.traits.python_type is python_type), cls.UNKNOWN)


# Each kind can hold the values of those before it. Stores record a kind by its place here, so keep the order.
KNOWN_KINDS = (MetricKind.BOOL, MetricKind.INT, MetricKind.FLOAT)


class Shape(StrEnum):
    """The form of a family's value in one game."""

    CATEGORY = "category"
    SERIES = "series"
    ITEMS = "items"
    BREAKDOWN = "breakdown"
    LIST = "list"  # A series or items. Every list so far was empty, so it has no members.

    @property
    def is_named(self) -> bool:
        """Whether its members have names, and not steps. Such a member is 0 in a game that lacks it."""
        return self in (Shape.CATEGORY, Shape.ITEMS, Shape.BREAKDOWN)

    @property
    def is_text(self) -> bool:
        """Whether a game gives its keys alone, so that each member is a rate."""
        return self in (Shape.CATEGORY, Shape.ITEMS)


class Family(NamedTuple):
    """The kind of a field that holds many metrics."""

    shape: Shape
    kind: MetricKind = MetricKind.UNKNOWN  # the kind of its members


CATEGORY = Family(Shape.CATEGORY, MetricKind.BOOL)
ITEMS = Family(Shape.ITEMS, MetricKind.BOOL)
FieldKind = Union[MetricKind, Family]
SHARE = "share"  # This `stat` is a member's part of its breakdown's total.

_SHAPE_WORDS = {
    Shape.CATEGORY: "text",
    Shape.SERIES: "a list of numbers",
    Shape.ITEMS: "a list of text",
    Shape.BREAKDOWN: "a dict",
    Shape.LIST: "a list",
}


def as_field_kind(kind: str | Sequence[str]) -> FieldKind:
    """Turn a field's kind as JSON has it, which is a name or [shape, name], into that kind."""
    return MetricKind(kind) if isinstance(kind, str) else Family(Shape(kind[0]), MetricKind(kind[1]))


def kind_name(kind: FieldKind) -> str:
    """Return the one word that lists a field's kind, which for a family is its shape."""
    return kind.shape if isinstance(kind, Family) else kind


def describe_kind(kind: FieldKind) -> str:
    """Say in everyday words what a game gives for a field of this kind."""
    if isinstance(kind, Family):
        return _SHAPE_WORDS[kind.shape]
    return "true or false" if kind.is_rate else "a number"


def widest(one: MetricKind, other: MetricKind) -> MetricKind:
    """Return the kind that can hold the values of both."""
    return max(one, other, key=KNOWN_KINDS.index) if one and other else one or other


def common_kind(one: FieldKind, other: FieldKind) -> FieldKind | None:
    """Return the kind of a field that has had both of these, or None if their shapes differ."""
    if not one or not other:
        return one or other
    if isinstance(one, MetricKind) and isinstance(other, MetricKind):
        return widest(one, other)
    if not (isinstance(one, Family) and isinstance(other, Family)):
        return None
    if one.shape is other.shape:
        return Family(one.shape, widest(one.kind, other.kind))
    if {one.shape, other.shape} in ({Shape.LIST, Shape.SERIES}, {Shape.LIST, Shape.ITEMS}):
        return other if one.shape is Shape.LIST else one
    return None


def is_nested_in(name: str, kinds: Mapping[str, FieldKind]) -> bool:
    """Return whether a field was only seen as None, and is a nested result whose fields are in `kinds`."""
    return not kinds.get(name) and any(other.startswith(f"{name}.") for other in kinds)


def shape_change(name: str, found: str, expected: FieldKind) -> str:
    """Return the error for a field that is `found` in one game, and of another shape in others."""
    return (
        f"the metric {name} is {found}, but in other games it is {describe_kind(expected)}. "
        "Keep to one shape, and give None where it does not apply"
    )


class Metric(NamedTuple):
    """A number that each game gives: a plain field of its result, or a member of a family."""

    name: str
    kind: MetricKind

    @classmethod
    def of_row(cls, row: Mapping[str, Any]) -> Metric:
        """Return the metric that a row of a run's summary is about. A share is shown as a rate is."""
        return cls(row["metric"], MetricKind.BOOL if row.get("stat") == SHARE else MetricKind(row["kind"]))

    @property
    def is_rate(self) -> bool:
        return self.kind.is_rate
