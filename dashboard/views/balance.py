"""The Balance page shows which cells are outside their band."""

from typing import Any

import streamlit as st

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.panels import cell_list, contrasts, families, matchup, overview, sweep_chart
from steelyard.dashboard.widgets import links, page, run_picker, sweep_table
from steelyard.dashboard.widgets.estimates import band_of
from steelyard.dashboard.widgets.sweep_table import SweepTable
from steelyard.results.analysis.band_status import BandStatus, band_status
from steelyard.results.analysis.overview import rare_value_warnings
from steelyard.results.reports.document import Measure, Report
from steelyard.results.reports.run import run_report
from steelyard.results.runs.run import Run

_MOST_BANDS = 6
_ALL_SWEEPS = ""
# These names in the link are about one sweep.
_SWEEP_STATE = ("metric", "with", *sweep_chart.STATE, *families.STATE, *contrasts.STATE)


def show() -> None:
    runs = run_picker.require_runs()
    top, header = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with header:
        run = run_picker.pick("Run", "run", runs, run_picker.current(runs), ["sweep", *_SWEEP_STATE])
    with top:
        overall = band_status(run)
        page.answer(overall.sentence, overall.tone)
        run_picker.say_state(run)
    statuses = _sweep_statuses(state_of(run), run)
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        name = _pick_sweep(statuses)
    report = run_report(run)
    with page.guarded():
        if name == _ALL_SWEEPS:
            overview.draw(run, statuses, controls)
        else:
            sweep = next(sweep for sweep in run.manifest.sweeps if sweep.name == name)
            report = _draw_sweep(sweep_table.table_of(run, sweep, links.read("metric")), controls)
    with header:
        page.downloads(report, f"{run.manifest.name}-{run.id}", is_live=run.status == "running")


def _pick_sweep(statuses: dict[str, BandStatus]) -> str:
    """Draw the choice of a sweep. The default is all of them, unless the link holds choices within one."""
    ranks = {name: overview.worst_first(status) for name, status in statuses.items()}
    titles = {_ALL_SWEEPS: f"All {len(statuses):,} sweeps"} if len(statuses) > 1 else {}
    titles |= {name: name + _worst_count(statuses[name]) for name in sorted(ranks, key=ranks.__getitem__)}
    default = None
    within = [key for key in st.query_params if key.startswith(_SWEEP_STATE) and key != "page"]
    if within and not links.read("sweep"):
        default = min(ranks, key=lambda name: [count == 0 for count in ranks[name][:3]])
    return links.choice("Sweep", "sweep", list(titles), default, show=titles.__getitem__, resets=_SWEEP_STATE)


def _draw_sweep(table: SweepTable, controls: Any) -> Report:
    """Draw one sweep, and return the report that its download holds."""
    run, first_controls = table.run, controls
    if table.sweep.baseline or table.sweep.row_axes:
        with page.guarded():
            if contrasts.draw(run, table.sweep):
                page.heading("Each pick against the field" if table.sweep.matchup else "Each cell by itself")
                controls = st.container(horizontal=True, vertical_alignment="bottom")
    if table.sweep.matchup:
        with page.guarded():
            matchup.draw(run, table.sweep, controls)
        page.heading(f"Each {'line-up' if table.sweep.matchup[2:] else 'pairing'} as it was played")
        controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        metric = links.choice("Metric", "metric", list(table.metrics), resets=["page", "list"])
    with first_controls:
        rows = sweep_chart.searched(table, table.metrics[metric])
    page.text(_caption(run, table, metric), "faint")
    above_chart = st.container()
    measure = Measure(metric, Metric.of_row(table.metrics[metric].iloc[0]).is_rate)
    if clicked := sweep_chart.draw(table, rows, measure, controls):
        links.go("cell", run=run.id, cell=clicked, metric=metric)
    sweep_table.say_assumptions([table.sweep])
    if len(rows):
        cell_list.draw(table, metric, rows)
    # A warning that is only about other metrics does not push the chart down.
    with above_chart if run.carried_by_few[table.metrics[metric].index].any() else st.container():
        for warning in rare_value_warnings(run, table.sweep.cells):
            page.note(warning, "unsure")
    families.draw_sweep(table)
    return cell_list.report(table, metric)


@st.cache_resource(max_entries=6, show_spinner=False)
def _sweep_statuses(state: RunState, _run: Run) -> dict[str, BandStatus]:
    return {sweep.name: band_status(_run, sweep) for sweep in _run.manifest.sweeps}


def _worst_count(status: BandStatus) -> str:
    """Return what follows a sweep's name in the choice: how many cells are in its worst state."""
    counts = {
        "failed": status.failed,
        "outside": status.outside,
        "undecided": status.undecided,
        "accepted": status.accepted,
    }
    return next((f" · {n:,} {word}" for word, n in counts.items() if n), "")


def _caption(run: Run, table: SweepTable, metric: str) -> str:
    """Return the sentences above the chart, which give the metric's bands and the sweep's size."""
    sweep = table.sweep
    distinct = table.metrics[metric].drop_duplicates(["band_low", "band_high"])
    bands = [band_of(row) for row in table.rows(distinct) if row["band"]]
    band = (
        f"Band for {metric}: {wording.some(bands, _MOST_BANDS, ' or ')}."
        if bands
        else f"There is no band for {metric}."
    )
    games = ("up to " if len(sweep.looks) > 1 else "") + wording.count(sweep.trials, "game")
    return (
        f"{band} {wording.count(sweep.size, 'cell')} of {sweep.model.name}, {games} each, "
        f"with {run.manifest.confidence * 100:g}% intervals. Click a cell to open it."
    )


if __name__ == "__main__":
    show()
