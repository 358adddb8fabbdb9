"""Finds a sheet's header and rows among its titles, remarks and totals, and names the rows and columns."""

import math
import re
from collections.abc import Mapping
from functools import cached_property

from steelyard.core.errors import InputError, suggest
from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.numbers import readings
from steelyard.experiments.tables.sheet import Entry, Line, Sheet, letters

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|somme|suma|totale):?", re.IGNORECASE)
_DEPTH = 30  # The header is looked for in this many lines.


class Layout:
    """The header, the rows and the names of one sheet. Columns go by their index, counted from 0."""

    def __init__(self, sheet: Sheet, key: str | None, renames: Mapping[str, str]) -> None:
        if not sheet.lines:
            raise InputError(f"{sheet.source} is empty. It needs a header and at least one row.")
        at = 0 if sheet.has_known_header else find_header(sheet.lines)
        self._sheet = sheet
        self._header = sheet.lines[at]
        self._body = sheet.lines[at + 1 :]
        self._rivals = [line for line in sheet.lines[:at] if len(line.filled) > 1 and not is_comment(line)]
        self._skipped: list[Line] = []
        self.headers = self._read_headers(renames)  # These are by column, as the file has them.
        self.names = dict(self.headers)  # These are the headers after the spec's renaming.
        self._rename(renames)
        self.key = self._first_column() if key is None else self._require(key, "key")
        self.rows = self._read_rows()
        self.notes = self._notes(titled=at > 0)

    def find(self, name: str) -> int | None:
        """Return the column with this name, or else with this header."""
        found = self._match(name, self.names)
        if found is None:
            found = self._match(name, self.headers)
        if found is None:
            self._refuse_rival_header(name)
        return found

    def check_aligned(self, row: str, column: int) -> None:
        """Refuse an entry that a stray separator, as in an unquoted 1,000, may have pushed out of place."""
        line, width = self.rows[row], len(self._header.entries)
        if not self._sheet.separator or len(line.entries) <= width:
            return
        if line.filled[-1] < width and not self._splits_a_number(line):
            return
        last = self._last_number_column
        remark = line[last + 1].text and not any(map(is_number, line.entries[last + 1 :]))
        if not (remark and column <= last):
            raise ValueError(
                f"the row has {len(line.entries)} cells and the header has {width}. Put quotes around "
                f"any value that contains {self._sheet.separator!r}, or give every column a header"
            )

    def _splits_a_number(self, line: Line) -> bool:
        if self._sheet.separator != "," or len(line.entries) <= self._usual_width:
            return False
        return bool(
            re.search(r"(^|,)-?\d{1,3},\d{3}(\.\d+)?,", ",".join(entry.text for entry in line.entries))
        )

    @cached_property
    def _usual_width(self) -> int:
        return sorted(len(line.entries) for line in self.rows.values())[(len(self.rows) - 1) // 2]

    @cached_property
    def _last_number_column(self) -> int:
        lines = [line for line in self.rows.values() if len(line.entries) <= len(self._header.entries)]
        return max((at for at in self.headers if any(is_number(line[at]) for line in lines)), default=-1)

    def _read_headers(self, renames: Mapping[str, str]) -> dict[int, str]:
        header = self._header
        headers = {column: " ".join(header[column].text.split()) for column in header.filled}
        if not names_columns(header) and not self._sheet.has_known_header and not renames:
            raise InputError(
                f"{self._sheet.place(header)} holds numbers where the header should be. "
                "Add a line above it that names the columns."
            )
        if headers and not self._sheet.has_known_header:
            first = min(headers)
            headers[first] = re.sub(r"^(//+\s*|#+\s+|#(?=[^\W\d]))(?=\S)", "", headers[first])
            wide = [line for line in self._body if len(line.filled) > 1]
            if first and wide and all(line[first - 1].text for line in wide):  # The corner is empty.
                headers = {first - 1: f"column {letters(first - 1)}", **headers}
        return headers

    def _rename(self, renames: Mapping[str, str]) -> None:
        for header, name in renames.items():
            if self.find(header) is None and self._match(name, self.headers) is not None:
                raise InputError(
                    f'{self._sheet.source} has no column "{header}", but has "{name}". '
                    f'In `columns` the header comes first: "{name}" = "{header}"'
                )
        renamed = {self._require(header, "columns"): name for header, name in renames.items()}
        self.names.update(renamed)
        for column, name in renamed.items():
            for other in self.names:
                if other != column and matches(name, [self.names[other]]):
                    raise InputError(
                        f'{self._sheet.source}: `columns` makes both "{self.headers[column]}" and '
                        f'"{self.headers[other]}" the column "{name}". Give one of them another name there.'
                    )

    def _first_column(self) -> int:
        if not self.headers:
            raise InputError(f"{self._sheet.source} has no columns.")
        return min(self.headers)

    def _require(self, name: str, spec_key: str) -> int:
        found = self.find(name)
        if found is None:
            known = [*self.headers.values(), *self.names.values()]
            raise InputError(
                f'{self._sheet.source}: `{spec_key}` names the column "{name}", which the header lacks. '
                f"{suggest(name, known)}"
            )
        return found

    def _match(self, name: str, names: Mapping[int, str]) -> int | None:
        close = matches(name, names.values())
        found = [column for column, other in names.items() if other in close]
        if len(found) > 1:
            both = " and ".join(f'"{self.headers[at]}" (column {letters(at)})' for at in found[:2])
            where = self._sheet.source if self._sheet.has_known_header else self._sheet.place(self._header)
            raise InputError(f'{where}: {both} both stand for "{name}". Rename one of them.')
        return found[0] if found else None

    def _refuse_rival_header(self, name: str) -> None:
        """Refuse a column that only a line near the header names, so that no default quietly stands in."""
        if self._sheet.has_known_header:
            return
        below = [line for line in self._body[:1] if not has_number(line) and any(map(has_number, self._body))]
        for line in self._rivals + below:
            if matches(name, (entry.text for entry in line.entries)):
                raise InputError(
                    f"{self._sheet.place(self._header)} was read as the header, but only "
                    f'{self._sheet.spot(line)} names the column "{name}". Keep one header line.'
                )

    def _read_rows(self) -> dict[str, Line]:
        rows: dict[str, Line] = {}
        key = self.headers[self.key]
        for line in self._body:
            if not self._sheet.has_known_header and (not self._is_row(line) or self._is_total(line, rows)):
                self._skipped.append(line)
                continue
            entry, place = line[self.key], self._sheet.place(line, self.key)
            name = " ".join(entry.text.split())
            if entry.fault and entry.typed is None:
                raise InputError(f"{place} ({key}): {entry.fault}.")
            if not name:
                raise InputError(
                    f'{place}: the row has no name in the column "{key}". '
                    f"Name it, delete it, or {self._better_key()}."
                )
            if name in rows:
                raise InputError(
                    f'{place}: "{name}" already names {self._sheet.spot(rows[name])}. '
                    f"Rename one of them, or {self._better_key()}."
                )
            rows[name] = line
        if not rows:
            raise InputError(f"{self._sheet.source} has no rows under its header. Add at least one.")
        return rows

    def _is_row(self, line: Line) -> bool:
        filled = [column for column in line.filled if column in self.headers]
        if not filled or is_comment(line):
            return False
        if len(filled) > 1 and all(line[at].text == self._header[at].text for at in self._header.filled):
            return False
        if not line[self.key].text:
            return any(is_number(line[column]) for column in filled)
        # A name alone is a section's heading or a footer.
        return len(filled) > 1 or len(self.headers) <= 2

    def _is_total(self, line: Line, above: Mapping[str, Line]) -> bool:
        """Say whether the line is called a total and sums the rows above it. A unit may be named Total."""
        if not (above and _TOTAL.fullmatch(line[line.filled[0]].text)):
            return False
        for column in line.filled:
            for mark, total in readings(line[column].text).items():
                parts = [readings(row[column].text).get(mark, 0) for row in above.values()]
                if total and math.isclose(sum(parts), total) and len(parts) > 1:
                    return True
        return False

    def _better_key(self) -> str:
        """Return advice on another column by which to name the rows."""
        lines = list(filter(self._is_row, self._body))
        for column, header in self.headers.items():
            if len({line[column].text for line in lines} - {""}) == len(lines):
                return f'name the rows by a column without repeats: key = "{header}"'
        return "name the rows by another column with `key`"

    def _notes(self, titled: bool) -> list[str]:
        notes = []
        if titled:
            notes.append(
                f"{self._sheet.place(self._header)} is the header; what stands above it was skipped."
            )
        if self._skipped:
            shown = [
                f'{self._sheet.spot(line)} ("{line[line.filled[0]].text[:30]}")' for line in self._skipped[:5]
            ]
            more = f" and {len(self._skipped) - 5} more" if len(self._skipped) > 5 else ""
            notes.append(
                f"{self._sheet.source}: skipped as headings, remarks or totals: {', '.join(shown)}{more}."
            )
        return notes


def find_header(lines: list[Line]) -> int:
    """Return the index of the header.

    It is the first line with several entries, unless a line of words further down heads the numbers better.
    """
    wide = [index for index, line in enumerate(lines[:_DEPTH]) if len(line.filled) > 1]
    if not wide:
        return 0
    best = wide[0]
    for index in wide[1:]:
        header, line = lines[best], lines[index]
        if has_number(line):
            if len(header.filled) >= len(line.filled) > 2 and not has_number(header):
                break  # The rows have begun.
        elif _heads_better(line, header, lines[best + 1 : index], lines[index + 1 : index + _DEPTH]):
            best = index
    return best


def names_columns(line: Line) -> bool:
    """Say whether the line could be a header. One with only numbers after its first entry cannot."""
    rest = line.filled[1:]
    return not rest or not all(is_number(line[column]) for column in rest)


def is_comment(line: Line) -> bool:
    text = line[line.filled[0]].text
    return text.startswith(("# ", "//")) or (text.startswith("#") and len(line.filled) == 1)


def is_number(entry: Entry) -> bool:
    return bool(readings(entry.text))


def has_number(line: Line) -> bool:
    return any(map(is_number, line.entries))


def _heads_better(line: Line, header: Line, between: list[Line], below: list[Line]) -> bool:
    """Say whether `line` is a likelier header than `header`, which stands above it."""
    if (is_comment(line) and not is_comment(header)) or (
        _names_rows(header) and _names_rows(line) and between
    ):
        return False
    wider = len(line.filled) > len(header.filled)
    if not any(is_number(row[column]) for row in below for column in line.filled):
        return wider and bool(below) and (is_comment(header) or len(header.filled) * 2 <= len(line.filled))
    if wider:
        return True
    if any(map(has_number, between)):
        return False
    if is_comment(header) and not is_comment(line):
        return True
    return has_number(header) or (_names_rows(line) and not _names_rows(header))


def _names_rows(line: Line) -> bool:
    return line[line.filled[0]].text.casefold() in ("name", "id")
