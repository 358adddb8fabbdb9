"""Which lines of a grid are rows, and what its rows and columns are called."""

import math
import re
from collections.abc import Mapping
from functools import cached_property

from steelyard.core.errors import InputError, suggest
from steelyard.experiments.tables.header import find_header, has_number, is_comment, is_number, names_columns
from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.numbers import readings
from steelyard.experiments.tables.sheet import Line, Sheet, letters

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|somme|suma|totale):?", re.IGNORECASE)


class Layout:
    def __init__(self, grid: Sheet, key: str | None, renames: Mapping[str, str]) -> None:
        if not grid.lines:
            raise InputError(f"{grid.source} is empty. It needs a header and at least one row.")
        at = 0 if grid.kind == "json" else find_header(grid.lines)
        self._grid = grid
        self._header = grid.lines[at]
        self._body = grid.lines[at + 1 :]
        self._rivals = [line for line in grid.lines[:at] if len(line.filled) > 1 and not is_comment(line)]
        self._skipped: list[Line] = []
        self.headers = self._read_headers(renames)  # by column, as written
        self.names = dict(self.headers)  # by column, after renaming
        self._rename(renames)
        self.key = self._first_column() if key is None else self._require(key, "key")
        self.rows = self._read_rows()
        self.notes = self._notes(titled=at > 0)

    def find(self, name: str) -> int | None:
        """The column with this name, or else with this header."""
        found = self._match(name, self.names)
        if found is None:
            found = self._match(name, self.headers)
        if found is None:
            self._refuse_rival_header(name)
        return found

    def check_aligned(self, row: str, column: int) -> None:
        """Refuse a cell that a stray separator, as in an unquoted 1,000, may have pushed out of place."""
        line, width = self.rows[row], len(self._header.cells)
        if self._grid.kind != "text" or len(line.cells) <= width:
            return
        if line.filled[-1] < width and not self._splits_a_number(line):
            return
        last = self._last_number_column
        remark = line[last + 1].text and not any(map(is_number, line.cells[last + 1 :]))
        if not (remark and column <= last):
            raise ValueError(
                f"the row has {len(line.cells)} cells and the header has {width}. Put quotes around "
                f"any value that contains {self._grid.separator!r}, or give every column a header"
            )

    def _splits_a_number(self, line: Line) -> bool:
        if self._grid.separator != "," or len(line.cells) <= self._usual_width:
            return False
        return bool(re.search(r"(^|,)-?\d{1,3},\d{3}(\.\d+)?,", ",".join(cell.text for cell in line.cells)))

    @cached_property
    def _usual_width(self) -> int:
        return sorted(len(line.cells) for line in self.rows.values())[(len(self.rows) - 1) // 2]

    @cached_property
    def _last_number_column(self) -> int:
        lines = [line for line in self.rows.values() if len(line.cells) <= len(self._header.cells)]
        return max((at for at in self.headers if any(is_number(line[at]) for line in lines)), default=-1)

    def _read_headers(self, renames: Mapping[str, str]) -> dict[int, str]:
        header = self._header
        headers = {column: " ".join(header[column].text.split()) for column in header.filled}
        if not names_columns(header) and self._grid.kind != "json" and not renames:
            raise InputError(
                f"{self._grid.place(header)} holds numbers where the header should be. "
                "Add a line above it that names the columns."
            )
        if headers and self._grid.kind != "json":
            first = min(headers)
            headers[first] = re.sub(r"^(//+\s*|#+\s+|#(?=[^\W\d]))(?=\S)", "", headers[first])
            wide = [line for line in self._body if len(line.filled) > 1]
            if first and wide and all(line[first - 1].text for line in wide):  # an empty corner cell
                headers = {first - 1: f"column {letters(first - 1)}", **headers}
        return headers

    def _rename(self, renames: Mapping[str, str]) -> None:
        for header, name in renames.items():
            if self.find(header) is None and self._match(name, self.headers) is not None:
                raise InputError(
                    f'{self._grid.source} has no column "{header}", but has "{name}". '
                    f'In `columns` the header comes first: "{name}" = "{header}"'
                )
        renamed = {self._require(header, "columns"): name for header, name in renames.items()}
        self.names.update(renamed)
        for column, name in renamed.items():
            for other in self.names:
                if other != column and matches(name, [self.names[other]]):
                    raise InputError(
                        f'{self._grid.source}: `columns` makes both "{self.headers[column]}" and '
                        f'"{self.headers[other]}" the column "{name}". Give one of them another name there.'
                    )

    def _first_column(self) -> int:
        if not self.headers:
            raise InputError(f"{self._grid.source} has no columns.")
        return min(self.headers)

    def _require(self, name: str, setting: str) -> int:
        found = self.find(name)
        if found is None:
            known = [*self.headers.values(), *self.names.values()]
            raise InputError(
                f'{self._grid.source}: `{setting}` names the column "{name}", which the header lacks. '
                f"{suggest(name, known)}"
            )
        return found

    def _match(self, name: str, names: Mapping[int, str]) -> int | None:
        close = matches(name, names.values())
        found = [column for column, other in names.items() if other in close]
        if len(found) > 1:
            both = " and ".join(f'"{self.headers[at]}" (column {letters(at)})' for at in found[:2])
            where = self._grid.source if self._grid.kind == "json" else self._grid.place(self._header)
            raise InputError(f'{where}: {both} both stand for "{name}". Rename one of them.')
        return found[0] if found else None

    def _refuse_rival_header(self, name: str) -> None:
        """A column that only a neighbouring line names must not quietly fall back to its default."""
        if self._grid.kind == "json":
            return
        below = [line for line in self._body[:1] if not has_number(line) and any(map(has_number, self._body))]
        for line in self._rivals + below:
            if matches(name, (cell.text for cell in line.cells)):
                raise InputError(
                    f"{self._grid.place(self._header)} was read as the header, but only "
                    f'{self._grid.spot(line)} names the column "{name}". Keep one header line.'
                )

    def _read_rows(self) -> dict[str, Line]:
        rows: dict[str, Line] = {}
        key = self.headers[self.key]
        for line in self._body:
            if self._grid.kind != "json" and (not self._is_row(line) or self._is_total(line, rows)):
                self._skipped.append(line)
                continue
            cell, place = line[self.key], self._grid.place(line, self.key)
            name = " ".join(cell.text.split())
            if cell.fault and cell.typed is None:
                raise InputError(f"{place} ({key}): {cell.fault}.")
            if not name:
                raise InputError(
                    f'{place}: the row has no name in the column "{key}". '
                    f"Name it, delete it, or {self._better_key()}."
                )
            if name in rows:
                raise InputError(
                    f'{place}: "{name}" already names {self._grid.spot(rows[name])}. '
                    f"Rename one of them, or {self._better_key()}."
                )
            rows[name] = line
        if not rows:
            raise InputError(f"{self._grid.source} has no rows under its header. Add at least one.")
        return rows

    def _is_row(self, line: Line) -> bool:
        filled = [column for column in line.filled if column in self.headers]
        if not filled or is_comment(line):
            return False
        if len(filled) > 1 and all(line[at].text == self._header[at].text for at in self._header.filled):
            return False
        if not line[self.key].text:
            return any(is_number(line[column]) for column in filled)
        return len(filled) > 1 or len(self.headers) <= 2  # a name alone is a section's heading or a footer

    def _is_total(self, line: Line, above: Mapping[str, Line]) -> bool:
        """Called a total, and the sum of the rows above in some column: a unit may be named Total."""
        if not (above and _TOTAL.fullmatch(line[line.filled[0]].text)):
            return False
        for column in line.filled:
            for mark, total in readings(line[column].text).items():
                parts = [readings(row[column].text).get(mark, 0) for row in above.values()]
                if total and math.isclose(sum(parts), total) and len(parts) > 1:
                    return True
        return False

    def _better_key(self) -> str:
        lines = list(filter(self._is_row, self._body))
        for column, header in self.headers.items():
            if len({line[column].text for line in lines} - {""}) == len(lines):
                return f'name the rows by a column without repeats: key = "{header}"'
        return "name the rows by another column with `key`"

    def _notes(self, titled: bool) -> list[str]:
        notes = []
        if titled:
            notes.append(f"{self._grid.place(self._header)} is the header; what stands above it was skipped.")
        if self._skipped:
            shown = [
                f'{self._grid.spot(line)} ("{line[line.filled[0]].text[:30]}")' for line in self._skipped[:5]
            ]
            more = f" and {len(self._skipped) - 5} more" if len(self._skipped) > 5 else ""
            notes.append(
                f"{self._grid.source}: skipped as headings, remarks or totals: {', '.join(shown)}{more}."
            )
        return notes
