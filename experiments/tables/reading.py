"""From a file's bytes to a Table."""

import re
from collections.abc import Mapping
from functools import partial

from steelyard.core.errors import InputError
from steelyard.experiments.tables.formats.delimited import read_delimited
from steelyard.experiments.tables.formats.json import read_json
from steelyard.experiments.tables.layout import Layout
from steelyard.experiments.tables.sheet import Sheet
from steelyard.experiments.tables.table import Table


def read_table(
    name: str,
    data: bytes,
    file: str,
    *,
    sheet: str | None = None,
    key: str | None = None,
    columns: Mapping[str, str] = {},
) -> Table:
    """Rows are named by the first column or by `key`; `columns` maps headers to parameters' names."""
    grid = _grid(data, file, sheet)
    reread = partial(read_table, name, file=file, sheet=sheet, key=key, columns=columns)
    return Table(name, file, grid, Layout(grid, key, columns), reread)


def _grid(data: bytes, file: str, sheet: str | None) -> Sheet:
    suffix = file.rpartition(".")[2].lower()
    if not data:
        raise InputError(f"{file} is empty. It needs a header and at least one row.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{file} is a Git LFS pointer, not the table itself. Run `git lfs pull`.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{file} is an old Excel file (.xls) or has a password. Save it as xlsx, without a password."
        )
    if data.startswith(b"PK\x03\x04") or suffix in ("xlsx", "xlsm", "ods"):
        from steelyard.experiments.tables.formats.workbook import read_workbook

        return read_workbook(data, file, sheet)
    if suffix in ("json", "jsonl", "ndjson") or re.match(rb'\s*(\[\s*)?\{\s*"', data):
        return read_json(data, file, sheet)
    if sheet is not None:
        raise InputError(f'{file} is not a workbook, so it has no sheet "{sheet}". Remove `sheet`.')
    return read_delimited(data, file)
