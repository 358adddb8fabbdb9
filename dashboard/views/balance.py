"""The Balance page shows which cells are outside their band."""

import pandas as pd
import streamlit as st

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.panels import matchup, sweep_chart
from steelyard.dashboard.widgets import links, page, run_picker, sweep_table
from steelyard.dashboard.widgets.estimates import band_of, verdict_span
from steelyard.dashboard.widgets.sweep_table import SweepTable
from steelyard.results.analysis.band_status import BandStatus, band_status
from steelyard.results.analysis.overview import rare_value_warnings
from steelyard.results.reports.document import Measure, Span
from steelyard.results.reports.phrases import estimate_text
from steelyard.results.reports.run import run_report
from steelyard.results.runs.run import Run

_CELL_ROWS = 50
_MOST_BANDS = 6


def show() -> None:
    runs = run_picker.require_runs()
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = run_picker.pick(
            "Run", "run", runs, run_picker.current(runs), ["sweep", "metric", *sweep_chart.STATE]
        )
        page.downloads(run_report(run), f"{run.manifest.name}-{run.id}")
    with top:
        overall = band_status(run)
        page.answer(overall.sentence, overall.tone)
        run_picker.say_state(run)
    statuses = _sweep_statuses(state_of(run), run)
    by_name = {sweep.name: sweep for sweep in run.manifest.sweeps}
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        name = links.choice(
            "Sweep",
            "sweep",
            list(statuses),
            min(statuses, key=lambda name: _worst_first(statuses[name])),
            show=lambda name: name + _worst_count(statuses[name]),
            resets=["metric", *sweep_chart.STATE],
        )
        table = sweep_table.table_of(run, by_name[name])
    if table.sweep.matchup:
        with page.guarded():
            matchup.draw(run, table.sweep, controls)
        page.heading("Each pairing as it was played")
        controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        metric = links.choice("Metric", "metric", list(table.metrics))
    rows = table.metrics[metric]
    page.text(_caption(run, table, metric, rows), "faint")
    for warning in rare_value_warnings(run, table.sweep.cells):
        page.note(warning, "unsure")
    measure = Measure(metric, Metric.of_row(rows.iloc[0]).is_rate)
    if clicked := sweep_chart.draw(table, rows, measure, controls):
        links.go("cell", run=run.id, cell=clicked, metric=metric)
    sweep_table.say_assumptions([table.sweep])
    _cells(run, table, metric)
    if len(statuses) > 1:
        _all_sweeps(run, statuses)


@st.cache_resource(max_entries=6, show_spinner=False)
def _sweep_statuses(state: RunState, _run: Run) -> dict[str, BandStatus]:
    return {sweep.name: band_status(_run, sweep) for sweep in _run.manifest.sweeps}


def _worst_first(status: BandStatus) -> tuple[bool, ...]:
    """Return a sort key that puts sweeps with failed cells first, then outside, then undecided."""
    return not status.failed, not status.outside, not status.undecided


def _worst_count(status: BandStatus) -> str:
    """Return what follows a sweep's name in the choice: how many cells are in its worst state."""
    counts = {
        "failed": status.failed,
        "outside": status.outside + status.accepted,
        "undecided": status.undecided,
    }
    return next((f" · {n:,} {word}" for word, n in counts.items() if n), "")


def _caption(run: Run, table: SweepTable, metric: str, rows: pd.DataFrame) -> str:
    """Return the sentences above the chart, which give the metric's bands and the sweep's size."""
    sweep = table.sweep
    distinct = rows.drop_duplicates(["band_low", "band_high"]).head(_MOST_BANDS)
    bands = [band_of(row) for row in table.rows(distinct) if row["band"]]
    band = f"Band for {metric}: {' or '.join(bands)}." if bands else f"There is no band for {metric}."
    games = ("up to " if len(sweep.looks) > 1 else "") + wording.count(sweep.trials, "game")
    return (
        f"{band} {wording.count(sweep.size, 'cell')} of {sweep.model.name}, {games} each, "
        f"with {run.manifest.confidence * 100:g}% intervals. Click a cell to open it."
    )


def _cells(run: Run, table: SweepTable, metric: str) -> None:
    rows = table.metrics[metric]
    page.heading(f"Cells of {table.sweep.name}, the furthest from their band first")
    lines: list[list[page.Entry]] = [
        [
            page.Link(
                table.name(row["cell"]), links.url("cell", run=run.id, cell=row["cell"], metric=metric)
            ),
            estimate_text(row),
            band_of(row),
            verdict_span(row["verdict"], row["accepted"]),
            f"{row['n']:,}",
        ]
        for row in table.rows(sweep_table.worst_first(rows).head(_CELL_ROWS))
    ]
    page.table(["Cell", metric, "Band", "Verdict", "Games"], lines)
    page.partial_notice(len(lines), len(rows), "cells")


def _all_sweeps(run: Run, statuses: dict[str, BandStatus]) -> None:
    page.heading("All sweeps of this run")
    lines: list[list[page.Entry]] = [
        [
            page.Link(sweep.name, links.url("balance", run=run.id, sweep=sweep.name)),
            sweep.model.name,
            f"{sweep.size:,}",
            Span(statuses[sweep.name].sentence, statuses[sweep.name].tone),
        ]
        for sweep in sorted(run.manifest.sweeps, key=lambda sweep: _worst_first(statuses[sweep.name]))
    ]
    page.table(["Sweep", "Game", "Cells", "Standing"], lines)


if __name__ == "__main__":
    show()
