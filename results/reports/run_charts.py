"""The charts of a run: for each sweep, its metrics with a band, or else its first two."""

import numpy as np

from steelyard.core import wording
from steelyard.results.format.arrow import text_codes, to_arrow, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.document import Chart, Point
from steelyard.results.reports.phrases import BAND_TONES, short_name
from steelyard.results.runs.run import Run

_LINES, _CURVES, _CURVE_CELLS = 40, 6, 1200


def run_charts(run: Run) -> list[Chart]:
    table = run.measures
    cell, value = to_numpy(table["cell"]), to_numpy(table["value"])
    banded = ~np.isnan(np.fmax(to_numpy(table["band_low"]), to_numpy(table["band_high"])))
    stats, stat = text_codes(table["stat"])
    measure = text_codes(table["metric"])[1] * len(stats) + stat
    charts = []
    for sweep in run.manifest.sweeps:
        mine = (cell >= sweep.first) & (cell < sweep.cells.stop) & ~np.isnan(value)
        codes = (
            dict.fromkeys(measure[mine & banded].tolist()) or list(dict.fromkeys(measure[mine].tolist()))[:2]
        )
        charts += [_chart(run, sweep, np.flatnonzero(mine & (measure == code)), value) for code in codes]
    return charts


def _chart(run: Run, sweep: SweepRecord, places: np.ndarray, values: np.ndarray) -> Chart:
    cells = len(places)
    axis = _curve_axis(run, sweep, places) if cells <= _CURVE_CELLS else ""
    if not axis and cells > _LINES:
        ranked = places[np.argsort(values[places], kind="stable")]
        places = ranked[np.linspace(0, cells - 1, _LINES).round().astype(np.int64)]
    rows = run.measures.take(to_arrow(places)).to_pylist()
    title = f"{sweep.name}: {wording.measure(rows[0])}"
    title += f" ({len(rows)} of {cells:,} cells, from the lowest to the highest)" * (len(rows) < cells)
    series: dict[str, list[Point]] = {}
    for row in rows:
        labels = run.labels(row["cell"])
        at = labels.pop(axis) if axis else short_name(labels) or sweep.name
        tone, band = BAND_TONES.get(row["verdict"], ""), (row["band_low"], row["band_high"])
        series.setdefault(short_name(labels) if axis else "", []).append(
            Point(at, row["value"], row["low"], row["high"], tone, band)
        )
    for points in series.values() if axis else ():
        points.sort(key=lambda point: point.at)
    return Chart(title, series, rows[0]["kind"] == "bool", axis)


def _curve_axis(run: Run, sweep: SweepRecord, places: np.ndarray) -> str:
    """An axis of numbers that makes a few curves of several points each."""
    labels = [run.labels(cell) for cell in to_numpy(run.measures["cell"])[places].tolist()]
    for axis in reversed(sweep.axes):
        if all(type(each.get(axis)) in (int, float) for each in labels):
            curves = len({repr(each | {axis: None}) for each in labels})
            if curves <= _CURVES and len(labels) >= 4 * curves:
                return axis
    return ""
