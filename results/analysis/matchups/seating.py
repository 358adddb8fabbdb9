"""Finds which pick sits in which seat, in each cell of a `matchup` of three or more."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from steelyard.results.analysis.matchups.roster import (
    Roster,
    both_bands,
    common_band,
    field_band,
    name_pick,
    rosters,
    side_axes,
)
from steelyard.results.format.bands import Band


@dataclass(frozen=True)
class Seating:
    """Holds the cell of every line-up, at one combination of the sweep's other axes."""

    sides: Sequence[str]
    labels: dict[str, Any]  # those other axes
    names: list[list[str]]  # the picks of each seat. A seat that no axis varies has none.
    lineups: np.ndarray  # [line-up, seat]: a place in that seat's `names`
    played: list[int]  # the cell of each line-up

    @property
    def shared(self) -> bool:
        """Whether all seats pick from one list, so that a pick is scored over all of them."""
        return all(names == self.names[0] for names in self.names)

    @property
    def picks(self) -> list[tuple[str | None, str]]:
        """Each pick's (side, name), in the order of every result by pick. A shared list has no side."""
        if self.shared:
            return [(None, name) for name in self.names[0]]
        return [(side, name) for side, names in zip(self.sides, self.names) for name in names]

    @cached_property
    def unplayed(self) -> float:
        """The share of all line-ups that the sweep leaves out, if those that it plays are only a sample.

        They are no sample if each is also played with every pick moved one seat on. That is a fair field of
        its own, such as the one in which no pick meets itself.
        """
        lineups = set(map(tuple, self.lineups.tolist()))
        if self.shared and all((*lineup[1:], lineup[0]) in lineups for lineup in lineups):
            return 0.0
        return 1 - len(lineups) / math.prod(len(names) or 1 for names in self.names)

    @cached_property
    def gap(self) -> str:
        """The reason why some pick cannot be scored, if there is one."""
        for seat, (side, names) in enumerate(zip(self.sides, self.names)):
            counts = np.bincount(self.lineups[:, seat], minlength=len(names))
            for name, count in zip(names, counts.tolist()):
                if count < (2 if self.unplayed else 1):  # One cell of a sample shows no spread.
                    return f"{'only one' if count else 'no'} cell has {side} = {name}"
        return ""

    def held(self, seat: int) -> np.ndarray:
        """Mark, indexed [pick, line-up], where each of `picks` has this seat."""
        held = np.zeros((len(self.picks), len(self.played)), bool)
        first = 0 if self.shared else sum(map(len, self.names[:seat]))
        if self.names[seat]:
            held[first + self.lineups[:, seat], np.arange(len(self.played))] = True
        return held

    def bands(self, by_cell: Sequence[Sequence[Band]]) -> list[Band | None]:
        """Return each pick's band against the field, which is what all its cells in a seat ask for.

        In a sample, one pick may always sit beside another that has a band. So there the first seat decides.
        """
        asked = [field_band(by_cell[cell]) for cell in self.played]
        is_whole = len(self.played) == math.prod(len(names) or 1 for names in self.names)
        seats = range(len(self.sides)) if is_whole or not self.shared else [0]
        by_seat = [
            [common_band([asked[i] for i in np.flatnonzero(lineups)]) for lineups in self.held(seat)]
            for seat in seats
        ]
        return [reduce(both_bands, bands) for bands in zip(*by_seat)]

    def renumbered(self, played: Sequence[int]) -> "Seating":
        """Return the same line-ups, as other cells hold them."""
        return replace(self, played=list(played))


Field = Roster | Seating  # It is all the cells in which some picks meet each other.


def find_fields(
    sides: Sequence[str], axes: Sequence[str], cells: Mapping[int, Mapping[str, Any]]
) -> list[Field]:
    """Group a sweep's cells, given by their labels, into a field for each combination of other axes."""
    if len(sides) == 2:
        return list(rosters(sides, axes, cells))
    named = side_axes(sides, axes)
    of_picks = {axis for own in named for axis in own}
    groups: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
    other_axes: dict[str, dict[str, Any]] = {}
    for cell, labels in cells.items():
        rest = {name: value for name, value in labels.items() if name not in of_picks}
        key = json.dumps(rest, default=str)
        other_axes[key] = rest
        groups[key][tuple(name_pick(side, own, labels) for side, own in zip(sides, named))] = cell
    return [_seating(sides, named, other_axes[key], lineups) for key, lineups in groups.items()]


def _seating(
    sides: Sequence[str], named: list[list[str]], labels: dict[str, Any], cells: dict[tuple[str, ...], int]
) -> Seating:
    names = [list(dict.fromkeys(picks)) if axes else [] for picks, axes in zip(zip(*cells), named)]
    if all(set(own) == set(names[0]) for own in names):
        names = [names[0]] * len(sides)
    places = [{name: place for place, name in enumerate(own)} for own in names]
    lineups = [[own.get(name, 0) for own, name in zip(places, lineup)] for lineup in cells]
    return Seating(sides, labels, names, np.array(lineups), list(cells.values()))
