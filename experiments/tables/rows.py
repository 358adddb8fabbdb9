"""Picks a sheet's rows out of the lines under its header, and names them."""

import math
import re
from itertools import takewhile

from steelyard.core.errors import InputError
from steelyard.experiments.tables.header import DEPTH, Header
from steelyard.experiments.tables.lines import (
    has_number,
    is_comment,
    is_number,
    is_switch,
    is_types,
    is_word,
    names_number_type,
)
from steelyard.experiments.tables.name_matching import loose
from steelyard.experiments.tables.numbers import readings
from steelyard.experiments.tables.request import NAME_HEADERS, Request
from steelyard.experiments.tables.sheet import Line, Sheet

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|somme|suma|totale):?", re.IGNORECASE)
_NOTE = re.compile(r"(notes?|comments?|remarks?|desc|description|type|units?)", re.IGNORECASE)
_LINE_END = re.compile(r"\*.*|eol", re.IGNORECASE)
_MOST_SKIPPED = 100  # Advice on `skip` lists no more lines than this.
_RANK = re.compile(r"level|lvl?|tier|rank|stars?|grade|stage|variant", re.IGNORECASE)


class Rows:
    """The rows of one sheet. `name` must be called before they are read, since it needs the key."""

    def __init__(self, sheet: Sheet, header: Header, request: Request) -> None:
        self._sheet, self._header, self._request = sheet, header, request
        self.by_name: dict[str, Line] = {}
        self.continued: dict[str, list[Line]] = {}  # These nameless lines stand under the row.
        self.repeats: dict[str, list[Line]] = {}  # These later lines have the row's name too.
        self.skipped: list[Line] = []
        self.switched_off: list[Line] = []
        self.lines = header.body if sheet.has_known_header else self._possible_rows()
        self._keys: list[int] = []

    def name(self, keys: list[int]) -> None:
        """Name the rows by these columns, and set aside the lines that turn out to be no rows."""
        self._keys = keys
        off = [line for line in self.switched_off if line[keys[0]].text and len(line.filled) > 1]
        off_numbers = {line.number for line in off}
        above: Line | None = None  # A nameless line continues this one.
        followers: list[Line] = []
        parts: list[str] = []
        for line in sorted(self.lines + off, key=lambda line: line.number):
            if line.number in off_numbers:
                above, followers = line, self.switched_off
            elif self._sheet.has_known_header or not self._is_remark(line):
                if above and self._continues(line, above):
                    followers.append(line)
                    continue
                parts = self._key_parts(line, parts)
                name = " ".join(" ".join(parts).split())
                if not self._has_name(line):
                    raise InputError(
                        f"{self._sheet.place(line, keys[0])}: the row has no name in the column "
                        f'"{self._header.columns[keys[0]]}". Name it, or {self.cure([line])}'
                    )
                above, followers = None if self._sheet.has_known_header else line, []
                if self.by_name.setdefault(name, line) is line:
                    self.continued[name] = followers
                else:
                    self.repeats.setdefault(name, []).append(line)
            else:
                self.skipped.append(line)
                above = None if line[keys[0]].text else above
        self.continued = {name: lines for name, lines in self.continued.items() if lines}
        if not self.by_name:
            raise InputError(f"{self._sheet.source} has no rows under its header. Add at least one.")

    @property
    def followers(self) -> list[Line]:
        return [line for lines in self.continued.values() for line in lines]

    @property
    def repeating(self) -> list[Line]:
        return [line for lines in self.repeats.values() for line in lines]

    def cure(self, lines: list[Line]) -> str:
        """Return what to write in the spec about lines that have no name of their own."""
        numbers = [line.number for line in lines[:_MOST_SKIPPED]]
        skip = f"leave such lines out with: {self._request.line_skipping(*numbers)}"
        key = self._better_key()
        return f"name the rows otherwise with: {self._request.line(key=key)}; or {skip}" if key else skip

    def _has_name(self, line: Line) -> bool:
        return bool(line[self._keys[0]].text) or any(line[key].text for key in self._keys)

    def _continues(self, line: Line, above: Line) -> bool:
        """Say whether the line has no name of its own. In a workbook, a merged name is one entry."""
        for key in self._keys:
            if line[key].text and not (line[key] is above[key] and self._sheet.line_word == "row"):
                return False
        return True

    def _key_parts(self, line: Line, above: list[str]) -> list[str]:
        """Return the line's text in each key column. Blanks before the last text repeat the row above."""
        parts = []
        for key in self._keys:
            entry = line[key]
            if entry.fault and entry.typed is None:
                raise InputError(
                    f"{self._sheet.place(line, key)} ({self._header.columns[key]}): {entry.fault}."
                )
            parts.append(entry.text)
        if parts[0] or not above:
            return parts
        blanks = len(list(takewhile(lambda part: not part, parts)))
        return above[:blanks] + parts[blanks:]

    def _possible_rows(self) -> list[Line]:
        """Return the lines that are not comments, captions, repeats of the header or switched off."""
        header = self._header
        first = min(header.columns)
        captions = {line.number for line in self._captions()}
        # In a column of map symbols or of tags, a # is a value like the others.
        starts = [text for line in header.body if (text := line[first].text)]
        are_values = all(text[0] == "#" or (len(text) == 1 and not text.isdigit()) for text in starts)
        are_values |= self._request.wants_list(header.columns[first])
        switches = [column for column in (header.marker, None if are_values else first) if column is not None]
        lines = []
        for line in header.body:
            if line.number in captions or is_comment(line) or self._repeats_header(line):
                self.skipped.append(line)
            elif any(is_switch(line[column].text) for column in switches):
                self.switched_off.append(line)
            else:
                lines.append(line)
        return lines

    def _repeats_header(self, line: Line) -> bool:
        for tier in self._header.lines:
            last = tier.filled[-1]
            if len(tier.filled) > 1 and line[last].text == tier[last].text:
                if all(line[at].text == tier[at].text for at in tier.filled):
                    return True
        return False

    def _captions(self) -> list[Line]:
        """Return the lines of types and captions. They lead the rows, unless the sheet is transposed."""
        body, columns = self._header.body, self._header.columns
        is_transposed = self._request.spec.transpose
        lines = [line for line in body if not has_number(line)] if is_transposed else body[:DEPTH]
        lines = list(takewhile(lambda line: not has_number(line), lines))
        if not lines:
            return []
        numbered = [line for line in body[: 2 * DEPTH] if has_number(line)]
        numeric = [
            column
            for column, header in columns.items()
            if self._request.wants_number(header)
            or (not self._request.param(header) and _mostly_numbers(numbered, column))
        ]
        captions: list[Line] = []
        has_types = any(map(is_types, self._header.above))
        for line in lines:
            words = {column: line[column].text for column in numeric if is_word(line[column])}
            name = line[min(columns)].text
            # A row that the model can read is a row, whatever it looks like.
            if self._request.params and not any(self._request.wants_number(columns[at]) for at in words):
                words = {}
            are_enough = len(words) > (0 if self._request.params else 1)
            if is_types(line) or (are_enough and all(map(names_number_type, words.values()))):
                has_types = True
                captions.append(line)
            elif is_transposed and (_NOTE.fullmatch(name) or self._gives_nothing(line)):
                captions.append(line)
            elif words and (has_types or len(set(words.values())) > 1 or loose(name) in NAME_HEADERS):
                captions.append(line)
        return captions

    def _gives_nothing(self, line: Line) -> bool:
        headers = (self._header.columns.get(column, "") for column in line.filled)
        return bool(self._request.params) and not self._request.wanted(headers)

    def _is_remark(self, line: Line) -> bool:
        """Say whether the line is a heading, a footer, a total or a remark."""
        columns, request = self._header.columns, self._request
        filled = [column for column in line.filled if column in columns]
        if len(filled) == 2 and len(columns) > 2 and self._is_stray_zero(line, filled[1]):
            filled.pop()
        if not self._has_name(line):
            continues = bool(self.by_name) and any(request.wants_list(columns[at]) for at in filled)
            return not continues and not any(is_number(line[column]) for column in filled)
        return (len(filled) == 1 and len(columns) > 2) or self._is_total(line)

    def _is_stray_zero(self, line: Line, column: int) -> bool:
        """Say whether the entry is a 0 that no parameter reads, such as ends each line of some tables."""
        if line[column].text != "0" or column in self._keys:
            return False
        header = self._header.columns[column]
        return not self._request.param(header) if self._request.params else bool(_LINE_END.fullmatch(header))

    def _is_total(self, line: Line) -> bool:
        """Say whether the line is called a total and sums the rows above it. A unit may be named Total."""
        above = self.by_name
        if not (above and _TOTAL.fullmatch(line[line.filled[0]].text)):
            return False
        for column in line.filled:
            for mark, total in readings(line[column].text).items():
                parts = [readings(row[column].text).get(mark, 0) for row in above.values()]
                if total and math.isclose(sum(parts), total) and len(parts) > 1:
                    return True
        return False

    def _better_key(self) -> str | list[str] | None:
        """Return a key that gives every row a name of its own, and that is none of the rows' amounts."""
        columns = self._header.columns
        lines = [line for line in self.lines if self._sheet.has_known_header or not self._is_remark(line)]
        others = [column for column in columns if column not in self._keys]
        ranks = [column for column in others if _RANK.fullmatch(columns[column])]
        labels = [
            column
            for column in others
            if loose(columns[column]).endswith(NAME_HEADERS)
            or not (self._request.param(columns[column]) or _mostly_numbers(lines, column))
        ]
        for column in labels:
            if len({line[column].text for line in lines} - {""}) == len(lines) and not ranks:
                return columns[column]
        for column in ranks + labels:
            parts: list[str] = []
            names = set()
            for line in lines:
                parts = self._key_parts(line, parts)
                names.add((*parts, line[column].text))
            if len(names) == len(lines) and all(line[column].text for line in lines):
                return [columns[at] for at in (*self._keys, column)]
        return None


def _mostly_numbers(lines: list[Line], column: int) -> bool:
    entries = [line[column] for line in lines if line[column].text]
    return sum(map(is_number, entries)) * 2 > len(entries)
