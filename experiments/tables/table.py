"""Gives a table's values by row and column, and makes the file in which some of them are changed."""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from steelyard.core.errors import InputError, suggest
from steelyard.experiments.spec import TableSpec
from steelyard.experiments.tables.contents import Contents
from steelyard.experiments.tables.layout import Layout
from steelyard.experiments.tables.lines import has_number
from steelyard.experiments.tables.name_matching import loose, matches
from steelyard.experiments.tables.numbers import POINT, Evidence, Manner, write_like
from steelyard.experiments.tables.request import Request
from steelyard.experiments.tables.sheet import Entry, Line, Sheet
from steelyard.experiments.tables.values import assumption, read_entry, without_remark
from steelyard.sims.params import Param

Spot = tuple[str, str]  # These are a row and a column.
_ROW_NAMES = "\0"  # This heads the column of names in a sheet that was made from contents.


class Table:
    """A table whose rows and columns go by name.

    An entry is read only when it is asked for, so a fault that nobody reads does not matter.
    """

    def __init__(
        self,
        request: Request,
        file: str,
        sheet: Sheet,
        name_in_source: str = "",
        reread: Callable[[bytes], "Table"] | None = None,
    ) -> None:
        self._layout = layout = Layout(sheet, request)
        self.request = request
        self.name = request.name
        self.links = request.spec.links  # By column, this is the name of the table whose rows it names.
        self.file = file  # This is the name that messages give.
        self.name_in_source = name_in_source
        self.source = sheet.source  # This is the file, with the sheet or the part that holds the rows.
        self.rows = list(layout.rows)
        self.columns = [name for name in dict.fromkeys(layout.columns.names.values()) if name != _ROW_NAMES]
        self.keys = [layout.columns.names[key] for key in layout.keys]  # These columns name the rows.
        self.name_columns = self.keys  # It is no loss if no parameter reads these.
        self.header_spot = layout.header_spot
        self._sheet = sheet
        self._reread = reread
        self._found: dict[str, int | None] = {}
        self._assumptions: dict[int, str] = {}  # The first that was made in each column is kept.

    @staticmethod
    def of_contents(name: str, file: str, contents: Contents) -> "Table":
        return Table(*as_sheet(name, file, contents))

    def contents(self) -> Contents:
        layout = self._layout
        places = {name: place for place, name in reversed(layout.columns.names.items())}
        return Contents(
            self.keys[0] if len(self.keys) == 1 and self.keys[0] in self.columns else "",
            {name: layout.columns.headers[places[name]] for name in self.columns},
            {row: {name: layout.entry(row, places[name]) for name in self.columns} for row in self.rows},
            self._sheet.separator,
        )

    @property
    def notes(self) -> list[str]:
        """What was skipped in the file, and what was assumed in the values that have been read."""
        return [*self._sheet.notes, *self._layout.notes(), *self._assumptions.values()]

    def find_row(self, name: str) -> str | None:
        """Return the table's own spelling of a row's name, or None if it has no such row."""
        if name not in self._layout.rows:
            found = matches(name, self.rows)
            if len(found) > 1:
                raise InputError(
                    f'{self.source}: "{name}" may be the row "{found[0]}" or "{found[1]}". '
                    "Write it exactly as the table does."
                )
            if not (row := found[0] if found else self._layout.row_starting_with(name)):
                return None
            name = row
        self._layout.check_row(name)
        return name

    def find_exact_row(self, name: str) -> str | None:
        """Return the name if a row has it, letter for letter."""
        return self.find_row(name) if name in self._layout.rows else None

    def find_column(self, name: str) -> str | None:
        """Return the table's own spelling of a column's name, or None if it has no such column."""
        index = self._index(name)
        return None if index is None else self._layout.columns.names[index]

    def header(self, column: str) -> str:
        """Return a column's header as the file has it."""
        return self._layout.columns.headers[self._locate_column(column)]

    def value(self, row: str, column: str, param: Param) -> Any:
        """Return the entry as a plain value for `param`, or BLANK if it is empty."""
        row, index = self._locate(row, column)
        entry = self._layout.entry(row, index)
        try:
            self._layout.check_aligned(row, index)
            value = read_entry(entry, param, self._evidence, index)
        except ValueError as error:
            raise InputError(f"{self.place(row, column)}: {self._with_cure(str(error), row)}") from None
        if index not in self._assumptions and (assumed := assumption(entry.text, param, value)):
            self._assumptions[index] = f"{self.place(row, column)}: {assumed}."
        return value

    def text(self, row: str, column: str) -> str:
        return self._layout.entry(*self._locate(row, column)).text

    def place(self, row: str, column: str) -> str:
        """Say where an entry is, for a message."""
        row, index = self._locate(row, column)
        return f"{self._layout.place(row, index)} ({row}, {self._layout.columns.headers[index]})"

    def lines_of(self, row: str) -> list[str]:
        """Say where a row is, and where the later lines are that have its name too."""
        return [self._sheet.place(line) for line in self._layout.lines_of(row)]

    def mapping_line(self, unread: Sequence[str], unfilled: Sequence[str]) -> str:
        """Return the table's line in the spec, with `columns` for the headers that resemble parameters."""
        headers = {loose(self.header(column)): self.header(column) for column in unread}
        guesses = {}
        for name in unfilled:
            endings = [key for key in headers if loose(headers[key].rpartition(".")[2]) == loose(name)]
            items = [key for key in headers if key.rstrip("0123456789[] ") == loose(name)]
            found = items if self.request.wants_list(name) else []
            for key in found or endings[:1] or get_close_matches(loose(name), headers, n=1, cutoff=0.7):
                guesses[headers.pop(key)] = name
        return self.request.line(columns=self.request.spec.columns | (guesses or {"its header": unfilled[0]}))

    def holder(self, row: str, column: str) -> tuple["Table", Spot]:
        """Return the table of the one file that holds an entry, and the entry's row and column there."""
        return self, (row, column)

    def reread(self, data: bytes) -> "Table":
        """Read another version of the table's file."""
        assert self._reread
        return self._reread(data)

    def edited(self, changes: Mapping[Spot, int | float]) -> bytes | None:
        """Return the file with these entries replaced and every other byte kept, or None if that fails."""
        for manner in Manner:
            data = self._written(changes, manner)
            if data is None or self._reads_back(data, changes):
                return data
        return None

    def _with_cure(self, problem: str, row: str) -> str:
        line = self._layout.rows[row]
        if self._sheet.has_known_header or has_number(line):
            return problem if problem.endswith(("}", "?")) else f"{problem.rstrip('.')}."
        skip = self.request.line_skipping(line.number)
        return f"{problem.rstrip('.')}. If {self._sheet.spot(line)} is not a row, write: {skip}"

    def _written(self, changes: Mapping[Spot, int | float], manner: Manner) -> bytes | None:
        texts = {}
        for spot, value in changes.items():
            if self.find_column(spot[1]) is None:
                return None
            row, index = self._locate(*spot)
            entry = self._layout.entry(row, index)
            old = without_remark(entry.text)
            if entry.typed is None:
                mark, neighbours = self._evidence.style(index).mark or POINT, self._evidence.texts(index)
            else:
                mark, neighbours = POINT, []
            texts[row, index] = write_like(old, value, mark, neighbours, manner) + entry.text[len(old) :]
        return self._sheet.rewrite(self._layout.replacements(texts))

    def _reads_back(self, data: bytes, changes: Mapping[Spot, int | float]) -> bool:
        try:
            table = self.reread(data)
            # A row that is named by a changed number has a new name.
            at = {row: table.rows[self.rows.index(self._locate(row, column)[0])] for row, column in changes}
            return table._evidence.settles_as(self._evidence) and all(
                table.value(at[row], column, Param(column, "int" if type(value) is int else "float")) == value
                for (row, column), value in changes.items()
            )
        except (InputError, IndexError):
            return False

    def _index(self, column: str) -> int | None:
        if column not in self._found:
            self._found[column] = self._layout.find_column(column)
        return self._found[column]

    def _locate(self, row: str, column: str) -> tuple[str, int]:
        found = self.find_row(row)
        if found is None:
            raise InputError(f'{self.source} has no row "{row}". {suggest(row, self.rows)}')
        return found, self._locate_column(column)

    def _locate_column(self, column: str) -> int:
        index = self._index(column)
        if index is None:
            cure = suggest(column, self.columns)
            raise InputError(f'{self.source} has no column "{column}". {cure}')
        return index

    @cached_property
    def _evidence(self) -> Evidence:
        columns = {}
        for index, header in self._layout.columns.headers.items():
            if index not in self._layout.keys:
                entries = (self._layout.entry(row, index) for row in self.rows)
                texts = [entry.text for entry in entries if entry.text and entry.typed is None]
                columns[index] = (header, texts)
        return Evidence(columns, self._sheet.separator)


def as_sheet(name: str, file: str, contents: Contents) -> tuple[Request, str, Sheet]:
    """Return the arguments for a `Table` that has these contents."""
    lines = [Line(0, [Entry(header) for header in (_ROW_NAMES, *contents.headers.values())])]
    for number, row in enumerate(contents.rows, 1):
        lines.append(Line(number, [Entry(row), *(contents.entry(row, at) for at in contents.headers)]))
    renames = {header: column for column, header in contents.headers.items() if header != column}
    spec = TableSpec.model_validate({"path": file, "key": _ROW_NAMES, "columns": renames})
    sheet = Sheet(file, lines, line_word="entry", has_known_header=True, separator=contents.separator)
    return Request(name, spec), file, sheet
