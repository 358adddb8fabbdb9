"""The steps that `sensitivity` plays, and what it keeps of each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from steelyard.experiments.changes.knobs import Number, Params
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.tuning import is_about


class Spot(NamedTuple):
    """One knob in one cell, or in all the cells of a matchup."""

    sweep: str
    cell: int  # This is a place in the sweep. A matchup's fields follow its cells.
    knob: str


class KnobStep(NamedTuple):
    """A knob moved by one step in one spot, and the cell's parameters after the move."""

    spot: Spot
    old: Number
    new: Number
    params: Params


Effects = list[tuple[KnobStep, list[DiffRow]]]


def flipped(row: DiffRow) -> int:
    """Count the games that came out otherwise. Games that do not repeat all may have."""
    return (row["flipped"] or 0) + (row["dropped"] or 0) if row["paired"] else row["n"] or 0


def most_flipped(rows: Iterable[DiffRow], topics: Sequence[str] | None = None) -> int:
    """Return the most games that a step changed in any one metric, or in any that `topics` names."""
    about = (row for row in rows if topics is None or any(is_about(row["metric"], each) for each in topics))
    return max(map(flipped, about), default=0)
