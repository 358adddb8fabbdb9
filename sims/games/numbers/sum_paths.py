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

With a `tier`, the bot first plays each puzzle 100 times without hints, and its mean moves are the puzzle's
`rating`. Under 8 is `easy`, over 20 is `hard`, and the rest are `medium`. Boards are drawn until the tier is
met. With a `deal`, hints are still drawn for each trial.

A grid of more than 16 cells has millions of layouts. There, one is planted by random growth and re-linking,
and the solver stops counting at `max_solutions`.

Left out: the time it takes a person to spot a path: the bots see them all at once.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games._deal import Deal, dealer
from steelyard.sims.games.numbers._path_bot import play
from steelyard.sims.games.numbers._path_drawing import draw_cell_hint, draw_path, draw_puzzle, draw_solution
from steelyard.sims.games.numbers._path_sampler import grow_layout
from steelyard.sims.games.numbers._path_solver import (
    CELLS,
    MARK,
    Puzzle,
    fitting_paths,
    mark_of,
    path_total,
    solve,
    tally_of,
)
from steelyard.sims.games.numbers._path_table import Tables, build_tables, look_up_layout
from steelyard.sims.games.numbers._routes import (
    MAX_CELLS,
    cell_after,
    cells_of,
    first_cell,
    length_of,
    reverse_route,
)

MAX_TARGETS = MAX_CELLS // 2
MAX_MULTIPLIERS = 16  # more could take a total past 64 bits
RATING_PLAYS = 100
EASY_BELOW, HARD_ABOVE = 8, 20


class SumPaths(NamedTuple):
    rows: Annotated[int, Range(1, MAX_CELLS), "of the grid, which has at most 25 cells"] = 4
    cols: Annotated[int, Range(1, MAX_CELLS), "of the grid"] = 4
    targets: Annotated[int, Range(1, MAX_TARGETS), "paths in a solution"] = 4
    min_length: Annotated[int, Range(2, MAX_CELLS), "fewest cells in a path"] = 2
    max_value: Annotated[int, Range(1, 1_000_000), "the largest number in a cell"] = 9
    holes: Annotated[int, Range(0, MAX_CELLS), "cells removed"] = 0
    negatives: Annotated[int, Range(0, MAX_CELLS), "cells whose number is negative"] = 0
    multipliers: Annotated[int, Range(0, MAX_MULTIPLIERS), "cells that double or triple the total"] = 0
    generator: Annotated[Literal["solution_first", "random"], "how targets are made"] = "solution_first"
    cull_share: Annotated[float, Range(0, 1), "most of the open cells that a planted path may take"] = 0.5
    max_draws: Annotated[int, Range(1, 100_000), "boards drawn before the generator gives up"] = 200
    hints: Annotated[int, Range(0, MAX_CELLS), "given before play"] = 0
    hint_kind: Annotated[Literal["cell", "path"], "what a hint shows"] = "cell"
    max_moves: Annotated[int, Range(1, 1_000_000), Assumption(), "paths drawn before giving up"] = 50
    policy: Annotated[Literal["random", "careful"], "how to choose a path"] = "careful"
    tier: Annotated[Literal["any", "easy", "medium", "hard"], "the difficulty to generate"] = "any"
    prune: Annotated[bool, "the solver drops a walk whose total can only stay too high"] = True
    max_solutions: Annotated[int, Range(1), "where the solver stops, on a grid of over 16 cells"] = 2
    deal: Deal = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "solved within max_moves"]
    moves: Annotated[int, "paths drawn, the measure of difficulty; max_moves in a lost game"]
    generated: Annotated[bool, "a solvable puzzle was found; if not, win, moves and solutions are 0"]
    draws: Annotated[int, "boards drawn"]
    solutions: Annotated[int, "layouts that solve the puzzle, culled ones included, hints aside"]
    solver_nodes: Annotated[int, "walks and partial layouts that the solver looked at, over all draws"]
    longest_path: Annotated[int, "cells in the longest path of the printed solution"]
    two_cell_paths: Annotated[int, "its paths of only two cells"]
    rating: Annotated[float | None, "mean moves over 100 plays; needs a `tier`"]


class Level(NamedTuple):
    """What the generator makes. It has no solutions if the generator gave up."""

    puzzle: Puzzle
    solution: np.ndarray  # [target]: a route
    fitting: np.ndarray
    draws: int
    solutions: int
    solver_nodes: int
    rating: float


class Box(NamedTuple):
    tables: Tables
    dealt: Level  # that of `deal`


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


def longest_planted(p: SumPaths) -> int:
    return math.floor(p.cull_share * (p.rows * p.cols - p.holes) + 1e-9)


def prepare(p: SumPaths) -> Box:
    tables = build_tables(p.rows, p.cols, p.min_length, longest_planted(p))
    if not p.deal:
        return Box(tables, give_up(p, draw_board(p, Rng()), 0))
    puzzle, solution, fitting, draws, solutions, nodes, rating = generate(p, dealer(p.deal), tables)
    puzzle = puzzle._replace(open_cells=int(puzzle.open_cells))
    return Box(tables, Level(puzzle, solution, fitting, draws, solutions, nodes, rating))


