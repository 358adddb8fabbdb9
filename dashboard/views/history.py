"""The History page follows one metric of one cell along the commits, and marks where it shifted."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import streamlit as st

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.dashboard.data import timeline
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.widgets import links, page, run_picker, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.dashboard.widgets.estimates import verdict_span
from steelyard.results.analysis.diff.diff import NothingInCommon, diff_runs
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.history import history_rows
from steelyard.results.analysis.overview import rare_value_warnings, unrepeatable_warnings
from steelyard.results.format.rows import SummaryRow
from steelyard.results.reports import charts
from steelyard.results.reports.document import Mark, Measure, flat_rows
from steelyard.results.reports.marks import summary_mark
from steelyard.results.reports.phrases import estimate_text, shift, short_commit
from steelyard.results.runs.run import Run

_PAGE_RUNS = 30


def show() -> None:
    runs = run_picker.require_runs()
    top, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        anchor = _anchor(runs)
        played = timeline.comparable_runs(runs, anchor)
        subjects = _subjects(tuple(run.manifest.commit or "" for run in played))
        versions = _chosen_page(timeline.along_commits(played, subjects))
    if len(versions) < 2:
        with top:
            page.answer(f"There is no history of {anchor.manifest.name} yet.")
        page.text("It takes complete runs of two versions. To play the last ten commits:")
        return page.listing([f"steelyard history {run_picker.spec(anchor)} HEAD~10.."])
    with st.spinner("Comparing each version with the one before"):
        changes = [
            [],
            *(_changes(state_of(a), state_of(b), a, b) for a, b in pairwise(versions)),
        ]
    names = _names(versions, subjects)
    with top:
        _answer(names, changes)
        for warning in unrepeatable_warnings(versions[-1].manifest):
            page.note(warning, "bad")
    last = versions[-1]
    with controls:
        cell, metric = _pick_cell(last, versions, changes)
        page.downloads(page.lazy_report("History", lambda: flat_rows(history_rows(versions))), "history")
    cells = [int(_matches(run.id, last.id, run, last)[cell]) for run in versions]
    rows = [_row(run, each, metric) for run, each in zip(versions, cells)]
    moves = [
        next((row for row in found if (row["head_cell"], row["metric"]) == (each, metric)), None)
        for found, each in zip(changes, cells)
    ]
    for warning in rare_value_warnings(last, range(cell, cell + 1)):
        page.note(warning, "unsure")
    _chart(versions, names, rows, moves, metric)
    page.partial_notice(len(versions), len(played), "versions", "Choose another page for the others.")
    _table(versions, names, rows, moves, changes, metric)


def _anchor(runs: Sequence[Run]) -> Run:
    """Draw the choice of a spec, and return its newest run."""
    current, runs = run_picker.current(runs), [run for run in runs if run.manifest.as_written] or runs
    names = list(dict.fromkeys(run.manifest.name for run in runs))
    name = links.choice("Spec", "spec", names, current.manifest.name, resets=["cell", "metric", "page"])
    links.pin("spec", name)
    return next(run for run in runs if run.manifest.name == name)


@st.cache_data(max_entries=8, ttl=300, show_spinner=False)
def _subjects(commits: tuple[str, ...]) -> dict[str, str]:
    return timeline.commit_subjects(Path.cwd(), commits)


def _chosen_page(runs: list[Run]) -> list[Run]:
    """Return the runs of one page, the first being the newest. Pages overlap, so that no change is lost."""
    stops = range(len(runs), 1, 1 - _PAGE_RUNS)
    numbers = [str(number + 1) for number in range(len(stops))]
    stop = stops[int(links.choice("Page", "page", numbers, width=90)) - 1] if len(stops) > 1 else len(runs)
    return runs[max(0, stop - _PAGE_RUNS) : stop]


@st.cache_resource(max_entries=4 * _PAGE_RUNS, show_spinner=False)
def _changes(base: RunState, head: RunState, _base: Run, _head: Run) -> list[DiffRow]:
    """Return what changed between two versions, the largest change first."""
    try:
        return diff_runs(_base, _head).by_size()
    except NothingInCommon:
        return []


@st.cache_resource(max_entries=4 * _PAGE_RUNS, show_spinner=False)
def _matches(one: str, other: str, _run: Run, _last: Run) -> Any:
    """Return the number in `_run` of each cell of `_last`. It is negative where `_run` lacks the cell."""
    return match_cells(_run, _last)


def _names(versions: Sequence[Run], subjects: dict[str, str]) -> list[str]:
    """Return a distinct name for each version."""
    names: list[str] = []
    for run in versions:
        subject = "" if run.manifest.dirty else subjects.get(run.manifest.commit or "", "")
        name = f"{short_commit(run) or run_picker.started(run)} {subject}".strip()
        names.append(f"{name} (run {run.id})" if name in names else name)
    return names


def _answer(names: Sequence[str], changes: Sequence[list[DiffRow]]) -> None:
    moved = [name for name, found in zip(names, changes) if found]
    total = wording.count(len(names) - 1, "change")
    if moved:
        page.answer(f"The balance moved in {len(moved):,} of {total}, last in: {moved[-1]}", "unsure")
    else:
        page.answer(f"No shift was found over {total}.", "good")


def _pick_cell(last: Run, versions: Sequence[Run], changes: Sequence[list[DiffRow]]) -> tuple[int, str]:
    """Draw the choice of a cell and a metric. The default is the largest change of the latest shift."""
    default, metric = 0, None
    for run, found in zip(versions, changes):
        if found and found[0]["head_cell"] in (matched := _matches(run.id, last.id, run, last).tolist()):
            default, metric = matched.index(found[0]["head_cell"]), found[0]["metric"]
    cell = sweep_table.pick_cell(last, default)
    titles = list(sweep_table.cell_rows(last, cell))
    return cell, links.choice("Metric", "metric", titles, metric, width=200)


def _row(run: Run, cell: int, metric: str) -> SummaryRow | None:
    return sweep_table.cell_rows(run, cell).get(metric) if cell >= 0 else None


def _compare_link(versions: Sequence[Run], place: int, metric: str) -> dict[str, str]:
    """Return the link's state for comparing a version with the one before. The first gets the one after."""
    return {"base": versions[max(place, 1) - 1].id, "run": versions[max(place, 1)].id, "metric": metric}


