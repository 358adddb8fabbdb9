"""History: one metric of one cell along the commits, and where it shifted."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data import timeline
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.widgets import links, page, run_picker, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.results.analysis.diff.diff import NothingInCommon, Row, diff_runs
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.history import history_rows
from steelyard.results.reports import charts
from steelyard.results.reports.charts import Mark, Measure
from steelyard.results.reports.document import flat_rows
from steelyard.results.reports.phrases import shift
from steelyard.results.runs.run import Run

_PAGE_RUNS = 30


def show() -> None:
    runs = run_picker.require_runs()
    top, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        anchor = _anchor(runs)
        played = timeline.comparable_runs(runs, anchor)
        subjects = _subjects(tuple(run.manifest.commit or "" for run in played))
        steps = _page(timeline.along_commits(played, subjects))
    if len(steps) < 2:
        with top:
            page.answer(f"There is no history of {anchor.manifest.name} yet.")
        page.text("It takes complete runs of two versions. To play the last ten commits:")
        return page.listing([f"steelyard history {run_picker.spec(anchor)} HEAD~10.."])
    with st.spinner("Comparing each version with the one before"):
        changes = [
            [],
            *(_changes(state_of(a), state_of(b), a, b) for a, b in pairwise(steps)),
        ]
    names = _names(steps, subjects)
    with top:
        _answer(names, changes)
    last = steps[-1]
    with controls:
        cell, metric = _pick_cell(last, steps, changes)
        page.downloads(page.lazy_report("History", lambda: flat_rows(history_rows(steps))), "history")
    cells = [int(_matches(run.id, last.id, run, last)[cell]) for run in steps]
    rows = [_row(run, each, metric) for run, each in zip(steps, cells)]
    moves = [
        next((row for row in found if (row["head_cell"], row["metric"]) == (each, metric)), None)
        for found, each in zip(changes, cells)
    ]
    _chart(steps, names, rows, moves, metric)
    page.partial_notice(len(steps), len(played), "versions", "Choose another page for the others.")
    _table(steps, names, rows, moves, changes, metric)


def _anchor(runs: Sequence[Run]) -> Run:
    current, runs = run_picker.current(runs), [run for run in runs if run.manifest.as_written] or runs
    names = list(dict.fromkeys(run.manifest.name for run in runs))
    name = links.choice("Spec", "spec", names, current.manifest.name, resets=["cell", "metric", "page"])
    links.pin("spec", name)
    return next(run for run in runs if run.manifest.name == name)


@st.cache_data(max_entries=8, ttl=300, show_spinner=False)
def _subjects(commits: tuple[str, ...]) -> dict[str, str]:
    return timeline.commit_subjects(Path.cwd(), commits)


def _page(runs: list[Run]) -> list[Run]:
    """The first page has the newest. Pages overlap by one, so that every step is compared."""
    stops = range(len(runs), 1, 1 - _PAGE_RUNS)
    numbers = [str(number + 1) for number in range(len(stops))]
    stop = stops[int(links.choice("Page", "page", numbers, width=90)) - 1] if len(stops) > 1 else len(runs)
    return runs[max(0, stop - _PAGE_RUNS) : stop]


@st.cache_resource(max_entries=4 * _PAGE_RUNS, show_spinner=False)
def _changes(base: RunState, head: RunState, _base: Run, _head: Run) -> list[Row]:
    try:
        return diff_runs(_base, _head).by_size()
    except NothingInCommon:
        return []


@st.cache_resource(max_entries=4 * _PAGE_RUNS, show_spinner=False)
def _matches(one: str, other: str, _run: Run, _last: Run) -> Any:
    return match_cells(_run, _last)


def _names(steps: Sequence[Run], subjects: dict[str, str]) -> list[str]:
    names: list[str] = []
    for run in steps:
        subject = "" if run.manifest.dirty else subjects.get(run.manifest.commit or "", "")
        name = f"{run_picker.commit(run) or run_picker.started(run)} {subject}".strip()
        names.append(f"{name} (run {run.id})" if name in names else name)
    return names


def _answer(names: Sequence[str], changes: Sequence[list[Row]]) -> None:
    moved = [name for name, found in zip(names, changes) if found]
    steps = wording.count(len(names) - 1, "change")
    if moved:
        page.answer(f"The balance moved in {len(moved):,} of {steps}, last in: {moved[-1]}", "unsure")
    else:
        page.answer(f"No shift was found over {steps}.", "good")


def _pick_cell(last: Run, steps: Sequence[Run], changes: Sequence[list[Row]]) -> tuple[int, str]:
    """By default, the largest change of the latest shift."""
    default, metric = 0, None
    for run, found in zip(steps, changes):
        if found and found[0]["head_cell"] in (matched := _matches(run.id, last.id, run, last).tolist()):
            default, metric = matched.index(found[0]["head_cell"]), found[0]["metric"]
    cell = sweep_table.pick_cell(last, default)
    titles = list(sweep_table.cell_rows(last, cell))
    return cell, links.choice("Metric", "metric", titles, metric, width=200)


def _row(run: Run, cell: int, metric: str) -> Row | None:
    return sweep_table.cell_rows(run, cell).get(metric) if cell >= 0 else None


def _compare(steps: Sequence[Run], place: int, metric: str) -> dict[str, str]:
    return {"base": steps[max(place, 1) - 1].id, "run": steps[max(place, 1)].id, "metric": metric}


def _chart(
    steps: Sequence[Run], names: list[str], rows: list[Row | None], moves: list[Row | None], metric: str
) -> None:
    marks: list[Mark] = []
    for place, (name, row, move) in enumerate(zip(names, rows, moves)):
        if row:
            marks.append(mark := sweep_table.mark(row, name))
            mark.x, mark.target, mark.flag = name, str(place), shift(move) if move else ""
    if not any(mark.value is not None for mark in marks):
        return page.note(f"No version has a value for {metric} in this cell.")
    measure = Measure(metric, any(row and row["kind"] == "bool" for row in rows))
    if clicked := show_chart(
        charts.curve(marks, measure, "", height=400 if len(marks) <= 6 else 480), "history"
    ):
        links.go("compare", **_compare(steps, int(clicked), metric))
    page.text("A dashed line marks a shift. Click a point to compare it with the one before.", "faint")


def _table(
    steps: Sequence[Run],
    names: list[str],
    rows: list[Row | None],
    moves: list[Row | None],
    changes: list[list[Row]],
    metric: str,
) -> None:
    lines: list[list[page.Entry]] = [
        [
            page.Link(name, links.url("compare", **_compare(steps, place, metric))),
            sweep_table.mark(row, "").words if row else "n/a",
            sweep_table.verdict(row) if row else "",
            shift(move) if move else "",
            f"{len({each['head_cell'] for each in found}):,}" if place else "",
        ]
        for place, (name, row, move, found) in enumerate(zip(names, rows, moves, changes))
    ]
    page.table(["Version", metric, "Verdict", "Shift", "Cells changed"], lines[::-1])


if __name__ == "__main__":
    show()
