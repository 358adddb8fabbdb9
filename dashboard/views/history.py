"""The History page lists the commits that moved the balance, and follows one cell along them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import streamlit as st

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.dashboard.data import shifts, versions
from steelyard.dashboard.widgets import cell_picker, links, page, run_picker, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.dashboard.widgets.estimates import standing
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.history import history_rows
from steelyard.results.analysis.overview import rare_value_warnings, unrepeatable_warnings
from steelyard.results.format.rows import SummaryRow
from steelyard.results.reports import charts
from steelyard.results.reports.document import Block, Heading, Mark, Measure, Span, flat_rows
from steelyard.results.reports.marks import summary_mark
from steelyard.results.reports.phrases import estimate_text, shift, verdict_counts
from steelyard.results.runs.run import Run

_PAGE_RUNS = 30
_CELL_STATE = ("cell", "find", "metric")
_SHIFTS_HEADER = ["Version", "The cell that moved", "What happened to it", "Cells"]


class _Version(NamedTuple):
    run: Run
    name: str
    shift: shifts.Shift  # This is what happened since the version before.
    compared: dict[str, str]  # This link compares it with the one before, or the first with the second.


class _Reading(NamedTuple):
    """The followed cell's metric in one version."""

    version: _Version
    row: SummaryRow | None
    change: str

    @property
    def compared(self) -> dict[str, str]:
        """The link to the version's comparison, which shows this metric if it changed there."""
        shown = {"sweep": self.row["sweep"], "metric": self.row["metric"]} if self.row and self.change else {}
        return self.version.compared | shown


def show() -> None:
    runs = run_picker.require_runs()
    top, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        alike = _pick_set(_pick_spec(runs))
        played = versions.one_run_a_version(alike)
        on_page = _chosen_page(played)
    if len(on_page) < 2:
        with top:
            page.answer(f"There is no history of {alike[0].manifest.name} yet.")
        page.text("It takes complete runs of two versions. To play the last ten commits:")
        command = f"steelyard history {run_picker.spec(alike[0])} HEAD~10.."
        return page.listing([f"{command} {versions.set_text(alike[0].manifest.overrides)}".strip()])
    with st.spinner("Comparing each version with the one before"):
        timeline = _timeline(on_page)
    with top:
        _answer(timeline)
        for warning in unrepeatable_warnings(on_page[-1].manifest):
            page.note(warning, "bad")
    if any(run.manifest.pruned for run in on_page):
        page.text("Pruned versions are compared by their summaries, which can miss a small shift.", "faint")
    page.partial_notice(len(on_page), len(played), "versions", "Choose another page for the others.")
    if shift_lines := _shift_lines(timeline):
        page.table(_SHIFTS_HEADER, shift_lines)
    followed = _follow_a_cell(timeline)
    report = page.lazy_report("History", lambda: flat_rows(history_rows(on_page)))
    shown = [Heading("Shifts"), page.unlinked(_SHIFTS_HEADER, shift_lines), *followed, Heading("Every row")]
    with controls:
        page.downloads(
            replace(report, blocks=lambda: [Heading("History"), *shown, *report.blocks()]), "history"
        )


def _pick_spec(runs: Sequence[Run]) -> list[Run]:
    """Draw the choice of a spec, and return its runs."""
    titles = versions.spec_titles(runs)
    default, runs = run_picker.current(runs), [run for run in runs if run.manifest.as_written] or runs
    offered = list(dict.fromkeys(titles[run.id] for run in runs))
    # A link may give only the name that several specs share.
    named = [titles[run.id] for run in runs if run.manifest.name == links.read("spec")]
    if named and links.read("spec") not in offered:
        links.write({"spec": named[0]})
    title = links.choice("Spec", "spec", offered, titles[default.id], resets=["set", "page", *_CELL_STATE])
    if not links.read("spec"):
        links.write({"spec": title})
    return [run for run in runs if titles[run.id] == title]


