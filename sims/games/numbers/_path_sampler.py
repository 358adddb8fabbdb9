"""Draws a layout of `sum_paths` without a table, for grids that have too many layouts to count.

A layout is a set of *links* between neighbouring cells, with at most two at a cell and no ring. Links grow at
random until just enough paths are left. Then, many times over, a random link is cut and a random one is made,
unless that breaks a rule. Each such change is as likely as its undoing, so every layout becomes as likely as
any other that the changes can reach.
"""

import numpy as np

from steelyard.sims import Rng
from steelyard.sims.games.numbers._routes import DOWN, RIGHT, extend_route, length_of, start_route

RELINKS = 3000  # tried once the layout keeps the rules
MOST_TRIES = 20_000  # to get that far
BROKEN = 1000  # the fault of a ring, which is above that of any lengths


def grow_layout(
    open_cells: int, beside: np.ndarray, shortest: int, longest: int, planted: np.ndarray, rng: Rng
) -> bool:
    """Write a route for each path to `planted`. Returns whether a layout was found."""
    pairs = np.zeros(2 * len(beside), np.int64)  # each is 4 * cell + direction; the first `linked` are links
    ways = np.zeros(len(beside), np.int64)  # [cell]: a bit for the direction of each of its links
    count = size = 0
    for cell in range(len(beside)):
        size += open_cells >> cell & 1
        for direction in range(RIGHT, DOWN + 1):
            if (
                beside[cell, direction] >= 0
                and open_cells >> cell & open_cells >> beside[cell, direction] & 1
            ):
                pairs[count] = 4 * cell + direction
                count += 1
    needed = size - len(planted)
    if count < needed or len(planted) * longest < size:
        return False

    linked, fault, tries_left = 0, BROKEN - 1, MOST_TRIES
    while tries_left > 0 and linked < count:
        tries_left -= 1
        new = rng.between(linked, count - 1)
        old = rng.below(linked + 1 if linked < needed else linked)  # a draw of `linked` cuts nothing
        if linked < needed and rng.chance(0.5):
            old = linked
        grows = old == linked
        forked = toggle(ways, beside, pairs[new], -1 if grows else pairs[old])
        now = BROKEN if forked else trace(ways, beside, open_cells, shortest, longest, planted)
        if now == BROKEN or (linked == needed and now > fault):
            toggle(ways, beside, pairs[new], -1 if grows else pairs[old])
            continue
        pairs[new], pairs[old] = pairs[old], pairs[new]
        if now == 0 and linked + int(grows) == needed and (fault > 0 or grows):
            tries_left = RELINKS
        linked, fault = linked + int(grows), now
    return linked == needed and trace(ways, beside, open_cells, shortest, longest, planted) == 0


def toggle(ways: np.ndarray, beside: np.ndarray, new: int, old: int) -> bool:
    """Make one link and cut another (none if -1), or undo that. Returns whether the new link makes a fork."""
    for pair in (old, new):
        if pair >= 0:
            ways[pair // 4] ^= 1 << pair % 4
            ways[beside[pair // 4, pair % 4]] ^= 1 << DOWN - pair % 4
    return links_in(ways[new // 4]) > 2 or links_in(ways[beside[new // 4, new % 4]]) > 2


def links_in(ways: int) -> int:
    return int((ways & 1) + (ways >> 1 & 1) + (ways >> 2 & 1) + (ways >> 3))


def trace(
    ways: np.ndarray, beside: np.ndarray, open_cells: int, shortest: int, longest: int, routes: np.ndarray
) -> int:
    """Follow each path from an end. Returns the cells by which their lengths miss the limits, or BROKEN."""
    fault = paths = 0
    unvisited = open_cells
    for start in range(len(ways)):
        if unvisited >> start & 1 and links_in(ways[start]) < 2:
            cell, onward, route = start, int(ways[start]), start_route(start)
            unvisited ^= 1 << cell
            while onward:
                direction = (onward >> 1) - (onward >> 3)  # the number of its one bit
                cell, route = int(beside[cell, direction]), extend_route(route, direction)
                onward = int(ways[cell]) ^ 1 << DOWN - direction
                unvisited ^= 1 << cell
            fault += max(shortest - length_of(route), 0) + max(length_of(route) - longest, 0)
            routes[paths % len(routes)] = route
            paths += 1
    return BROKEN if unvisited else fault
