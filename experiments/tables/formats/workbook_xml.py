"""Reads what a sheet's XML says beyond its values.

calamine gives a failed formula as an empty entry and 100% as 1. Either would be misread without a word.
openpyxl needs two slow passes to tell a formula's saved value from its absence, and reports every
workbook without the flag `fullCalcOnLoad` as having it, so it would refuse formulas that really give 0.
"""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cache
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from steelyard.experiments.tables.sheet import Entry
from steelyard.experiments.tables.values import formula_error

_UNSAVED = "its formula has no saved value. Open the workbook in a spreadsheet, recalculate it and save it"
_DIGITS = "0123456789"
_BUILT_IN_PERCENTS = {"9", "10"}


@dataclass
class Marks:
    """The faults, percent formats and merges of one sheet. A place is (row, column), counted from 0."""

    height: int = 0  # The size is that of the part that holds values or formulas.
    width: int = 0
    faults: dict[tuple[int, int], Entry] = field(default_factory=dict)
    percents: set[tuple[int, int]] = field(default_factory=set)
    merges: list[tuple[int, int, int, int]] = field(default_factory=list)  # Each is top, left, bottom, right.

    def reach(self, row: int, column: int) -> None:
        """Extend the sheet's size to take in this place."""
        if row >= self.height:
            self.height = row + 1
        if column >= self.width:
            self.width = column + 1


def read_marks(archive: ZipFile, sheet_name: str) -> Marks:
    return _ods(archive, sheet_name) if "content.xml" in archive.namelist() else _xlsx(archive, sheet_name)


def _xlsx(archive: ZipFile, sheet_name: str) -> Marks:
    book = _part(archive, "xl/workbook.xml")
    link = {element.get("name"): _attributes(element)["id"] for element in book.iterfind("{*}sheets/*")}[
        sheet_name
    ]
    targets = {
        element.get("Id"): element.attrib["Target"]
        for element in _part(archive, "xl/_rels/workbook.xml.rels")
    }
    root = _part(archive, posixpath.normpath(posixpath.join("/xl", targets[link])))
    # Libraries that cannot calculate save 0 for each formula and ask the spreadsheet to recalculate.
    uncalculated = any(element.get("fullCalcOnLoad") in ("1", "true") for element in book)
    percent_styles = _percent_styles(archive)
    marks = Marks()
    row = -1
    for line in root.iterfind("{*}sheetData/*"):
        row, column = int(line.get("r", row + 2)) - 1, -1
        for cell in line:
            column = _column(cell.attrib["r"].rstrip(_DIGITS)) if "r" in cell.attrib else column + 1
            if len(cell) == 0:
                continue
            marks.reach(row, column)
            is_plain = len(cell) == 1 and _local(cell[0].tag) != "f" and cell.get("t") != "e"
            if not is_plain and (fault := _xlsx_fault(cell, uncalculated)):
                marks.faults[row, column] = fault
            if percent_styles and int(cell.get("s", 0)) in percent_styles:
                marks.percents.add((row, column))
    for merge in root.iterfind("{*}mergeCells/*"):
        corners = merge.attrib["ref"].split(":")
        marks.merges.append((*_position(corners[0]), *_position(corners[-1])))
    return marks


def _xlsx_fault(cell: Element, uncalculated: bool) -> Entry | None:
    parts = {_local(part.tag): part.text or "" for part in cell}
    saved = parts.get("v", "")
    if cell.get("t") == "e":
        return Entry(saved or "#N/A", fault=formula_error(saved))
    if "f" in parts and cell.get("t") not in ("str", "inlineStr", "b"):
        if not saved or (uncalculated and saved == "0"):
            return Entry(f"={parts['f']}", fault=_UNSAVED)
    return None


def _percent_styles(archive: ZipFile) -> set[int]:
    try:
        styles = _part(archive, "xl/styles.xml")
    except KeyError:
        return set()
    formats = _BUILT_IN_PERCENTS | {
        element.get("numFmtId")
        for element in styles.iterfind("{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", element.get("formatCode", ""))  # A quoted % is only a label.
    }
    return {
        at for at, style in enumerate(styles.iterfind("{*}cellXfs/*")) if style.get("numFmtId") in formats
    }


def _ods(archive: ZipFile, sheet_name: str) -> Marks:
    tables = _part(archive, "content.xml").iterfind(".//{*}spreadsheet/{*}table")
    table = {_attributes(table)["name"]: table for table in tables}[sheet_name]
    marks = Marks()
    row = 0
    for line in table.iterfind(".//{*}table-row"):
        rows = range(row, row + int(_attributes(line).get("number-rows-repeated", 1)))
        column = 0
        for cell in line:
            columns = range(column, column + int(_attributes(cell).get("number-columns-repeated", 1)))
            _mark_ods_cell(marks, cell, rows, columns)
            column = columns.stop
        row = rows.stop
    return marks


def _mark_ods_cell(marks: Marks, cell: Element, rows: range, columns: range) -> None:
    about = _attributes(cell)
    types = {value for name, value in cell.items() if _local(name) == "value-type"}
    text = "".join(piece for paragraph in cell.iterfind("{*}p") for piece in paragraph.itertext())
    if not (types or text or "formula" in about):
        return
    marks.reach(rows[-1], columns[-1])
    spots = ((row, column) for row in rows for column in columns)
    if "error" in types or ("formula" in about and text.startswith(("#", "Err:"))):
        marks.faults.update(dict.fromkeys(spots, Entry(text or "#N/A", fault=formula_error(text))))
    elif "formula" in about and not types and cell.find("{*}p") is None:
        marks.faults.update(dict.fromkeys(spots, Entry(about["formula"].removeprefix("of:"), fault=_UNSAVED)))
    elif "percentage" in types:
        marks.percents.update(spots)
    down, across = (int(about.get(f"number-{way}-spanned", 1)) - 1 for way in ("rows", "columns"))
    if down or across:
        marks.merges.append((rows[0], columns[0], rows[0] + down, columns[0] + across))


def _part(archive: ZipFile, path: str) -> Element:
    names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    return fromstring(archive.read(names[path.lstrip("/").lower()]))


@cache
def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.items()}


def _position(reference: str) -> tuple[int, int]:
    """Return the row and column of a reference, such as (4, 2) for C5."""
    name = reference.rstrip(_DIGITS)
    return int(reference[len(name) :]) - 1, _column(name)


@cache
def _column(name: str) -> int:
    column = 0
    for letter in name.upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return column - 1
