"""Lists one metric of a sweep's cells, the worst first, on the page and in its download."""

import pandas as pd
import streamlit as st

from steelyard.dashboard.widgets import links, page
from steelyard.dashboard.widgets.estimates import band_of, standing
from steelyard.dashboard.widgets.sweep_table import SweepTable, worst_first
from steelyard.results.reports.document import Block, Chart, Heading, Paragraph, Report
from steelyard.results.reports.phrases import estimate_text, rest
from steelyard.results.reports.run import run_report
from steelyard.results.reports.run_charts import metric_chart

_PAGE_ROWS = 50
DOWNLOAD_ROWS = 10_000  # A download's report lists this many. Its data has every row.


def draw(table: SweepTable, metric: str, rows: pd.DataFrame) -> None:
    """Draw a page of `rows`, which are some of the metric's."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        page.heading(f"Cells of {table.sweep.name}, the furthest from their band first")
        first = _PAGE_ROWS * links.page_number("list", -(-len(rows) // _PAGE_ROWS))
    lines = _lines(table, metric, worst_first(rows).iloc[first : first + _PAGE_ROWS])
    page.table(_header(metric), lines)
    page.partial_notice(len(lines), len(rows), "cells", "Choose another page, or find them by name.")


def report(table: SweepTable, metric: str) -> Report:
    """Return the run's report, led by the chart and the cells of this metric."""
    rows = table.metrics[metric]

    def blocks() -> list[Block]:
        lines = _lines(table, metric, worst_first(rows).head(DOWNLOAD_ROWS))
        return [
            *(Paragraph(notice, "faint") for notice in table.run.manifest.notices),
            Heading(f"{table.sweep.name}: {metric}, the furthest from their band first"),
            page.unlinked(_header(metric), lines),
            *rest(range(len(rows)), len(lines), "the CSV"),
        ]

    def charts() -> list[Chart]:
        places = rows.index[rows["value"].notna()].to_numpy()
        return [metric_chart(table.run, table.sweep, places)] if len(places) else []

    return page.leading_with(run_report(table.run), blocks, charts)


def _header(metric: str) -> list[str]:
    return ["Cell", metric, "Verdict", "Band", "Games"]


def _lines(table: SweepTable, metric: str, rows: pd.DataFrame) -> list[list[page.Entry]]:
    return [
        [
            page.Link(
                table.name(row["cell"]), links.url("cell", run=table.run.id, cell=row["cell"], metric=metric)
            ),
            estimate_text(row),
            standing(row),
            band_of(row),
            f"{row['n']:,}",
        ]
        for row in table.rows(rows)
    ]
