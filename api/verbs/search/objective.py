"""Says what a search aims for: every target inside its band, with the smallest change to the knobs."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from steelyard.core.metrics import SHARE
from steelyard.experiments.changes.knobs import Knob, Number
from steelyard.results.analysis.tuning import BandReading
from steelyard.results.format.bands import Band
from steelyard.results.format.rows import Labels

Candidate = tuple[Number, ...]  # A candidate holds a value for each knob.
Readings = dict[str, BandReading]  # These are one target's, by metric. A band on `family[*]` has several.
_WORST_FIRST = ["failed", "below", "above", "undecided", "inside"]
CHANGE_COST = 0.05  # Moving a knob at all counts as this share of its range.
_UNKNOWN_MISS = 1000.0  # An estimate that is missing counts as this many band widths outside.


class Target(NamedTuple):
    """A cell, or a pick of a matchup, with one band that it has to be inside."""

    sweep: str
    labels: Labels
    band: Band
    is_rate: bool

    @property
    def is_mean(self) -> bool:
        """Whether rare large values can pull on its figure."""
        return self.band.stat == SHARE or (self.band.stat == "mean" and not self.is_rate)

    @property
    def width(self) -> float:
        """The width of the band. For a band with one end, the size of that end stands for it."""
        least, most = self.band.low, self.band.high
        return (most - least if least is not None and most is not None else 0) or abs(least or most or 1)

    def miss_of(self, reading: BandReading, with_interval: bool) -> float:
        """Return how far outside the band a reading is, and with `with_interval` how doubtful."""
        value, never = reading["value"], reading.get("never", 0.0)
        if value is None and never:  # The figure is infinite. The fewer such games, the nearer the band is.
            return 0.0 if self.band.high is None else _UNKNOWN_MISS * (1 + never) / 2
        doubt = self.miss(reading["low"], reading["high"]) / 10 if with_interval else 0.0
        return self.miss(value, value) + doubt

    def worst(self, readings: Readings) -> str:
        """Return the metric that stands for all those that the band judges."""

        def rank(metric: str) -> tuple[int, float]:
            reading = readings[metric]
            order = _WORST_FIRST.index(reading["verdict"].replace("above", "below"))
            return order, -self.miss_of(reading, with_interval=True) or self._room(reading["value"])

        return min(readings, key=rank)

    def _room(self, value: float | None) -> float:
        ends = [end for end in (self.band.low, self.band.high) if end is not None]
        return math.inf if value is None else min(abs(value - end) for end in ends)

    def miss(self, low: float | None, high: float | None) -> float:
        """Return how far an interval reaches outside the band, in widths of the band."""
        least, most = self.band.low, self.band.high
        if (low is None and least is not None) or (high is None and most is not None):
            return _UNKNOWN_MISS
        under = least - low if least is not None and low is not None else 0
        over = high - most if most is not None and high is not None else 0
        outside = max(under, 0) + max(over, 0)
        return min(outside / self.width, _UNKNOWN_MISS)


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


def put(candidate: Candidate, place: int, value: Number) -> Candidate:
    """Return the candidate with one knob's value replaced."""
    return (*candidate[:place], value, *candidate[place + 1 :])


def change_cost(knobs: Sequence[Knob], current: Candidate, candidate: Candidate) -> float:
    """Return the size of a change, as the sum of the shares of their ranges that the knobs move."""
    moves = zip(knobs, candidate, current)
    return sum(CHANGE_COST + knob.share(new, old) for knob, new, old in moves if new != old)
