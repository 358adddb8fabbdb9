"""The lookup tables of `sum_paths`: every path of a grid, and the number of layouts of every set of cells.

A set of cells is an int, with a bit for each cell in scan order. Layouts are counted, not listed. That is
enough to draw one evenly, and one table then serves every pattern of holes.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

MAX_CELLS = 16
MAX_TARGETS = MAX_CELLS // 2

# The rows of `paths`, which has a column for every directed walk, single cells included. Each walk is
# followed by those that continue it. One array compiles in much less time than a tuple of many.
LENGTH = 0
COVERS = 1  # the set of its cells
LOWEST = 2  # the first of them in scan order
LAST = 3  # the cell that it ends on
SKIP = 4  # the next path that does not continue it
REVERSE = 5  # the same path walked the other way
BY_LOWEST = 6  # the paths in order of lowest cell, then of length
LOWEST_FROM = 7  # in a cell's column: where its paths begin in BY_LOWEST
STEPS = 8  # from here on, the cells in the order walked


class Tables(NamedTuple):
    paths: np.ndarray
    splittable: np.ndarray  # [k, set]: it has a layout of k paths
    plantable: np.ndarray  # [k, set]: how many such layouts survive the cull


def build_tables(rows: int, cols: int, min_length: int, longest_planted: int) -> Tables:
    return Tables(
        list_paths(rows, cols),
        count_layouts(rows, cols, min_length, rows * cols) > 0,
        count_layouts(rows, cols, min_length, longest_planted),
    )


@lru_cache(maxsize=8)
def list_paths(rows: int, cols: int) -> np.ndarray:
    grid = range(rows * cols)
    beside = [[b for b in grid if abs(a // cols - b // cols) + abs(a % cols - b % cols) == 1] for a in grid]
    walks: list[tuple[int, ...]] = []
    covered: list[int] = []
    skip: list[int] = []

    def extend(walk: tuple[int, ...], cells: int) -> None:
        number = len(walks)
        walks.append(walk)
        covered.append(cells)
        skip.append(0)
        for cell in beside[walk[-1]]:
            if not cells >> cell & 1:
                extend((*walk, cell), cells | 1 << cell)
        skip[number] = len(walks)

    for cell in grid:
        extend((cell,), 1 << cell)
    numbers = {walk: number for number, walk in enumerate(walks)}
    paths = np.zeros((STEPS + MAX_CELLS, len(walks)), np.int64)
    paths[LENGTH] = [len(walk) for walk in walks]
    paths[COVERS] = covered
    paths[LOWEST] = [min(walk) for walk in walks]
    paths[LAST] = [walk[-1] for walk in walks]
    paths[SKIP] = skip
    paths[REVERSE] = [numbers[walk[::-1]] for walk in walks]
    paths[BY_LOWEST] = np.lexsort((paths[LENGTH], paths[LOWEST]))
    paths[LOWEST_FROM, : len(grid)] = np.searchsorted(np.sort(paths[LOWEST]), grid)
    paths[STEPS:].T[:] = [walk + (0,) * (MAX_CELLS - len(walk)) for walk in walks]
    return paths


@lru_cache(maxsize=8)
def count_layouts(rows: int, cols: int, shortest: int, longest: int) -> np.ndarray:
    """[k, set]: the ways to split the set into k paths of these lengths, without direction or order.

    A layout is the path through the set's lowest cell, and a layout of the rest.
    """
    paths = list_paths(rows, cols)
    sets = 1 << rows * cols
    layouts = np.zeros((MAX_TARGETS + 1, sets), np.int64)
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


def lowest_cell(cells: int) -> int:
    cell = 0
    while not cells >> cell & 1:
        cell += 1
    return cell
