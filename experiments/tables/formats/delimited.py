"""Text with commas, semicolons, tabs or pipes between its cells.

The `csv` module does not say where a cell lies in the file, which `Table.edited` needs.
"""

import re
from collections.abc import Iterator
from itertools import islice

from steelyard.core.errors import InputError
from steelyard.experiments.tables.encoding import decode, readable
from steelyard.experiments.tables.header import find_header, names_columns
from steelyard.experiments.tables.numbers import readings
from steelyard.experiments.tables.sheet import Entry, Line, Sheet, trim

SEPARATORS = "\t;|,"  # on a tie the earlier wins, being rarer inside a cell
_SAMPLE_LINES = 60
_FILLER = re.compile(r":?[-=+]{2,}:?|:-:?|-:|[,;|]+")  # such as the rule under a Markdown header


def read_delimited(data: bytes, file: str) -> Sheet:
    decoded = decode(data, file)
    text = decoded.text.rstrip("\0\x1a")
    _refuse_other_text(text, file)
    if declared := re.match(r'"?sep=([^\r\n"])"?[^\w\r\n]*(?:\r\n?|\n)', text, re.IGNORECASE):
        separator = declared[1]
        lines = list(_lines(text, separator, declared.end(), 2))
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(text, candidate))
        lines = list(_lines(text, separator))
    grid = Sheet("text", file, lines, separator, decoded)
    _refuse_swallowed_rows(grid)
    if decoded.encoding == "cp1252":
        grid.notes.append(f"{file} was read as Windows-1252. If names look wrong, save it as CSV UTF-8.")
    return grid


def _refuse_other_text(text: str, file: str) -> None:
    if re.match(r"\s*<(!doctype|html|\?xml|table)", text, re.IGNORECASE):
        raise InputError(f"{file} holds a web page or XML, not a table. Export it as CSV or xlsx.")
    if conflict := re.search(r"^<{7} ", text, re.MULTILINE):
        number = text.count("\n", 0, conflict.start()) + 1
        raise InputError(f"{file}, line {number}: a merge conflict starts here. Resolve it first.")


def _refuse_swallowed_rows(grid: Sheet) -> None:
    """Two stray quotes, such as ditto marks, would make one cell of all the rows between them."""
    for line in grid.lines:
        for cell in line.cells:
            if "\n" not in cell.text and grid.separator not in cell.text:
                continue
            assert grid.decoded
            for part in grid.decoded.text[slice(*cell.span)].splitlines()[1:]:
                pieces = part.split(grid.separator)
                if len(pieces) == len(line.cells) > 2 and readings(pieces[1]):
                    raise InputError(
                        f"{grid.place(line)}: a quote opens here and takes in the next row. "
                        "Close it or remove it."
                    )


def _lines(text: str, separator: str, at: int = 0, number: int = 1) -> Iterator[Line]:
    mark = re.escape(separator)
    pad = " *" if separator == "\t" else "[ \t]*"
    # A quote that does not close at the end of its cell is an ordinary character.
    field = re.compile(rf'(?:{pad}"((?:[^"]|"")*+)"{pad}|([^{mark}\r\n]*))({mark}|\r*\n|\r|\Z)')
    cells: list[Entry] = []
    first = number
    for match in field.finditer(text, at):
        quoted, bare, end = match.groups()
        if quoted is not None:
            bare, breaks = re.subn(r"\r\n?|\n", "\n", quoted.replace('""', '"'))
            number += breaks
        cells.append(Entry(trim(readable(bare)), span=(match.start(), match.start(3))))
        if end != separator:
            if any(cell.text and not _FILLER.fullmatch(cell.text) for cell in cells):
                yield Line(first, cells)
            cells = []
            first = number = number + 1


def _fit(text: str, separator: str) -> float:
    """How well the start of `text` forms a header and rows when it is split at `separator`."""
    lines = list(islice(_lines(text, separator), _SAMPLE_LINES))
    if not any(len(line.cells) > 1 for line in lines):
        return 0
    header, *rows = lines[find_header(lines) :]
    if len(header.cells) == 1:
        return 0
    while rows and len(rows[-1].cells) == 1:
        rows.pop()  # a footer
    fitting = sum(len(row.cells) > 1 and row.filled[-1] < len(header.cells) for row in rows)
    # A line that only another separator splits is likely that separator's header.
    foreign = sum(
        len(row.cells) == 1 and any(other in row[0].text for other in SEPARATORS) for row in rows[:3]
    )
    score = max(1 + fitting + 0.01 * len(rows) - 3 * foreign, 0.5)
    return score if names_columns(header) else score / 100
