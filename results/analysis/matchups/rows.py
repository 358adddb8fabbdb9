"""The results of a matchup's analysis, which are also its JSON.

A score counts a win as 1 and a draw as 1/2. Its interval runs from `low` to `high`.
"""

from typing import TypedDict

from steelyard.results.format.rows import BandEnds, Labels


class FieldScore(TypedDict):
    """One pick's score against the field, and the verdict of its band."""

    pick: str
    side: str | None  # None if both sides pick from one list
    score: float
    low: float
    high: float
    band: BandEnds | None
    accepted: bool
    verdict: str | None


class PickRow(FieldScore):
    """All that is known of one pick. Its `pick_rate` is its share of the equilibrium."""

    win: float
    draw: float
    dominated_by: list[str]
    pick_rate: float
    pick_rate_low: float
    pick_rate_high: float


class PairRow(TypedDict):
    """One pick's score against one opponent."""

    pick: str
    opponent: str
    score: float
    low: float
    high: float
    win: float
    draw: float


class FirstSeat(TypedDict):
    """The first side's score over all cells."""

    score: float
    low: float
    high: float
    advantage: float  # the score less 1/2


class Matchup(TypedDict):
    """The analysis of one sweep, at one combination of its other axes."""

    sweep: str
    labels: Labels  # those other axes
    sides: list[str]
    shared: bool  # Both sides pick from one list, so every pair is played in both seats.
    problem: str  # If this is not empty, it says why there is no analysis, and the lists are empty.
    games: int  # the fewest in any cell
    first_seat: FirstSeat | None
    picks: list[PickRow]
    pairs: list[PairRow]
    cycles: list[list[str]]  # In each, every pick beats the next. The most lopsided cycle comes first.
    banded: int  # how many picks have a band


class PickRateMove(TypedDict):
    """How one pick's share of the equilibrium moved between two runs."""

    sweep: str
    labels: Labels
    pick: str
    side: str | None
    base: float | None
    base_low: float | None
    base_high: float | None
    head: float | None
    head_low: float | None
    head_high: float | None
    delta: float | None
    verdict: str  # It is "changed" only if the two intervals do not meet.
