"""Writes a report as an Excel workbook: every row to sort and filter, the report as it reads, and charts."""

import io
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from xlsxwriter import Workbook

from steelyard.core.metrics import KNOWN_KINDS, SHARE
from steelyard.results.reports.document import (
    Chart,
    DataTable,
    Heading,
    Listing,
    Mark,
    Report,
    RichBlock,
    Span,
    Table,
    as_span,
    column_names,
)
from steelyard.results.reports.phrases import BAND_TONES, CHANGE_TONES

_SHEET_ROWS = 1_048_575  # This many fit below a header.
_SHEET_NAME_LETTERS = 31
_NAMED_POINTS = 40
_ROWS_MEASURED = 200  # The first rows decide how wide a column is.
_RATE_KINDS = [kind for kind in KNOWN_KINDS if kind.is_rate]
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
    "points": {"num_format": "+0.0;-0.0;0.0"},
}
_CHART_TYPES = {
    "bars": {"type": "bar"},
    "stack": {"type": "bar", "subtype": "stacked"},
    "fan": {"type": "scatter", "subtype": "straight"},
    "remaining": {"type": "scatter", "subtype": "straight"},
    "lifts": {"type": "scatter"},
    "agreement": {"type": "scatter"},
}
_SCATTERS = ("lifts", "agreement")  # Their points are named.
_TONES = BAND_TONES | CHANGE_TONES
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
    *("observed", "observed_low", "observed_high", "predicted", "held_out"),
}


def render(report: Report) -> bytes:
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True, "use_zip64": True}) as workbook:
        book, rows = _Book(workbook), report.rows()
        for number, first in enumerate(range(0, max(1, len(rows)), _SHEET_ROWS), 1):
            book.add_rows("Rows" if number == 1 else f"Rows {number}", rows[first : first + _SHEET_ROWS])
        blocks = (report.rich_blocks or report.blocks)()
        book.add_report(blocks)
        if charts := [*report.charts(), *(block for block in blocks if isinstance(block, Chart))]:
            book.add_charts(charts)
        for number, table in enumerate((block for block in blocks if isinstance(block, DataTable)), 1):
            book.add_table(number, table)
    return buffer.getvalue()


def _is_rate(row: Mapping[str, Any]) -> bool:
    """Tell whether a row is about a rate. A query's row may hold anything under these names."""
    return row.get("rate") is True or row.get("kind") in _RATE_KINDS


