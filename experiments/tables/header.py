"""Which line is the header, when titles, remarks or group names stand above it."""

from steelyard.experiments.tables.numbers import readings
from steelyard.experiments.tables.sheet import Entry, Line

_DEPTH = 30  # lines searched


def find_header(lines: list[Line]) -> int:
    """The first line with several cells, unless a line of words further down heads the numbers better."""
    wide = [index for index, line in enumerate(lines[:_DEPTH]) if len(line.filled) > 1]
    if not wide:
        return 0
    best = wide[0]
    for index in wide[1:]:
        header, line = lines[best], lines[index]
        if has_number(line):
            if len(header.filled) >= len(line.filled) > 2 and not has_number(header):
                break  # the rows have begun
        elif _heads_better(line, header, lines[best + 1 : index], lines[index + 1 : index + _DEPTH]):
            best = index
    return best


def names_columns(line: Line) -> bool:
    """False for a line that is plainly a row: nothing but numbers after its first cell."""
    rest = line.filled[1:]
    return not rest or not all(is_number(line[column]) for column in rest)


def is_comment(line: Line) -> bool:
    text = line[line.filled[0]].text
    return text.startswith(("# ", "//")) or (text.startswith("#") and len(line.filled) == 1)


def is_number(cell: Entry) -> bool:
    return bool(readings(cell.text))


def has_number(line: Line) -> bool:
    return any(map(is_number, line.cells))


def _heads_better(line: Line, header: Line, between: list[Line], below: list[Line]) -> bool:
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
