"""Turns the rows of runs and diffs into marks on a chart."""

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.tuning import SensitivityRow
from steelyard.results.format.rows import BandEnds, SummaryRow
from steelyard.results.reports.document import Mark
from steelyard.results.reports.phrases import estimate_text, miss_text, n_note, shift, short_n

NO_CHANGE = "no change"


def interval_mark(
    name: str,
    value: float | None,
    low: float | None,
    high: float | None,
    *,
    rate: bool,
    verdict: str | None = None,
    band: BandEnds | None = None,
    accepted: bool = False,
    n: int | None = None,
) -> Mark:
    words = wording.estimate(value, low, high, rate, band=band) + n_note(n)
    short, places = words, wording.decimals(low, high, rate)
    if value is not None:
        short = wording.number(value, places, rate) + ("%" if rate else "")
    band_low, band_high = band or (None, None)
    mark = Mark(name, value, low, high, words, short, verdict or "no band", band_low, band_high, n=n)
    miss = miss_text(value, band, rate, places) if verdict in ("below", "above") else ""
    mark.standing = f"{miss} {verdict or ''}".strip()
    if accepted and verdict in ("below", "above", "undecided"):
        mark.verdict, mark.standing = "accepted", f"{mark.standing} (accepted)"
    return mark


def summary_mark(row: SummaryRow, name: str) -> Mark:
    ends = row["value"], row["low"], row["high"]
    rate = Metric.of_row(row).is_rate
    verdict, band, accepted = row["verdict"], row["band"], row["accepted"]
    mark = interval_mark(
        name, *ends, rate=rate, verdict=verdict, band=band, accepted=accepted, n=short_n(row)
    )
    if row.get("never"):
        mark.words = estimate_text(row)
        mark.short = "never" if row["value"] is None else mark.short
    return mark


def change_mark(row: DiffRow | SensitivityRow, name: str) -> Mark:
    """Return the mark of a change, whose verdict says which way it went."""
    verdict, delta = row["verdict"], row["delta"] or 0
    if verdict == "changed":
        verdict = "up" if delta > 0 else "down"
    words = NO_CHANGE if verdict == "same" and not delta else shift(row)
    return Mark(name, row["delta"], row["low"], row["high"], words, verdict=verdict, n=short_n(row))
