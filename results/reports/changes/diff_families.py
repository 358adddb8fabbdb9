"""Sums up in a sentence how a family changed, so that a diff never lists a heap of members."""

from collections.abc import Sequence
from itertools import groupby

from steelyard.core import wording
from steelyard.core.metrics import Shape
from steelyard.results.analysis.diff.families import FamilyChange, largest_of
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.reports.phrases import change_decimals, shift, sides

_MOST_MEMBERS = 3
_MOST_STRETCHES = 3


def family_sentence(change: FamilyChange, last_step: int) -> str:
    """Word the members that changed. `last_step` is the last that a series has in this cell."""
    clauses = []
    if change.of_values and change.shape is Shape.SERIES:
        clauses.append(f"{change.family} is {_stretches(change.of_values, last_step)}")
    elif change.of_values:
        ranked = sorted(change.of_values, key=lambda row: -abs(row["delta"] or 0))
        moves = [f"{row['key']} {sides(row)}, {shift(row)}" for row in ranked]
        clauses.append(f"{change.family}: {wording.some(moves, _MOST_MEMBERS, '; ')}")
    if change.of_presence:
        row = largest_of(change.of_presence)
        what = f"reaches step {row['key']}" if change.shape is Shape.SERIES else "has a value"
        clauses.append(f"{change.family} {what} in {sides(row)} of the games")
    if change.of_never:
        row = largest_of(change.of_never)
        clauses.append(f"{change.family}[{row['key']}] is never in {sides(row)} of the games")
    return ". ".join(clauses) + "."


def _stretches(rows: Sequence[DiffRow], last_step: int) -> str:
    """Word the runs of changed steps that go one way, such as "higher from step 12, by up to 340"."""
    stretches = [list(some) for _, some in groupby(rows, key=_rose)]
    kept = sorted(stretches, key=lambda some: -abs(largest_of(some)["delta"] or 0))[:_MOST_STRETCHES]
    text = "; ".join(_stretch(some, last_step) for some in stretches if some in kept)
    more = len(stretches) - len(kept)
    return text + (f"; and differs in {wording.count(more, 'smaller run')} of steps" if more else "")


def _stretch(rows: Sequence[DiffRow], last_step: int) -> str:
    first, last = (int(row["key"] or 0) for row in (rows[0], rows[-1]))
    if len(rows) == 1:
        return f"{'higher' if _rose(rows[0]) else 'lower'} at step {first}: {shift(rows[0])}"
    if len(rows) <= last - first:
        where = f"at {len(rows):,} of the steps from {first} to {last}"
    else:
        where = f"from step {first}" + f" to {last}" * (last < last_step)
    top = largest_of(rows)
    size = wording.number(abs(top["delta"] or 0), change_decimals(top), top["rate"]) + " points" * top["rate"]
    return f"{'higher' if _rose(top) else 'lower'} {where}, by up to {size} (step {top['key']}: {shift(top)})"


def _rose(row: DiffRow) -> bool:
    return (row["delta"] or 0) > 0
