"""The players of `sum_paths`."""

import numpy as np

from steelyard.sims import Rng, log
from steelyard.sims.games.numbers._path_drawing import draw_path
from steelyard.sims.games.numbers._path_solver import CELLS, MARK, PATH, Puzzle, fits
from steelyard.sims.games.numbers._routes import MAX_CELLS


def play(
    puzzle: Puzzle,
    fitting: np.ndarray,
    free: int,
    unmet: int,
    careful: bool,
    max_moves: int,
    plays: int,
    rng: Rng,
) -> tuple[int, int]:
    """Let the bot play the puzzle `plays` times. Returns its wins and moves. A lone play is narrated."""
    levels = len(puzzle.targets) + 1
    drawn = np.zeros(levels, np.int64)  # [depth]: a row of `fitting`
    open_rows = np.empty((levels + 1, len(fitting)), np.int64)  # [depth + 1]: rows that fit there; first all
    options = np.empty((levels, len(fitting)), np.int64)  # [depth]: rows that are still to be tried
    still_open, left = np.zeros(levels + 1, np.int64), np.zeros(levels, np.int64)  # how many those are
    for row in range(len(fitting)):
        open_rows[0, row] = row
    still_open[0] = len(fitting)
    openings = left[0] = list_options(careful, fitting, free, unmet, open_rows, still_open, 0, options[0])
    wins = all_moves = 0
    start = free, unmet
    for _ in range(plays):
        free, unmet = start
        left[0] = openings
        depth = moves = 0
        while (free or unmet) and moves < max_moves:
            while left[depth] == 0:
                depth -= 1
                free ^= fitting[drawn[depth], CELLS]
                unmet += fitting[drawn[depth], MARK]
                if not careful and depth > 0:
                    left[depth] = 0  # it erases all the way back
                if plays == 1:
                    log(draw_path, "  erases", puzzle, fitting[drawn[depth], PATH])
            pick = rng.below(left[depth])
            row = drawn[depth] = options[depth, pick]
            if careful:
                left[depth] -= 1
                options[depth, pick], options[depth, left[depth]] = options[depth, left[depth]], row
            free ^= fitting[row, CELLS]
            unmet -= fitting[row, MARK]
            moves += 1
            depth += 1
            if plays == 1:
                log(draw_path, f"move {moves}", puzzle, fitting[row, PATH])
            left[depth] = list_options(
                careful, fitting, free, unmet, open_rows, still_open, depth, options[depth]
            )
        wins += int(free == 0 and unmet == 0)
        all_moves += moves
    return wins, all_moves


def list_options(
    careful: bool,
    fitting: np.ndarray,
    free: int,
    unmet: int,
    open_rows: np.ndarray,
    still_open: np.ndarray,
    depth: int,
    options: np.ndarray,
) -> int:
    """Note the rows that fit at `depth`. Write those that the bot chooses among to `options`; count them."""
    count = 0
    for row in open_rows[depth, : still_open[depth]]:
        if fits(fitting[row, CELLS], fitting[row, MARK], free, unmet):
            options[count] = open_rows[depth + 1, count] = row
            count += 1
    still_open[depth + 1] = count
    if not careful:
        return count
    tightest, fewest = 0, count + 1
    for cell in range(MAX_CELLS):
        if free >> cell & 1 and fewest > 0:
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
