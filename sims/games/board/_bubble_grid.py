"""The hexagonal grid of `bubbles`, and the flight of a shot across it.

The grid is a flat array with a slot every half diameter along each row, inside a frame of WALL. Every other
slot is a cell. So a cell's six neighbours are always the same steps away, whichever rows are long:

    slot   0 1 2 3 4 5 6 7
    long     o   o   o        x = slot / 2
    short      o   o
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from steelyard.sims import Rng

WALL, EMPTY, STONE = -3, -2, -1  # colours are 0 and up
CEILING = 0  # a slot of the frame
ROW_HEIGHT = math.sqrt(3) / 2
STEP = 0.2
CONTACT = 0.9
TOLERANCE = 1e-9
AIMS = 23
MIN_GROUP = 3
MAX_CONTACT = 1.0
MAX_COLORS = 36


class Grid(NamedTuple):
    """Hot loops take its arrays into locals first: compiled, each `grid.slots` counts a reference."""

    rows: int
    cols: int
    width: int  # slots in a row
    min_group: int  # fewest bubbles that pop
    contact: float  # a shot stops this close to a bubble's centre
    slots: np.ndarray
    found: np.ndarray  # the slots that the latest search found
    marks: np.ndarray  # by slot: 1 once the search in hand has found it


class Paths(NamedTuple):
    """Each aim's flight, indexed by whether row 0 is long, then the aim, then the order of contact."""

    touches: np.ndarray  # the cells that the shot passes within reach of, and last the CEILING
    landings: np.ndarray  # where it settles if that one stops it


def new_grid(rows: int, cols: int, min_group: int = MIN_GROUP, contact: float = CONTACT) -> Grid:
    """A grid that has yet to be filled."""
    width = 2 * cols + 2
    size = (rows + 2) * width
    slots = np.zeros(size, np.int64)
    for slot in range(size):
        slots[slot] = WALL
    found, marks = np.zeros(size, np.int64), np.zeros(size, np.int64)
    return Grid(rows, cols, width, min_group, contact, slots, found, marks)


def slot_at(row: int, half_x: int, width: int) -> int:
    return (row + 1) * width + half_x


def is_cell(row: int, half_x: int, top_is_long: bool) -> bool:
    return ((row + half_x) % 2 == 1) == top_is_long


def has_long_top(grid: Grid) -> bool:
    return bool(grid.slots[grid.width + 1] != WALL)


def neighbour_steps(width: int) -> tuple[int, int, int, int, int, int]:
    return -width - 1, -width + 1, -2, 2, width - 1, width + 1


def lay_row(grid: Grid, row: int, top_is_long: bool, density: float, colors: int, rng: Rng) -> None:
    for half_x in range(1, 2 * grid.cols):
        content = WALL
        if is_cell(row, half_x, top_is_long):
            content = rng.below(colors) if density > 0 and rng.chance(density) else EMPTY
        grid.slots[slot_at(row, half_x, grid.width)] = content


def spread(grid: Grid, done: int, count: int, low: int, high: int) -> int:
    """Extend `found` by all that `found[done:count]` links to through contents from `low` to `high`."""
    width, slots, found, marks = grid.width, grid.slots, grid.found, grid.marks
    while done < count:
        for step in neighbour_steps(width):
            slot = found[done] + step
            if (low <= slots[slot]) & (slots[slot] <= high) & (marks[slot] == 0):
                marks[slot] = 1
                found[count] = slot
                count += 1
        done += 1
    return count


def find_hanging(grid: Grid, popped: int) -> int:
    """After `popped` bubbles in `found`, list all that hangs from the ceiling without them, and count it."""
    width, slots, found, marks = grid.width, grid.slots, grid.found, grid.marks
    count = popped
    for slot in range(width, 2 * width):
        if slots[slot] > EMPTY and not marks[slot]:
            marks[slot] = 1
            found[count] = slot
            count += 1
    return spread(grid, popped, count, STONE, MAX_COLORS) - popped


def try_landing(grid: Grid, cell: int, color: int) -> tuple[int, int]:
    """The size of the group that a bubble would form, and if it pops, how many others would still hang.

    `found` then lists the first and the second. The grid is not changed.
    """
    found, marks = grid.found, grid.marks
    found[0] = cell
    marks[cell] = 1
    group = spread(grid, 0, 1, color, color)
    hanging = find_hanging(grid, group) if group >= grid.min_group else 0
    for i in range(group + hanging):
        marks[found[i]] = 0
    return group, hanging


def keep_only(grid: Grid, first: int, count: int) -> None:
    """Remove all but `count` bubbles, which `found` lists from `first` on."""
    slots, found, marks = grid.slots, grid.found, grid.marks
    for i in range(first, first + count):
        marks[found[i]] = 1
    for slot in range(len(slots)):
        if slots[slot] > EMPTY and not marks[slot]:
            slots[slot] = EMPTY
        marks[slot] = 0


