"""What a metric is, and all that follows from its kind. No other module lists the kinds."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Literal, NamedTuple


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
    def of_python_type(cls, python_type: object) -> "MetricKind":
        """Return the kind whose values have this type, or UNKNOWN if there is none."""
        return next((kind for kind in KNOWN_KINDS if kind.traits.python_type is python_type), cls.UNKNOWN)


# Each kind can hold the values of those before it. Stores record a kind by its place here, so keep the order.
KNOWN_KINDS = (MetricKind.BOOL, MetricKind.INT, MetricKind.FLOAT)


class Metric(NamedTuple):
    """One named field of a game's result."""

    name: str
    kind: MetricKind

    @classmethod
    def of_row(cls, row: Mapping[str, Any]) -> "Metric":
        """Return the metric that a row of a run's summary is about."""
        return cls(row["metric"], MetricKind(row["kind"]))

    @property
    def is_rate(self) -> bool:
        return self.kind.is_rate
