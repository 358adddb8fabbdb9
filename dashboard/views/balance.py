"""Balance: which cells are outside their band."""

import pandas as pd
import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.panels import matchup, sweep_chart
from steelyard.dashboard.widgets import links, page, run_picker, sweep_table
from steelyard.dashboard.widgets.sweep_table import SweepTable
from steelyard.results.reports.document import Span
from steelyard.results.reports.run import BandStatus, run_report, standing
from steelyard.results.runs.run import Run

_CELL_ROWS = 50


def show() -> None:
    runs = run_picker.require_runs()
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = run_picker.pick(
            "Run", "run", runs, run_picker.current(runs), ["sweep", "metric", *sweep_chart.STATE]
        )
        page.downloads(run_report(run), f"{run.manifest.name}-{run.id}")
    with top:
        overall = standing(run)
        page.answer(overall.sentence, overall.tone)
        run_picker.say_state(run)
    states = _standings(state_of(run), run)
    by_name = {sweep.name: sweep for sweep in run.manifest.sweeps}
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        name = links.choice(
            "Sweep",
            "sweep",
            list(states),
            min(states, key=lambda name: _calm(states[name])),
            show=lambda name: name + _in_short(states[name]),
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
    if clicked := sweep_chart.draw(table, rows, sweep_table.measure(metric, rows), controls):
        links.go("cell", run=run.id, cell=clicked, metric=metric)
    sweep_table.say_assumptions([table.sweep])
    _cells(run, table, metric)
    if len(states) > 1:
        _all_sweeps(run, states)


@st.cache_resource(max_entries=6, show_spinner=False)
def _standings(state: RunState, _run: Run) -> dict[str, BandStatus]:
    return {sweep.name: standing(_run, sweep) for sweep in _run.manifest.sweeps}


def _calm(state: BandStatus) -> tuple[bool, ...]:
    return not state.failed, not state.outside, not state.undecided


def _in_short(state: BandStatus) -> str:
    counts = {"failed": state.failed, "outside": state.outside + state.accepted, "undecided": state.undecided}
    return next((f" · {n:,} {word}" for word, n in counts.items() if n), "")


def _caption(run: Run, table: SweepTable, metric: str, rows: pd.DataFrame) -> str:
    sweep = table.sweep
    ends = rows[["band_low", "band_high", "kind"]].drop_duplicates().head(6)
    bands = [text for text in map(sweep_table.band, sweep_table.records(ends)) if text]
    band = f"Band for {metric}: {' or '.join(bands)}." if bands else f"There is no band for {metric}."
    games = f"{'up to ' * (len(sweep.looks) > 1)}{wording.count(sweep.trials, 'game')}"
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
            sweep_table.mark(row, "").words,
            sweep_table.band(row),
            sweep_table.verdict(row),
            f"{row['n']:,}",
        ]
        for row in sweep_table.records(sweep_table.worst_first(rows).head(_CELL_ROWS))
    ]
    page.table(["Cell", metric, "Band", "Verdict", "Games"], lines)
    page.partial_notice(len(lines), len(rows), "cells")


def _all_sweeps(run: Run, states: dict[str, BandStatus]) -> None:
    page.heading("All sweeps of this run")
    lines: list[list[page.Entry]] = [
        [
            page.Link(sweep.name, links.url("balance", run=run.id, sweep=sweep.name)),
            sweep.model.name,
            f"{sweep.size:,}",
            Span(states[sweep.name].sentence, states[sweep.name].tone),
        ]
        for sweep in sorted(run.manifest.sweeps, key=lambda sweep: _calm(states[sweep.name]))
    ]
    page.table(["Sweep", "Game", "Cells", "Standing"], lines)


if __name__ == "__main__":
    show()
