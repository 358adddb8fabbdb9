"""The exact solver of `sum_paths`.

Targets can repeat, so a collection of them is a *tally*: an int with four bits for each distinct target,
which count its copies. A path's *mark* is the tally of the one target that it meets.
"""

from typing import NamedTuple

import numpy as np

from steelyard.sims.games.numbers._path_table import (
    COVERS,
    LAST,
    LENGTH,
    LOWEST,
    MAX_CELLS,
    REVERSE,
    SKIP,
    STEPS,
    Tables,
    lowest_cell,
)

PATH, CELLS, MARK = range(3)  # the columns of a list of fitting paths


class Puzzle(NamedTuple):
    """Stepping on a cell turns a path's total into `total * times[cell] + plus[cell]`."""

    open_cells: int
    times: np.ndarray
    plus: np.ndarray
    targets: np.ndarray


def path_total(puzzle: Puzzle, paths: np.ndarray, path: int) -> int:
    total = 0
    for step in range(paths[LENGTH, path]):
        cell = paths[STEPS + step, path]
        total = total * puzzle.times[cell] + puzzle.plus[cell]
    return total


def mark_of(targets: np.ndarray, total: int) -> int:
    """0 if `total` is no target."""
    for i in range(len(targets)):
        if targets[i] == total:
            return 1 << 4 * i
    return 0


def tally_of(targets: np.ndarray) -> int:
    tally = 0
    for i in range(len(targets)):
        tally += mark_of(targets, targets[i])
    return tally


def fits(cells: int, mark: int, free: int, unmet: int) -> bool:
    return cells & ~free == 0 and unmet & 15 * mark != 0


def fitting_paths(puzzle: Puzzle, paths: np.ndarray, min_length: int) -> np.ndarray:
    """A row for each path that fits the empty board."""
    open_cells, times, plus, targets = puzzle
    negatives = ceiling = 0
    for cell in range(len(plus)):
        if plus[cell] < 0:
            negatives |= 1 << cell
    for i in range(len(targets)):
        ceiling = max(ceiling, targets[i])
    fitting = np.empty((paths.shape[1], 3), np.int64)
    totals = np.zeros(MAX_CELLS + 1, np.int64)  # [n]: of the first n steps of the path in hand
    path = found = 0
    while path < paths.shape[1]:
        cells, length = paths[COVERS, path], paths[LENGTH, path]
        cell = paths[LAST, path]
        total = totals[length] = totals[length - 1] * times[cell] + plus[cell]
        # A positive total can only fall on a negative cell.
        if cells & ~open_cells or (total > ceiling and negatives & ~cells == 0):
            path = paths[SKIP, path]
            continue
        mark = mark_of(targets, total)
        if mark and length >= min_length:
            fitting[found, PATH], fitting[found, CELLS], fitting[found, MARK] = path, cells, mark
            found += 1
        path += 1
    return fitting[:found]


def solve(puzzle: Puzzle, tables: Tables, fitting: np.ndarray, directed: bool, answer: np.ndarray) -> int:
    """Count the layouts that solve the puzzle, and write the paths of the first to `answer`.

    `directed` says that a path's total may depend on its direction.
    """
    paths, count = tables.paths, len(puzzle.targets)
    # Only a path's lowest cell offers it, and only in one direction if both meet the same target.
    offers = np.empty((MAX_CELLS, len(fitting)), np.int64)
    offered = np.zeros(MAX_CELLS, np.int64)
    turned = np.zeros(len(fitting), np.int64)  # the mark of the reverse path
    for row in range(len(fitting)):
        path, reverse = fitting[row, PATH], paths[REVERSE, fitting[row, PATH]]
        turned[row] = fitting[row, MARK]
        if directed:
            turned[row] = mark_of(puzzle.targets, path_total(puzzle, paths, reverse))
        if path < reverse or turned[row] != fitting[row, MARK]:
            cell = paths[LOWEST, path]
            offers[cell, offered[cell]] = row
            offered[cell] += 1

    chosen, tried = np.zeros(count, np.int64), np.zeros(count, np.int64)
    free, unmet = puzzle.open_cells, tally_of(puzzle.targets)
    depth = solutions = 0
    while depth >= 0:
        cell, found = lowest_cell(free), -1
        for i in range(tried[depth], offered[cell]):
            row = offers[cell, i]
            cells = fitting[row, CELLS]
            if (
                fits(cells, fitting[row, MARK], free, unmet)
                and tables.splittable[count - depth - 1, free ^ cells]
            ):
                found, tried[depth] = row, i + 1
                break
        if found < 0:
            depth -= 1
            if depth >= 0:
                free ^= fitting[chosen[depth], CELLS]
                unmet += fitting[chosen[depth], MARK]
            continue
        chosen[depth] = found
        if depth < count - 1:
            free ^= fitting[found, CELLS]
            unmet -= fitting[found, MARK]
            depth += 1
            tried[depth] = 0
        elif not directed or stands_for_layout(fitting, turned, chosen):
            if solutions == 0:
                for i in range(count):
                    answer[i] = fitting[chosen[i], PATH]
            solutions += 1
    return solutions


def stands_for_layout(fitting: np.ndarray, turned: np.ndarray, chosen: np.ndarray) -> bool:
    """Turning some paths round may solve the puzzle again. Only the way with the lowest marks is counted."""
    for subset in range(1, 1 << len(chosen)):
        change = first_change = 0
        for i in range(len(chosen)):
            if subset >> i & 1:
                change += turned[chosen[i]] - fitting[chosen[i], MARK]
                first_change = first_change or change
        if change == 0 and first_change < 0:
            return False
    return True
