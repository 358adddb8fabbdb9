"""Draws a sweep's families, and those that a diff moved. A click on a member leads to a game with it."""

import math
from typing import Any

import pandas as pd
import streamlit as st

from steelyard.core.metrics import Shape
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.widgets import links, page, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.dashboard.widgets.sweep_table import SweepTable
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.analysis.families import families_of, first_game_with
from steelyard.results.analysis.lifts import lifts_of
from steelyard.results.reports.document import Chart, DataTable, RichBlock
from steelyard.results.reports.families import charts
from steelyard.results.reports.families.lifts import FamilyLifts
from steelyard.results.reports.families.pictures import read_target
from steelyard.results.reports.families.sections import MOST_LINES, lift_notes, rich_section
from steelyard.results.reports.families.versions import charts_of, moved_families
from steelyard.results.runs.run import Run

STATE = ("family", "along", "only.", "moved")  # The panel keeps these names in the link.
_MOST_SHOWN = 4  # Of more families than this, the visitor chooses one.
_MOST_OPTIONS = 500
_AXIS_AND_LEGEND_PIXELS = 110  # Streamlit counts these into a chart's height.
_FORMATS = {"rate": "percent", "number": "localized", "points": "%+.1f"}


def draw_sweep(table: SweepTable) -> None:
    """Draw the families across the sweep's cells or, of many, across those along one axis."""
    if table.sweep.families:
        _draw(table.run, table.sweep.first, _cells_along_an_axis(table))


def draw_cell(run: Run, cell: int) -> None:
    if run.manifest.sweep_of(cell).families:
        _draw(run, cell, (cell,))


def draw_diff(found: Diff) -> None:
    """Draw base and head together, for a family and a cell that moved, which the visitor chooses."""
    families = {f"{rows[0]['sweep']}: {rows[0]['family']}": rows for rows in moved_families(found)}
    if not families:
        return
    page.heading("Families, before and after")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        moved = families[links.choice("Family", "family", list(families), resets=["moved"])]
        rows = {str(row["head_cell"]): row for row in moved[:_MOST_OPTIONS]}
        cell = links.choice(
            "In", "moved", list(rows), show=lambda c: sweep_table.full_name(found.head, int(c))
        )
    page.partial_notice(len(rows), len(moved), "cells", "They are those that moved most.")
    _blocks(found.head, list(charts_of(found, rows[cell])), "moved")


def _cells_along_an_axis(table: SweepTable) -> tuple[int, ...] | None:
    """Let the visitor choose an axis, and a value of each other. Return those cells, or None for all."""
    if len(table.axes) < 2 or table.sweep.size <= MOST_LINES:
        return None
    axes = {axis.name: axis for axis in table.axes}
    titles = {axis.name: axis.title for axis in table.axes} | {"": "all cells"}
    cells = pd.Series(table.sweep.cells)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        along = links.choice(
            "Families along", "along", list(titles), show=titles.__getitem__, resets=["only."]
        )
        for axis in (axis for name, axis in axes.items() if along and name != along):
            codes = axis.codes[cells.index]
            labels = [axis.labels[code] for code in sorted(set(codes.tolist()))]
            cells = cells[codes == axis.labels.index(links.choice(axis.title, f"only.{axis.name}", labels))]
    return tuple(cells.tolist())


def _draw(run: Run, first: int, cells: tuple[int, ...] | None) -> None:
    sweep = run.manifest.sweep_of(first)
    names = list(sweep.families)
    if len(names) > _MOST_SHOWN:
        names = [links.choice("Family", "family", names)]
    for name in names:
        with page.guarded():
            _blocks(run, _section(state_of(run), sweep.first, name, cells, run), name)
    page.blocks(lift_notes(run, sweep))
    page.text("Click a member, in a chart or a table, to replay a game in which it occurs.", "faint")


@st.cache_resource(max_entries=32, show_spinner=False)
def _section(
    state: RunState, first: int, name: str, cells: tuple[int, ...] | None, _run: Run
) -> list[RichBlock]:
    family = next(each for each in families_of(_run, _run.manifest.sweep_of(first)) if each.name == name)
    family = family if cells is None else family.only(cells)
    return rich_section(family, FamilyLifts.among(lifts_of(_run), family))


def _blocks(run: Run, blocks: list[RichBlock], name: str) -> None:
    for number, block in enumerate(blocks):
        key, clicked = f"family {name} {number}", ""
        if isinstance(block, Chart):
            page.text(block.title, "faint")
            drawn = charts.build(block)
            if isinstance(drawn.height, int):
                drawn.height += _AXIS_AND_LEGEND_PIXELS
            clicked = show_chart(drawn, key)
        elif isinstance(block, DataTable):
            with st.expander(page.plain(f"Table of {block.title}"), expanded=not block.folded):
                clicked = draw_table(block, key)
        else:
            page.blocks([block])
        if clicked:
            _open_game(run, *read_target(clicked))


def draw_table(table: DataTable, key: str) -> str:
    """Draw a table that sorts, and return the target of the row that was clicked, if any."""
    columns = {
        str(place): st.column_config.Column(column.title)
        if column.unit == "text"
        else st.column_config.NumberColumn(column.title, format=_FORMATS[column.unit])
        for place, column in enumerate(table.columns)
    }
    frame = pd.DataFrame(list(table.rows), columns=list(columns)).replace(math.inf, math.nan)
    event: Any = st.dataframe(
        frame, hide_index=True, column_config=columns, key=key, on_select="rerun", selection_mode="single-row"
    )
    return next((table.targets[row] for row in event["selection"]["rows"]), "")


def _open_game(run: Run, cell: int, member: str) -> None:
    """Open the member's Cell page on a game in which it occurs. For a step, that is a typical one."""
    family = run.manifest.sweep_of(cell).families[member.partition("[")[0]]
    if (trial := first_game_with(run, cell, member)) is None:
        return page.note(f"{member} occurs in no game of this cell.")
    links.go(
        "cell", run=run.id, cell=cell, metric=member, trial=None if family.shape is Shape.SERIES else trial
    )
