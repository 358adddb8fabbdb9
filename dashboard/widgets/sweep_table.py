"""Arranges a sweep's summary for drawing, and names its cells. It never reads the trials."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.widgets import page
from steelyard.dashboard.widgets.estimates import change_mark
from steelyard.results.analysis.band_status import Urgency, urgency
from steelyard.results.analysis.families import listed_rows
from steelyard.results.format.arrow import take_rows, text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import Labels, SummaryRow
from steelyard.results.reports.document import Mark
from steelyard.results.reports.marks import summary_mark
from steelyard.results.runs.run import Run


@dataclass
class ChartAxis:
    """One axis of a sweep, with its values in the order in which a chart shows them."""

    name: str
    title: str
    labels: list[str]  # Numbers rise, and other values keep the spec's order.
    numbers: list[float] | None  # This is None unless every value is a number.
    codes: np.ndarray  # This holds each cell's place in `labels`.


@dataclass
class SweepTable:
    """A sweep's summary, split by metric.

    `metrics` has a frame for each title, those most in need of attention first. A frame's index is the
    place in the run's summary. Its `urgency` and `miss` (the distance outside the band) rank the rows.
    """

    run: Run
    sweep: SweepRecord
    axes: list[ChartAxis]  # An axis with only one value is left out.
    metrics: dict[str, pd.DataFrame]

    def codes(self, axis: ChartAxis, rows: pd.DataFrame) -> np.ndarray:
        """Return each row's place among the axis's labels."""
        return axis.codes[rows["cell"].to_numpy() - self.sweep.first]

    def label(self, axis: ChartAxis, cell: int) -> str:
        return axis.labels[axis.codes[cell - self.sweep.first]]

    def name(self, cell: int) -> str:
        return ", ".join(f"{a.title} = {self.label(a, cell)}" for a in self.axes) or self.sweep.name

    def rows(self, frame: pd.DataFrame) -> list[SummaryRow]:
        """Return the whole summary rows behind some rows of one of `metrics`."""
        return self.run.rows(frame.index.to_numpy())

    def marks(self, frame: pd.DataFrame) -> list[Mark]:
        """Return a mark for each row of one of `metrics`, or of a diff's frame. A click gives its cell."""
        cells = frame["cell"].tolist()
        if "diff_row" in frame:
            marks = [change_mark(row, self.name(cell)) for row, cell in zip(frame["diff_row"], cells)]
        else:
            marks = [summary_mark(row, self.name(cell)) for row, cell in zip(self.rows(frame), cells)]
        for mark, cell in zip(marks, cells):
            mark.target = str(cell)
        return marks


def titled(sweep: SweepRecord, name: str) -> str:
    """Return the name of a parameter or a table's value, marked if it is an assumption about players."""
    assumed = {param["name"] for param in sweep.params if param["assumption"]}
    if name not in sweep.names and name.count(".") >= 2:
        inner = [column for param in sweep.params for column in param["columns"] if column["assumption"]]
        last = {each.rpartition(".")[2] for each in [*assumed, *(column["name"] for column in inner)]}
        assumed = {name} if name.rpartition(".")[2] in last else set()
    return f"{name} (assumption)" if name in assumed else name


def say_assumptions(shown: Iterable[SweepRecord]) -> None:
    names = dict.fromkeys(p["name"] for sweep in shown for p in sweep.params if p["assumption"])
    if names:
        page.text(f"Assumptions about players, not measurements: {', '.join(names)}.", "faint")


def cell_name(sweep: SweepRecord, labels: Labels) -> str:
    return wording.labelled({titled(sweep, name): value for name, value in labels.items()}) or sweep.name


def worst_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values(["urgency", "miss"], ascending=[True, False], kind="stable")


def full_name(run: Run, cell: int) -> str:
    sweep, labels = run.manifest.sweep_of(cell), run.labels(cell)
    return f"{sweep.name}: {cell_name(sweep, labels)}" if labels else sweep.name


def summary_rows(run: Run, cell: int) -> list[SummaryRow]:
    return run.rows(_summary_places(run, range(cell, cell + 1)))


def cell_rows(run: Run, cell: int, also: str = "") -> dict[str, SummaryRow]:
    """Return a cell's offered rows by title, those most in need of attention first."""
    rows = sorted(
        run.rows(_offered_places(run, range(cell, cell + 1), also)),
        key=lambda row: Urgency.of_verdict(row["verdict"]),
    )
    return {wording.measure(row): row for row in rows}


def _summary_places(run: Run, cells: range) -> range:
    """Return where the rows of these cells are in the run's summary."""
    start, stop = np.searchsorted(to_numpy(run.measures["cell"]), [cells.start, cells.stop]).tolist()
    return range(start, stop)


def _offered_places(run: Run, cells: range, also: str) -> np.ndarray:
    """Return where the rows are that a choice of metric offers, which leaves out most members of families.

    `also` is a metric or a title that is offered in any case. If there is no other, the first member is.
    """
    places = np.array(_summary_places(run, cells))
    listed = listed_rows(run)[places]
    if listed.all():
        return places
    names, codes = text_codes(run.measures["metric"])
    wanted = [names.index(name) for name in (also, also.rpartition(" ")[0]) if name in names]
    wanted += [] if listed.any() else [codes[places[0]]]
    return places[listed | np.isin(codes[places], wanted)]


def table_of(run: Run, sweep: SweepRecord, also: str = "") -> SweepTable:
    """Return the sweep's table. It includes the member `also`, if that is one."""
    return _table(state_of(run), sweep.first, also if sweep.families else "", run)


@st.cache_resource(max_entries=16, show_spinner=False)
def _table(state: RunState, first: int, also: str, _run: Run) -> SweepTable:
    sweep = _run.manifest.sweep_of(first)
    places = _offered_places(_run, sweep.cells, also)
    rows = take_rows(_run.measures, places).drop_columns(["sweep", "model"]).to_pandas()
    rows.index = places
    rows["urgency"] = urgency(_run)[places]
    rows["miss"] = np.fmax(rows["band_low"] - rows["value"], rows["value"] - rows["band_high"]).fillna(0)
    titles = rows["metric"] + (" " + rows["stat"]).where(rows["stat"] != "mean", "")
    groups = sorted(rows.groupby(titles, sort=False), key=lambda group: _interest(group[1]))
    axes = _axes(sweep, _run.cell_labels[first : sweep.cells.stop])
    return SweepTable(_run, sweep, axes, {str(title): group for title, group in groups})


def _interest(rows: pd.DataFrame) -> tuple[float, bool]:
    """Return a sort key that puts urgent metrics first, and among equals those that vary."""
    return rows["urgency"].min(), rows["value"].nunique() <= 1


def _axes(sweep: SweepRecord, labels: list[Labels]) -> list[ChartAxis]:
    axes = (_axis(sweep, name, (each.get(name, "default") for each in labels)) for name in sweep.axes)
    return [axis for axis in axes if len(axis.labels) > 1]


def _axis(sweep: SweepRecord, name: str, values: Iterable[Any]) -> ChartAxis:
    keys = [value if type(value) in (int, float) else wording.label(value) for value in values]
    distinct: list[Any] = list(dict.fromkeys(keys))
    numeric = not any(isinstance(key, str) for key in distinct)
    if numeric:
        distinct.sort()
    places = {key: place for place, key in enumerate(distinct)}
    codes = np.fromiter(map(places.__getitem__, keys), np.int64, len(keys))
    labels = [key if isinstance(key, str) else str(key).removesuffix(".0") for key in distinct]
    return ChartAxis(name, titled(sweep, name), labels, distinct if numeric else None, codes)