def _pick_set(runs: Sequence[Run]) -> list[Run]:
    """Return the runs that have one `--set`, which the visitor chooses if there are several."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(versions.set_text(run.manifest.overrides), []).append(run)
    # The spec as it is written comes first, unless only runs with some `--set` make a history.
    is_single = {text: len({repr(run.manifest.files) for run in runs}) < 2 for text, runs in groups.items()}
    offered = sorted(groups, key=lambda text: (is_single[text], bool(text)))
    if len(offered) == 1:
        return groups[offered[0]]
    resets = ["page", *_CELL_STATE]
    return groups[
        links.choice("Played with", "set", offered, show=lambda text: text or "no --set", resets=resets)
    ]


def _chosen_page(runs: list[Run]) -> list[Run]:
    """Return the runs of one page, the first being the newest. Pages overlap, so that no change is lost."""
    stops = range(len(runs), 1, 1 - _PAGE_RUNS) or [len(runs)]
    stop = stops[links.page_number("page", len(stops), resets=_CELL_STATE)]
    return runs[max(0, stop - _PAGE_RUNS) : stop]


def _timeline(runs: Sequence[Run]) -> list[_Version]:
    subjects, timeline = versions.commit_subjects(runs), list[_Version]()
    for place, run in enumerate(runs):
        name = run_picker.commit(run, subjects) or run_picker.started(run)
        if any(name == earlier.name for earlier in timeline):
            name += f" (run {run.id})"
        base, head = runs[max(place, 1) - 1], runs[max(place, 1)]
        moved = shifts.between(base, head) if place else shifts.NO_SHIFT
        timeline.append(_Version(run, name, moved, {"base": base.id, "run": head.id}))
    return timeline


def _answer(timeline: Sequence[_Version]) -> None:
    moved = [version.name for version in timeline if version.shift.mover]
    total = wording.count(len(timeline) - 1, "change")
    if moved:
        page.answer(f"The balance moved in {len(moved):,} of {total}, last in: {moved[-1]}", "unsure")
    else:
        page.answer(f"No shift was found over {total}.", "good")


def _shift_lines(timeline: Sequence[_Version]) -> list[list[page.Entry]]:
    """Return a line for each version in which the balance moved, the newest first."""
    lines: list[list[page.Entry]] = []
    for version in reversed(timeline):
        if mover := version.shift.mover:
            cell = links.url("cell", run=version.run.id, cell=mover.cell, metric=mover.metric)
            lines.append(
                [
                    page.Link(version.name, links.url("compare", **version.compared)),
                    mover.name if mover.cell is None else page.Link(mover.name, cell),
                    Span(mover.words, mover.tone),
                    verdict_counts(version.shift.counts),
                ]
            )
    return lines


def _follow_a_cell(timeline: Sequence[_Version]) -> list[Block]:
    """Draw one metric of one cell in each version, and return the same for the download."""
    page.heading("One cell along the versions")
    last = timeline[-1].run
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cell, metric = _pick_cell(timeline)
    for warning in rare_value_warnings(last, range(cell, cell + 1)):
        page.note(warning, "unsure")
    readings = [_reading(version, int(_matches(version.run, last)[cell]), metric) for version in timeline]
    _chart(readings, metric)
    header, lines = ["Version", metric, "Verdict", "Shift", "Cells"], [_line(each) for each in readings[::-1]]
    page.table(header, lines)
    return [Heading(sweep_table.full_name(last, cell)), page.unlinked(header, lines)]


def _matches(run: Run, last: Run) -> Any:
    """Return the number in `run` of each cell of `last`. It is negative where `run` lacks the cell."""
    return _cached_matches(run.folder.location, last.folder.location, run, last)


@st.cache_resource(max_entries=4 * _PAGE_RUNS, show_spinner=False)
def _cached_matches(one: str, other: str, _run: Run, _last: Run) -> Any:
    return match_cells(versions.under_later_names(_run, _last), _last)


def _pick_cell(timeline: Sequence[_Version]) -> tuple[int, str]:
    """Draw the choice of a cell and a metric. The default is the cell that moved last."""
    last, default, metric = timeline[-1].run, 0, None
    for version in timeline:
        mover = version.shift.mover
        if mover and mover.cell in (matched := _matches(version.run, last).tolist()):
            default, metric = matched.index(mover.cell), mover.metric
    cell = cell_picker.pick_cell(last, default)
    titles = list(sweep_table.cell_rows(last, cell, links.read("metric") or metric or ""))
    return cell, links.choice("Metric", "metric", titles, metric, width=200)


def _reading(version: _Version, cell: int, metric: str) -> _Reading:
    row = sweep_table.cell_rows(version.run, cell, metric).get(metric) if cell >= 0 else None
    changes = (
        each for each in version.shift.changes if (each["head_cell"], each["metric"]) == (cell, metric)
    )
    return _Reading(version, row, next(map(shift, changes), ""))


def _chart(readings: Sequence[_Reading], metric: str) -> None:
    marks: list[Mark] = []
    for place, (version, row, change) in enumerate(readings):
        if row:
            mark = summary_mark(row, version.name)
            mark.x, mark.target, mark.flag = version.name, str(place), change
            marks.append(mark)
    if not any(mark.value is not None for mark in marks):
        return page.note(f"No version has a value for {metric} in this cell.")
    measure = Measure(metric, any(each.row and Metric.of_row(each.row).is_rate for each in readings))
    if clicked := show_chart(charts.curve(marks, measure, "", height=460), "history"):
        links.go("compare", **readings[int(clicked)].compared)
    page.text("A dashed line marks a shift. Click a point to compare it with the one before.", "faint")


def _line(reading: _Reading) -> list[page.Entry]:
    version, row, change = reading
    return [
        page.Link(version.name, links.url("compare", **reading.compared)),
        estimate_text(row) if row else "n/a",
        standing(row) if row else "",
        change,
        verdict_counts(version.shift.counts),
    ]


if __name__ == "__main__":
    show()
