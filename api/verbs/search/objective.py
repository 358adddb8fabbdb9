"""Says what a search aims for: every target inside its band, with the smallest change to the knobs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from steelyard.experiments.changes.knobs import Knob, Number
from steelyard.results.analysis.tuning import BandReading
from steelyard.results.format.bands import Band
from steelyard.results.format.rows import Labels

Candidate = tuple[Number, ...]  # A candidate holds a value for each knob.
_CHANGE_COST = 0.05  # Moving a knob at all counts as this share of its range.
_UNKNOWN_MISS = 1000.0  # An estimate that is missing counts as this many band widths outside.


class Target(NamedTuple):
    """A cell, or a pick of a matchup, with one band that it has to be inside."""

    sweep: str
    labels: Labels
    band: Band
    is_rate: bool

    @property
    def is_mean(self) -> bool:
        return self.band.stat == "mean" and not self.is_rate

    def miss(self, low: float | None, high: float | None) -> float:
        """Return how far an interval reaches outside the band, in widths of the band.

        For a band with one end, the size of that end stands for its width.
        """
        least, most = self.band.low, self.band.high
        if (low is None and least is not None) or (high is None and most is not None):
            return _UNKNOWN_MISS
        under = least - low if least is not None and low is not None else 0
        over = high - most if most is not None and high is not None else 0
        width = most - least if least is not None and most is not None else 0
        outside = max(under, 0) + max(over, 0)
        return min(outside / (width or abs(least or most or 1)), _UNKNOWN_MISS)


def overall(readings: Iterable[BandReading]) -> str:
    """Return one verdict for several targets: failed, outside, undecided or inside."""
    verdicts = {reading["verdict"] for reading in readings}
    if "failed" in verdicts:
        return "failed"
    if verdicts & {"below", "above"}:
        return "outside"
    return "undecided" if "undecided" in verdicts else "inside"


def may_hold(readings: Iterable[BandReading]) -> bool:
    """Tell whether all the targets may yet be inside."""
    return overall(readings) in ("inside", "undecided")


def change_cost(knobs: Sequence[Knob], current: Candidate, candidate: Candidate) -> float:
    """Return the size of a change, as the sum of the shares of their ranges that the knobs move."""
    moves = zip(knobs, candidate, current)
    return sum(_CHANGE_COST + knob.share(new, old) for knob, new, old in moves if new != old)
