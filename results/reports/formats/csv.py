"""For spreadsheets."""

import csv
import io
import json
from typing import Any

from steelyard.results.reports.document import Report


def render(report: Report) -> str:
    rows = report.rows()
    header = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(
        [map(_field, header), *([_field(row.get(name)) for name in header] for row in rows)] if rows else []
    )
    return text.getvalue()


def _field(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and (
        value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value
