"""Reads each kind of table file into a `Sheet`, with one module for each format."""

from typing import Protocol

from steelyard.core.errors import InputError
from steelyard.experiments.tables.formats import delimited, json, workbook
from steelyard.experiments.tables.sheet import Sheet


class TableFormat(Protocol):
    """The two functions that a format's module has."""

    def recognises(self, data: bytes, suffix: str) -> bool:
        """Say whether a file is in this format. The suffix is in lower case, without its dot."""

    def read(self, data: bytes, file: str, sheet_name: str | None) -> Sheet:
        """Read the file, or raise InputError. `sheet_name` is the table's `sheet` key in the spec."""


# The first format that recognises a file reads it. Delimited text takes any file, so it stays last.
FORMATS: list[TableFormat] = [workbook, json, delimited]


def read_sheet(data: bytes, file: str, sheet_name: str | None) -> Sheet:
    if not data:
        raise InputError(f"{file} is empty. It needs a header and at least one row.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{file} is a Git LFS pointer, not the table itself. Run `git lfs pull`.")
    suffix = file.rpartition(".")[2].lower()
    table_format = next(each for each in FORMATS if each.recognises(data, suffix))
    return table_format.read(data, file, sheet_name)
