"""For the designer: every row to sort and filter, the report as it reads, and charts."""

import io
import json
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from xlsxwriter import Workbook

from steelyard.results.reports import phrases as change_wording
from steelyard.results.reports.document import Block, Chart, Heading, Listing, Report, Span, Table
from steelyard.results.reports.phrases import BAND_TONES

_SHEET_ROWS = 1_048_575  # below the header
_STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "good": {"font_color": "#14713d"},
    "bad": {"font_color": "#c02a1d", "bold": True},
    "unsure": {"font_color": "#8a6100"},
    "faint": {"font_color": "#606a75"},
    "heading": {"bold": True, "font_size": 13},
    "header": {"bold": True, "bottom": 1},
    "listing": {"font_name": "Consolas"},
    "rate": {"num_format": "0.00%"},
}
_TONES = BAND_TONES | change_wording.CHANGE_TONES
_IN_THE_METRICS_UNIT = {
    "value",
    "mean",
    "base",
    "head",
    "delta",
    "low",
    "high",
    "band_low",
    "band_high",
    "margin",
}


def render(report: Report) -> bytes:
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True, "use_zip64": True}) as workbook:
        book, rows = _Book(workbook), report.rows()
        for first in range(0, max(1, len(rows)), _SHEET_ROWS):
            book.add_rows(
                "Rows" + f" {first // _SHEET_ROWS + 1}" * bool(first), rows[first : first + _SHEET_ROWS]
            )
        book.add_report(report.blocks())
        if charts := report.charts():
            book.add_charts(charts)
    return buffer.getvalue()


class _Book:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}

    def add_rows(self, name: str, rows: Sequence[dict[str, Any]]) -> None:
        sheet, header = (
            self._workbook.add_worksheet(name),
            list(dict.fromkeys(k for row in rows for k in row)),
        )
        self._write_line(sheet, 0, header, "header")
        for number, row in enumerate(rows, 1):
            rate = row.get("rate") is True or row.get("kind") == "bool"
            for column, key in enumerate(header):
                style = "rate" if rate and key in _IN_THE_METRICS_UNIT else ""
                style = _TONES.get(str(row.get(key)), "") if key == "verdict" else style
                self._write(sheet, number, column, row.get(key), style)
        for column, key in enumerate(header):
            widths = (len(row[key]) for row in rows[:200] if isinstance(row.get(key), str))
            sheet.set_column(column, column, min(40, max(10, len(key) + 3, *widths) + 1))
        sheet.freeze_panes(1, 0)
        if header:
            sheet.autofilter(0, 0, len(rows), len(header) - 1)

    def add_report(self, blocks: Sequence[Block]) -> None:
        sheet, lines, widths = (
            self._workbook.add_worksheet("Report"),
            list[tuple[Sequence[Any], str]](),
            dict[int, int](),
        )
        for block in blocks:
            if isinstance(block, Table):
                lines += [(block.header, "header"), *((row, "") for row in block.rows)]
                for column, entry in (
                    each for row in (block.header, *block.rows[:200]) for each in enumerate(row)
                ):
                    widths[column] = max(
                        widths.get(column, 8), len(entry.text if isinstance(entry, Span) else entry)
                    )
            elif isinstance(block, Listing):
                lines += [([line], "listing") for line in block.lines]
            elif isinstance(block, Heading):
                lines += [((), "")] * bool(lines) + [([block.text], "heading")]
            else:
                lines.append(([block.text], block.tone))
        for number, (line, style) in enumerate(lines):
            self._write_line(sheet, number, line, style)
        for column, width in widths.items():
            sheet.set_column(column, column, min(50, width + 2))
        sheet.hide_gridlines(2)

    def add_charts(self, charts: Sequence[Chart]) -> None:
        """Names reach a chart through cells: given to it directly, one could be read as a formula."""
        sheet, top = self._workbook.add_worksheet("Charts"), 0
        sheet.set_column(0, 0, 36)
        for chart in charts:
            kind = {"type": "scatter", "subtype": "straight_with_markers"} if chart.axis else {"type": "bar"}
            drawn, row = self._workbook.add_chart(kind), top + 2
            self._write_line(sheet, top, [chart.title], "heading")
            self._write_line(
                sheet, top + 1, [chart.axis, "value", "to its low end", "to its high end"], "header"
            )
            for name, points in chart.series.items():
                self._write(sheet, row, 0, name)
                for number, p in enumerate(points, row + 1):
                    arms = [None if end is None else abs(end - p.value) for end in (p.low, p.high)]
                    self._write(sheet, number, 0, p.at)
                    self._write_line(sheet, number, [p.value, *arms], "rate" * chart.rate, 1)
                at, value, down, up = (f"=Charts!${c}${row + 2}:${c}${row + 1 + len(points)}" for c in "ABCD")
                bars = {"type": "custom", "minus_values": down, "plus_values": up}
                drawn.add_series(
                    {
                        "name": ["Charts", row, 0],
                        "categories": at,
                        "values": value,
                        "y_error_bars" if chart.axis else "x_error_bars": bars,
                    }
                )
                row += len(points) + 1
            drawn.set_title({"name": ["Charts", top, 0], "name_font": {"size": 11}})
            drawn.set_legend({"none": len(chart.series) == 1})
            values = {"num_format": "0.0%"} if chart.rate else {}
            if chart.axis:
                drawn.set_x_axis({"name": ["Charts", top + 1, 0]})
                drawn.set_y_axis(values)
            else:
                drawn.set_x_axis(values)
                drawn.set_y_axis({"reverse": True, "label_position": "low"})
            rows = 16 if chart.axis else max(10, row - top + 3)
            drawn.set_size({"width": 720, "height": 20 * rows})
            sheet.insert_chart(top, 5, drawn)
            top = max(row, top + rows) + 2

    def _write_line(self, sheet: Any, row: int, line: Sequence[Any], style: str, first: int = 0) -> None:
        for column, entry in enumerate(line, first):
            self._write(sheet, row, column, *(entry if isinstance(entry, Span) else (entry, style)))

    def _write(self, sheet: Any, row: int, column: int, value: Any, style: str = "") -> None:
        """Text is always stored as text, so never runs as a formula."""
        look = self._styles[style]
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value, look)
        elif isinstance(value, float | Decimal) or (isinstance(value, int) and abs(value) < 2**53):
            if math.isfinite(value):
                sheet.write_number(row, column, value, look)
        elif value not in (None, ""):
            text = (
                json.dumps(value, ensure_ascii=False, default=str)
                if isinstance(value, dict | list)
                else str(value)
            )
            if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
                sheet.write_rich_string(row, column, text[0], look, text[1:32000], look)
            else:
                sheet.write_string(row, column, text, look)
