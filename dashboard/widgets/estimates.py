"""Turns one row of a summary or a diff into words for a table, or into a mark for a chart."""

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.tuning import SensitivityRow
from steelyard.results.format.rows import BandEnds, SummaryRow
from steelyard.results.reports import charts, marks
from steelyard.results.reports.document import Mark, Span
from steelyard.results.reports.phrases import BAND_TONES, band_text, change_decimals


def estimate_text(row: SummaryRow) -> str:
    return wording.estimate(row["value"], row["low"], row["high"], Metric.of_row(row).is_rate)


def band_of(row: SummaryRow) -> str:
    return band_text(row["band"], Metric.of_row(row).is_rate)


def verdict_span(verdict: str | None, accepted: bool = False) -> Span:
    """Return a verdict with its sign and its tone. A cell whose miss the spec accepts has no tone."""
    words = charts.signed(verdict or "")
    if accepted:
        return Span(words if verdict == "inside" else f"{words} (accepted)")
    return Span(words, BAND_TONES.get(verdict or "", ""))


def interval_mark(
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
    return interval_mark(name, *ends, rate=rate, verdict=row["verdict"], band=row["band"])


def change_mark(row: DiffRow | SensitivityRow, name: str) -> Mark:
    """Return the mark of a change. The change of a rate is drawn in points."""
    mark = marks.change_mark(row, name)
    mark.short = "0"
    if row["delta"]:
        mark.short = wording.number(row["delta"], change_decimals(row), row["rate"], sign=True)
    return charts.in_points(mark) if row["rate"] else mark
