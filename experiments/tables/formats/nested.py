"""Makes a sheet of the rows that lie in nested data, and edits its numbers, whatever format it came in."""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from steelyard.core.errors import InputError
from steelyard.core.nesting import check_nesting, too_deep
from steelyard.core.text import TextFile
from steelyard.core.wording import some
from steelyard.experiments.tables.formats.document import Faulty, Packed, Parsed, Record, flat, name_key
from steelyard.experiments.tables.formats.row_search import Found, find_rows
from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.request import Request
from steelyard.experiments.tables.sheet import (
    EMPTY,
    MOST_ENTRIES,
    Entry,
    Line,
    Replacement,
    Sheet,
    plain_entry,
)

Parse = Callable[[str], Parsed]
_VALUE_START = r"""(?:[:=>\[,(]|- )\s*["']?"""
_NUMBER = r"[-+]?\.?\d[\d_]*\.?\d*(?:[eE][-+]?\d+)?"
_FIRST_TAG = 7_310_000_000  # No table is likely to hold the numbers from here on.
_MOST_COLUMNS = 16_384  # A spreadsheet has as many.


def read(decoded: TextFile, parse: Parse, file: str, stem: str, request: Request) -> Sheet:
    to_sheet = partial(_to_sheet, parse=parse, file=file, stem=stem, request=request)
    sheet = to_sheet(decoded.text)
    sheet.rewrite = partial(_rewrite, decoded, to_sheet)
    return sheet


def _to_sheet(text: str, parse: Parse, file: str, stem: str, request: Request) -> Sheet:
    try:
        document, notes = parse(text)
    except RecursionError:
        raise too_deep(file) from None
    check_nesting(document, file, len(text))
    found = find_rows(document, file, request)
    source = f'{file}, "{found.shown}"' if found.path else file
    sheet = Sheet(source, [], line_word="entry", has_known_header=True, separator=",", notes=notes)
    records = _named_records(found, source, stem, request)
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    if len(names) > _MOST_COLUMNS or len(names) * len(records) > MOST_ENTRIES:
        raise InputError(
            f"{source} has {len(records):,} rows and {len(names):,} columns, which is too large."
        )
    # Tools sort and shuffle keys, so the first key names the rows only if nothing better does.
    if isinstance(found.rows, list) and (key := name_key(names)):
        names.sort(key=lambda name: name != key)
    if records:
        sheet.lines.append(Line(0, [plain_entry(name) for name in names]))
    placeholders: list[Line] = []
    for number, record in records.items():
        line = Line(number, [_entry(record.get(name)) for name in names])
        is_placeholder = names and record.get(names[0]) == "" and not request.keys
        (placeholders if is_placeholder else sheet.lines).append(line)
    notes += sheet.note("skipped, since their names are empty", placeholders)
    if found.skipped:
        notes.append(f"{source}: skipped beside its rows: {some(sorted(set(found.skipped)), 5)}.")
    return sheet


def _named_records(found: Found, source: str, stem: str, request: Request) -> dict[int, Record]:
    """Return each row's values by dotted name, under its number. A name that a row lacks is put first."""
    if isinstance(found.rows, list):
        records = {at: flat(row, request) for at, row in enumerate(found.rows, 1) if row is not None}
        if found.is_single:
            key = name_key(records[1]) or "name"
            if records[1].get(key) in (None, ""):
                records[1][key] = stem
        return records
    for name, row in found.rows.items():
        if isinstance(row, Faulty):
            raise InputError(f'{source}: "{name}" stands twice. Rename one of them.')
    taken = {key for row in found.rows.values() for key in row}
    key = "name"
    while matches(key, taken):
        key = f"row {key}"
    return {at: {key: name, **flat(row, request)} for at, (name, row) in enumerate(found.rows.items(), 1)}


def _entry(value: Any) -> Entry:
    if value is None:
        return EMPTY
    if type(value) in (str, int, float):
        return plain_entry(value)
    if isinstance(value, Faulty):
        return Entry("?", fault=value.fault)
    if isinstance(value, Packed):
        return _entry(value.plain)._replace(parts=tuple(map(_entry, value.items)))
    return Entry(json.dumps(value, ensure_ascii=False, default=lambda _: "?"), typed=value)


def _rewrite(
    decoded: TextFile, to_sheet: Callable[[str], Sheet], replacements: Iterable[Replacement]
) -> bytes | None:
    """Return the file with new text for some entries, or None if one has no place of its own in it.

    Parsers do not say where a value lies. So every value that reads like an old one is swapped for a tag of
    its own, the text is parsed again, and each entry then shows the tag of its place.
    """
    changes = list(replacements)
    text = decoded.text
    old = {line[column].text for line, column, _ in changes} - {""}
    numbers = set(map(_as_number, old))
    pattern = "|".join([*(rf"{re.escape(each)}(?![\w.])" for each in sorted(old, key=len)[::-1]), _NUMBER])
    spans: dict[str, tuple[int, int]] = {}
    pieces, done = [], 0
    for match in re.finditer(rf"{_VALUE_START}({pattern})", text):
        if _as_number(match[1]) in numbers:
            tag = str(_FIRST_TAG + len(spans))
            spans[tag] = match.span(1)
            pieces += [text[done : match.start(1)], tag]
            done = match.end(1)
    try:
        tagged = {line.number: line for line in to_sheet("".join(pieces) + text[done:]).lines}
    except InputError:
        return None
    shown = [entry.text for line in tagged.values() for entry in line.entries if entry.text in spans]
    splices = []
    for line, column, new in changes:
        tag = tagged.get(line.number, line)[column].text
        if shown.count(tag) != 1:  # The file leaves the value out, or several entries share it.
            return None
        splices.append((*spans[tag], new))
    return decoded.edited(sorted(splices))


def _as_number(text: str) -> float | str:
    return float(text.replace("_", "")) if re.fullmatch(_NUMBER, text) else text
