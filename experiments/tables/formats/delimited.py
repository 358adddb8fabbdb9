"""Reads and edits text that has commas, semicolons, tabs or pipes between its entries.

The `csv` module does not say where an entry lies in the file, and editing needs to know that.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice

from steelyard.core.errors import InputError
from steelyard.core.text import TextFile
from steelyard.experiments.tables.header import find_header, names_columns
from steelyard.experiments.tables.numbers import readings
from steelyard.experiments.tables.request import Request
from steelyard.experiments.tables.sheet import Line, Replacement, Sheet, plain_entry

SEPARATORS = "\t;|,"  # On a tie the earlier one wins, since it is rarer inside an entry.
_SAMPLE_LINES = 60
_UNQUOTED_LINE = re.compile(r'([^"\r\n]*+)(?:\r*\n|\r|\Z)')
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
    for line in sheet.lines if '"' in text else ():
        if not any("\n" in entry.text or sheet.separator in entry.text for entry in line.entries):
            continue
        for start, end in _spans(text, sheet.separator, line):
            for part in text[start:end].splitlines()[1:]:
                pieces = part.split(sheet.separator)
                if len(pieces) == len(line.entries) > 2 and readings(pieces[1]):
                    raise InputError(
                        f"{sheet.place(line)}: a quote opens here and takes in the next row. "
                        "Close it or remove it."
                    )


@cache
def _field_pattern(separator: str) -> re.Pattern[str]:
    """Return the pattern of one entry. Its groups are the quoted text, the bare text and what ends it."""
    mark = re.escape(separator)
    pad = " *" if separator == "\t" else "[ \t]*"
    # A quote that does not close at the end of its entry is an ordinary character.
    return re.compile(rf'(?:{pad}"((?:[^"]|"")*+)"{pad}|([^{mark}\r\n]*))({mark}|\r*\n|\r|\Z)')


def _spans(text: str, separator: str, line: Line) -> list[tuple[int, int]]:
    """Return where each entry of the line lies in the text, with its quotes and padding."""
    fields = islice(_field_pattern(separator).finditer(text, line.start), len(line.entries))
    return [(field.start(), field.start(3)) for field in fields]


def _lines(text: str, separator: str, at: int = 0, number: int = 1) -> Iterator[Line]:
    """Yield the lines that are not blank, starting at the offset `at`, which is on line `number`."""
    while at < len(text):
        if unquoted := _UNQUOTED_LINE.match(text, at):
            texts, end, breaks = unquoted[1].split(separator), unquoted.end(), 0
        else:
            texts, end, breaks = _quoted_line(text, separator, at)
        entries = list(map(plain_entry, texts))
        if any(entry.text and not _FILLER.fullmatch(entry.text) for entry in entries):
            yield Line(number, entries, at)
        at, number = end, number + breaks + 1


def _quoted_line(text: str, separator: str, at: int) -> tuple[list[str], int, int]:
    """Return the texts of the line that starts here, where it ends, and how many line breaks it holds."""
    texts, breaks = [], 0
    for field in _field_pattern(separator).finditer(text, at):
        quoted, bare, end = field.groups()
        if quoted is not None:
            bare = quoted.replace('""', '"')
            if "\r" in bare:
                bare = re.sub(r"\r\n?", "\n", bare)
            breaks += bare.count("\n")
        texts.append(bare)
        if end != separator:
            break
    return texts, field.end(), breaks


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
        spans = _spans(text, separator, line)
        if column < len(line.entries):
            start, end = spans[column]
            lead = ""
        else:  # A short row grows to reach the column.
            start = end = spans[-1][1]
            lead = separator * (column + 1 - widths.get(line.number, len(line.entries)))
            widths[line.number] = column + 1
        old = re.fullmatch(r"(\s*)(.*?)(\s*)", text[start:end], re.DOTALL)
        assert old
        if old[2].startswith('"') or separator in new:
            new = '"' + new.replace('"', '""') + '"'
        splices.append((start, end, lead + old[1] + new + old[3]))
    return decoded.edited(splices)
