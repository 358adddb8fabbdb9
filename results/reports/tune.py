"""The report of `tune`: the number to type, then the evidence."""

from collections.abc import Iterator
from typing import Any

from steelyard.core import wording
from steelyard.results.reports.document import Block, Heading, Paragraph, Report, Span, Table
from steelyard.results.reports.phrases import BAND_TONES
from steelyard.results.stats.verdicts import verdict_of

Data = dict[str, Any]
_MOST_BANDS = 20


def tune_report(result: Data) -> Report:
    """Of what `findings.tuning` gives."""

    def rows() -> list[Data]:
        safe = result["safe"]
        return [
            knob
            | dict(
                zip(("safe_low", "safe_high"), safe.get(knob["knob"], (None, None))), found=result["found"]
            )
            for knob in result["knobs"]
        ]

    return Report(f"{result['name']}: tuning", lambda: result, rows, lambda: list(_blocks(result)))


def headline(result: Data) -> str:
    if not result["found"]:
        return f"No answer: {result['reason']}."
    return f"Set {_moves(result)}." if result["changes"] else "Every band is inside already: change nothing."


def _moves(result: Data) -> str:
    moved = [knob for knob in result["knobs"] if knob["value"] != knob["current"]]
    return ", ".join(f"{k['knob']} = {k['value']} (now {k['current']})" for k in moved) or "no change"


def _blocks(result: Data) -> Iterator[Block]:
    yield Heading(f"{result['name']}: tuning")
    yield Paragraph(headline(result), "good" if result["found"] else "bad")
    for knob, (low, high) in result["safe"].items():
        yield Paragraph(f"Safe range of {knob}: {low} to {high}.")
    if not result["found"]:
        yield Paragraph(f"Nearest miss: {_moves(result)}.")
    for conflict in result["conflicts"]:
        bands = " and ".join(_named(result["bands"][i]) for i in conflict[:6])
        yield Paragraph(
            f"{'Out of reach' if len(conflict) == 1 else 'These bands conflict'}: {bands}.", "bad"
        )
    shown = sorted(result["bands"], key=lambda band: (band["verdict"] == "inside", _was_met(band)))[
        :_MOST_BANDS
    ]
    yield Table(["sweep", "cell", "band", "before, roughly", "after"], [_line(band) for band in shown])
    if len(result["bands"]) > len(shown):
        yield Paragraph(f"--format json has all {len(result['bands']):,} bands.", "faint")
    for edit in result["edits"]:
        start = f"Wrote {edit['value']} to" if edit["written"] else f"To apply it, put {edit['value']} in"
        yield Paragraph(f"{start} {edit['place']}, for {edit['knob']}.")
    yield from (Paragraph(note, "faint") for note in result["notes"])
    yield Paragraph(
        f"{wording.count(result['candidates'], 'candidate')} tried on seed {result['search_seed']}. "
        f'"after" is run {result["run"]}, on a seed that the search never saw ({result["seed"]}). '
        f"Brackets hold {result['confidence'] * 100:g}% intervals.",
        "faint",
    )


def _was_met(band: Data) -> bool:
    return verdict_of(band["before"], band["before"], band["band"][0], band["band"][1]) == "inside"


def _demand(band: Data) -> str:
    stat = {"mean": "", "field": " against the field"}.get(band["stat"], f" {band['stat']}")
    return f"{band['metric']}{stat} {wording.band(band['band'][0], band['band'][1], band['rate'])}"


def _named(band: Data) -> str:
    return f"{_demand(band)} ({wording.labelled(band['labels']) or band['sweep']})"


def _line(band: Data) -> list[str | Span]:
    before = band["before"]
    after = wording.estimate(band["value"], band["low"], band["high"], band["rate"])
    return [
        band["sweep"],
        wording.labelled(band["labels"]),
        _demand(band),
        "n/a" if before is None else f"{before:.0%}" if band["rate"] else f"{before:.3g}",
        Span(f"{after} {band['verdict']}", BAND_TONES[band["verdict"]]),
    ]