def _distance(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else abs(end - start)


class _Book:
    """Adds a report's sheets to a workbook."""

    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}

    def add_rows(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        sheet = self._workbook.add_worksheet(name)
        header = column_names(rows)
        self._write_line(sheet, 0, header, "header")
        for number, row in enumerate(rows, 1):
            rate = _is_rate(row)
            for column, key in enumerate(header):
                is_share = row.get("stat") == SHARE and key != "mean"
                style = "rate" if (rate or is_share) and key in _IN_THE_METRICS_UNIT else ""
                style = _TONES.get(str(row.get(key)), "") if key == "verdict" else style
                self._write(sheet, number, column, row.get(key), style)
        for column, key in enumerate(header):
            widths = (len(row[key]) for row in rows[:_ROWS_MEASURED] if isinstance(row.get(key), str))
            sheet.set_column(column, column, min(40, max(10, len(key) + 3, *widths) + 1))
        sheet.freeze_panes(1, 0)
        if header:
            sheet.autofilter(0, 0, len(rows), len(header) - 1)

    def add_table(self, number: int, table: DataTable) -> None:
        """Give a table a sheet of its own, since a sheet can sort and filter only one."""
        title = re.sub(r"[^\w. ]+", "_", table.title)
        sheet = self._workbook.add_worksheet(f"{number} {title}"[:_SHEET_NAME_LETTERS])
        self._write_line(sheet, 0, [column.title for column in table.columns], "header")
        for line, row in enumerate(table.rows, 1):
            for place, (value, column) in enumerate(zip(row, table.columns)):
                style = column.unit if column.unit in _STYLES else ""
                self._write(sheet, line, place, "never" if value == math.inf else value, style)
        for place, column in enumerate(table.columns):
            sheet.set_column(place, place, 24 if column.unit == "text" else max(11, len(column.title) + 4))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)

    def add_report(self, blocks: Sequence[RichBlock]) -> None:
        sheet = self._workbook.add_worksheet("Report")
        lines: list[tuple[Sequence[str | Span], str]] = []
        widths: dict[int, int] = {}
        for block in blocks:
            if isinstance(block, Table):
                lines += [(block.header, "header"), *((row, "") for row in block.rows)]
                for row in (block.header, *block.rows[:_ROWS_MEASURED]):
                    for column, entry in enumerate(row):
                        widths[column] = max(widths.get(column, 8), len(as_span(entry).text))
            elif isinstance(block, Listing):
                lines += [([line], "listing") for line in block.lines]
            elif isinstance(block, Heading):
                if lines:
                    lines.append(([], ""))
                lines.append(([block.text], "heading"))
            elif isinstance(block, Chart):
                lines.append(([f"{block.title}: see the sheet Charts."], "faint"))
            elif isinstance(block, DataTable):
                lines.append(([f"The table of {block.title} has a sheet of its own."], "faint"))
            else:
                lines.append(([block.text], block.tone))
        for number, (line, style) in enumerate(lines):
            self._write_line(sheet, number, line, style)
        for column, width in widths.items():
            sheet.set_column(column, column, min(50, width + 2))
        sheet.hide_gridlines(2)

    def add_charts(self, charts: Sequence[Chart]) -> None:
        sheet = self._workbook.add_worksheet("Charts")
        sheet.set_column(0, 0, 36)
        top = 0
        for chart in charts:
            top = self._add_chart(sheet, top, chart) + 2

    def _add_chart(self, sheet: Any, top: int, chart: Chart) -> int:
        """Write a chart's numbers with the chart beside them, and return the first row below both.

        Names reach the chart through the sheet. Given to it directly, one could be read as a formula.
        """
        kind = {"type": "scatter", "subtype": "straight_with_markers"} if chart.axis else {"type": "bar"}
        drawn = self._workbook.add_chart(_CHART_TYPES.get(chart.kind, kind))
        self._write_line(sheet, top, [chart.title], "heading")
        header = [chart.axis, "value", "to its low end", "to its high end"]
        if chart.kind == "fan" and not chart.measure.rate:
            header[1:] = "median", "down to p10", "up to p90"
        self._write_line(sheet, top + 1, header + ["n"] * any(mark.n for mark in chart.marks), "header")
        series: dict[str, list[Mark]] = {}
        for mark in chart.marks:
            series.setdefault(mark.y, []).append(mark)
        row = top + 2
        for marks in series.values():
            drawn.add_series(self._write_series(sheet, row, chart, marks))
            row += len(marks) + 1
        if chart.bands:
            drawn.add_series(self._write_bands(sheet, row, chart))
            row += len(chart.bands) + 1
        drawn.set_title({"name": ["Charts", top, 0], "name_font": {"size": 11}})
        drawn.set_legend({"none": len(series) == 1 and not chart.bands and chart.kind != "stack"})
        value_axis = {"num_format": "0.0%"} if chart.measure.rate else {}
        if chart.axis:
            across = {"num_format": "0%", "label_position": "low"} if chart.kind == "lifts" else {}
            across = value_axis if chart.kind == "agreement" else across
            drawn.set_x_axis({"name": ["Charts", top + 1, 0], **across})
            drawn.set_y_axis(value_axis)
        else:
            drawn.set_x_axis(value_axis)
            drawn.set_y_axis({"reverse": True, "label_position": "low"})
        rows_covered = 16 if chart.axis else max(10, row - top + 3)
        if chart.kind == "stack":
            rows_covered = max(10, len(chart.marks) // len(series) + 6)
        drawn.set_size({"width": 720, "height": 20 * rows_covered})
        sheet.insert_chart(top, 6, drawn)
        return max(row, top + rows_covered)

    def _write_series(self, sheet: Any, top: int, chart: Chart, marks: Sequence[Mark]) -> dict[str, Any]:
        """Write one series' name and numbers, and return the description by which a chart finds them."""
        self._write(sheet, top, 0, marks[0].y)
        for row, mark in enumerate(sorted(marks, key=lambda mark: mark.x), top + 1):
            arms = [_distance(mark.value, end) for end in (mark.low, mark.high)]
            self._write(sheet, row, 0, mark.x if chart.axis else mark.name)
            self._write_line(sheet, row, [mark.value, *arms], "rate" if chart.measure.rate else "", first=1)
            self._write_line(sheet, row, [mark.n, mark.name * (chart.kind in _SCATTERS)], "", first=4)
        places, values, down, up = (f"=Charts!${c}${top + 2}:${c}${top + 1 + len(marks)}" for c in "ABCD")
        bars = {"type": "custom", "minus_values": down, "plus_values": up}
        series: dict[str, Any] = {"name": ["Charts", top, 0], "categories": places, "values": values}
        if chart.kind in _SCATTERS and len(marks) <= _NAMED_POINTS:
            names = [{"value": f"=Charts!$F${top + 2 + place}"} for place in range(len(marks))]
            series["data_labels"] = {"value": True, "custom": names}
        if chart.kind != "stack":
            faint = {"end_style": 0, "line": {"color": "#b8c4cf"}} if chart.kind in ("fan", "lifts") else {}
            series["y_error_bars" if chart.axis else "x_error_bars"] = {**bars, **faint}
        return series

    def _write_bands(self, sheet: Any, top: int, chart: Chart) -> dict[str, Any]:
        """Write a fan's bands, each as a point whose arms reach to its ends."""
        marks = []
        for mark in chart.bands:
            ends = [end for end in (mark.band_low, mark.band_high) if end is not None]
            middle = sum(ends) / len(ends)
            marks.append(replace(mark, value=middle, low=mark.band_low, high=mark.band_high, y="band"))
        series, green = self._write_series(sheet, top, chart, marks), {"color": "#009e73"}
        series["y_error_bars"] |= {"end_style": 1, "line": green}
        return series | {"line": {"none": True}, "marker": {"type": "short_dash", "fill": green}}

    def _write_line(self, sheet: Any, row: int, line: Sequence[Any], style: str, first: int = 0) -> None:
        for column, entry in enumerate(line, first):
            self._write(sheet, row, column, *(entry if isinstance(entry, Span) else (entry, style)))

    def _write(self, sheet: Any, row: int, column: int, value: Any, style: str = "") -> None:
        """Write one value. Text is always stored as text, so that it never runs as a formula."""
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
            if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes this for its own XML.
                sheet.write_rich_string(row, column, text[0], look, text[1:32000], look)
            else:
                sheet.write_string(row, column, text, look)
