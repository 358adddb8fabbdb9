"""Lays a sheet out as a table: its header, its named rows, and the entry of each row in each column."""

import re
from collections.abc import Iterable
from itertools import pairwise

from steelyard.core.errors import InputError
from steelyard.core.wording import some
from steelyard.experiments.tables import structs
from steelyard.experiments.tables.alignment import Alignment
from steelyard.experiments.tables.columns import Columns
from steelyard.experiments.tables.header import read_header
from steelyard.experiments.tables.lines import has_number, is_comment, is_number
from steelyard.experiments.tables.name_matching import loose, matches
from steelyard.experiments.tables.request import NAME_HEADERS, Request
from steelyard.experiments.tables.rows import Rows
from steelyard.experiments.tables.sheet import EMPTY, Entry, Line, Replacement, Sheet
from steelyard.experiments.tables.spread_lists import SpreadLists

_ID_HEADER = re.compile(
    r"(?i:(.*[\W_])?(id|key|code|index|idx|no|nr|number)\.?|#|-+)|.*(Id|ID|编号|序号|番号)"
)


class Layout:
    """The rows and the columns of one sheet.

    Most entries are the sheet's own. Those of a list that is spread out are gathered, and the members of a
    struct are given columns of their own, whose indexes are negative.
    """

    def __init__(self, sheet: Sheet, request: Request) -> None:
        self._sheet, self._request = sheet, request
        self._header = header = read_header(sheet, request)
        if not header.columns:
            raise InputError(f"{sheet.source} has no columns.")
        self.columns = Columns(sheet, header.columns)
        self._rows = Rows(sheet, header, request)
        self._structs: dict[int, int] = {}  # It gives the column in which each member's struct stands.
        struct_members = self._add_struct_columns()
        self.columns.rename(request)
        self.keys = [self.columns.require(key, "key") for key in request.keys] or [self._default_key()]
        self._rows.name([self._structs.get(key, key) for key in self.keys])
        self.rows = self._rows.by_name
        self._alignment = Alignment(sheet.separator, header, self.rows.values())
        self._lists = SpreadLists(sheet, header, self.columns, self._rows, self.keys, request)
        self._made = dict(self._lists.entries)  # These entries are not the sheet's own.
        for column, member in struct_members.items():
            self._made[column] = {row: self._member(line, column, member) for row, line in self.rows.items()}

    @property
    def header_spot(self) -> str:
        """Where the header is, such as "line 2". It is empty for a format that has no line for it."""
        lines = [] if self._sheet.has_known_header else self._header.lines
        return " and ".join(map(self._sheet.spot, lines))

    def entry(self, row: str, column: int) -> Entry:
        return self._made[column][row] if column in self._made else self.rows[row][column]

    def place(self, row: str, column: int) -> str:
        return self._sheet.place(self.rows[row], self._structs.get(column, column))

    def find_column(self, name: str) -> int | None:
        found = self.columns.find(name)
        if found is None and not self._sheet.has_known_header and not self._request.spec.header:
            self._refuse_rival_header(name)
        return found

    def lines_of(self, row: str) -> list[Line]:
        return [self.rows[row], *self._rows.repeats.get(row, ())]

    def check_row(self, row: str) -> None:
        """Refuse a name that two rows have."""
        if lines := self._rows.repeats.get(row):
            raise InputError(
                f'{self._sheet.place(lines[0], self.keys[0])}: "{row}" already names '
                f"{self._sheet.spot(self.rows[row])}. "
                f"Rename one of them, or {self._rows.cure(self._rows.repeating)}"
            )

    def check_aligned(self, row: str, column: int) -> None:
        self._alignment.check(self.rows[row], self._structs.get(column, column))
        for line in self._rows.continued.get(row, ()):
            self._alignment.check(line, column)

    def row_starting_with(self, text: str) -> str | None:
        """Return the one row that has this text in the first column, by which a spec may also name it."""
        first = min(self._header.columns)
        if self._request.keys or first in self.keys:
            return None
        rows = [row for row, line in self.rows.items() if line[first].text == text]
        return rows[0] if len(rows) == 1 else None

    def replacements(self, texts: dict[tuple[str, int], str]) -> list[Replacement]:
        """Return the changes to the sheet that give these entries, by row and column, their new text."""
        changed: dict[tuple[str, int], str] = {}
        for (row, column), text in sorted(texts.items(), key=lambda each: self.entry(*each[0]).span)[::-1]:
            if column in self._structs:
                start, end = self.entry(row, column).span
                column = self._structs[column]
                struct = changed.get((row, column), self.rows[row][column].text)
                text = struct[:start] + text + struct[end:]
            changed[row, column] = text
        return [(self.rows[row], column, text) for (row, column), text in changed.items()]

    def notes(self) -> list[str]:
        """Say what was skipped or assumed."""
        sheet, header, rows = self._sheet, self._header, self._rows
        notes = []
        if not self._request.spec.header and (header.above or len(header.lines) > 1):
            verb = "is" if len(header.lines) == 1 else "are"
            skipped = "; what stands above it was skipped" if header.above else ""
            notes.append(f"{sheet.source}, {self.header_spot} {verb} the header{skipped}.")
        notes += sheet.note("skipped as captions, headings, remarks or totals", rows.skipped)
        notes += sheet.note("switched off by #", rows.switched_off)
        notes += sheet.note("nameless, so read as more of the row above", rows.followers)
        notes += sheet.note("not read, since an earlier row has the name", rows.repeating)
        return notes + self._lists.notes + self._unheaded_notes()

    def _unheaded_notes(self) -> list[str]:
        first_values: dict[int, str] = {}
        read = {*self._header.columns, *self._lists.unheaded, self._header.marker}
        for line in self._rows.lines:
            if not read.issuperset(line.filled):
                for column in set(line.filled) - read:
                    first_values.setdefault(column, line[column].text)
        found = [
            f'{self._sheet.column_spot(at)} ("{text[:30]}")' for at, text in sorted(first_values.items())
        ]
        if not found:
            return []
        return [
            f"{self._sheet.source}: not read, since no header stands over their values: {some(found, 5)}."
        ]

    def _refuse_rival_header(self, name: str) -> None:
        """Refuse a column that only a line near the header names, so that no default quietly stands in."""
        header = self._header
        above = [line for line in header.above if len(line.filled) > 1 and not is_comment(line)]
        below = [
            line for line in header.body[:1] if not has_number(line) and any(map(has_number, header.body))
        ]
        for line in above + below:
            if matches(name, (entry.text for entry in line.entries)):
                raise InputError(
                    f"{self._sheet.place(header.lines[0])} was read as the header, but only "
                    f'{self._sheet.spot(line)} names the column "{name}". '
                    f"Say which it is, as in: {self._request.line(header=line.number)}"
                )

    def _default_key(self) -> int:
        """Return the first column, unless it holds amounts or repeats and another is called name or id."""
        first, *others = sorted(column for column in self.columns.headers if column >= 0)
        named = [at for name in NAME_HEADERS for at in others if loose(self.columns.names[at]) == name]
        header = self._header.columns[first]
        is_name = loose(self.columns.names[first]) == "name"
        is_settled = self._sheet.has_known_header or self._request.spec.transpose
        if not named or is_name or is_settled or _ID_HEADER.fullmatch(header):
            return first
        lines = [line for line in self._rows.lines if len(line.filled) > 2] or self._rows.lines
        if not _are_distinct(line[first].text for line in lines):
            return named[0]
        entries = [line[first] for line in lines]
        holds_values = self._request.param(header) or _are_amounts(entries, bool(self._request.params))
        has_names = _are_distinct(line[named[0]].text for line in lines if line[named[0]].text)
        return named[0] if holds_values and has_names else first

    def _add_struct_columns(self) -> dict[int, str]:
        """Give a column to each member of a struct that the model reads from, and return the members."""
        found: dict[int, str] = {}
        for column, header in self._header.columns.items():
            texts = (text for line in self._rows.lines if (text := line[column].text) not in ("", "()"))
            if not structs.is_struct(next(texts, "")):
                continue
            names = dict.fromkeys(
                name for line in self._rows.lines for name in structs.members(line[column].text)
            )
            is_last = sum(at >= 0 for at in self.columns.headers) == 1  # It is needed to name the rows.
            if self._request.params and not self._request.known([header]) and not is_last:
                self.columns.remove(column)
            elif not self._request.wanted(f"{header}.{name}" for name in names):
                continue
            for name in names:
                index = -1 - len(found)
                found[index], self._structs[index] = name, column
                self.columns.add(index, f"{header}.{name}")
        return found

    def _member(self, line: Line, column: int, member: str) -> Entry:
        struct = line[self._structs[column]]
        if struct.text in ("", "()") or structs.is_struct(struct.text):
            return structs.members(struct.text).get(member, EMPTY)
        return Entry(struct.text, fault=f'expected named values such as ({member}=2), got "{struct.text}"')


def _are_distinct(texts: Iterable[str]) -> bool:
    listed = list(texts)
    return len(set(listed) - {""}) == len(listed)


def _are_amounts(entries: list[Entry], is_unread: bool) -> bool:
    """Say whether the entries are numbers, but not ids. Those count up, or are long and of one length."""
    if not all(map(is_number, entries)):
        return False
    if not all(entry.text.isdecimal() for entry in entries):
        return True
    steps = [float(after.text) - float(before.text) for before, after in pairwise(entries)]
    count_up = steps.count(1) * 2 >= len(steps) or (is_unread and min(steps) > 0)
    return not count_up and not all(len(entry.text) == len(entries[0].text) > 2 for entry in entries)
