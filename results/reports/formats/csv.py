"""Writes a report's rows as CSV, for spreadsheets."""

import codecs
import csv
import io
import json
from typing import Any

from steelyard.results.reports.document import Report, column_names


def render(report: Report) -> str:
    rows = report.rows()
    if not rows:
        return ""
    header = column_names(rows)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_field, header))
    writer.writerows([_field(row.get(name)) for name in header] for row in rows)
    return text.getvalue()


def with_byte_order_mark(data: bytes) -> bytes:
    """Add the mark without which Excel does not read a file as UTF-8. Plain ASCII needs none."""
    return data if data.isascii() else codecs.BOM_UTF8 + data


def _field(value: Any) -> Any:
    """Return a value as it is written. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and (
        value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value
