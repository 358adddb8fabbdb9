"""The results of a matchup's analysis, which are also its JSON.

A score counts a win as 1, and shares a draw among the seats. Its interval runs from `low` to `high`.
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
    """All that is known of one pick. Its `pick_rate` is its share of the equilibrium, with two seats."""

    win: float
    draw: float
    dominated_by: list[str]
    pick_rate: float | None
    pick_rate_low: float | None
    pick_rate_high: float | None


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


class SeatShare(TypedDict):
    """One seat's score over all cells. The shares of the seats add up to 1."""

    seat: str
    share: float
    low: float
    high: float
    uneven: bool  # It is surely not the fair share, with the error shared among the seats.


class Matchup(TypedDict):
    """The analysis of one sweep, at one combination of its other axes.

    Only a matchup of two seats has `first_seat`, `pairs` and `cycles`.
    """

    sweep: str
    labels: Labels  # those other axes
    sides: list[str]
    shared: bool  # All sides pick from one list, so every pick is played in every seat.
    sampled: bool  # The line-ups are only a sample, and the intervals allow for that.
    problem: str  # If this is not empty, it says why there is no analysis, and the lists are empty.
    games: int  # the fewest in any cell
    first_seat: FirstSeat | None
    seats: list[SeatShare]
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
