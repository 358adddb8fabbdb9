"""Converts between NumPy and Arrow through their buffers.

PyArrow's own converters import pandas, which would add about a third of a second to every command.
"""

import io
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa


def to_arrow(values: np.ndarray, absent: np.ndarray | None = None) -> pa.Array:
    validity = None if absent is None or not absent.any() else _bits(~absent)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def floats_to_arrow(values: np.ndarray) -> pa.Array:
    """Convert floats, with NULL for each that is not finite."""
    return to_arrow(values, ~np.isfinite(values))


def texts_to_arrow(texts: Iterable[str], picks: np.ndarray | None = None) -> pa.Array:
    """Convert `texts`, or `texts[pick]` for each of `picks`. A negative pick gives NULL."""
    encoded = io.BytesIO()
    lengths = np.fromiter(map(encoded.write, map(str.encode, texts)), np.int64)
    buffers = [None, pa.py_buffer(np.append(0, np.cumsum(lengths))), pa.py_buffer(encoded.getvalue())]
    array = pa.Array.from_buffers(pa.large_string(), len(lengths), buffers)
    return array if picks is None else array.take(to_arrow(picks, picks < 0))


def to_numpy(array: pa.Array | pa.ChunkedArray, absent: float = np.nan) -> np.ndarray:
    """Convert numbers as they are and bools to int8, with `absent` in place of NULL."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    boolean = pa.types.is_boolean(array.type)
    dtype = np.dtype("int8" if boolean else str(array.type))
    if len(array) == 0:
        return np.zeros(0, dtype)
    validity, data = array.buffers()
    window = slice(array.offset, array.offset + len(array))
    values = (
        _unpack(data)[window].view(np.int8) if boolean else np.frombuffer(data, dtype, window.stop)[window]
    )
    if array.null_count:
        values = values.copy()
        values[_unpack(validity)[window] == 0] = absent
    return values


def text_codes(array: pa.Array | pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """Return the distinct texts in order of appearance, and each row's place among them (-1 for NULL)."""
    coded = (array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array).dictionary_encode()
    return coded.dictionary.to_pylist(), to_numpy(coded.indices, -1)


def take_rows(table: pa.Table, places: Sequence[int] | np.ndarray) -> pa.Table:
    return table.take(to_arrow(np.asarray(places, np.int64)))


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _unpack(buffer: pa.Buffer) -> np.ndarray:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little")
