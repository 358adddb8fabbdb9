"""Finds a sheet's header among titles, captions and rows of types, and joins one of several lines."""

import re
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from steelyard.core.errors import InputError
from steelyard.experiments.tables.lines import has_number, is_comment, is_number, is_switch, is_types
from steelyard.experiments.tables.request import NAME_HEADERS, Request
from steelyard.experiments.tables.sheet import Line, Sheet, letters

DEPTH = 30  # The header is looked for in this many lines.
_TIER_DEPTH = 5  # The lines of one header are looked for in this many above the rows.
_SIDEWAYS_DEPTH = 1000  # Names that run down a column are looked for in this many lines.
_NAMES_MARKER = re.compile(r"##(var|column)\b.*")  # Luban marks its line of names so.


class Header(NamedTuple):
    """A sheet's header, with the lines on either side of it."""

    lines: list[Line]
    columns: dict[int, str]  # It gives each column's header by the column's index, counted from 0.
    above: list[Line]
    body: list[Line]
    marker: int | None = None  # A # in this column switches a row off.

    @property
    def width(self) -> int:
        return max(len(line.entries) for line in self.lines)


def read_header(sheet: Sheet, request: Request) -> Header:
    skip = set(request.spec.skip)
    lines = [line for line in sheet.lines if line.number not in skip or line.number in request.spec.header]
    if not lines:
        raise InputError(f"{sheet.source} is empty. It needs a header and at least one row.")
    if sheet.has_known_header:
        if request.spec.header:
            raise InputError(f"{sheet.source} names its own columns, so it has no header. Remove `header`.")
        header = Header(lines[:1], _joined(lines[:1], request), [], lines[1:])
    else:
        tiers = _given_tiers(sheet, lines, request) or _found_tiers(lines, request)
        end = lines.index(tiers[-1]) + 1
        above = [line for line in lines[:end] if line not in tiers]
        header = _tidied(Header(tiers, _joined(tiers, request), above, lines[end:]), request)
    _refuse_sideways(sheet, header, request)
    if not (sheet.has_known_header or request.spec.header or request.spec.columns):
        if not names_columns(header.lines[0]) and not request.wanted(header.columns.values()):
            raise InputError(
                f"{sheet.place(header.lines[0])} holds numbers where the header should be. Add a line above "
                "it that names the columns. If each line is a parameter, write: "
                + request.line(transpose=True)
            )
    return header


def _given_tiers(sheet: Sheet, lines: list[Line], request: Request) -> list[Line]:
    tiers = [line for line in lines if line.number in request.spec.header]
    for number in set(request.spec.header) - {line.number for line in tiers}:
        raise InputError(
            f"{sheet.place(Line(number, []))} is empty, so it cannot be the header. "
            "`header` counts from 1, and counts empty lines too."
        )
    return tiers


def _found_tiers(lines: list[Line], request: Request) -> list[Line]:
    """Return the header's lines: the likeliest by shape, unless others name more of the wanted columns."""
    at = find_header(lines)
    end = next((index for index in range(at + 1, len(lines[:DEPTH])) if has_number(lines[index])), at + 1)
    head = [line for line in lines[:end] if not is_types(line)]

    def known(tiers: Sequence[Line]) -> set[str]:
        return request.known(_without_comment_mark(header) for header in _joined(tiers, request).values())

    def improved(best: list[Line], tiers: list[Line]) -> list[Line]:
        gained = known(tiers) - known(best)
        return tiers if gained.difference(NAME_HEADERS) and known(tiers) > known(best) else best

    best = [lines[at]]
    if marked := [line for line in head if _NAMES_MARKER.fullmatch(line[0].text) and len(line.filled) > 1]:
        best = marked[:1]
    elif is_types(lines[at]) and (wide := [line for line in head if len(line.filled) > 1]):
        best = [min(wide, key=lambda line: abs(line.number - lines[at].number))]
    for line in head:
        if len(line.filled) > 1:
            best = improved(best, [line])
    words = [line for line in head if not has_number(line)][-_TIER_DEPTH:]
    for upper, lower in pairwise(words):
        if best in ([upper], [lower]) and _is_lower_tier(upper, lower):
            best = [upper, lower] if known([upper, lower]) >= known(best) else best
    for size in (2, 3):
        for tiers in combinations(words, size):
            # A line that has a name of its own may be a row.
            if tiers[-1].number <= lines[at].number or _has_no_name(tiers[-2], tiers[-1]):
                best = improved(best, list(tiers))
    return best


def _first_column(line: Line) -> int:
    return next((column for column in line.filled if not is_switch(line[column].text)), line.filled[0])


def _has_no_name(upper: Line, lower: Line) -> bool:
    column = _first_column(upper)
    return lower[column].text in ("", upper[column].text)