@model(check=check, prepare=prepare)
def sum_paths(p: SumPaths, rng: Rng, box: Box) -> Outcome:
    level = box.dealt if p.deal else generate(p, rng, box.tables)
    puzzle, solution, fitting, draws, solutions, nodes, rating = level
    if solutions == 0:
        log("no solvable puzzle in {} draws" if p.tier == "any" else "no such puzzle in {} draws", draws)
        return Outcome(False, 0, False, draws, 0, nodes, 0, 0, None)
    log(draw_puzzle, puzzle)
    fitting = fitting.copy()  # hints change it
    free, unmet = give_hints(p, rng, puzzle, fitting, solution)
    wins, moves = play(puzzle, fitting, free, unmet, p.policy == "careful", p.max_moves, 1, rng)
    win = wins == 1
    log("solved in {} moves" if win else "not solved in {} moves", moves)
    log(draw_solution, puzzle, solution)
    longest = pairs = 0
    for route in solution:
        longest, pairs = max(longest, length_of(route)), pairs + int(length_of(route) == 2)
    return Outcome(
        win, moves, True, draws, solutions, nodes, longest, pairs, None if p.tier == "any" else rating
    )


def generate(p: SumPaths, rng: Rng, tables: Tables) -> Level:
    planted, answer = np.zeros(p.targets, np.int64), np.zeros(p.targets, np.int64)
    plants = p.generator == "solution_first"
    draws = nodes = 0
    while True:
        draws += 1
        puzzle = draw_board(p, rng)
        if plant(p, rng, tables, puzzle, planted) if plants else cut_sum(rng, puzzle):
            fitting, walks = fitting_paths(puzzle, tables.beside, p.min_length, p.prune)
            solutions, laid = solve(puzzle, tables, fitting, p.multipliers > 0, p.max_solutions, answer)
            nodes += walks + laid
            if plants and solutions == 0:
                raise RuntimeError("the solver missed the planted solution")
            rating = rate(p, rng, puzzle, fitting) if solutions > 0 and p.tier != "any" else 0.0
            if solutions > 0 and is_of_tier(p, rating):
                return Level(puzzle, planted if plants else answer, fitting, draws, solutions, nodes, rating)
        if draws == p.max_draws:
            return give_up(p, puzzle, nodes)


def give_up(p: SumPaths, puzzle: Puzzle, nodes: int) -> Level:
    return Level(puzzle, np.zeros(0, np.int64), np.zeros((0, 3), np.int64), p.max_draws, 0, nodes, 0.0)


def rate(p: SumPaths, rng: Rng, puzzle: Puzzle, fitting: np.ndarray) -> float:
    free, unmet = puzzle.open_cells, tally_of(puzzle.targets)
    _, moves = play(puzzle, fitting, free, unmet, p.policy == "careful", p.max_moves, RATING_PLAYS, rng)
    return moves / RATING_PLAYS


def is_of_tier(p: SumPaths, rating: float) -> bool:
    if rating < EASY_BELOW:
        return p.tier in ("any", "easy")
    return p.tier == "hard" if rating > HARD_ABOVE else p.tier == "medium"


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
    return Puzzle(open_cells, times, plus, np.zeros(p.targets, np.int64), p.cols)


def plant(p: SumPaths, rng: Rng, tables: Tables, puzzle: Puzzle, planted: np.ndarray) -> bool:
    """Draw a layout that survives the cull, each as likely as any other, and set the targets from it."""
    if len(tables.plantable):
        found = look_up_layout(puzzle.open_cells, tables, p.min_length, planted, rng)
    else:
        found = grow_layout(puzzle.open_cells, tables.beside, p.min_length, longest_planted(p), planted, rng)
        for i in range(p.targets if found else 0):
            planted[i] = reverse_route(planted[i], p.cols) if rng.chance(0.5) else planted[i]
    for i in range(p.targets if found else 0):
        puzzle.targets[i] = path_total(puzzle, planted[i])
    return found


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
    p: SumPaths, rng: Rng, puzzle: Puzzle, fitting: np.ndarray, planted: np.ndarray
) -> tuple[int, int]:
    """The free cells and unmet targets that the hints leave. A path that defies a hint loses its mark."""
    free, unmet = puzzle.open_cells, tally_of(puzzle.targets)
    if p.generator == "random":
        return free, unmet
    hints_left = p.hints
    candidates = p.targets if p.hint_kind == "path" else p.rows * p.cols - p.holes
    for i in range(p.targets):
        path, mark = planted[i], mark_of(puzzle.targets, puzzle.targets[i])
        cell = first_cell(path)
        for place in range(1 if p.hint_kind == "path" else length_of(path)):
            # Taking each candidate with this chance picks an even sample, in one pass.
            chosen = rng.below(candidates) < hints_left
            candidates -= 1
            hints_left -= chosen
            if chosen and p.hint_kind == "path":
                free ^= cells_of(path, p.cols)
                unmet -= mark
                log(draw_path, "hint", puzzle, path)
            elif chosen:
                for row in range(len(fitting)):
                    if fitting[row, CELLS] >> cell & 1 and fitting[row, MARK] != mark:
                        fitting[row, MARK] = 0
                log(draw_cell_hint, p.cols, cell, puzzle.targets[i])
            cell = cell_after(path, place, cell, p.cols)
    return free, unmet
