"""Reads and edits text that has commas, semicolons, tabs or pipes between its entries.

The `csv` module does not say where an entry lies in the file, and editing needs to know that.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from steelyard.core.errors import InputError
from steelyard.core.text import TextFile
from steelyard.experiments.tables.header import find_header, names_columns
from steelyard.experiments.tables.numbers import readings
from steelyard.experiments.tables.request import Request
from steelyard.experiments.tables.sheet import Entry, Line, Replacement, Sheet, trim

SEPARATORS = "\t;|,"  # On a tie the earlier one wins, since it is rarer inside an entry.
_SAMPLE_LINES = 60
_FILLER = re.compile(r":?[-=+]{2,}:?|:-:?|-:|[,;|]+")  # This matches the rule under a Markdown header.


def read(decoded: TextFile, file: str, request: Request) -> Sheet:
    if (sheet_name := request.spec.sheet) is not None:
        raise InputError(f'{file} is not a workbook, so it has no sheet "{sheet_name}". Remove `sheet`.')
    text = decoded.text.rstrip("\0\x1a")
    if declared := re.match(r'"?sep=([^\r\n"])"?[^\w\r\n]*(?:\r\n?|\n)', text, re.IGNORECASE):
        separator = declared[1]
        lines = list(_lines(text, separator, declared.end(), 2))
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(text, candidate))
        lines = list(_lines(text, separator))
    sheet = Sheet(file, lines, separator=separator, rewrite=partial(_rewrite, decoded, separator))
    _refuse_swallowed_rows(sheet, text)
    return sheet


def _refuse_swallowed_rows(sheet: Sheet, text: str) -> None:
    """Refuse two stray quotes, such as ditto marks, that make one entry of all the rows between them."""
    for line in sheet.lines:
        for entry in line.entries:
            if "\n" not in entry.text and sheet.separator not in entry.text:
                continue
            for part in text[slice(*entry.span)].splitlines()[1:]:
                pieces = part.split(sheet.separator)
                if len(pieces) == len(line.entries) > 2 and readings(pieces[1]):
                    raise InputError(
                        f"{sheet.place(line)}: a quote opens here and takes in the next row. "
                        "Close it or remove it."
                    )


def _lines(text: str, separator: str, at: int = 0, number: int = 1) -> Iterator[Line]:
    """Yield the lines that are not blank, starting at the offset `at`, which is on line `number`."""
    mark = re.escape(separator)
    pad = " *" if separator == "\t" else "[ \t]*"
    # A quote that does not close at the end of its entry is an ordinary character.
    field = re.compile(rf'(?:{pad}"((?:[^"]|"")*+)"{pad}|([^{mark}\r\n]*))({mark}|\r*\n|\r|\Z)')
    entries: list[Entry] = []
    first = number
    for match in field.finditer(text, at):
        quoted, bare, end = match.groups()
        if quoted is not None:
            bare, breaks = re.subn(r"\r\n?|\n", "\n", quoted.replace('""', '"'))
            number += breaks
        entries.append(Entry(trim(bare), span=(match.start(), match.start(3))))
        if end != separator:
            if any(entry.text and not _FILLER.fullmatch(entry.text) for entry in entries):
                yield Line(first, entries)
            entries = []
            first = number = number + 1


def _fit(text: str, separator: str) -> float:
    """Score how well the start of `text` forms a header and rows when it is split at `separator`."""
    lines = list(islice(_lines(text, separator), _SAMPLE_LINES))
    if not any(len(line.entries) > 1 for line in lines):
        return 0
    header, *rows = lines[find_header(lines) :]
    if len(header.entries) == 1:
        return 0
    while rows and len(rows[-1].entries) == 1:
        rows.pop()  # It is a footer.
    fitting = sum(len(row.entries) > 1 and row.filled[-1] < len(header.entries) for row in rows)
    # A line that only another separator splits is likely that separator's header.
    foreign = sum(
        len(row.entries) == 1 and any(other in row[0].text for other in SEPARATORS) for row in rows[:3]
    )
    score = max(1 + fitting + 0.01 * len(rows) - 3 * foreign, 0.5)
    return score if names_columns(header) else score / 100


def _rewrite(decoded: TextFile, separator: str, replacements: Iterable[Replacement]) -> bytes:
    """Return the file's bytes with new text in some entries, which are quoted and padded as before."""
    text = decoded.text
    splices = []
    widths: dict[int, int] = {}
    for line, column, new in sorted(replacements, key=lambda each: (each[0].number, each[1])):
        if column < len(line.entries):
            start, end = line[column].span
            lead = ""
        else:  # A short row grows to reach the column.
            start = end = line.entries[-1].span[1]
            lead = separator * (column + 1 - widths.get(line.number, len(line.entries)))
            widths[line.number] = column + 1
        old = re.fullmatch(r"(\s*)(.*?)(\s*)", text[start:end], re.DOTALL)
        assert old
        if old[2].startswith('"') or separator in new:
            new = '"' + new.replace('"', '""') + '"'
        splices.append((start, end, lead + old[1] + new + old[3]))
    return decoded.edited(splices)
