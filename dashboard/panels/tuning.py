"""Draws the stored results of the searches: `tune`, `sensitivity`, `best` and `calibrate`."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data import versions
from steelyard.dashboard.widgets import links, page, run_picker, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.dashboard.widgets.estimates import change_mark, verdict_span
from steelyard.results.analysis.best import load_best
from steelyard.results.analysis.calibration import load_calibration
from steelyard.results.analysis.tuning import (
    CurvePoint,
    Sensitivity,
    SensitivityRow,
    TunedBand,
    Tuning,
    is_about,
    load_sensitivity,
    load_tuning,
)
from steelyard.results.reports import charts
from steelyard.results.reports.document import Measure, Paragraph, Report, Verdict, flat_rows
from steelyard.results.reports.marks import interval_mark
from steelyard.results.reports.phrases import band_text, cell_name, miss_text, shift, short_n
from steelyard.results.reports.search.best import best_report
from steelyard.results.reports.search.calibration import calibration_report
from steelyard.results.reports.search.charts import agreement
from steelyard.results.reports.search.sensitivity import by_field, remarks
from steelyard.results.reports.search.tune import after_text
from steelyard.results.runs.run import Run

Result = TypeVar("Result")
_MOST_KNOBS = 30


class _Search(NamedTuple):
    """How the result of one verb is found and drawn."""

    heading: str
    load: Callable[[Run], Any]
    draw: Callable[[Run, Any], None]


def show(runs: Sequence[Run], current: Run) -> None:
    """Draw the current run's own results, or else the newest ones for its spec and `--set`."""
    others = versions.of_same_spec(runs, current)
    for verb in sorted(_SEARCHES, key=lambda verb: verb != current.manifest.purpose):
        heading, load, draw = _SEARCHES[verb]
        page.heading(heading)
        _show_first(current, others, verb, load, draw)


def has_result(run: Run) -> bool:
    """Return whether the run holds the result of a search."""
    purpose = run.manifest.purpose
    return purpose in _SEARCHES and bool(_SEARCHES[purpose].load(run))


def _show_first(
    current: Run,
    others: Sequence[Run],
    verb: str,
    load: Callable[[Run], Result | None],
    draw: Callable[[Run, Result], None],
) -> None:
    """Draw this verb's first result with the current run's `--set`, and link to those with another."""
    wanted = versions.set_text(_asked_with(current, load_tuning(current)))
    found: dict[str, tuple[Run, Result]] = {}
    for run in [current, *others]:
        if run.manifest.purpose == verb and (result := load(run)):
            found.setdefault(versions.set_text(_asked_with(run, result)), (run, result))
    if wanted in found:
        run, result = found.pop(wanted)
        with page.guarded():
            if run.manifest.files != current.manifest.files:
                page.text("This was worked out on another version of the files than the run above.", "bad")
            if wanted:
                page.text(f"This was worked out with {wanted}.")
            draw(run, result)
    else:
        page.text(f"None yet. To get one, use: steelyard {verb} {run_picker.spec(current)} {wanted}", "faint")
    for asked, (run, _) in found.items():
        links.button(page.plain(f"See the result with {asked or 'no --set'}"), "what_if", run=run.id)


def _asked_with(run: Run, result: object) -> dict[str, Any]:
    """Return the `--set` that the user gave. The run of a `tune` holds the tuned values there too."""
    if not isinstance(result, Tuning):
        return run.manifest.overrides
    # Only a note tells that a knob was given a value to start from.
    noted = [
        name for note in result.notes for name in re.findall(r"(?:--set|,) ([^,]+)", note) if "--set" in note
    ]
    knobs = {knob["knob"]: knob["current"] for knob in result.knobs}
    given = {name: value for name, value in run.manifest.overrides.items() if name not in knobs}
    return given | {name: value for name, value in knobs.items() if name in noted}


def _draw_footer(run: Run, notes: Sequence[str], report: Report) -> None:
    for line in [*notes, f"From {run_picker.title(run)}."]:
        page.text(line, "faint")
    page.downloads(report, f"{run.manifest.purpose}-{run.id}")


def _knob_title(run: Run, knob: str) -> str:
    """Return the knob's name, marked as an assumption if it is one in any sweep."""
    return max((sweep_table.titled(sweep, knob) for sweep in run.manifest.sweeps), key=len)


def _draw_tuning(run: Run, tuning: Tuning) -> None:
    _say_outcome(run, tuning)
    if tuning.curve and tuning.bands:
        _draw_curve(run, tuning)
    lines = [_band_line(band) for band in tuning.bands]
    page.table(["Cell", "Band", "On fresh seeds", "Verdict"], lines)
    _draw_footer(run, tuning.notes, page.lazy_report("Tuning", lambda: flat_rows(tuning.rows), vars(tuning)))


def _say_outcome(run: Run, tuning: Tuning) -> None:
    now = {knob["knob"]: knob["current"] for knob in tuning.knobs}
    values = tuning.changes if tuning.found else tuning.nearest or {}
    moves = "; ".join(
        f"{_knob_title(run, knob)} from {wording.label(now.get(knob))} to {wording.label(value)}"
        for knob, value in values.items()
    )
    if tuning.found:
        advice = f"To meet every band, move {moves}." if moves else "Nothing has to move."
        safe = "".join(f" Safe range: {low} to {high}." for low, high in (tuning.safe or {}).values())
        page.note(advice + safe, "good")
    else:
        nearest = f"\nThe nearest miss moves {moves}." if moves else ""
        page.note(f"No answer: {tuning.reason}{nearest}", "bad")


