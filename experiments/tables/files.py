"""Finds the files of a table in a source, and reads them: one file, or one row from each of many."""

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from steelyard.core.errors import InputError, suggest
from steelyard.core.wording import some
from steelyard.experiments.sources.patterns import is_pattern, matching
from steelyard.experiments.sources.source import Source, parent
from steelyard.experiments.tables.contents import Contents
from steelyard.experiments.tables.formats import read_sheet
from steelyard.experiments.tables.name_matching import loose
from steelyard.experiments.tables.request import Request
from steelyard.experiments.tables.sheet import Entry
from steelyard.experiments.tables.table import Spot, Table, as_sheet
from steelyard.experiments.tables.transposed import transpose
from steelyard.experiments.tables.values import BLANK
from steelyard.sims.params import Param


def table_files(path: str, source: Source, folder: str) -> list[str]:
    """Return the files that a table's `path` stands for, or raise ValueError if there are none."""
    name = source.name_of(path, folder)
    if source.is_file(name):
        return [name]
    if not is_pattern(path):
        near = suggest(posixpath.basename(name), source.entries(parent(name)) or ())
        raise ValueError(f"{source.show(name)} does not exist. Paths start at the spec. {near}")
    # Hidden files are left out, and so are the locks of open workbooks.
    found = {file for file in matching(source, name) if not posixpath.basename(file).startswith((".", "~$"))}
    if not found:
        raise ValueError(f"no file matches {source.show(name)}. Paths start at the spec.")
    return sorted(found)


def load_table(request: Request, source: Source, folder: str) -> Table:
    """Read a table of the spec that lies in `folder`."""
    path = source.name_of(request.spec.path, folder)
    names = table_files(request.spec.path, source, folder)
    if names == [path]:
        return read_table(request, source.read(path) or b"", source.show(path), name_in_source=path)
    one_row = replace(request, is_one_row=True)
    tables = [
        read_table(one_row, source.read(name) or b"", source.show(name), name_in_source=name)
        for name in names
    ]
    return _FilesTable(request, source.show(path), _by_row(tables, request))


def read_table(request: Request, data: bytes, file: str, name_in_source: str = "") -> Table:
    """Read one file's bytes. `file` is its name as messages give it."""
    name = name_in_source or file
    sheet = read_sheet(data, file, posixpath.basename(name), request)
    if request.spec.transpose:
        sheet = transpose(sheet, request)
    return Table(request, file, sheet, name, partial(read_table, request, file=file, name_in_source=name))


def _by_row(tables: list[Table], request: Request) -> dict[str, Table]:
    """Name each file's row: by the spec's `key`, or by the file's stem, with its folders if stems repeat."""
    for table in tables:
        if len(table.rows) > 1:
            raise InputError(
                f"{table.file} holds several rows ({some(table.rows, 3)}), but a pattern takes one row "
                "from each file. Give each such file a table of its own."
            )
    paths = [posixpath.splitext(table.name_in_source)[0] for table in tables]
    names = [table.rows[0] for table in tables] if request.keys else list(map(posixpath.basename, paths))
    if len(set(names)) < len(names) and not request.keys:
        shared = posixpath.commonprefix(paths).rfind("/") + 1
        names = [path[shared:] for path in paths]
    by_row: dict[str, Table] = {}
    for name, table in zip(names, tables):
        if (first := by_row.setdefault(name, table)) is not table:
            raise InputError(f'{first.file} and {table.file} both give the row "{name}". Rename one of them.')
    return by_row


class _FilesTable(Table):
    """The table of a pattern. Each value is read by the table of its own file."""

    def __init__(self, request: Request, pattern: str, by_row: Mapping[str, Table]) -> None:
        spellings: dict[str, str] = {}
        headers: dict[str, str] = {}
        rows: dict[str, dict[str, Entry]] = {row: {} for row in by_row}
        for row, table in by_row.items():
            contents = table.contents()
            for column, entry in contents.rows[table.rows[0]].items():
                spelling = spellings.setdefault(loose(column), column)
                headers.setdefault(spelling, contents.headers[column])
                rows[row][spelling] = entry
        super().__init__(*as_sheet(request.name, pattern, Contents("", headers, rows, ",")))
        self.request, self.links = request, request.spec.links
        self.name_columns = list({spellings[loose(key)] for table in by_row.values() for key in table.keys})
        self.keys = self.name_columns if request.keys else []
        self._by_row = by_row
        for header, name in request.spec.columns.items():
            if self.find_column(name) is None:
                cure = suggest(header, headers.values())
                raise InputError(f'{pattern}: `columns` names "{header}", which no file has. {cure}')

    @property
    def notes(self) -> list[str]:
        notes = [note for table in self._by_row.values() for note in table.notes]
        return notes if len(notes) <= 5 else [*notes[:4], f"{self.file}: {len(notes) - 4} more such notices."]

    def value(self, row: str, column: str, param: Param) -> Any:
        table, spot = self.holder(row, column)
        return table.value(*spot, param) if table.find_column(column) else BLANK

    def place(self, row: str, column: str) -> str:
        return f"{self.holder(row, column)[0].file} ({row}, {self.header(column)})"

    def holder(self, row: str, column: str) -> tuple[Table, Spot]:
        table = self._by_row[self._locate(row, column)[0]]
        return table, (table.rows[0], column)
