"""Reads a table from a file's bytes, and gives its values by row and column."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from steelyard.core.errors import InputError, suggest
from steelyard.experiments.tables.contents import Contents
from steelyard.experiments.tables.formats import read_sheet
from steelyard.experiments.tables.layout import Layout
from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.numbers import POINT, Evidence, write_like
from steelyard.experiments.tables.sheet import Sheet
from steelyard.experiments.tables.values import read_entry
from steelyard.sims.params import Param


class Table:
    """A table whose rows and columns go by name.

    An entry is read only when it is asked for, so a fault in a column that nobody reads does not matter.
    """

    def __init__(
        self, name: str, file: str, sheet: Sheet, layout: Layout, reread: Callable[[bytes], "Table"]
    ) -> None:
        self.name = name
        self.file = file
        self.rows = list(layout.rows)
        self.columns = list(dict.fromkeys(layout.names.values()))
        self.key = layout.names[layout.key]
        self.notes = sheet.notes + layout.notes  # They say what was skipped or assumed.
        self._sheet = sheet
        self._layout = layout
        self._reread = reread
        self._found: dict[str, int | None] = {}

    def contents(self) -> Contents:
        layout = self._layout
        places = {name: place for place, name in reversed(layout.names.items())}
        return Contents(
            self.key,
            {name: layout.headers[places[name]] for name in self.columns},
            {row: {name: line[places[name]] for name in self.columns} for row, line in layout.rows.items()},
            "" if self._sheet.has_known_header else self._sheet.separator,
        )

    def find_row(self, name: str) -> str | None:
        """Return the table's own spelling of a row's name, or None if it has no such row."""
        if name in self._layout.rows:
            return name
        found = matches(name, self.rows)
        if len(found) > 1:
            raise InputError(
                f'{self._sheet.source}: "{name}" may be the row "{found[0]}" or "{found[1]}". '
                "Write it exactly as the table does."
            )
        return found[0] if found else None

    def find_column(self, name: str) -> str | None:
        """Return the table's own spelling of a column's name, or None if it has no such column."""
        index = self._index(name)
        return None if index is None else self._layout.names[index]

    def value(self, row: str, column: str, param: Param) -> Any:
        """Return the entry as a plain value for `param`, or BLANK if it is empty."""
        row, index = self._locate(row, column)
        try:
            self._layout.check_aligned(row, index)
            return read_entry(self._layout.rows[row][index], param, self._evidence, index)
        except ValueError as error:
            raise InputError(f"{self.place(row, column)}: {str(error).rstrip('.')}.") from None

    def text(self, row: str, column: str) -> str:
        row, index = self._locate(row, column)
        return self._layout.rows[row][index].text

    def place(self, row: str, column: str) -> str:
        """Say where an entry is, for a message."""
        row, index = self._locate(row, column)
        return f"{self._sheet.place(self._layout.rows[row], index)} ({row}, {self._layout.headers[index]})"

    def edited(self, changes: Mapping[tuple[str, str], int | float]) -> bytes | None:
        """Return the file with these entries replaced and every other byte kept.

        The result is None if the file's format cannot be edited.
        """
        if self._sheet.rewrite is None:
            return None
        data = self._written(changes, plain=False)
        return data if self._reads_back(data, changes) else self._written(changes, plain=True)

    def _written(self, changes: Mapping[tuple[str, str], int | float], plain: bool) -> bytes:
        replacements = []
        for (name, column), value in changes.items():
            row, index = self._locate(name, column)
            line = self._layout.rows[row]
            mark = self._evidence.style(index).mark or POINT
            text = write_like(line[index].text, value, mark, self._evidence.texts(index), plain)
            replacements.append((line, index, text))
        assert self._sheet.rewrite
        return self._sheet.rewrite(replacements)

    def _reads_back(self, data: bytes, changes: Mapping[tuple[str, str], int | float]) -> bool:
        table = self._reread(data)
        try:
            return all(
                table.value(row, column, Param(column, "int" if isinstance(value, int) else "float")) == value
                for (row, column), value in changes.items()
            )
        except InputError:
            return False

    def _index(self, column: str) -> int | None:
        if column not in self._found:
            self._found[column] = self._layout.find(column)
        return self._found[column]

    def _locate(self, row: str, column: str) -> tuple[str, int]:
        found, index = self.find_row(row), self._index(column)
        if found is None:
            raise InputError(f'{self._sheet.source} has no row "{row}". {suggest(row, self.rows)}')
        if index is None:
            raise InputError(
                f'{self._sheet.source} has no column "{column}". {suggest(column, self.columns)}'
            )
        return found, index

    @cached_property
    def _evidence(self) -> Evidence:
        columns = {}
        for index, header in self._layout.headers.items():
            if index != self._layout.key:
                entries = (line[index] for line in self._layout.rows.values())
                columns[index] = (
                    header,
                    [entry.text for entry in entries if entry.text and entry.typed is None],
                )
        return Evidence(columns, self._sheet.separator)


def read_table(
    name: str,
    data: bytes,
    file: str,
    *,
    sheet: str | None = None,
    key: Any = None,
    columns: Mapping[str, str] = {},
) -> Table:
    """Read a file's bytes as a table.

    Rows are named by the first column or by `key`. `columns` maps headers to parameters' names.
    """
    parsed = read_sheet(data, file, sheet)
    reread = partial(read_table, name, file=file, sheet=sheet, key=key, columns=columns)
    return Table(name, file, parsed, Layout(parsed, key, columns), reread)
