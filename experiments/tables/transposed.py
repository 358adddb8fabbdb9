"""Turns a sheet whose parameters' names run down a column into one where they run along the header."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median_low

from steelyard.core.errors import InputError
from steelyard.experiments.tables.header import DEPTH
from steelyard.experiments.tables.lines import has_number, is_comment, is_number, is_switch
from steelyard.experiments.tables.name_matching import loose
from steelyard.experiments.tables.request import NAME_HEADERS, Request
from steelyard.experiments.tables.sheet import EMPTY, Entry, Line, Replacement, Sheet, letters


@dataclass(kw_only=True)
class TransposedSheet(Sheet):
    """Each of its lines is a column of the file, and places are still named as the file has them."""

    original: Sheet
    original_lines: list[Line]  # There is one for each column.

    def spot(self, line: Line, column: int | None = None) -> str:
        whole_column = self.original.column_spot(line.number - 1)
        if column is None or not self.original_lines[column].number:
            return whole_column
        spot = self.original.spot(self.original_lines[column], line.number - 1)
        return spot if self.original.line_word == "row" else f"{spot}, {whole_column}"

    def column_spot(self, column: int) -> str:
        return self.original.spot(self.original_lines[column])


def transpose(sheet: Sheet, request: Request) -> Sheet:
    kept = _without_remarks(sheet.lines)
    kept_numbers = {line.number for line in kept}
    notes = sheet.notes + sheet.note(
        "skipped as titles or remarks", (line for line in sheet.lines if line.number not in kept_numbers)
    )
    if kept and (made := _line_of_names(kept)):
        kept.insert(0, made)
    elif sheet.separator:
        _refuse_long_lines(sheet, kept, request)
    width = max((len(line.entries) for line in kept), default=0)
    turned = (Line(column + 1, [line[column] for line in kept]) for column in range(width))
    lines = [line for line in turned if line.filled]
    if lines and all(len(_names(lines[-1], request)) > len(_names(line, request)) for line in lines[:-1]):
        lines.insert(0, lines.pop())  # The names stand on the right of their values.

    def rewrite(replacements: Iterable[Replacement]) -> bytes | None:
        return sheet.rewrite([(kept[column], line.number - 1, text) for line, column, text in replacements])

    return TransposedSheet(
        sheet.source,
        lines,
        separator=sheet.separator,
        rewrite=rewrite,
        notes=notes,
        original=sheet,
        original_lines=kept,
    )


def _names(line: Line, request: Request) -> set[str]:
    return request.wanted(entry.text for entry in line.entries)


def _number_columns(line: Line) -> list[int]:
    return [column for column in line.filled if is_number(line[column])]


def _without_remarks(lines: list[Line]) -> list[Line]:
    """Leave out titles, which stop short of the numbers, headings, and lines that are switched off."""
    ends = [columns[-1] for columns in map(_number_columns, lines[:DEPTH]) if columns]
    end = median_low(ends or [1])
    start = next((at for at, line in enumerate(lines) if line.filled[-1] >= end or has_number(line)), 0)
    rest = [
        line
        for line in lines[start + 1 :]
        if len(line.filled) > 1 and not is_comment(line) and not is_switch(line[line.filled[0]].text)
    ]
    return lines[start : start + 1] + rest


def _line_of_names(lines: list[Line]) -> Line | None:
    """Make the line that names the columns, for a list of constants that starts without one."""
    first = lines[0]
    numbers = _number_columns(first)
    if len(numbers) != 1 or numbers == first.filled[:1] or loose(first[first.filled[0]].text) in NAME_HEADERS:
        return None
    entries = [EMPTY] * len(first.entries)
    entries[first.filled[0]], entries[numbers[0]] = Entry("key"), Entry("value")
    return Line(0, entries)


def _refuse_long_lines(sheet: Sheet, lines: list[Line], request: Request) -> None:
    """Refuse a line whose values a stray separator, as in an unquoted 1,000, has pushed out of place."""
    for line in lines[1:]:
        extra = line.entries[len(lines[0].entries) :]
        if any(map(is_number, extra)) and not request.wants_list(line[line.filled[0]].text):
            raise InputError(
                f"{sheet.place(line)} reaches to column {letters(line.filled[-1])}, past the first line. "
                f"Put quotes around any value that contains {sheet.separator!r}."
            )
