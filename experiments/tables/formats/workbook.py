"""Reads xlsx and ods workbooks. calamine gives the values, and `workbook_xml` what calamine leaves out."""

import io
import zipfile
import zlib
from collections import defaultdict
from decimal import Decimal
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import ParseError

from steelyard.core.errors import InputError, suggest
from steelyard.core.wording import size
from steelyard.experiments.tables.formats.workbook_xml import Marks, read_marks
from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.request import Request
from steelyard.experiments.tables.sheet import EMPTY, MOST_ENTRIES, Entry, Line, Sheet, letters, trim

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_ZIP_START = b"PK\x03\x04"
_OLD_EXCEL_START = b"\xd0\xcf\x11\xe0"  # A workbook with a password starts like this too.
_MOST_UNPACKED_BYTES = 400_000_000
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    LookupError,
    ValueError,
    OSError,
    EOFError,
    RuntimeError,
)


def recognises(data: bytes, suffix: str) -> bool:
    return data.startswith((_ZIP_START, _OLD_EXCEL_START)) or suffix in (".xlsx", ".xlsm", ".ods")


def read(data: bytes, file: str, request: Request) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    if data.startswith(_OLD_EXCEL_START):
        raise InputError(
            f"{file} is an old Excel file (.xls) or has a password. Save it as xlsx, without a password."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if (unpacked := sum(part.file_size for part in archive.infolist())) > _MOST_UNPACKED_BYTES:
                raise InputError(
                    f"{file} unpacks to {size(unpacked)}, and the limit is {size(_MOST_UNPACKED_BYTES)}. "
                    "Copy the table into a workbook of its own."
                )
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            name = _choose(book, archive, file, request)
            marks = read_marks(archive, name)
        source = f"{file}, sheet {name}"
        if marks.height * marks.width > MOST_ENTRIES:  # calamine allocates it all, however empty it is.
            raise InputError(
                f"{source} reaches to cell {letters(marks.width - 1)}{marks.height}, which is too large. "
                "Delete the stray cells far from the table."
            )
        values = []
        if marks.height:
            values = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    except InputError:
        raise
    except (CalamineError, *_DAMAGE):
        raise InputError(
            f"{file} is damaged, or is not an xlsx or ods workbook. Open it and save it again as xlsx."
        ) from None
    return Sheet(source, _lines(values, marks), line_word="row")


def _choose(book: "CalamineWorkbook", archive: zipfile.ZipFile, file: str, request: Request) -> str:
    """Return the name of the sheet that the spec asks for, or else of the only one that holds data."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    names = [about.name for about in sheets]
    if (sheet_name := request.spec.sheet) is not None:
        if len(found := matches(sheet_name, names)) != 1:
            raise InputError(f'{file} has no sheet "{sheet_name}". {suggest(sheet_name, names)}')
        return found[0]
    shown = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible] or names
    if len(shown) == 1:
        return shown[0]
    widths = {name: read_marks(archive, name).width for name in shown}
    filled = [name for name in shown if widths[name]]
    if len(filled) > 1:
        likeliest = (matches(request.name, filled) or [max(filled, key=widths.__getitem__)])[0]
        raise InputError(
            f"{file} has several sheets: {', '.join(filled)}. "
            f"Choose one, as in: {request.line(sheet=likeliest)}"
        )
    return (filled or shown)[0]


def _lines(values: list[list[Any]], marks: Marks) -> list[Line]:
    entries = {
        (row, column): _entry(value, (row, column) in marks.percents)
        for row, line in enumerate(values)
        for column, value in enumerate(line)
        if value != ""
    }
    entries.update(marks.faults)
    for top, left, bottom, right in marks.merges:
        if entry := entries.get((top, left)):
            # Merged text that runs sideways is a title; anything else holds for each cell it covers.
            columns = range(left, min(right + 1, marks.width)) if entry.typed is not None else [left]
            rows = range(top, min(bottom + 1, marks.height))
            entries.update({(row, column): entry for row in rows for column in columns})
    rows_entries: dict[int, list[Entry]] = defaultdict(list)
    for row, column in sorted(entries):
        if (entry := entries[row, column]).text:
            line = rows_entries[row]
            line += [EMPTY] * (column - len(line)) + [entry]
    return [Line(row + 1, line) for row, line in rows_entries.items()]


def _entry(value: Any, percent: bool) -> Entry:
    if isinstance(value, str):
        return Entry(trim(value))
    if isinstance(value, bool):
        return Entry(str(value).upper(), value)
    if not isinstance(value, int | float):
        fault = (
            f"the spreadsheet holds a date or time here ({value}). Format the cell as text and type it again"
        )
        return Entry(str(value), value, fault)
    if not (abs(value) < 2**53 and value == int(value)):
        value = float(f"{value:.15g}")  # A spreadsheet shows 40 * 1.1 as 44, not 44.00000000000001.
    if abs(value) < 2**53 and value == int(value):
        value = int(value)
    return Entry(f"{Decimal(str(value)).scaleb(2):f}%" if percent else str(value), value)
