"""Turns one row of a summary or a diff into words for a table, or into a mark for a chart."""

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.tuning import SensitivityRow
from steelyard.results.format.rows import SummaryRow
from steelyard.results.reports import charts, marks
from steelyard.results.reports.document import Mark, Span
from steelyard.results.reports.phrases import BAND_TONES, band_text, change_decimals, miss_text


def band_of(row: SummaryRow) -> str:
    return band_text(row["band"], Metric.of_row(row).is_rate)


def verdict_span(verdict: str | None, accepted: bool = False, miss: str = "") -> Span:
    """Return a verdict with its sign and its tone. A miss that the spec accepts has its own."""
    by = f" by {miss}" if miss and verdict in ("below", "above") else ""
    if accepted and verdict in ("below", "above", "undecided"):
        return Span(f"{charts.LOOKS['accepted'].sign} {verdict}{by} (accepted)", "accepted")
    return Span(charts.signed(verdict or "") + by, BAND_TONES.get(verdict or "", ""))


def miss_of(row: SummaryRow) -> str:
    rate = Metric.of_row(row).is_rate
    return miss_text(row["value"], row["band"], rate, wording.decimals(row["low"], row["high"], rate))


def standing(row: SummaryRow) -> Span:
    """Say how a row stands against its band, such as "▼ below by 4.5 points"."""
    return verdict_span(row["verdict"], row["accepted"], miss_of(row))


def change_mark(row: DiffRow | SensitivityRow, name: str) -> Mark:
    """Return the mark of a change. The change of a rate is drawn in points."""
    mark = marks.change_mark(row, name)
    mark.short = "0"
    if row["delta"]:
        mark.short = wording.number(row["delta"], change_decimals(row), row["rate"], sign=True)
    return charts.in_points(mark) if row["rate"] else mark
