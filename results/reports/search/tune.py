"""The report of `tune`: the number to type, then the evidence."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from steelyard.core import wording
from steelyard.results.analysis.tuning import TunedBand, Tuning
from steelyard.results.reports.closing import Step, closing
from steelyard.results.reports.document import Block, Heading, Line, Paragraph, Report, Table
from steelyard.results.reports.phrases import band_text, judged, miss_of, n_note, short_n, with_never
from steelyard.results.stats.verdicts import verdict_of

_MOST_BANDS = 20
_STAT_WORDS = {"mean": "", "field": " against the field", "baseline": " against the baseline"}


def tune_report(result: Tuning, spec: str | None = None) -> Report:
    """Report a tuning. `spec` is for the commands that it suggests, if it names all that was tuned."""
    title = f"{result.name}: tuning"

    def blocks() -> list[Block]:
        verdict = Paragraph(headline(result), "good" if result.found else "bad")
        return [Heading(title), verdict, *_blocks(result), *closing(verdict, *_next_steps(result, spec))]

    return Report(title, lambda: vars(result), lambda: _rows(result), blocks)


def _next_steps(result: Tuning, spec: str | None) -> Iterator[Step]:
    if not result.found:
        yield Step("See what each knob does", ("sensitivity", spec))
    elif result.edits and not any(edit["written"] for edit in result.edits) and Path(spec or "").is_file():
        yield Step("Write it", ("tune", spec, "--write"))
    yield Step("See every cell with these values", ("show", result.run))


def _rows(result: Tuning) -> list[dict[str, Any]]:
    """Return a row for each knob, with its safe range."""
    rows = []
    for knob in result.knobs:
        low, high = result.safe.get(knob["knob"], (None, None))
        rows.append({**knob, "safe_low": low, "safe_high": high, "found": result.found})
    return rows


def headline(result: Tuning) -> str:
    if not result.found:
        return f"No answer: {result.reason}."
    return f"Set {_moves(result)}." if result.changes else "Every band is inside already: change nothing."


def _moves(result: Tuning) -> str:
    moved = [knob for knob in result.knobs if knob["value"] != knob["current"]]
    return ", ".join(f"{k['knob']} = {k['value']} (now {k['current']})" for k in moved) or "no change"


def _blocks(result: Tuning) -> Iterator[Block]:
    for knob, (low, high) in result.safe.items():
        yield Paragraph(f"Safe range of {knob}: {low} to {high}.")
    if not result.found:
        yield Paragraph(f"Nearest miss: {_moves(result)}.")
    for conflict in result.conflicts:
        bands = " and ".join(_band_in_cell(result.bands[i]) for i in conflict[:6])
        yield Paragraph(
            f"{'Out of reach' if len(conflict) == 1 else 'These bands conflict'}: {bands}.", "bad"
        )
    ranked = sorted(result.bands, key=lambda band: (band["verdict"] == "inside", _was_met(band)))
    shown = ranked[:_MOST_BANDS]
    yield Table(["sweep", "cell", "band", "before, roughly", "after"], [_line(band) for band in shown])
    if len(result.bands) > len(shown):
        yield Paragraph(f"--format json has all {len(result.bands):,} bands.", "faint")
    for edit in result.edits:
        start = f"Wrote {edit['value']} to" if edit["written"] else f"To apply it, put {edit['value']} in"
        yield Paragraph(f"{start} {edit['place']}, for {edit['knob']}.")
    yield from (Paragraph(note, "faint") for note in result.notes)
    yield Paragraph(
        f"{wording.count(result.candidates, 'candidate')} tried on seed {result.search_seed}. "
        f'"after" is run {result.run}, on a seed that the search never saw ({result.seed}). '
        f"Brackets hold {result.confidence * 100:g}% intervals.",
        "faint",
    )


def _was_met(band: TunedBand) -> bool:
    return verdict_of(band["before"], band["before"], band["band"][0], band["band"][1]) == "inside"


def _band_name(band: TunedBand) -> str:
    stat = _STAT_WORDS.get(band["stat"], f" {band['stat']}")
    return f"{band['metric']}{stat} {band_text(band['band'], band['rate'])}"


def _band_in_cell(band: TunedBand) -> str:
    return f"{_band_name(band)} ({wording.labelled(band['labels']) or band['sweep']})"


def after_text(band: TunedBand) -> str:
    """Word what the confirming run measured. Of a band on a whole family, that is its worst member."""
    figure = wording.estimate(band["value"], band["low"], band["high"], band["rate"], band=band["band"])
    text = with_never(None if band["value"] is None else figure, band.get("never", 0)) + n_note(short_n(band))
    return f"{worst}: {text}" if (worst := band.get("worst")) else text


def _before_text(band: TunedBand) -> str:
    if (before := band["before"]) is None:
        return "never" if band.get("before_never") else "n/a"
    return f"{before:.0%}" if band["rate"] else f"{before:,.0f}" if abs(before) >= 100 else f"{before:.3g}"


def _line(band: TunedBand) -> Line:
    after = judged(after_text(band), band["verdict"], "", False, miss_of(band["value"], band, band["rate"]))
    return [band["sweep"], wording.labelled(band["labels"]), _band_name(band), _before_text(band), after]
