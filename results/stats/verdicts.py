"""Judges an interval against a band. A verdict needs the whole interval on one side of each edge."""

from typing import Any

import numpy as np

VERDICTS = ["inside", "below", "above", "undecided", "failed"]
INSIDE, BELOW, ABOVE, UNDECIDED, FAILED = range(5)
NO_BAND = -1


def judge(low: Any, high: Any, band_low: Any, band_high: Any) -> np.ndarray:
    """Return each verdict as a place in VERDICTS. NaN is an open end, of the interval or of the band."""
    open_low, open_high = np.isnan(band_low), np.isnan(band_high)
    inside = (open_low | (low >= band_low)) & (open_high | (high <= band_high))
    cases = [open_low & open_high, inside, high < band_low, low > band_high]
    return np.select(cases, [NO_BAND, INSIDE, BELOW, ABOVE], UNDECIDED)


def verdict_of(low: float | None, high: float | None, band_low: float | None, band_high: float | None) -> str:
    """Return the verdict of one interval against a band that has at least one end."""
    return VERDICTS[int(judge(*np.array([low, high, band_low, band_high], np.float64)))]
