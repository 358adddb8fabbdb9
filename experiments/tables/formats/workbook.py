"""xlsx and ods workbooks: calamine reads the values, and `sheet_marks` what calamine leaves out."""

import io
import zipfile
import zlib
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from steelyard.core.errors import InputError, suggest
from steelyard.experiments.tables.formats.workbook_xml import Marks, read_marks
from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.sheet import EMPTY, Entry, Line, Sheet, letters, trim

_MOST_CELLS = 20_000_000  # calamine allocates the whole rectangle
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    LookupError,
    ValueError,
    OSError,
    EOFError,
    RuntimeError,
)


def read_workbook(data: bytes, file: str, sheet: str | None) -> Sheet:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            name = _choose(book, archive, file, sheet)
            marks = read_marks(archive, name)
        source = f"{file}, sheet {name}"
        if marks.height * marks.width > _MOST_CELLS:
            raise InputError(
                f"{source} reaches to cell {letters(marks.width - 1)}{marks.height}, which is too large. "
                "Delete the stray cells far from the table."
            )
        values = book.get_sheet_by_name(name).to_python(skip_empty_area=False) if marks.height else []
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{file} is damaged, or is not an xlsx or ods workbook. Open it and save it again as xlsx."
        ) from None
    return Sheet("workbook", source, _lines(values, marks))


def _choose(book: CalamineWorkbook, archive: zipfile.ZipFile, file: str, sheet: str | None) -> str:
    sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    names = [about.name for about in sheets]
    if sheet is not None:
        if len(found := matches(sheet, names)) != 1:
            raise InputError(f'{file} has no sheet "{sheet}". {suggest(sheet, names)}')
        return found[0]
    shown = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible] or names
    if len(shown) == 1:
        return shown[0]
    widths = {name: read_marks(archive, name).width for name in shown}
    filled = [name for name in shown if widths[name]]
    if len(filled) > 1:
        widest = max(filled, key=widths.__getitem__)
        raise InputError(
            f"{file} has several sheets: {', '.join(filled)}. Choose one under [tables], "
            f'as in {{ path = "...", sheet = "{widest}" }}.'
        )
    return (filled or shown)[0]


def _lines(values: list[list[Any]], marks: Marks) -> list[Line]:
    cells = {
        (row, column): _cell(value, (row, column) in marks.percents)
        for row, line in enumerate(values)
        for column, value in enumerate(line)
        if value != ""
    }
    cells.update(marks.faults)
    for top, left, bottom, right in marks.merges:
        if cell := cells.get((top, left)):
            # Merged text that runs sideways is a title; anything else holds for each cell it covers.
            columns = range(left, min(right + 1, marks.width)) if cell.typed is not None else [left]
            rows = range(top, min(bottom + 1, marks.height))
            cells.update({(row, column): cell for row in rows for column in columns})
    lines: dict[int, Line] = {}
    for (row, column), cell in sorted(cells.items()):
        if cell.text:
            line = lines.setdefault(row, Line(row + 1, []))
            line.cells += [EMPTY] * (column - len(line.cells)) + [cell]
    return list(lines.values())


def _cell(value: Any, percent: bool) -> Entry:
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
        value = float(f"{value:.15g}")  # as a spreadsheet shows it: 40 * 1.1 is 44, not 44.00000000000001
    if abs(value) < 2**53 and value == int(value):
        value = int(value)
    return Entry(f"{Decimal(str(value)).scaleb(2):f}%" if percent else str(value), value)
