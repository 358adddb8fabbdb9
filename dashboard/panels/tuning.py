"""The stored results of `tune` and `sensitivity`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.widgets import links, page, run_picker, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.results.reports import charts
from steelyard.results.reports.charts import Mark, Measure
from steelyard.results.reports.document import Span, flat_rows
from steelyard.results.reports.phrases import BAND_TONES, cell_name, shift
from steelyard.results.runs.derived import sensitivity, tuning
from steelyard.results.runs.run import Run

Data = dict[str, Any]
_KNOBS = 30


def show(runs: Sequence[Run], current: Run) -> None:
    """The newest of each kind for the current run's spec, or the current run's own."""
    alike = [current, *(run for run in runs if run.manifest.name == current.manifest.name)]
    kinds = (("tune", "Tuning", tuning, _tuning), ("sensitivity", "Sensitivity", sensitivity, _sensitivity))
    for verb, title, read, draw in kinds:
        made = (run for run in alike if run.manifest.purpose == verb)
        run, data = next(((run, data) for run in made if (data := read(run))), (current, None))
        page.heading(title)
        if data is None:
            page.text(f"None yet. To get one, use: steelyard {verb} {run_picker.spec(run)}", "faint")
            continue
        with page.guarded():
            if run.manifest.files != current.manifest.files:
                page.text("This was worked out on another version of the files than the run above.", "bad")
            draw(run, data)
            for line in [*data["notes"], f"From {run_picker.title(run)}."]:
                page.text(line, "faint")
            page.downloads(
                page.lazy_report(title, partial(flat_rows, data["rows"]), data), f"{verb}-{run.id}"
            )


def _titled(run: Run, knob: str) -> str:
    return max((sweep_table.titled(sweep, knob) for sweep in run.manifest.sweeps), key=len)


def _tuning(run: Run, data: Data) -> None:
    now = {knob["knob"]: knob["current"] for knob in data["knobs"]}
    moves = "; ".join(
        f"{_titled(run, knob)} from {wording.label(now.get(knob))} to {wording.label(value)}"
        for knob, value in (data["changes"] if data["found"] else data["nearest"] or {}).items()
    )
    if not data["found"]:
        page.note(f"No answer: {data['reason']}" + f"\nThe nearest miss moves {moves}." * bool(moves), "bad")
    else:
        safe = "".join(f" Safe range: {low} to {high}." for low, high in (data["safe"] or {}).values())
        page.note((f"To meet every band, move {moves}." if moves else "Nothing has to move.") + safe, "good")
    bands = data["bands"]
    names = [f"{cell_name(band['sweep'], band['labels'])}, {band['metric']}" for band in bands]
    if data["curve"] and bands:
        place = _moving_band(data["curve"])
        options = list(map(str, range(len(bands))))
        place = int(links.choice("Band", "band", options, str(place), show=lambda i: names[int(i)]))
        knob, band = _titled(run, data["knobs"][0]["knob"]), bands[place]
        marks = [_mark(f"{knob} = {p['value']}", band | p["bands"][place], p["value"]) for p in data["curve"]]
        show_chart(charts.curve(marks, Measure(band["metric"], band["rate"]), knob, height=320), "tuning")
    lines: list[list[page.Entry]] = [
        [
            name,
            wording.band(band["band"][0], band["band"][1], band["rate"]),
            _mark(name, band, 0).words,
            Span(charts.signed(band["verdict"] or ""), BAND_TONES.get(band["verdict"], "")),
        ]
        for name, band in zip(names, bands)
    ]
    page.table(["Cell", "Band", "On fresh seeds", "Verdict"], lines)


def _moving_band(curve: Sequence[Data]) -> int:
    """The place of the first band whose verdict the knob changes."""
    verdicts = zip(*([band["verdict"] for band in point["bands"]] for point in curve))
    return next((place for place, seen in enumerate(verdicts) if len(set(seen)) > 1), 0)


def _mark(name: str, row: Data, x: float) -> Mark:
    ends = row["value"], row["low"], row["high"]
    words = wording.estimate(*ends, row["rate"])
    return Mark(name, *ends, words, "", row["verdict"] or "no band", row["band"][0], row["band"][1], x)


def _sensitivity(run: Run, data: Data) -> None:
    groups: dict[str, dict[str, list[Data]]] = {}
    for row in sorted(data["rows"], key=lambda row: (not row["rate"], -abs(row["delta"] or 0))):
        groups.setdefault(row["metric"], {}).setdefault(cell_name(row["sweep"], row["labels"]), []).append(
            row
        )
    if groups:
        with st.container(horizontal=True):
            metric = links.choice("Effect on", "effect", list(groups), resets=["within"])
            rows = groups[metric][links.choice("In the cell", "within", list(groups[metric]))]
        names = [f"{_titled(run, row['knob'])} {row['step']:+g}" for row in rows]
        if rows[0]["verdict"] == "changed":
            page.note(f"{names[0]} moves {metric} most: {shift(rows[0])}.")
        marks = [sweep_table.change_mark(row, name) for row, name in zip(rows[:_KNOBS], names)]
        measure = Measure(f"change in {metric}" + ", in points" * rows[0]["rate"])
        show_chart(charts.intervals(marks, measure, zero=True), "sensitivity")
        page.partial_notice(len(marks), len(rows), "knobs")
    if data["inert"]:
        page.text(f"A step of these changed no game: {', '.join(_titled(run, k) for k in data['inert'])}.")