def _chart(
    versions: Sequence[Run],
    names: list[str],
    rows: list[SummaryRow | None],
    moves: list[DiffRow | None],
    metric: str,
) -> None:
    marks: list[Mark] = []
    for place, (name, row, move) in enumerate(zip(names, rows, moves)):
        if row:
            mark = summary_mark(row, name)
            mark.x, mark.target = name, str(place)
            mark.flag = shift(move) if move else ""
            marks.append(mark)
    if not any(mark.value is not None for mark in marks):
        return page.note(f"No version has a value for {metric} in this cell.")
    measure = Measure(metric, any(row and Metric.of_row(row).is_rate for row in rows))
    chart = charts.curve(marks, measure, "", height=400 if len(marks) <= 6 else 480)
    if clicked := show_chart(chart, "history"):
        links.go("compare", **_compare_link(versions, int(clicked), metric))
    page.text("A dashed line marks a shift. Click a point to compare it with the one before.", "faint")


def _table(
    versions: Sequence[Run],
    names: list[str],
    rows: list[SummaryRow | None],
    moves: list[DiffRow | None],
    changes: list[list[DiffRow]],
    metric: str,
) -> None:
    lines: list[list[page.Entry]] = [
        [
            page.Link(name, links.url("compare", **_compare_link(versions, place, metric))),
            estimate_text(row) if row else "n/a",
            verdict_span(row["verdict"], row["accepted"]) if row else "",
            shift(move) if move else "",
            f"{len({each['head_cell'] for each in found}):,}" if place else "",
        ]
        for place, (name, row, move, found) in enumerate(zip(names, rows, moves, changes))
    ]
    page.table(["Version", metric, "Verdict", "Shift", "Cells changed"], lines[::-1])


if __name__ == "__main__":
    show()
