"""Chooses a run's charts: for each sweep, the metrics asked for, those with a band, or else the first two."""

from dataclasses import replace

import numpy as np

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.band_status import Urgency, urgency, worst_first
from steelyard.results.analysis.families import evenly
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import SummaryRow
from steelyard.results.reports.document import Chart, Mark, Measure
from steelyard.results.reports.marks import summary_mark
from steelyard.results.reports.phrases import short_name
from steelyard.results.reports.sections.matchup import matchup_charts
from steelyard.results.reports.selection import Selection
from steelyard.results.runs.run import Run

_MOST_LINES, _MOST_CURVES, _MOST_CURVE_CELLS = 40, 6, 1200
_MOST_ASKED = 12


def run_charts(run: Run, selection: Selection | None = None) -> list[Chart]:
    selection = selection or Selection(run)
    table = run.measures
    cell, value = to_numpy(table["cell"]), to_numpy(table["value"])
    banded = ~np.isnan(np.fmax(to_numpy(table["band_low"]), to_numpy(table["band_high"])))
    stats, stat = text_codes(table["stat"])
    measure = text_codes(table["metric"])[1] * len(stats) + stat
    charts: list[Chart] = []
    drawable = selection.listed & (~np.isnan(value) | (to_numpy(table["never"]) > 0))
    for sweep in selection.sweeps:
        charts += matchup_charts(run, sweep) if sweep.matchup and not selection.metrics else []
        mine = (cell >= sweep.first) & (cell < sweep.cells.stop) & drawable
        every = list(dict.fromkeys(measure[mine].tolist()))
        with_band = list(dict.fromkeys(measure[mine & banded].tolist()))
        codes = every[:_MOST_ASKED] if selection.metrics else with_band or every[:2]
        charts += [metric_chart(run, sweep, np.flatnonzero(mine & (measure == code))) for code in codes]
    return charts


def metric_chart(run: Run, sweep: SweepRecord, places: np.ndarray) -> Chart:
    """Chart the summary rows at `places`: as curves if they make some, or else as a line each."""
    cells = len(places)
    axis = _curve_axis(run, sweep, places) if cells <= _MOST_CURVE_CELLS else ""
    which = ""
    if not axis and cells > _MOST_LINES:
        places, which = _telling(run, places)
    rows = run.rows(places)
    measure = Measure(wording.measure(rows[0]), Metric.of_row(rows[0]).is_rate)
    title = f"{sweep.name}: {measure.title}"
    if len(rows) < cells:
        title += f" ({len(rows)} of {cells:,} cells, {which})"
    return Chart(title, [_mark(row, axis) for row in rows], measure, axis)


def _telling(run: Run, places: np.ndarray) -> tuple[np.ndarray, str]:
    """Choose the rows that a chart has lines for, and say which they are."""
    if (urgency(run)[places] < Urgency.INSIDE).any():
        return worst_first(run, places)[:_MOST_LINES], "the furthest from their band first"
    ranked = places[np.argsort(to_numpy(run.measures["value"])[places], kind="stable")]
    return ranked[evenly(len(places), _MOST_LINES)], "from the lowest to the highest"


def _mark(row: SummaryRow, axis: str) -> Mark:
    name = short_name(row["labels"]) or row["sweep"]
    if not axis:
        return summary_mark(row, name)
    others = {key: label for key, label in row["labels"].items() if key != axis}
    return replace(summary_mark(row, name), x=row["labels"][axis], y=short_name(others))


def _curve_axis(run: Run, sweep: SweepRecord, places: np.ndarray) -> str:
    """Return an axis of numbers that makes a few curves of several points each, or "" if none does."""
    labels = [run.labels(cell) for cell in to_numpy(run.measures["cell"])[places].tolist()]
    for axis in reversed(sweep.axes):
        if all(type(each.get(axis)) in (int, float) for each in labels):
            curves = len({repr(each | {axis: None}) for each in labels})
            if curves <= _MOST_CURVES and len(labels) >= 4 * curves:
                return axis
    return ""
