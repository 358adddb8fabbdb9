"""In memory each metric is one NumPy array, in which a marker value stands for "does not apply"."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from steelyard.core.metrics import KNOWN_KINDS, MetricKind

Columns = dict[str, np.ndarray]
_KIND_OF_DTYPE = {np.dtype(kind.traits.dtype): kind for kind in KNOWN_KINDS}


def kind_of(column: np.ndarray) -> MetricKind:
    return _KIND_OF_DTYPE[column.dtype]


def is_missing(column: np.ndarray) -> np.ndarray:
    kind = kind_of(column)
    return np.isnan(column) if kind is MetricKind.FLOAT else column == kind.traits.missing


def as_kind(column: np.ndarray, kind: MetricKind) -> np.ndarray:
    """Convert a column to another kind. What is missing stays missing."""
    if kind_of(column) is kind:
        return column
    absent = is_missing(column)
    if not absent.any():
        return column.astype(kind.traits.dtype)
    converted = np.where(absent, 0, column).astype(kind.traits.dtype)
    converted[absent] = kind.traits.missing
    return converted


def as_floats(column: np.ndarray) -> np.ndarray:
    """Return the column as floats, with NaN where the metric does not apply."""
    return as_kind(column, MetricKind.FLOAT)


def concatenate(pieces: Sequence[Columns]) -> Columns:
    """Join columns end to end. A metric that a piece lacks is missing there; mixed types widen."""
    if len(pieces) == 1:
        return pieces[0]
    joined = {}
    for name in dict.fromkeys(name for piece in pieces for name in piece):
        arrays = [piece[name] if name in piece else np.full(_length(piece), np.nan) for piece in pieces]
        if len({array.dtype for array in arrays}) > 1:
            kinds = [kind_of(array) for array in arrays if not is_missing(array).all()]
            widest = max(kinds, key=KNOWN_KINDS.index, default=MetricKind.FLOAT)
            arrays = [as_kind(array, widest) for array in arrays]
        joined[name] = np.concatenate(arrays)
    return joined


def _length(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def row_at(columns: Columns, i: int) -> dict[str, Any]:
    """Return one game's metrics as Python values."""
    row: dict[str, Any] = {}
    for name, column in columns.items():
        value = kind_of(column).traits.python_type(column[i])
        row[name] = None if is_missing(column[i : i + 1])[0] else value
    return row


def first_difference(one: Mapping[str, Any], other: Mapping[str, Any]) -> str | None:
    """Name the first metric on which two plays of one trial disagree. Floats may differ by 1e-9."""
    for name in {**one, **other}:
        a, b = one.get(name), other.get(name)
        if a is None or b is None or not (isinstance(a, float) or isinstance(b, float)):
            if a != b:
                return name
        elif abs(a - b) > 1e-9 * max(1.0, abs(a), abs(b)):
            return name
    return None
