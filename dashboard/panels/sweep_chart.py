"""Draws one metric of a sweep in the shape that suits its axes, and says when it leaves cells out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from steelyard.dashboard.widgets import links, page
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.dashboard.widgets.sweep_table import ChartAxis, SweepTable, worst_first
from steelyard.results.reports import charts
from steelyard.results.reports.document import Measure

STATE = ("chart", "across", "down", "colour", "at.")  # The chart keeps these names in the link.
_INTERVAL_ROWS = 40
_TILES_A_SIDE = 40
_POINTS = 1500
_FILTER_OPTIONS = 2000


def shapes_for(table: SweepTable) -> list[str]:
    """Return the charts that can show the sweep, the most fitting first."""
    axes, size = table.axes, table.sweep.size
    numeric = any(axis.numbers and len(axis.labels) > 2 for axis in axes)
    if len(axes) < 2:
        return ["curve", "intervals"] if numeric else ["intervals"]
    if size * 2 <= np.prod([float(len(axis.labels)) for axis in axes]):  # The cells are sampled or listed.
        if not numeric:
            return ["intervals"]
        return ["scatter", "intervals"] if size > 20 else ["intervals", "scatter"]
    shapes = ["heatmap", "curve"] if numeric else ["heatmap"]
    return ["intervals", *shapes] if len(axes) > 2 and size <= 16 else [*shapes, "intervals"]


def draw(
    table: SweepTable, rows: pd.DataFrame, measure: Measure, controls: Any, *, change: bool = False
) -> str:
    """Draw the chart, add its choices to `controls`, and return the cell that was clicked, if any.

    `rows` is one of the table's `metrics` or, with `change`, the frame of a diff. Either has the columns
    cell, value, verdict, urgency and miss.
    """
    shapes = shapes_for(table)
    with controls:
        shape = shapes[0]
        if len(shapes) > 1:
            shape = links.choice("Chart", "chart", shapes, show=str.title, buttons=True, resets=STATE[1:])
        colour = "change" if change else "value" if rows["verdict"].isna().all() else "verdict"
        if shape == "heatmap" and colour == "verdict":
            colour = links.choice("Colour by", "colour", ["verdict", "value"], show=str.title, buttons=True)
    total = len(rows)
    with st.container(horizontal=True) if len(table.axes) > 2 and shape != "intervals" else controls:
        drawn = _drawn_axes(table, shape)
        if shape in ("heatmap", "curve"):
            rows = _filtered(table, rows, [axis for axis in table.axes if all(axis is not d for d in drawn)])
    if rows["value"].isna().all():
        page.note(f"There is nothing to draw: no game here has a value for {measure.title}.")
        return ""
    if shape == "heatmap":
        chart, shown = _heatmap(table, rows, measure, drawn, colour)
        rest = "Rows and columns are left out evenly."
    elif shape == "intervals":
        kept = worst_first(rows).head(_INTERVAL_ROWS).sort_index()
        chart, shown = charts.intervals(table.marks(kept), measure, zero=change), len(kept)
        rest = "They are those most in need of attention."
    else:
        chart, shown = _curve(table, rows, measure, drawn, joined=shape == "curve")
        rest = "They are evenly spaced."
    how = [rest] if shown < len(rows) else []
    if len(rows) < total:
        how.append("The filters choose the others.")
    page.partial_notice(shown, total, "cells", " ".join([*how, "The download has them all."]))
    return show_chart(chart, f"{table.sweep.name} {measure.title} {shape}")


def _drawn_axes(table: SweepTable, shape: str) -> list[ChartAxis]:
    """Return the axis that runs across and then, if any, the one that runs down or tells curves apart."""
    if shape == "intervals":
        return []
    longest = sorted(table.axes, key=lambda axis: -len(axis.labels))
    if shape == "heatmap":
        across = _choose("Across", "across", [longest[1], longest[0], *longest[2:]], len(longest) > 2)
        others = [axis for axis in longest if axis is not across]
        return [across, _choose("Down", "down", others, len(others) > 1)]
    numeric = [axis for axis in longest if axis.numbers]
    across = _choose("Across", "across", numeric, len(numeric) > 1)
    others = [a for a in longest if a is not across and len(a.labels) <= len(charts.SERIES)]
    if shape == "scatter" or not others:
        return [across]
    return [across, _choose("A curve for each", "down", others, len(others) > 1)]


def _choose(label: str, key: str, axes: Sequence[ChartAxis], ask: bool) -> ChartAxis:
    """Return the axis that the visitor chooses or, without `ask`, the first."""
    named = {axis.name: axis for axis in axes}
    return named[links.choice(label, key, list(named), show=lambda n: named[n].title)] if ask else axes[0]


def _filtered(table: SweepTable, rows: pd.DataFrame, axes: Sequence[ChartAxis]) -> pd.DataFrame:
    """Keep one chosen value of each axis. The defaults are those of the cell that most needs attention."""
    for axis in axes:
        worst = table.label(axis, int(worst_first(rows)["cell"].iloc[0]))
        codes, key = table.codes(axis, rows), f"at.{axis.name}"
        present = [axis.labels[code] for code in np.unique(codes)]
        offered = {*(present[i] for i in _evenly(len(present), _FILTER_OPTIONS)), worst, links.read(key)}
        chosen = links.choice(axis.title, key, [p for p in present if p in offered], worst)
        rows = rows[codes == axis.labels.index(chosen)]
    return rows


def _evenly(count: int, most: int) -> np.ndarray:
    """Return at most `most` evenly spaced places among `count`."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int))


def _heatmap(
    table: SweepTable, rows: pd.DataFrame, measure: Measure, drawn: Sequence[ChartAxis], colour: str
) -> tuple[Any, int]:
    """Return a heatmap, and how many cells it shows."""
    sides = []
    for axis in drawn:
        kept = _evenly(len(axis.labels), _TILES_A_SIDE)
        rows = rows[np.isin(table.codes(axis, rows), kept)]
        sides.append((axis.title, [axis.labels[code] for code in kept]))
    marks = table.marks(rows)
    for mark, cell in zip(marks, rows["cell"]):
        mark.x, mark.y = (table.label(axis, cell) for axis in drawn)
    return charts.heatmap(marks, measure, sides[0], sides[1], colour), len(rows)


def _curve(
    table: SweepTable, rows: pd.DataFrame, measure: Measure, drawn: Sequence[ChartAxis], joined: bool
) -> tuple[Any, int]:
    """Return a curve, or a scatter if it is not `joined`, and how many cells it shows."""
    across, series = drawn[0], drawn[1] if len(drawn) > 1 else None
    places = np.unique(table.codes(across, rows))
    kept = places[_evenly(len(places), max(2, _POINTS * len(places) // len(rows)))]
    rows = rows[np.isin(table.codes(across, rows), kept)]
    rows = rows.iloc[_evenly(len(rows), 2 * _POINTS)]
    marks = table.marks(rows)
    for mark, cell, code in zip(marks, rows["cell"], table.codes(across, rows)):
        mark.x, mark.y = (across.numbers or [])[code], table.label(series, cell) if series else ""
    chart = charts.curve(marks, measure, across.title, series.title if series else "", joined=joined)
    return chart, len(rows)
