"""Which generator makes solvable puzzles cheaply, and how do target count, special cells, culling and hints
change the difficulty?

The player covers every open cell of a grid once, with one path for each target. A path steps between cells
that share a side, and has `min_length` cells or more. Its total starts at 0: a number adds to it, and a
multiplier (x2 or x3) multiplies it. Each path's total must equal its target. A layout is one way to split
the open cells into paths, whatever their order and direction.

A board is drawn again, up to `max_draws` times, until its puzzle can be solved. `solution_first` plants a
random layout in which no path takes more than `cull_share` of the open cells, and reads the targets off it.
`random` cuts the sum of the numbers into random positive targets, and has no cull and no hints. An exact
solver checks every puzzle. A `cell` hint tells which target a cell's planted path makes, and a `path` hint
draws a planted path for good.

A path fits if its cells are free and it makes an unmet target. Drawing one is a move, and erasing is free.
`careful` takes the free cell with the fewest fitting paths, tries those in random order, and backs up from
a dead end. `random` draws any path that fits, and starts again when none does.

Left out: grids of more than 16 cells (5x5 has millions of layouts), and the time it takes a person to spot
a path: the bots see them all at once.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.numbers._path_drawing import draw_cell_hint, draw_path, draw_puzzle, draw_solution
from steelyard.sims.games.numbers._path_solver import (
    CELLS,
    MARK,
    PATH,
    Puzzle,
    fits,
    fitting_paths,
    mark_of,
    path_total,
    solve,
    tally_of,
)
from steelyard.sims.games.numbers._path_table import (
    BY_LOWEST,
    COVERS,
    LENGTH,
    LOWEST_FROM,
    MAX_CELLS,
    MAX_TARGETS,
    STEPS,
    Tables,
    build_tables,
    lowest_cell,
)


class SumPaths(NamedTuple):
    rows: Annotated[int, Range(1, MAX_CELLS), "of the grid, which has at most 16 cells"] = 4
    cols: Annotated[int, Range(1, MAX_CELLS), "of the grid"] = 4
    targets: Annotated[int, Range(1, MAX_TARGETS), "paths in a solution"] = 4
    min_length: Annotated[int, Range(2, MAX_CELLS), "fewest cells in a path"] = 2
    max_value: Annotated[int, Range(1, 1_000_000), "the largest number in a cell"] = 9
    holes: Annotated[int, Range(0, MAX_CELLS), "cells removed"] = 0
    negatives: Annotated[int, Range(0, MAX_CELLS), "cells whose number is negative"] = 0
    multipliers: Annotated[int, Range(0, MAX_CELLS), "cells that double or triple the total"] = 0
    generator: Annotated[Literal["solution_first", "random"], "how targets are made"] = "solution_first"
    cull_share: Annotated[float, Range(0, 1), "most of the open cells that a planted path may take"] = 0.5
    max_draws: Annotated[int, Range(1, 100_000), "boards drawn before the generator gives up"] = 200
    hints: Annotated[int, Range(0, MAX_CELLS), "given before play"] = 0
    hint_kind: Annotated[Literal["cell", "path"], "what a hint shows"] = "cell"
    max_moves: Annotated[int, Range(1, 1_000_000), Assumption(), "paths drawn before giving up"] = 50
    policy: Annotated[Literal["random", "careful"], "how to choose a path"] = "careful"


class Outcome(NamedTuple):
    win: Annotated[bool, "solved within max_moves"]
    moves: Annotated[int, "paths drawn, the measure of difficulty; max_moves in a lost game"]
    generated: Annotated[bool, "a solvable puzzle was found; if not, win, moves and solutions are 0"]
    draws: Annotated[int, "boards drawn"]
    solutions: Annotated[int, "layouts that solve the puzzle, culled ones included, hints aside"]


def check(p: SumPaths) -> None:
    cells = p.rows * p.cols
    if cells > MAX_CELLS:
        raise ValueError(
            f"{p.rows}x{p.cols} is {cells} cells, and the most is {MAX_CELLS}. Lower rows or cols"
        )
    if p.holes + p.targets * p.min_length > cells:
        raise ValueError(
            f"{p.targets} paths of {p.min_length} cells and {p.holes} holes do not fit in {cells} cells. "
            "Lower targets, min_length or holes"
        )
    open_cells = cells - p.holes
    if p.negatives + p.multipliers > open_cells:
        raise ValueError(f"negatives and multipliers outnumber the {open_cells} open cells. Lower them")
    most_hints = p.targets if p.hint_kind == "path" else open_cells
    if p.generator == "solution_first" and p.hints > most_hints:
        raise ValueError(f"hints ({p.hints}) is above the number of {p.hint_kind}s ({most_hints}). Lower it")


def prepare(p: SumPaths) -> Tables:
    longest_planted = math.floor(p.cull_share * (p.rows * p.cols - p.holes) + 1e-9)
    return build_tables(p.rows, p.cols, p.min_length, longest_planted)


@model(check=check, prepare=prepare)
def sum_paths(p: SumPaths, rng: Rng, tables: Tables) -> Outcome:
    planted, answer = np.zeros(p.targets, np.int64), np.zeros(p.targets, np.int64)
    for draws in range(1, p.max_draws + 1):
        puzzle = draw_board(p, rng)
        if p.generator == "solution_first":
            has_targets = plant(p, rng, tables, puzzle, planted)
        else:
            has_targets = cut_sum(rng, puzzle)
        if not has_targets:
            continue
        fitting = fitting_paths(puzzle, tables.paths, p.min_length)
        solutions = solve(puzzle, tables, fitting, p.multipliers > 0, answer)
        if solutions > 0:
            log(draw_puzzle, p.cols, puzzle)
            free, unmet = give_hints(p, rng, tables.paths, puzzle, fitting, planted)
            win, moves = play(p, rng, tables.paths, puzzle, fitting, free, unmet)
            log("solved in {} moves" if win else "not solved in {} moves", moves)
            log(draw_solution, p.cols, puzzle, tables.paths, answer if p.generator == "random" else planted)
            return Outcome(win, moves, True, draws, solutions)
        if p.generator == "solution_first":
            raise RuntimeError("the solver missed the planted solution")
    log("no solvable puzzle in {} draws", p.max_draws)
    return Outcome(False, 0, False, p.max_draws, 0)


def shuffled(rng: Rng, count: int) -> np.ndarray:
    order = np.zeros(count, np.int64)
    for i in range(count):
        j = rng.below(i + 1)
        order[i] = order[j]
        order[j] = i
    return order


def draw_board(p: SumPaths, rng: Rng) -> Puzzle:
    """A puzzle whose targets are still to be set."""
    size = p.rows * p.cols
    times, plus = np.zeros(size, np.int64), np.zeros(size, np.int64)
    order = shuffled(rng, size)
    open_cells = 0
    for i in range(size - p.holes):
        cell = order[i]
        open_cells |= 1 << cell
        if i < p.multipliers:
            times[cell] = rng.between(2, 3)
        else:
            times[cell] = 1
            plus[cell] = rng.between(1, p.max_value) * (-1 if i < p.multipliers + p.negatives else 1)
    return Puzzle(open_cells, times, plus, np.zeros(p.targets, np.int64))


def plant(p: SumPaths, rng: Rng, tables: Tables, puzzle: Puzzle, planted: np.ndarray) -> bool:
    """Draw a layout that survives the cull, each as likely as any other, and set the targets from it."""
    paths, free = tables.paths, puzzle.open_cells
    if tables.plantable[p.targets, free] == 0:
        return False
    for i in range(p.targets):
        # A path through the lowest free cell holds a ticket for each layout of the cells that it leaves.
        # Short paths come first, so the tickets run out before the culled ones.
        ticket = rng.below(2 * tables.plantable[p.targets - i, free])
        place = paths[LOWEST_FROM, lowest_cell(free)]
        while ticket >= 0:
            path = paths[BY_LOWEST, place]
            if paths[COVERS, path] & ~free == 0 and paths[LENGTH, path] >= p.min_length:
                ticket -= tables.plantable[p.targets - i - 1, free ^ paths[COVERS, path]]
            place += 1
        planted[i] = path
        puzzle.targets[i] = path_total(puzzle, paths, path)
        free ^= paths[COVERS, path]
    return True


def cut_sum(rng: Rng, puzzle: Puzzle) -> bool:
    """Cut the sum of the numbers into positive targets, at distinct random points."""
    targets = puzzle.targets
    whole = 0
    for cell in range(len(puzzle.plus)):
        whole += puzzle.plus[cell]
    if whole < len(targets):
        return False
    targets[0] = whole
    for parts in range(1, len(targets)):
        point, part = rng.between(1, whole - parts), 0  # a part of n has n - 1 points left to cut at
        while point >= targets[part]:
            point -= targets[part] - 1
            part += 1
        targets[parts] = targets[part] - point
        targets[part] = point
    return True


def give_hints(
    p: SumPaths, rng: Rng, paths: np.ndarray, puzzle: Puzzle, fitting: np.ndarray, planted: np.ndarray
) -> tuple[int, int]:
    """The free cells and unmet targets that the hints leave. A path that defies a hint loses its mark."""
    free, unmet = puzzle.open_cells, tally_of(puzzle.targets)
    if p.generator == "random":
        return free, unmet
    hints_left = p.hints
    candidates = p.targets if p.hint_kind == "path" else p.rows * p.cols - p.holes
    for i in range(p.targets):
        path, mark = planted[i], mark_of(puzzle.targets, puzzle.targets[i])
        for step in range(1 if p.hint_kind == "path" else paths[LENGTH, path]):
            # Taking each candidate with this chance picks an even sample, in one pass.
            chosen = rng.below(candidates) < hints_left
            candidates -= 1
            hints_left -= chosen
            if chosen and p.hint_kind == "path":
                free ^= paths[COVERS, path]
                unmet -= mark
                log(draw_path, "hint", p.cols, puzzle, paths, path)
            elif chosen:
                cell = int(paths[STEPS + step, path])
                for row in range(len(fitting)):
                    if fitting[row, CELLS] >> cell & 1 and fitting[row, MARK] != mark:
                        fitting[row, MARK] = 0
                log(draw_cell_hint, p.cols, cell, puzzle.targets[i])
    return free, unmet


def play(
    p: SumPaths, rng: Rng, paths: np.ndarray, puzzle: Puzzle, fitting: np.ndarray, free: int, unmet: int
) -> tuple[bool, int]:
    """Let the bot draw paths. Returns whether it won, and its moves."""
    drawn = np.zeros(p.targets + 1, np.int64)  # [depth]: a row of `fitting`
    options = np.empty((p.targets + 1, len(fitting)), np.int64)  # [depth]: rows that are still to be tried
    left = np.zeros(p.targets + 1, np.int64)  # [depth]: how many those are
    left[0] = list_options(p, fitting, free, unmet, options[0])
    depth = moves = 0
    while free or unmet:
        if moves == p.max_moves:
            return False, moves
        while left[depth] == 0:
            depth -= 1
            free ^= fitting[drawn[depth], CELLS]
            unmet += fitting[drawn[depth], MARK]
            if p.policy == "random" and depth > 0:
                left[depth] = 0  # it erases all the way back
            log(draw_path, "  erases", p.cols, puzzle, paths, fitting[drawn[depth], PATH])
        pick = rng.below(left[depth])
        row = drawn[depth] = options[depth, pick]
        if p.policy == "careful":
            left[depth] -= 1
            options[depth, pick] = options[depth, left[depth]]
        free ^= fitting[row, CELLS]
        unmet -= fitting[row, MARK]
        moves += 1
        depth += 1
        log(draw_path, f"move {moves}", p.cols, puzzle, paths, fitting[row, PATH])
        left[depth] = list_options(p, fitting, free, unmet, options[depth])
    return True, moves


def list_options(p: SumPaths, fitting: np.ndarray, free: int, unmet: int, options: np.ndarray) -> int:
    """Write the rows of the paths that the bot chooses among to `options`, and return how many they are."""
    count = 0
    for row in range(len(fitting)):
        if fits(fitting[row, CELLS], fitting[row, MARK], free, unmet):
            options[count] = row
            count += 1
    if p.policy == "random":
        return count
    tightest, fewest = 0, count + 1
    for cell in range(MAX_CELLS):
        if free >> cell & 1:
            through = 0
            for i in range(count):
                through += fitting[options[i], CELLS] >> cell & 1
            if through < fewest:
                tightest, fewest = cell, through
    kept = 0
    for i in range(count):
        if fitting[options[i], CELLS] >> tightest & 1:
            options[kept] = options[i]
            kept += 1
    return kept