def angle_of(aim: int) -> float:
    return 0.12 * (aim - AIMS // 2)


def launch(rows: int, cols: int, angle: float) -> tuple[float, float, float, float]:
    """Where a shot starts, and its step."""
    return cols / 2, 0.5 + (rows + 1) * ROW_HEIGHT, STEP * math.sin(angle), -STEP * math.cos(angle)


def move_across(x: float, dx: float, cols: int) -> tuple[float, float]:
    """One step sideways, off the wall if need be."""
    x += dx
    if x < 0.5:
        return 1 - x, -dx
    if x > cols - 0.5:
        return 2 * cols - 1 - x, -dx
    return x, dx


def squared_distance(x: float, y: float, row: int, half_x: int) -> float:
    across, down = x - half_x / 2, y - (0.5 + row * ROW_HEIGHT)
    return across * across + down * down


def box(x: float, y: float, rows: int, cols: int) -> tuple[int, int, int, int]:
    """A range of rows and one of half-diameters, which hold every cell in contact with a point."""
    reach = MAX_CONTACT + TOLERANCE
    top, bottom = math.ceil((y - 0.5 - reach) / ROW_HEIGHT), math.floor((y - 0.5 + reach) / ROW_HEIGHT)
    left, right = math.ceil(2 * (x - reach)), math.floor(2 * (x + reach))
    return max(top, 0), min(bottom + 1, rows), max(left, 1), min(right + 1, 2 * cols)


def nearest_cell(x: float, y: float, rows: int, cols: int, top_is_long: bool) -> int:
    """Where a shot settles that stops here.

    That cell is always empty. It is less than 0.6 away, and since the step before touched nothing, no bubble
    is within the least contact distance less STEP, which is 0.6.
    """
    best, least = CEILING, math.inf
    top, bottom, left, right = box(x, y, rows, cols)
    for row in range(top, bottom):
        for half_x in range(left, right):
            distance = squared_distance(x, y, row, half_x)
            if is_cell(row, half_x, top_is_long) and distance < least - TOLERANCE:
                best, least = slot_at(row, half_x, 2 * cols + 2), distance
    return best


def flight_length(grid: Grid, angle: float, cell: int) -> float:
    """How far a shot flies to reach the height of a cell, in diameters. A bounce keeps its slope."""
    return (grid.rows + 2 - cell // grid.width) * ROW_HEIGHT / math.cos(angle)


def fly(grid: Grid, angle: float) -> int:
    """The cell in which a shot settles."""
    x, y, dx, dy = launch(grid.rows, grid.cols, angle)
    slots, stopped = grid.slots, False
    while y > 0.5 and not stopped:
        x, dx = move_across(x, dx, grid.cols)
        y += dy
        top, bottom, left, right = box(x, y, grid.rows, grid.cols)
        for row in range(top, bottom):
            for half_x in range(left, right):
                if slots[slot_at(row, half_x, grid.width)] > EMPTY:
                    stopped |= squared_distance(x, y, row, half_x) < grid.contact * grid.contact
    return nearest_cell(x, y, grid.rows, grid.cols, has_long_top(grid))


def trace(rows: int, cols: int, top_is_long: bool, angle: float, contact: float) -> dict[int, int]:
    """Fly over an empty grid. By each cell in order of contact: where a bubble there would land the shot."""
    landings = {}
    x, y, dx, dy = launch(rows, cols, angle)
    while y > 0.5:
        x, dx = move_across(x, dx, cols)
        y += dy
        top, bottom, left, right = box(x, y, rows, cols)
        for row, half_x in itertools.product(range(top, bottom), range(left, right)):
            slot = slot_at(row, half_x, 2 * cols + 2)
            new = is_cell(row, half_x, top_is_long) and slot not in landings
            if new and squared_distance(x, y, row, half_x) < contact * contact:
                landings[slot] = nearest_cell(x, y, rows, cols, top_is_long)
    return {**landings, CEILING: nearest_cell(x, y, rows, cols, top_is_long)}


def trace_paths(rows: int, cols: int, contact: float = CONTACT) -> Paths:
    traces = {
        (long, aim): trace(rows, cols, bool(long), angle_of(aim), contact)
        for long in (0, 1)
        for aim in range(AIMS)
    }
    shape = (2, AIMS, max(map(len, traces.values())))
    paths = Paths(np.zeros(shape, np.int64), np.zeros(shape, np.int64))
    for index, landings in traces.items():
        paths.touches[index][: len(landings)] = list(landings)
        paths.landings[index][: len(landings)] = list(landings.values())
    return paths


def follow_aims(grid: Grid, paths: Paths, cells: np.ndarray) -> None:
    """Fill `cells` with what `fly` gives for each aim, without any geometry."""
    slots, touches, long = grid.slots, paths.touches, int(has_long_top(grid))
    for aim in range(AIMS):
        i = 0
        while slots[touches[long, aim, i]] == EMPTY:
            i += 1
        cells[aim] = paths.landings[long, aim, i]


def draw_grid(grid: Grid) -> str:
    """Colours are digits and then letters, and # is a stone. Empty rows at the bottom are left out."""
    signs = " .#0123456789abcdefghijklmnopqrstuvwxyz"
    rows = grid.slots.reshape(-1, grid.width)[1:-1]
    used = max((number + 1 for number, row in enumerate(rows) if row.max() > EMPTY), default=1)
    return "\n".join(
        "   " + "".join(signs[content - WALL] for content in row).rstrip() for row in rows[:used]
    )