def _is_lower_tier(upper: Line, lower: Line) -> bool:
    """Say whether `lower` divides a column of `upper` into several, as min and max divide damage."""
    first = _first_column(upper)
    shares_a_name = upper[first].text.casefold() in NAME_HEADERS or lower[first].text == upper[first].text
    divides = any(column - 1 in lower.filled and not upper[column].text for column in lower.filled)
    return len(upper.filled) > 1 and shares_a_name and _has_no_name(upper, lower) and divides


def _joined(tiers: Sequence[Line], request: Request) -> dict[int, str]:
    """Return each column's header. A group's name holds for the columns that it stands over."""
    headers = {}
    above: list[str] = []
    for column in range(max(len(line.entries) for line in tiers)):
        texts = [" ".join(line[column].text.split()) for line in tiers]
        level = next((level for level, text in enumerate(texts) if text), None)
        if level and any(above[level:]) and len(set(filter(None, above))) > 1:
            texts[:level] = above[:level]
        if level is not None:
            headers[column] = _dotted(list(dict.fromkeys(filter(None, texts))), request)
        above = texts
    return headers


def _dotted(parts: list[str], request: Request) -> str:
    """Join a column's names with dots. A group's name or a caption is left out if only the rest is known."""
    ends = [parts[start:] for start in range(len(parts))]
    beginnings = [parts[:end] for end in range(len(parts) - 1, 0, -1)]
    names = [".".join(each) for each in ends + beginnings]
    return next((name for name in names if request.known([name])), names[0])


def _tidied(header: Header, request: Request) -> Header:
    """Take the marker column and a comment mark out of the header, and name an empty corner."""
    marker = _marker(header, request)
    columns = {column: text for column, text in header.columns.items() if column != marker}
    if _NAMES_MARKER.fullmatch(
        header.lines[0][0].text
    ):  # Luban writes options around a name, as *drops#sep=;
        columns = {column: re.sub(r"^\*|(?<=\w)#.*", "", text) for column, text in columns.items()}
    if columns:
        first = min(columns)
        columns[first] = _without_comment_mark(columns[first])
        if first and first - 1 != marker:
            corner = [line[first - 1].text for line in header.body if len(line.filled) > 1]
            if corner and all(corner):
                columns = {first - 1: f"column {letters(first - 1)}", **columns}
    return header._replace(columns=columns, marker=marker)


def _without_comment_mark(header: str) -> str:
    return re.sub(r"^(//+\s*|#+\s+|#(?=[^\W\d]))(?=\S)", "", header)


def _marker(header: Header, request: Request) -> int | None:
    """Return the column that holds nothing but the marks that switch rows off, if there is one."""
    for column, text in header.columns.items():
        if _NAMES_MARKER.fullmatch(text):
            return column
    first = min(header.columns)
    for column in range(header.width if request.params else first + 1):
        title = header.columns.get(column, "")
        # Further right, a # before some text is likelier a tag or a remark.
        is_mark = is_switch if column <= first else ("#", "##").__contains__
        texts = (text for line in header.body if (text := line[column].text))
        if not request.param(title) and all(map(is_mark, texts)):
            marks = [line[column].text for line in header.body]
            if not all(marks) and (any(marks) or (column <= first and title.startswith("#"))):
                return column
    return None


def _refuse_sideways(sheet: Sheet, header: Header, request: Request) -> None:
    """Refuse a sheet whose wanted names run down a column, and not along its header."""
    if request.spec.transpose or not request.params:
        return
    across = request.wanted(header.columns.values())
    lines = [*header.above, *header.lines, *header.body[:_SIDEWAYS_DEPTH]]
    is_headless = not sheet.has_known_header and len(across) == 1 and has_number(header.lines[0])
    if across and not is_headless:
        return
    for column in range(header.width):
        down = [line[column].text for line in lines if request.wanted([line[column].text])]
        if len(down) > len(across) or (down and not names_columns(header.lines[0])):
            raise InputError(
                f'{sheet.source}: names such as "{down[0]}" run down a column. '
                f"To read each line as a parameter, write: {request.line(transpose=True)}"
            )


def find_header(lines: list[Line]) -> int:
    """Return the index of the header.

    It is the first line with several entries, unless a line of words further down heads the numbers better.
    """
    wide = [index for index, line in enumerate(lines[:DEPTH]) if len(line.filled) > 1]
    if not wide:
        return 0
    best = wide[0]
    for index in wide[1:]:
        header, line = lines[best], lines[index]
        if has_number(line):
            if len(header.filled) >= len(line.filled) > 2 and not has_number(header):
                break  # The rows have begun.
        elif _heads_better(line, header, lines[best + 1 : index], lines[index + 1 : index + DEPTH]):
            best = index
    return best


def names_columns(line: Line) -> bool:
    """Say whether the line could be a header. One with only numbers after its first entry cannot."""
    rest = line.filled[1:]
    return not rest or not all(is_number(line[column]) for column in rest)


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
    return line[line.filled[0]].text.casefold() in NAME_HEADERS
