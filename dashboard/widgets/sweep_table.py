"""A sweep's summary, arranged for drawing. It is made from the summary alone, never from the trials."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.widgets import links, page
from steelyard.results.analysis.band_status import RANKS, UNBANDED, urgency
from steelyard.results.format.arrow import to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports import charts
from steelyard.results.reports.charts import Mark, Measure
from steelyard.results.reports.document import Span
from steelyard.results.reports.phrases import BAND_TONES, shift
from steelyard.results.runs.run import Run

_NAMED_CELLS = 2000  # in a larger run, a cell is chosen by its number


@dataclass
class Axis:
    name: str
    title: str
    labels: list[str]  # rising, if they are numbers; else in the spec's order
    numbers: list[float] | None
    codes: np.ndarray  # each cell's place in `labels`


@dataclass
class SweepTable:
    sweep: SweepRecord
    axes: list[Axis]  # those with more than one value
    metrics: dict[str, pd.DataFrame]  # summary rows by title, those most in need of attention first

    def codes(self, axis: Axis, rows: pd.DataFrame) -> np.ndarray:
        return axis.codes[rows["cell"].to_numpy() - self.sweep.first]

    def label(self, axis: Axis, cell: int) -> str:
        return axis.labels[axis.codes[cell - self.sweep.first]]

    def name(self, cell: int) -> str:
        return ", ".join(f"{a.title} = {self.label(a, cell)}" for a in self.axes) or self.sweep.name

    def marks(self, rows: pd.DataFrame) -> list[Mark]:
        """Of summary rows, or of a diff's."""
        make = change_mark if "delta" in rows else mark
        return [make(row, self.name(row["cell"])) for row in records(rows)]


def titled(sweep: SweepRecord, name: str) -> str:
    """A parameter's name, or that of a table's value, with a mark if it is an assumption about players."""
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


def cell_name(sweep: SweepRecord, labels: dict[str, Any]) -> str:
    return wording.labelled({titled(sweep, name): value for name, value in labels.items()}) or sweep.name


def records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for what is missing."""
    return [{k: None if v != v else v for k, v in row.items()} for row in rows.to_dict("records")]


def mark(row: dict[str, Any], name: str) -> Mark:
    rate, (value, low, high) = row["kind"] == "bool", (row[end] for end in ("value", "low", "high"))
    words = wording.estimate(value, low, high, rate)
    verdict = row["verdict"] or "no band"
    short = words.partition(" [")[0]
    band = row["band_low"], row["band_high"]
    return Mark(name, value, low, high, words, short, verdict, *band, target=str(row["cell"]))


def change_mark(row: dict[str, Any], name: str) -> Mark:
    """A change of a rate is drawn in points."""
    unit = 100 if row["rate"] else 1
    delta, low, high = (None if row[end] is None else row[end] * unit for end in ("delta", "low", "high"))
    verdict = ("up" if row["delta"] > 0 else "down") if row["verdict"] == "changed" else row["verdict"]
    words = charts.NO_CHANGE if verdict == "same" and not delta else shift(row)
    return Mark(
        name,
        delta,
        low,
        high,
        words,
        words.split()[0] if delta else "0",
        verdict,
        target=str(row.get("cell", "")),
    )


def verdict(row: dict[str, Any]) -> Span:
    accepted = row["accepted"] and row["verdict"] != "inside"
    words = charts.signed(row["verdict"] or "") + " (accepted)" * accepted
    return Span(words, "" if accepted else BAND_TONES.get(row["verdict"], ""))


def band(row: dict[str, Any]) -> str:
    return wording.band(row["band_low"], row["band_high"], row["kind"] == "bool")


def measure(title: str, rows: pd.DataFrame) -> Measure:
    return Measure(title, bool(rows["kind"].iloc[0] == "bool"))


def worst_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values(["urgency", "miss"], ascending=[True, False], kind="stable")


def pick_cell(run: Run, default: int = 0) -> int:
    manifest, resets = run.manifest, ["trial"]
    if manifest.size > _NAMED_CELLS:
        return links.number("Cell", "cell", default, manifest.size, resets=resets)
    links.whole("cell", default, manifest.size)
    names = {str(cell): full_name(run, cell) for cell in range(manifest.size)}
    return int(links.choice("Cell", "cell", list(names), str(default), show=names.__getitem__, resets=resets))


def full_name(run: Run, cell: int) -> str:
    sweep, labels = run.manifest.sweep_of(cell), run.labels(cell)
    return sweep.name + f": {cell_name(sweep, labels)}" * bool(labels)


def cell_rows(run: Run, cell: int) -> dict[str, dict[str, Any]]:
    """Its summary rows by title, those most in need of attention first."""
    start, stop = np.searchsorted(to_numpy(run.measures["cell"]), [cell, cell + 1]).tolist()
    rows = run.measures.slice(start, stop - start).to_pylist()
    rows.sort(key=lambda row: RANKS.get(row["verdict"], UNBANDED))
    return {wording.measure(row): row for row in rows}


def table_of(run: Run, sweep: SweepRecord) -> SweepTable:
    return _table(state_of(run), sweep.first, run)


@st.cache_resource(max_entries=16, show_spinner=False)
def _table(state: RunState, first: int, _run: Run) -> SweepTable:
    sweep = _run.manifest.sweep_of(first)
    start, stop = np.searchsorted(to_numpy(_run.measures["cell"]), [first, sweep.cells.stop]).tolist()
    rows = _run.measures.slice(start, stop - start).drop_columns(["sweep", "model"]).to_pandas()
    rows["urgency"] = urgency(_run)[start:stop]
    rows["miss"] = np.fmax(rows["band_low"] - rows["value"], rows["value"] - rows["band_high"]).fillna(0)
    titles = rows["metric"] + (" " + rows["stat"]).where(rows["stat"] != "mean", "")
    groups = sorted(rows.groupby(titles, sort=False), key=lambda group: _interest(group[1]))
    labels = json.loads(f"[{','.join(_run.cells['labels'].slice(first, sweep.size).to_pylist())}]")
    return SweepTable(sweep, axes_of(sweep, labels), {str(title): group for title, group in groups})


def _interest(rows: pd.DataFrame) -> tuple[float, bool]:
    return rows["urgency"].min(), rows["value"].nunique() <= 1


def axes_of(sweep: SweepRecord, labels: list[dict[str, Any]]) -> list[Axis]:
    axes = (_axis(sweep, name, (each.get(name, "default") for each in labels)) for name in sweep.axes)
    return [axis for axis in axes if len(axis.labels) > 1]


def _axis(sweep: SweepRecord, name: str, values: Iterable[Any]) -> Axis:
    keys = [value if type(value) in (int, float) else wording.label(value) for value in values]
    distinct: list[Any] = list(dict.fromkeys(keys))
    numeric = not any(isinstance(key, str) for key in distinct)
    if numeric:
        distinct.sort()
    places = {key: place for place, key in enumerate(distinct)}
    codes = np.fromiter(map(places.__getitem__, keys), np.int64, len(keys))
    labels = [key if isinstance(key, str) else str(key).removesuffix(".0") for key in distinct]
    return Axis(name, titled(sweep, name), labels, distinct if numeric else None, codes)
