"""The lookup tables of `sum_paths`: every path of a small grid, and the layouts of every set of its cells.

Layouts are counted, not listed. That is enough to draw one evenly, and one table then serves every pattern of
holes.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from steelyard.sims import Rng
from steelyard.sims.games.numbers._routes import extend_route, length_of, lowest_cell, start_route

TABLED_CELLS = 16  # a larger grid has no tables

# The rows of `paths`, which has a column for every directed walk, single cells included, in order of lowest
# cell and then of length. One array compiles in much less time than a tuple of many.
LENGTH = 0
COVERS = 1  # the set of its cells
ROUTE = 2
LOWEST_FROM = 3  # in a cell's column: where the paths begin of which it is the lowest cell


class Tables(NamedTuple):
    beside: np.ndarray  # [cell, direction]: its neighbour, or -1
    paths: np.ndarray
    splittable: np.ndarray  # [k, set]: it has a layout of k paths
    plantable: np.ndarray  # [k, set]: how many such layouts survive the cull


def build_tables(rows: int, cols: int, min_length: int, longest_planted: int) -> Tables:
    beside = list_neighbours(rows, cols)
    if rows * cols > TABLED_CELLS:
        nothing = np.zeros((0, 0), np.int64)
        return Tables(beside, nothing, nothing > 0, nothing)
    return Tables(
        beside,
        list_paths(rows, cols),
        count_layouts(rows, cols, min_length, rows * cols) > 0,
        count_layouts(rows, cols, min_length, longest_planted),
    )


def list_neighbours(rows: int, cols: int) -> np.ndarray:
    framed = np.pad(np.arange(rows * cols, dtype=np.int64).reshape(rows, cols), 1, constant_values=-1)
    sides = (framed[:-2, 1:-1], framed[1:-1, :-2], framed[1:-1, 2:], framed[2:, 1:-1])
    return np.stack([side.ravel() for side in sides], axis=1)


@lru_cache(maxsize=8)
def list_paths(rows: int, cols: int) -> np.ndarray:
    beside = list_neighbours(rows, cols).tolist()
    walks: list[tuple[int, int, int, int]] = []

    def extend(route: int, cells: int, last: int) -> None:
        walks.append((length_of(route), cells, route, lowest_cell(cells)))
        for direction, cell in enumerate(beside[last]):
            if cell >= 0 and not cells >> cell & 1:
                extend(extend_route(route, direction), cells | 1 << cell, cell)

    for cell in range(rows * cols):
        extend(start_route(cell), 1 << cell, cell)
    walks.sort(key=lambda walk: (walk[3], walk[0]))
    paths = np.array(walks, np.int64).T.copy()
    paths[LOWEST_FROM, : rows * cols] = np.searchsorted(paths[3], range(rows * cols))
    return paths


@lru_cache(maxsize=8)
def count_layouts(rows: int, cols: int, shortest: int, longest: int) -> np.ndarray:
    """[k, set]: the ways to split the set into k paths of these lengths, without direction or order.

    A layout is the path through the set's lowest cell, and a layout of the rest.
    """
    paths = list_paths(rows, cols)
    sets = 1 << rows * cols
    layouts = np.zeros((TABLED_CELLS // 2 + 1, sets), np.int64)
    layouts[0, 0] = 1
    allowed = (paths[LENGTH] >= shortest) & (paths[LENGTH] <= longest)
    shapes, directed = np.unique(paths[COVERS, allowed], return_counts=True)
    for lowest in reversed(range(rows * cols)):
        later = np.arange(0, sets, 2 << lowest)
        later = later[layouts[:-1, later].any(axis=0)]
        here = shapes & -shapes == 1 << lowest
        for shape, routes in zip(shapes[here], directed[here] // 2):
            rests = later[later & shape == 0]
            layouts[1:, rests | shape] += routes * layouts[:-1, rests]
    return layouts


def look_up_layout(free: int, tables: Tables, shortest: int, planted: np.ndarray, rng: Rng) -> bool:
    """Write to `planted` a random layout that survives the cull. Returns whether there is one."""
    paths, plantable = tables.paths, tables.plantable
    if plantable[len(planted), free] == 0:
        return False
    for i in range(len(planted)):
        # A path through the lowest free cell holds a ticket for each layout of the cells that it leaves.
        # Short paths come first, so the tickets run out before the culled ones.
        ticket = rng.below(2 * plantable[len(planted) - i, free])
        path = paths[LOWEST_FROM, lowest_cell(free)] - 1
        while ticket >= 0:
            path += 1
            if paths[COVERS, path] & ~free == 0 and paths[LENGTH, path] >= shortest:
                ticket -= plantable[len(planted) - i - 1, free ^ paths[COVERS, path]]
        planted[i] = paths[ROUTE, path]
        free ^= paths[COVERS, path]
    return True
