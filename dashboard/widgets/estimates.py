"""Turns one row of a summary or a diff into words for a table, or into a mark for a chart."""

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.tuning import SensitivityRow
from steelyard.results.format.rows import BandEnds, SummaryRow
from steelyard.results.reports import charts
from steelyard.results.reports.charts import Mark
from steelyard.results.reports.document import Span
from steelyard.results.reports.phrases import BAND_TONES, change_decimals, shift


def estimate_text(row: SummaryRow) -> str:
    return wording.estimate(row["value"], row["low"], row["high"], Metric.of_row(row).is_rate)


def band_text(row: SummaryRow) -> str:
    low, high = row["band"] or (None, None)
    return wording.band(low, high, Metric.of_row(row).is_rate)


def verdict_span(verdict: str | None, accepted: bool = False) -> Span:
    """Return a verdict with its sign and its tone. A miss that the spec accepts has no tone."""
    words = charts.signed(verdict or "")
    if accepted and verdict != "inside":
        return Span(f"{words} (accepted)")
    return Span(words, BAND_TONES.get(verdict or "", ""))


def estimate_mark(
    name: str,
    value: float | None,
    low: float | None,
    high: float | None,
    *,
    rate: bool,
    verdict: str | None = None,
    band: BandEnds | None = None,
) -> Mark:
    words = wording.estimate(value, low, high, rate)
    short = words
    if value is not None:
        short = wording.number(value, wording.decimals(low, high, rate), rate) + ("%" if rate else "")
    band_low, band_high = band or (None, None)
    return Mark(name, value, low, high, words, short, verdict or "no band", band_low, band_high)


def summary_mark(row: SummaryRow, name: str) -> Mark:
    ends = row["value"], row["low"], row["high"]
    rate = Metric.of_row(row).is_rate
    return estimate_mark(name, *ends, rate=rate, verdict=row["verdict"], band=row["band"])


def change_mark(row: DiffRow | SensitivityRow, name: str) -> Mark:
    """Return the mark of a change. The change of a rate is drawn in points."""
    unit = 100 if row["rate"] else 1
    delta, low, high = (end and end * unit for end in (row["delta"], row["low"], row["high"]))
    verdict = row["verdict"]
    if verdict == "changed":
        verdict = "up" if delta and delta > 0 else "down"
    words = charts.NO_CHANGE if verdict == "same" and not delta else shift(row)
    short = wording.number(row["delta"], change_decimals(row), row["rate"], sign=True) if delta else "0"
    return Mark(name, delta, low, high, words, short, verdict)
