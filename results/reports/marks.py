"""Turns the rows of runs and diffs into marks on a chart."""

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.tuning import SensitivityRow
from steelyard.results.format.rows import SummaryRow
from steelyard.results.reports.document import Mark
from steelyard.results.reports.phrases import shift

NO_CHANGE = "no change"


def estimate_mark(row: SummaryRow, name: str, x: float = 0, y: str = "") -> Mark:
    """Return the mark of a cell's estimate, against its band."""
    ends = row["value"], row["low"], row["high"]
    words = wording.estimate(*ends, Metric.of_row(row).is_rate)
    low, high = row["band"] or (None, None)
    verdict = row["verdict"] or "no band"
    return Mark(name, *ends, words, verdict=verdict, band_low=low, band_high=high, x=x, y=y)


def change_mark(row: DiffRow | SensitivityRow, name: str) -> Mark:
    """Return the mark of a change, whose verdict says which way it went."""
    verdict, delta = row["verdict"], row["delta"] or 0
    if verdict == "changed":
        verdict = "up" if delta > 0 else "down"
    words = NO_CHANGE if verdict == "same" and not delta else shift(row)
    return Mark(name, row["delta"], row["low"], row["high"], words, verdict=verdict)
