"""Converts the column of one field, plain or a family, to and from the Arrow type that stores it."""

import numpy as np
import pyarrow as pa

from steelyard.core.columns import FamilyColumn, is_missing, kind_of
from steelyard.core.metrics import CATEGORY, ITEMS, KNOWN_KINDS, Family, FieldKind, MetricKind, Shape
from steelyard.results.format.arrow import text_codes, texts_to_arrow, to_arrow, to_numpy

_KIND_OF_ARROW_TYPE = {kind.traits.arrow_type: kind for kind in KNOWN_KINDS} | {"null": MetricKind.UNKNOWN}


def arrow_type(kind: FieldKind) -> pa.DataType:
    """Return the type that stores a field. Entries of which none has been seen have the type null."""
    if isinstance(kind, MetricKind):
        return pa.type_for_alias(kind.traits.arrow_type) if kind else pa.null()
    if kind.shape is Shape.CATEGORY:
        return pa.string()
    if kind.shape is Shape.BREAKDOWN:
        return pa.map_(pa.string(), arrow_type(kind.kind))
    return pa.list_(pa.string() if kind.shape is Shape.ITEMS else arrow_type(kind.kind))


def kind_of_type(stored: pa.DataType) -> FieldKind:
    """Return the kind of the field that is stored with this type."""
    if pa.types.is_string(stored):
        return CATEGORY
    if pa.types.is_map(stored):
        return Family(Shape.BREAKDOWN, _KIND_OF_ARROW_TYPE[str(stored.item_type)])
    if not pa.types.is_list(stored):
        return _KIND_OF_ARROW_TYPE[str(stored)]
    if pa.types.is_string(stored.value_type):
        return ITEMS
    kind = _KIND_OF_ARROW_TYPE[str(stored.value_type)]
    return Family(Shape.SERIES if kind else Shape.LIST, kind)


def parquet_leaves(name: str, kind: FieldKind) -> dict[str, MetricKind | None]:
    """Return the paths of a field's columns in Parquet, each with its numbers' kind, or None for text."""
    if isinstance(kind, MetricKind):
        return {name: kind}
    if kind.shape is Shape.CATEGORY:
        return {name: None}
    if kind.shape is Shape.BREAKDOWN:
        return {f"{name}.key_value.key": None, f"{name}.key_value.value": kind.kind}
    return {f"{name}.list.element": None if kind.shape is Shape.ITEMS else kind.kind}


def column_to_arrow(column: np.ndarray | FamilyColumn) -> pa.Array:
    if not isinstance(column, FamilyColumn):
        return to_arrow(column > 0 if kind_of(column) is MetricKind.BOOL else column, is_missing(column))
    shape, kind = column.family
    if shape is Shape.CATEGORY:
        codes = np.full(len(column), -1)
        codes[column.applies] = column.codes
        return _texts(column.names, codes)
    offsets = to_arrow(np.append(column.starts, len(column.values)).astype(np.int32))
    absent = to_arrow(~column.applies)
    if shape is Shape.ITEMS:
        return pa.ListArray.from_arrays(offsets, _texts(column.names, column.codes), mask=absent)
    numbers = column_to_arrow(column.values) if kind else pa.nulls(len(column.values))
    if shape is Shape.BREAKDOWN:
        return pa.MapArray.from_arrays(offsets, _texts(column.names, column.codes), numbers, mask=absent)
    return pa.ListArray.from_arrays(offsets, numbers, mask=absent)


def _texts(names: list[str], codes: np.ndarray | None) -> pa.Array:
    return texts_to_arrow(names, codes).cast(pa.string())


def column_from_arrow(stored: pa.ChunkedArray, kind: FieldKind) -> np.ndarray | FamilyColumn:
    """Convert a whole column of a row group to its form in memory."""
    if isinstance(kind, MetricKind):
        return to_numpy(stored, kind.traits.missing)
    array = stored.combine_chunks()
    applies = to_numpy(array.is_valid()) > 0
    if kind.shape is Shape.CATEGORY:
        names, codes = text_codes(array)
        return FamilyColumn.of_text(kind, applies, applies.astype(np.int64), codes[applies], names)
    lengths = np.diff(to_numpy(array.offsets)).astype(np.int64)
    if kind.shape is Shape.ITEMS:
        names, codes = text_codes(array.values)
        return FamilyColumn.of_text(kind, applies, lengths, codes, names)
    if kind.shape is Shape.BREAKDOWN:
        names, codes = text_codes(array.keys)
        return FamilyColumn(kind, applies, lengths, _numbers(array.items, kind.kind), codes, names)
    return FamilyColumn(kind, applies, lengths, _numbers(array.values, kind.kind))


def _numbers(array: pa.Array, kind: MetricKind) -> np.ndarray:
    return to_numpy(array, kind.traits.missing) if kind else np.full(len(array), np.nan)
