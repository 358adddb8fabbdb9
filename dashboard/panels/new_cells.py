"""Draws the cells that only the head of a comparison has, beside those that only the base has."""

import numpy as np
import pandas as pd

from steelyard.core.metrics import Metric
from steelyard.dashboard.widgets import links, page, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.reports import charts
from steelyard.results.reports.document import Mark, Measure
from steelyard.results.reports.marks import summary_mark
from steelyard.results.runs.run import Run

_MOST_LINES = 20  # Each run gets this many.


def draw(base: Run, head: Run) -> None:
    matched = match_cells(base, head)
    added = _rows_by_metric(head, np.flatnonzero(matched < 0))
    removed = _rows_by_metric(base, np.setdiff1d(np.arange(base.manifest.size), matched))
    if not added:
        return
    page.heading("New cells")
    page.text("These have no match to pair with, so each estimate stands alone.", "faint")
    metric = links.choice("Metric of the new cells", "new", list(added), width=280)
    marks, total = _marks(head, added[metric], "now"), len(added[metric])
    if metric in removed:
        marks += _marks(base, removed[metric], "before")
        total += len(removed[metric])
    measure = Measure(metric, Metric.of_row(added[metric].iloc[0]).is_rate)
    show_chart(charts.intervals(marks, measure), "new cells")
    page.partial_notice(len(marks), total, "cells", "They are the worst. Balance has the others.")
    links.button("See the new balance", "balance", run=head.id)


def _rows_by_metric(run: Run, cells: np.ndarray) -> dict[str, pd.DataFrame]:
    """Return the summary's rows of these cells by metric, those most in need of attention first."""
    found: dict[str, list[pd.DataFrame]] = {}
    for sweep in run.manifest.sweeps:
        if ((cells >= sweep.first) & (cells < sweep.cells.stop)).any():
            for metric, rows in sweep_table.table_of(run, sweep).metrics.items():
                found.setdefault(metric, []).append(rows[rows["cell"].isin(cells)])
    joined = [(metric, rows) for metric, parts in found.items() if len(rows := pd.concat(parts))]
    return dict(sorted(joined, key=lambda item: item[1]["urgency"].min()))


def _marks(run: Run, rows: pd.DataFrame, when: str) -> list[Mark]:
    worst = run.rows(sweep_table.worst_first(rows).head(_MOST_LINES).index.sort_values().to_numpy())
    return [summary_mark(row, f"{when}, {sweep_table.full_name(run, row['cell'])}") for row in worst]
