"""Draws one metric of a sweep in the shape that suits its axes.

A chart that cannot hold every cell keeps the worst, and says how those that it leaves out stand.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from steelyard.dashboard.widgets import cell_picker, links, page
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.dashboard.widgets.sweep_table import ChartAxis, SweepTable, worst_first
from steelyard.results.reports import charts
from steelyard.results.reports.document import Measure
from steelyard.results.reports.phrases import verdict_counts

PAGES = ("page", "list", "picks")  # These names in the link say which page of a sweep's cells is shown.
STATE = ("chart", "across", "down", "colour", "at.", "find", *PAGES)  # The chart keeps these names there.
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


def searched(table: SweepTable, rows: pd.DataFrame) -> pd.DataFrame:
    """Offer a search if the sweep is too large to see at once, and return the rows that it finds."""
    if table.sweep.size > _INTERVAL_ROWS or links.read("find"):
        cell_picker.search_field(["at.", *PAGES])
    return rows[cell_picker.matching(table.run, rows["cell"].to_numpy())]


def draw(
    table: SweepTable, rows: pd.DataFrame, measure: Measure, controls: Any, *, change: bool = False
) -> str:
    """Draw the chart, add its choices to `controls`, and return the cell that was clicked, if any.

    `rows` is one of the table's `metrics` or, with `change`, the frame of a diff. Either has the columns
    cell, value, verdict, urgency and miss.
    """
    if rows.empty:
        page.note(f'No cell\'s name holds "{links.read("find")}".', "unsure")
        return ""
    shapes = shapes_for(table)
    with controls:
        shape = shapes[0]
        if len(shapes) > 1:
            shape = links.choice(
                "Chart",
                "chart",
                shapes,
                show=str.title,
                buttons=True,
                resets=["across", "down", "colour", "at.", "page"],
            )
        colour = "change" if change else "value" if rows["verdict"].isna().all() else "verdict"
        if shape == "heatmap" and colour == "verdict":
            colour = links.choice("Colour by", "colour", ["verdict", "value"], show=str.title, buttons=True)
    every = rows
    with st.container(horizontal=True) if len(table.axes) > 2 and shape != "intervals" else controls:
        drawn = _drawn_axes(table, shape)
        if shape in ("heatmap", "curve"):
            rows = _filtered(table, rows, [axis for axis in table.axes if all(axis is not d for d in drawn)])
        if shape == "heatmap":
            shown = _page_of_tiles(table, rows, drawn)
        elif shape == "intervals":
            shown = _chosen_page(rows, _pages_by_rank(rows, _INTERVAL_ROWS))
        else:
            along = np.lexsort([table.codes(axis, rows) for axis in drawn])
            shown = _chosen_page(rows.iloc[along], _pages_by_stretch(rows.iloc[along], _POINTS))
    _say_left_out(every, rows, shown)
    if shown["value"].isna().all():
        page.note(f"There is nothing to draw: no game here has a value for {measure.title}.")
        return ""
    if shape == "heatmap":
        chart = _heatmap(table, shown, measure, drawn, colour)
    elif shape == "intervals":
        chart = charts.intervals(table.marks(shown), measure, zero=change)
    else:
        chart = _curve(table, shown, measure, drawn, joined=shape == "curve")
    return show_chart(chart, f"{table.sweep.name} {measure.title} {shape}")


def _say_left_out(every: pd.DataFrame, filtered: pd.DataFrame, shown: pd.DataFrame) -> None:
    sentences = []
    if len(filtered) < len(every):
        sentences.append("The filters choose among them.")
    if len(shown) < len(filtered):
        sentences.append("The worst are on page 1.")
    if counts := every["verdict"].drop(shown.index).value_counts().to_dict():
        sentences.append(f"Not shown: {verdict_counts(counts)}.")
    page.partial_notice(len(shown), len(every), "cells", " ".join(sentences))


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
    if not ask:
        return axes[0]
    resets = ["page", *["down"] * (key == "across")]
    return named[links.choice(label, key, list(named), show=lambda name: named[name].title, resets=resets)]


def _filtered(table: SweepTable, rows: pd.DataFrame, axes: Sequence[ChartAxis]) -> pd.DataFrame:
    """Keep one chosen value of each axis. The defaults are those of the cell that most needs attention."""
    for axis in axes:
        worst = table.label(axis, int(worst_first(rows)["cell"].iloc[0]))
        key, pages = f"at.{axis.name}", _pages_of_values(table, rows, axis, _FILTER_OPTIONS)
        offered = [
            axis.labels[code]
            for code, number in pages.items()
            if not number or axis.labels[code] == links.read(key)
        ]
        chosen = links.choice(axis.title, key, offered, worst, resets=["page"])
        rows = rows[table.codes(axis, rows) == axis.labels.index(chosen)]
    return rows


def _pages_by_rank(rows: pd.DataFrame, most: int) -> pd.Series:
    """Return each row's page, counting from 0. The worst `most` are on the first."""
    return pd.Series(np.arange(len(rows)) // most, worst_first(rows).index).reindex(rows.index)


def _pages_by_stretch(rows: pd.DataFrame, most: int) -> pd.Series:
    """Return the page of each row, where they follow an axis of numbers whose whole range should be seen.

    The rows are cut into `most` stretches. The first page has the worst of each, the second the next.
    """
    stretches = rows.assign(stretch=np.arange(len(rows)) * most // len(rows))
    return worst_first(stretches).groupby("stretch").cumcount().reindex(rows.index)


def _pages_of_values(table: SweepTable, rows: pd.DataFrame, axis: ChartAxis, most: int) -> pd.Series:
    """Return the page of each value that the axis has in `rows`, by its place among the axis's labels."""
    misses = rows.assign(code=table.codes(axis, rows), miss=rows["miss"].clip(lower=0))
    values = misses.groupby("code").agg(urgency=("urgency", "min"), miss=("miss", "sum"))
    # One bad row of a table gives every column a bad cell, so values are ranked by all their misses together.
    # The worst single cell is kept whatever its row and column add up to.
    values.loc[worst_first(misses)["code"].iloc[0], "miss"] = np.inf
    return (_pages_by_stretch if axis.numbers else _pages_by_rank)(values, most)


def _chosen_page(rows: pd.DataFrame, pages: pd.Series) -> pd.DataFrame:
    """Offer the pages that have rows, and return the rows of the chosen one."""
    numbers = np.unique(pages)
    return rows[pages.to_numpy() == numbers[links.page_number("page", len(numbers))]].sort_index()


def _page_of_tiles(table: SweepTable, rows: pd.DataFrame, drawn: Sequence[ChartAxis]) -> pd.DataFrame:
    across, down = (
        _pages_of_values(table, rows, axis, _TILES_A_SIDE).loc[table.codes(axis, rows)].to_numpy()
        for axis in drawn
    )
    return _chosen_page(rows, pd.Series(down * (across.max() + 1) + across))


def _heatmap(
    table: SweepTable, rows: pd.DataFrame, measure: Measure, drawn: Sequence[ChartAxis], colour: str
) -> Any:
    across, down = (
        (axis.title, [axis.labels[code] for code in np.unique(table.codes(axis, rows))]) for axis in drawn
    )
    marks = table.marks(rows)
    for mark, cell in zip(marks, rows["cell"]):
        mark.x, mark.y = (table.label(axis, cell) for axis in drawn)
    return charts.heatmap(marks, measure, across, down, colour)


def _curve(
    table: SweepTable, rows: pd.DataFrame, measure: Measure, drawn: Sequence[ChartAxis], joined: bool
) -> Any:
    """Return a curve, or a scatter if it is not `joined`."""
    across, series = drawn[0], drawn[1] if len(drawn) > 1 else None
    marks = table.marks(rows)
    for mark, cell, code in zip(marks, rows["cell"], table.codes(across, rows)):
        mark.x, mark.y = (across.numbers or [])[code], table.label(series, cell) if series else ""
    return charts.curve(marks, measure, across.title, series.title if series else "", joined=joined)
