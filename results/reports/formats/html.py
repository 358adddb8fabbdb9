"""Writes a report as one HTML file that runs no script and fetches nothing, to send to a colleague."""

import math
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from steelyard.results.reports.document import (
    Chart,
    Column,
    DataTable,
    Heading,
    NextStep,
    Paragraph,
    Report,
    RichBlock,
    Verdict,
    as_span,
)
from steelyard.results.reports.families.words import amount
from steelyard.results.reports.phrases import percent

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(report: Report) -> str:
    return _fill("report.html", report, (report.rich_blocks or report.blocks)())


def render_fragment(report: Report) -> str:
    """Return the report as part of a page, whose styles touch nothing around it."""
    blocks = (report.rich_blocks or report.blocks)()
    return _fill("fragment.html", report, [block for block in blocks if not isinstance(block, NextStep)])


def _fill(template: str, report: Report, blocks: Sequence[RichBlock]) -> str:
    heading = report.title
    if blocks and isinstance(blocks[0], Heading):
        heading, blocks = blocks[0].text, blocks[1:]
    end = next((place for place, block in enumerate(blocks) if isinstance(block, Verdict)), len(blocks))
    if charts := report.charts():
        key = Paragraph("Bars and ribbons are intervals. A range shaded green is a band.", "faint")
        blocks = [*blocks[:end], Heading("Charts"), key, *charts, *blocks[end:]]
    return _TEMPLATES.get_template(template).render(
        title=report.title,
        heading=heading,
        blocks=[(type(block).__name__, block) for block in blocks],
        as_span=as_span,
        svg=_svg,
        ranks=_ranks,
        entry_text=_entry_text,
    )


def _svg(chart: Chart) -> str:
    # Altair is slow to load, and not every report needs it.
    from steelyard.results.reports import charts
    from steelyard.results.reports.families import charts as family_charts
    from steelyard.results.reports.search.charts import agreement

    if chart.kind == "agreement":
        return charts.as_svg(agreement(chart).properties(width=480), legend_beside=True)
    return charts.to_svg(chart) if chart.kind == "estimates" else family_charts.to_svg(chart)


def _ranks(table: DataTable) -> list[tuple[int, ...]]:
    """Return each row's rank in each column. The style sheet sorts by these, so that no script is needed."""

    def key(value: Any) -> Any:
        return value.casefold() if isinstance(value, str) else -math.inf if value is None else value

    by_column = []
    for values in zip(*table.rows):
        rank_of = {value: rank for rank, value in enumerate(sorted(set(map(key, values))))}
        by_column.append([rank_of[key(value)] for value in values])
    return list(zip(*by_column))


def _entry_text(value: Any, column: Column) -> str:
    if value is None or column.unit == "text":
        return value or ""
    if column.unit == "points":
        return f"{value:+z.1f}"
    return percent(value) if column.unit == "rate" else amount(value)
