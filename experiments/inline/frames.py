"""Writes a DataFrame as the JSON file that stands for it in a snapshot."""

import json
import math
from collections import Counter
from typing import Any

from steelyard.core.errors import InputError


def is_frame(value: object) -> bool:
    """Tell whether it is a DataFrame or an Arrow table, as opposed to one column of these."""
    return hasattr(value, "__arrow_c_stream__") and len(getattr(value, "shape", ())) == 2


def holds_rows(value: object) -> bool:
    """Tell whether it is meant as a table's rows, and not as the path of a file."""
    return hasattr(value, "__arrow_c_stream__") or isinstance(value, list)


def frame_rows(frame: Any) -> tuple[list[dict[str, Any]], list[str]]:
    """Return a frame's rows, and the columns that came from its index and so name the rows."""
    if isinstance(frame, list):
        if not all(isinstance(row, dict) for row in frame):
            raise InputError("a list of rows must hold a dict for each row.")
        return frame, []
    if type(frame).__module__.partition(".")[0] != "pandas":
        import pyarrow as pa

        return pa.table(frame).to_pylist(), []
    if frame.ndim != 2:
        raise InputError("this is one column. Give a DataFrame.")
    index = frame.index
    # Numbers with no name are only what is left of the rows' places, as after a filter.
    names_rows = any(index.names) or index.dtype.kind not in "iu"
    levels = [
        str(name or ("name" if index.nlevels == 1 else f"name {n}")) for n, name in enumerate(index.names, 1)
    ]
    headers = [
        ".".join(filter(None, map(str, each))) if isinstance(each, tuple) else str(each) for each in frame
    ]
    if repeated := [name for name, count in Counter(headers).items() if count > 1]:
        raise InputError(f'several columns are called "{repeated[0]}". Rename one of them.')
    keys = levels if names_rows else []
    columns = {key: index.get_level_values(level).tolist() for level, key in enumerate(keys)}
    for header, (_, column) in zip(headers, frame.items()):
        columns[header] = [None if gap else value for value, gap in zip(column.tolist(), column.isna())]
    return [dict(zip(columns, values)) for values in zip(*columns.values())], keys


def rows_as_json(rows: list[dict[str, Any]]) -> bytes:
    """Write a row a line. A whole float is written whole, since one gap turns a column to floats."""
    if not rows:
        raise InputError("it has no rows.")
    lines = (
        json.dumps({key: _whole(value) for key, value in row.items()}, ensure_ascii=False) for row in rows
    )
    return ("[\n" + ",\n".join(lines) + "\n]\n").encode()


def _whole(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return None
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
