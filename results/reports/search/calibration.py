"""The report of `calibrate`: the fitted values, how well they predict, and the forecasts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from steelyard.core import wording
from steelyard.results.analysis.calibration import CalibratedCell, Calibration
from steelyard.results.reports.closing import DASHBOARD, Step, closing
from steelyard.results.reports.document import (
    Block,
    Chart,
    Heading,
    Line,
    Mark,
    Measure,
    Paragraph,
    Report,
    Span,
    Table,
    flat_rows,
)
from steelyard.results.reports.marks import interval_mark
from steelyard.results.reports.phrases import rest, short_name

OBSERVED, FAR_OFF, FORECAST = "observed", "furthest off", "forecast"  # These are the chart's kinds of point.
_MOST_ROWS = 20


def calibration_report(result: Calibration, spec: str | None = None) -> Report:
    """Report a calibration. `spec` is for the commands that it suggests, if it names all that was played."""
    title = f"{result.name}: calibration"

    def blocks() -> list[Block]:
        verdict = Paragraph(
            headline(result),
            "good" if result.fits and not result.inseparable else "unsure" if result.fits else "bad",
        )
        return [
            Heading(title),
            *_answer(result),
            *_details(result),
            *closing(verdict, *_next_steps(result, spec)),
        ]

    return Report(title, lambda: vars(result), lambda: _rows(result), blocks, lambda: _charts(result))


def headline(result: Calibration) -> str:
    if not result.fits:
        return f"No values of {' and '.join(result.fit)} explain the observations."
    values = ", ".join(f"{name} = {knob['value']}" for name, knob in result.fit.items())
    others = ", but so do other values" if result.inseparable else ""
    return f"With {values}, the game explains the observations{others}."


def _next_steps(result: Calibration, spec: str | None) -> Iterator[Step]:
    is_written = any(edit["written"] for edit in result.edits)
    if result.fits and not result.inseparable and not is_written and Path(spec or "").is_file():
        yield Step("Write the values", ("calibrate", spec, "--write"))
    yield DASHBOARD


def _rows(result: Calibration) -> list[dict[str, Any]]:
    values = {f"fit.{name}": knob["value"] for name, knob in result.fit.items()}
    shared = {"rate": result.rate, "fits": result.fits, **values}
    return flat_rows(
        [{"sweep": result.sweep, "metric": result.metric, **row, **shared} for row in result.rows]
    )


def _name(result: Calibration, row: CalibratedCell) -> str:
    name = short_name(row["labels"]) or result.sweep
    # Levels are often named by number, and a bare 5 would read as a figure.
    return f"{next(iter(row['labels']))} {name}" if name.isdigit() and row["labels"] else name


def _figure(result: Calibration, value: float | None) -> str:
    if value is None:
        return ""
    return wording.number(value, 1, True) + "%" if result.rate else wording.exact(value, False)


def _distance(result: Calibration, size: float) -> str:
    if result.rate:
        return f"{wording.number(size, 1 if size >= 0.001 else 2, True)} points"
    return wording.number(size, wording.decimals(0, size, False), False)


def _prediction(result: Calibration, row: CalibratedCell) -> str:
    return wording.estimate(row["predicted"], row["low"], row["high"], result.rate)


def _held_out_miss(row: CalibratedCell) -> float:
    return 0 if row["held_out"] is None or row["observed"] is None else abs(row["held_out"] - row["observed"])


def _answer(result: Calibration) -> Iterator[Block]:
    values = (f"{name} = {k['value']} [{k['low']}, {k['high']}]" for name, k in result.fit.items())
    yield Paragraph(f"Best fit: {', '.join(values)}.", "good" if result.fits else "unsure")
    if result.held_out_error is not None:
        worst = max(result.rows, key=_held_out_miss)
        yield Paragraph(
            f"Left out of the fit in turn, a cell's {result.metric} is predicted "
            f"{_distance(result, result.held_out_error)} off on average, and "
            f"{_distance(result, _held_out_miss(worst))} off at worst ({_name(result, worst)})."
        )
    if not result.fits:
        by_labels = {wording.labelled(row["labels"]): row for row in result.rows}
        cells = (by_labels[wording.labelled(labels)] for labels in result.worst)
        misses = (
            f"{_name(result, row)} ({_figure(result, row['observed'])} observed, "
            f"{_figure(result, row['predicted'])} predicted)"
            for row in cells
        )
        yield Paragraph(
            "It does not fit: the game is further from the observations than luck explains, so every "
            f"interval is widened by the misfit. Furthest off: {'; '.join(misses)}.",
            "bad",
        )
    for knobs in result.inseparable:
        yield Paragraph(
            f"{' and '.join(knobs)} are inseparable: the observations cannot tell them apart, since a "
            "change in one makes up for a change in another. Fix one of them, or observe cells where they "
            "act differently.",
            "unsure",
        )
    yield from (Paragraph(note, "unsure") for note in result.notes)


def _details(result: Calibration) -> Iterator[Block]:
    if forecasts := [row for row in result.rows if row["observed"] is None]:
        lines = [[_name(result, row), _prediction(result, row)] for row in forecasts[:_MOST_ROWS]]
        yield Table(["no observation", f"forecast of {result.metric}"], lines)
        yield from rest(forecasts, _MOST_ROWS)
    observed = [row for row in result.rows if row["observed"] is not None]
    if len(observed) > _MOST_ROWS:
        observed.sort(key=lambda row: (row["labels"] not in result.worst, -abs(row["residual"] or 0)))
    header = ["cell", "games", f"observed {result.metric}", "predicted", "held out"]
    yield Table(header, [_line(result, row) for row in observed[:_MOST_ROWS]])
    yield from rest(observed, _MOST_ROWS)
    for edit in result.edits:
        start = f"Wrote {edit['value']} to" if edit["written"] else f"To apply it, put {edit['value']} in"
        yield Paragraph(f"{start} {edit['place']}, for {edit['knob']}.")
    yield Paragraph(
        f"Brackets hold {result.confidence * 100:g}% intervals, which allow for the luck of both the "
        f"players and the simulation. {wording.count(result.played, 'game')} played; the result is kept in "
        f"run {result.run}.",
        "faint",
    )


def _line(result: Calibration, row: CalibratedCell) -> Line:
    observed = _figure(result, row["observed"])
    return [
        _name(result, row),
        f"{row['games']:,}",
        Span(f"{observed} <- {FAR_OFF}", "bad") if row["labels"] in result.worst else observed,
        _prediction(result, row),
        _figure(result, row["held_out"]),
    ]


def _charts(result: Calibration) -> list[Chart]:
    marks = [_mark(result, row) for row in result.rows if row["predicted"] is not None]
    measure = Measure(f"observed {result.metric}", result.rate)
    title = "Observed against predicted. Forecasts stand on the diagonal"
    return [Chart(title, marks, measure, f"predicted {result.metric}", kind="agreement")]


def _mark(result: Calibration, row: CalibratedCell) -> Mark:
    """Return a cell's point, with the interval of the players' luck or else that of the forecast."""
    name = _name(result, row)
    if row["observed"] is None:
        mark = interval_mark(name, row["predicted"], row["low"], row["high"], rate=result.rate)
        mark.y, mark.words = FORECAST, f"forecast {mark.words}"
    else:
        mark = interval_mark(
            name, row["observed"], row["observed_low"], row["observed_high"], rate=result.rate
        )
        mark.y = FAR_OFF if row["labels"] in result.worst else OBSERVED
        mark.words = f"observed {mark.words}, predicted {_prediction(result, row)}"
    mark.x = row["predicted"] or 0
    return mark