def _band_name(band: TunedBand) -> str:
    return f"{cell_name(band['sweep'], band['labels'])}, {wording.measure(band)}"


def _band_line(band: TunedBand) -> list[page.Entry]:
    places = wording.decimals(band["low"], band["high"], band["rate"])
    return [
        _band_name(band),
        band_text(band["band"], band["rate"]),
        after_text(band),
        verdict_span(band["verdict"], miss=miss_text(band["value"], band["band"], band["rate"], places)),
    ]


def _draw_curve(run: Run, tuning: Tuning) -> None:
    """Draw how the estimate of one band follows the only knob."""
    names = {str(place): _band_name(band) for place, band in enumerate(tuning.bands)}
    default = str(_first_moving_band(tuning.curve))
    place = int(links.choice("Band", "band", list(names), default, show=names.__getitem__))
    knob, band = _knob_title(run, tuning.knobs[0]["knob"]), tuning.bands[place]
    marks = []
    for point in tuning.curve:
        reading = point["bands"][place]
        ends = reading["value"], reading["low"], reading["high"]
        name = f"{knob} = {point['value']}"
        mark = interval_mark(
            name, *ends, rate=band["rate"], verdict=reading["verdict"], band=band["band"], n=short_n(reading)
        )
        mark.x = point["value"]
        marks.append(mark)
    show_chart(charts.curve(marks, Measure(band["metric"], band["rate"]), knob, height=320), "tuning")


def _first_moving_band(curve: Sequence[CurvePoint]) -> int:
    """Return the place of the first band whose verdict the knob changes."""
    verdicts = zip(*([band["verdict"] for band in point["bands"]] for point in curve))
    return next((place for place, seen in enumerate(verdicts) if len(set(seen)) > 1), 0)


def _draw_sensitivity(run: Run, sensitivity: Sensitivity) -> None:
    if sensitivity["rows"]:
        _draw_effects(run, _choose_effects(sensitivity))
    page.blocks(list(remarks(sensitivity, _MOST_KNOBS)))
    report = page.lazy_report("Sensitivity", lambda: flat_rows(sensitivity["rows"]), sensitivity)
    _draw_footer(run, sensitivity["notes"], report)


def _choose_effects(sensitivity: Sensitivity) -> list[SensitivityRow]:
    """Draw the choice of a metric and a cell, and return their rows with the largest effect first."""
    rows, focus = sensitivity["rows"], sensitivity["focus"]

    def rank(row: SensitivityRow) -> tuple[bool, bool, float]:
        is_in_focus = any(is_about(row["metric"], topic) for topic in focus.get(row["sweep"], ()))
        return not is_in_focus, not row["rate"], -abs(row["delta"] or 0)

    by_metric: dict[str, dict[str, list[SensitivityRow]]] = {}
    for row in sorted(rows, key=rank):
        by_cell = by_metric.setdefault(row["metric"], {})
        by_cell.setdefault(cell_name(row["sweep"], row["labels"]), []).append(row)
    with st.container(horizontal=True):
        # A family is offered by the member that moves most.
        offered = {*(group[0]["metric"] for group in by_field(rows).values()), links.read("effect")}
        offered.update(*focus.values())
        metrics = [metric for metric in by_metric if metric in offered]
        by_cell = by_metric[links.choice("Effect on", "effect", metrics, resets=["within"])]
        return by_cell[links.choice("In the cell", "within", list(by_cell))]


def _draw_effects(run: Run, rows: Sequence[SensitivityRow]) -> None:
    largest = rows[0]
    marks = [
        change_mark(row, f"{_knob_title(run, row['knob'])} {row['step']:+g}") for row in rows[:_MOST_KNOBS]
    ]
    if largest["verdict"] == "changed":
        page.note(f"{marks[0].name} moves {largest['metric']} most: {shift(largest)}.")
    measure = Measure(f"change in {largest['metric']}" + (", in points" if largest["rate"] else ""))
    show_chart(charts.intervals(marks, measure, zero=True), "sensitivity")
    page.partial_notice(len(marks), len(rows), "knobs")


def _draw_report(run: Run, report: Report) -> None:
    """Draw a command's report as it is, with its charts after its first sentences."""
    blocks = report.blocks()[1:]  # The page has its own heading.
    first_table = next(place for place, block in enumerate(blocks) if not isinstance(block, Paragraph))
    page.blocks(blocks[:first_table])
    for chart in report.charts():
        page.text(chart.title, "faint")
        drawn = (
            agreement(chart) if chart.kind == "agreement" else charts.intervals(chart.marks, chart.measure)
        )
        show_chart(drawn, f"{run.manifest.purpose} {chart.title}")
    page.blocks(takewhile(lambda block: not isinstance(block, Verdict), blocks[first_table:]))
    _draw_footer(run, [], report)


_SEARCHES = {
    "tune": _Search("Tuning", load_tuning, _draw_tuning),
    "sensitivity": _Search("Sensitivity", load_sensitivity, _draw_sensitivity),
    "best": _Search("Best cell", load_best, lambda run, best: _draw_report(run, best_report(best))),
    "calibrate": _Search(
        "Calibration", load_calibration, lambda run, found: _draw_report(run, calibration_report(found))
    ),
}
