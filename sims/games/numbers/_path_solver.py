"""The exact solver of `sum_paths`.

Targets can repeat, so a collection of them is a *tally*: an int with four bits for each distinct target,
which count its copies. A path's *mark* is the tally of the one target that it meets.
"""

from typing import NamedTuple

import numpy as np

from steelyard.sims.games.numbers._path_table import Tables
from steelyard.sims.games.numbers._routes import (
    MAX_CELLS,
    cell_after,
    extend_route,
    first_cell,
    length_of,
    lowest_cell,
    reverse_route,
    start_route,
)

PATH, CELLS, MARK = range(3)  # the columns of a list of fitting paths: a route, its set of cells, its mark


class Puzzle(NamedTuple):
    """Stepping on a cell turns a path's total into `total * times[cell] + plus[cell]`."""

    open_cells: int
    times: np.ndarray
    plus: np.ndarray
    targets: np.ndarray
    cols: int


def path_total(puzzle: Puzzle, route: int) -> int:
    total, cell = 0, first_cell(route)
    for place in range(length_of(route)):
        total = total * puzzle.times[cell] + puzzle.plus[cell]
        cell = cell_after(route, place, cell, puzzle.cols)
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


def fitting_paths(puzzle: Puzzle, beside: np.ndarray, min_length: int, prune: bool) -> tuple[np.ndarray, int]:
    """A row for each path that fits the empty board, and the number of walks that it took to find them."""
    open_cells, times, plus, targets, _ = puzzle
    negatives = ceiling = 0
    for cell in range(len(plus)):
        if plus[cell] < 0:
            negatives |= 1 << cell
    for i in range(len(targets)):
        ceiling = max(ceiling, targets[i])
    fitting = np.empty((4096, 3), np.int64)
    waiting = np.empty((4 * MAX_CELLS, 4), np.int64)  # walks to go on from: route, cells, last cell, total
    found = walks = count = 0
    for cell in range(len(plus) - 1, -1, -1):
        waiting[count, 0], waiting[count, 1] = start_route(cell), 1 << cell
        waiting[count, 2], waiting[count, 3] = cell, plus[cell]
        count += open_cells >> cell & 1
    while count:
        count -= 1
        route, cells, last, total = waiting[count, 0], waiting[count, 1], waiting[count, 2], waiting[count, 3]
        walks += 1
        if prune and total > ceiling and negatives & ~cells == 0:  # only a negative cell could lower it
            continue
        mark = mark_of(targets, total)
        if mark and length_of(route) >= min_length:
            fitting = fitting if found < len(fitting) else doubled(fitting)
            fitting[found, PATH], fitting[found, CELLS], fitting[found, MARK] = route, cells, mark
            found += 1
        for direction in range(3, -1, -1):
            cell = beside[last, direction]
            if cell >= 0 and (open_cells ^ cells) >> cell & 1:
                waiting[count, 0], waiting[count, 1] = extend_route(route, direction), cells | 1 << cell
                waiting[count, 2], waiting[count, 3] = cell, total * times[cell] + plus[cell]
                count += 1
    return fitting[:found], walks


def doubled(rows: np.ndarray) -> np.ndarray:
    larger = np.empty((2 * len(rows), 3), np.int64)
    for row in range(len(rows)):
        for column in range(3):
            larger[row, column] = rows[row, column]
    return larger


def may_split(free: int, paths: int, beside: np.ndarray) -> bool:
    """Without a table: whether the free cells lie in at most `paths` patches, none of them a lone cell."""
    if paths == 0 or free == 0:
        return paths == 0 and free == 0
    while free and paths:
        edge, size = free & -free, 0
        while edge:
            cell = lowest_cell(edge)
            free, edge, size = free ^ 1 << cell, edge ^ 1 << cell, size + 1
            for direction in range(4):
                if beside[cell, direction] >= 0:
                    edge |= free & 1 << int(beside[cell, direction])
        if size == 1:
            return False
        paths -= 1
    return free == 0


def solve(
    puzzle: Puzzle, tables: Tables, fitting: np.ndarray, directed: bool, enough: int, answer: np.ndarray
) -> tuple[int, int]:
    """Count the layouts that solve the puzzle, and write the routes of the first to `answer`.

    `directed` says that a path's total may depend on its direction. Without tables, the count stops at
    `enough`. Also returns how many paths the search laid.
    """
    beside, splittable, count = tables.beside, tables.splittable, len(puzzle.targets)
    # Only a path's lowest cell offers it, and only in one direction if both meet the same target.
    offers = np.empty((len(beside), len(fitting)), np.int64)
    offered = np.zeros(len(beside), np.int64)
    turned = np.zeros(len(fitting), np.int64)  # the mark of the reverse path
    for row in range(len(fitting)):
        route = fitting[row, PATH]
        reverse = reverse_route(route, puzzle.cols)
        turned[row] = fitting[row, MARK]
        if directed:
            turned[row] = mark_of(puzzle.targets, path_total(puzzle, reverse))
        if first_cell(route) < first_cell(reverse) or turned[row] != fitting[row, MARK]:
            cell = lowest_cell(fitting[row, CELLS])
            offers[cell, offered[cell]] = row
            offered[cell] += 1

    chosen, tried = np.zeros(count, np.int64), np.zeros(count, np.int64)
    free, unmet = puzzle.open_cells, tally_of(puzzle.targets)
    depth = solutions = laid = 0
    while depth >= 0 and (solutions < enough or len(splittable) > 0):
        cell, found, left = lowest_cell(free), -1, count - depth - 1
        for i in range(tried[depth], offered[cell]):
            row = offers[cell, i]
            cells = fitting[row, CELLS]
            if fits(cells, fitting[row, MARK], free, unmet) and (
                splittable[left, free ^ cells] if len(splittable) else may_split(free ^ cells, left, beside)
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
        laid += 1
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
    return solutions, laid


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
