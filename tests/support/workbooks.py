"""Reads back the workbooks that reports are written as."""

import io

from python_calamine import CalamineWorkbook


def sheets(data):
    """Return the rows of each sheet, by the sheet's name."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }
