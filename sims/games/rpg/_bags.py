"""The three bags of `loot`. What a bag holds is a count for each tier."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

NOTHING = -1
MAX_CELLS = 62  # the cells of a grid are the bits of one number


class Bag(NamedTuple):
    """Slots, cells and weight are all room, of which an item takes its tier's share."""

    room: int
    room_taken: np.ndarray  # by tier
    places: np.ndarray  # by tier: the sets of cells that an item can cover, then zeros. Empty without a grid.


def plain_bag(room: int, room_taken: Sequence[int]) -> Bag:
    return Bag(room, np.array(room_taken, np.int64), np.zeros((0, 0), np.int64))


def grid_bag(columns: int, rows: int, widths: Sequence[int], heights: Sequence[int]) -> Bag:
    """An item's places go in reading order, and in each corner upright before turned."""
    places = np.zeros((len(widths), 2 * columns * rows), np.int64)
    for tier, shape in enumerate(zip(widths, heights)):
        covered = [
            sum(
                1 << (top + down) * columns + left + across
                for down in range(height)
                for across in range(width)
            )
            for top in range(rows)
            for left in range(columns)
            for width, height in dict.fromkeys((shape, shape[::-1]))
            if left + width <= columns and top + height <= rows
        ]
        places[tier, : len(covered)] = covered
    return Bag(columns * rows, np.multiply(widths, heights, dtype=np.int64), places)


def fits(held: np.ndarray, bag: Bag) -> bool:
    """Whether the bag takes all of these. A grid is packed anew, from the top tier down."""
    room, room_taken, places = bag
    for tier in range(len(held)):
        room -= held[tier] * room_taken[tier]
    if room < 0:
        return False
    filled = 0
    for tier in range(len(places) - 1, -1, -1):
        unplaced = held[tier]
        for place in range(places.shape[1]):
            cells = places[tier, place]
            if unplaced > 0 and cells != 0 and cells & filled == 0:
                filled |= cells
                unplaced -= 1
        if unplaced > 0:
            return False
    return True


def cheapest_tier(held: np.ndarray, values: tuple[float, ...]) -> int:
    cheapest = NOTHING
    for tier in range(len(held)):
        if held[tier] > 0 and (cheapest == NOTHING or values[tier] < values[cheapest]):
            cheapest = tier
    return cheapest
