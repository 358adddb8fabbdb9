"""Finds which cell of a `matchup` sweep holds which pair of picks."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from steelyard.core.wording import label
from steelyard.results.format.bands import FIELD, Band

NO_CELL = -1


@dataclass(frozen=True)
class Roster:
    """Holds the cell of every pair of picks, at one combination of the sweep's other axes."""

    sides: Sequence[str]
    labels: dict[str, Any]  # those other axes
    first: list[str]  # the picks of each side
    second: list[str]
    cells: np.ndarray  # indexed [first, second]

    @property
    def shared(self) -> bool:
        """Whether both sides pick from one list, so that every pick plays in both seats."""
        return self.first == self.second

    @property
    def picks(self) -> list[tuple[str | None, str]]:
        """Each pick's (side, name), in the order of every result by pick. A shared list has no side."""
        if self.shared:
            return [(None, name) for name in self.first]
        return [(side, name) for side, names in zip(self.sides, (self.first, self.second)) for name in names]

    @property
    def played(self) -> list[int]:
        return self.cells[self.cells != NO_CELL].tolist()

    @property
    def gap(self) -> str:
        """The reason why this is not a whole table, if there is one. A pick need not meet itself."""
        if self.shared and len(self.first) < 2:
            return f"there is only one pick, {self.first[0]}"
        for i, j in np.argwhere(self.cells == NO_CELL):
            if i != j or not self.shared:
                return f"no cell has {self.sides[0]} = {self.first[i]} and {self.sides[1]} = {self.second[j]}"
        return ""

    def bands(self, by_cell: Sequence[Sequence[Band]]) -> list[Band | None]:
        """Return each pick's band against the field, which is what all its cells, in either seat, ask for."""
        held = {cell: field_band(by_cell[cell]) for cell in self.played}
        rows, columns = (
            [common_band([held[cell] for cell in line if cell != NO_CELL]) for line in lines.tolist()]
            for lines in (self.cells, self.cells.T)
        )
        return [both_bands(*pair) for pair in zip(rows, columns)] if self.shared else rows + columns

    def renumbered(self, played: Sequence[int]) -> "Roster":
        """Return the same pairs, as other cells hold them."""
        cells = np.full(self.cells.shape, NO_CELL)
        cells[self.cells != NO_CELL] = played
        return replace(self, cells=cells)


def field_band(bands: Sequence[Band]) -> Band | None:
    return next((band for band in bands if band.stat == FIELD), None)


def side_axes(sides: Sequence[str], axes: Sequence[str]) -> list[list[str]]:
    """Return the axes that make up each side's pick: those that all sides have, or else each side's own."""
    ends = [[a.removeprefix(side) for a in axes if a == side or a.startswith(f"{side}.")] for side in sides]
    common = [end for end in ends[0] if all(end in own for own in ends)]
    return [[side + end for end in common or own] for side, own in zip(sides, ends)]


def rosters(
    sides: Sequence[str], axes: Sequence[str], cells: Mapping[int, Mapping[str, Any]]
) -> list[Roster]:
    """Group a sweep's cells, given by their labels, into a roster for each combination of other axes."""
    named = side_axes(sides, axes)
    groups: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    other_axes: dict[str, dict[str, Any]] = {}
    for cell, labels in cells.items():
        rest = {name: value for name, value in labels.items() if name not in named[0] + named[1]}
        one, other = (name_pick(side, own, labels) for side, own in zip(sides, named))
        key = json.dumps(rest, default=str)
        other_axes[key] = rest
        groups[key][one, other] = cell
    found = []
    for key, pairs in groups.items():
        first, second = (list(dict.fromkeys(names)) for names in zip(*pairs))
        second = first if set(first) == set(second) else second
        table = np.array([[pairs.get((one, other), NO_CELL) for other in second] for one in first])
        found.append(Roster(sides, other_axes[key], first, second, table))
    return found


def name_pick(side: str, axes: Sequence[str], labels: Mapping[str, Any]) -> str:
    """Name the pick that one side makes in a cell."""
    values = {axis.removeprefix(side)[1:]: labels.get(axis) for axis in axes}
    plain = len(values) == 1 and isinstance(next(iter(values.values())), str)
    return ", ".join(label(v) if plain or not k else f"{k} = {label(v)}" for k, v in values.items()) or side


def common_band(bands: Sequence[Band | None]) -> Band | None:
    """Return the narrowest band that covers all of these, or None if any of them is None."""
    held = [band for band in bands if band]
    if not held or len(held) < len(bands):
        return None
    lows, highs = [b.low for b in held if b.low is not None], [b.high for b in held if b.high is not None]
    return held[0]._replace(
        low=min(lows) if len(lows) == len(held) else None,
        high=max(highs) if len(highs) == len(held) else None,
        accepted=all(band.accepted for band in held),
    )


def both_bands(one: Band | None, other: Band | None) -> Band | None:
    """Return the band in which both of these hold."""
    if not (one and other):
        return one or other
    return one._replace(
        low=max((end for end in (one.low, other.low) if end is not None), default=None),
        high=min((end for end in (one.high, other.high) if end is not None), default=None),
        accepted=one.accepted or other.accepted,
    )
