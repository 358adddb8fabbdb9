"""The best play of `flood`: exact on a small board, and a beam search on a larger one.

A *position* is an array by cell, inside the board's frame. It holds the number of the move that took the
cell, or one of the marks below. So a full board is also the record of how it was filled.
"""

from typing import NamedTuple

import numpy as np

from steelyard.sims import Rng

UNREACHED, SHORE, OPENING = -2, -1, 0  # the shore is every cell that one move could take
EXACT_SIZE, EXACT_COLORS = 8, 8
MOST_COLORS = 60  # a set of colours is the bits of one number
BEAM_WIDTH = 200


class Puzzle(NamedTuple):
    cells: np.ndarray  # by cell: its colour, or a negative number in the frame
    width: int
    colors: int
    whole_regions: bool
    keys: np.ndarray  # by cell. Their sum over a territory tells it from others, and ranks it
    stack: np.ndarray  # scratch space


def cell_keys(size: int, exact: bool) -> np.ndarray:
    """An exact search gives each cell but the corner a bit. A beam counts cells, and adds a random tag."""
    if exact:
        keys = np.array([1 << cell >> 1 for cell in range(size * size)], np.int64)
    else:
        keys = np.array([(1 << 45) + Rng(cell).below(1 << 28) for cell in range(size * size)], np.int64)
    return np.pad(keys.reshape(size, size), 1).ravel()


def best_plan(puzzle: Puzzle, start: np.ndarray, exact: bool) -> np.ndarray:
    """The colours to name, in order.

    The exact search allows one more move at a time, and drops each position that cannot finish within that
    many. So it visits the positions that A* would. The beam keeps the largest territories after each move.
    """
    limit = moves_needed(puzzle, start) if exact else len(start)
    while True:
        positions, moves = [start], 0
        while positions:
            for position in positions:
                if is_full(position):
                    return read_plan(puzzle, position, moves)
            moves += 1
            positions = advance(puzzle, positions, moves, limit, exact)
        limit += 1


def advance(
    puzzle: Puzzle, positions: list[np.ndarray], move: int, limit: int, exact: bool
) -> list[np.ndarray]:
    """The distinct positions that are worth keeping after one more move."""
    cells, colors, keys = puzzle.cells, puzzle.colors, puzzle.keys
    ranks = np.zeros(len(positions) * colors, np.int64)  # by position and colour; 0 if it takes nothing
    for parent in range(len(positions)):
        position, territory = positions[parent], 0
        for cell in range(len(position)):
            if position[cell] == SHORE:
                ranks[parent * colors + cells[cell]] -= keys[cell]
            elif position[cell] > OPENING:
                territory += keys[cell]
        for choice in range(parent * colors, (parent + 1) * colors):
            ranks[choice] -= territory if ranks[choice] else 0
    kept: list[np.ndarray] = []
    previous = 0
    for choice in np.argsort(ranks, kind="stable"):
        if ranks[choice] == 0 or (len(kept) == BEAM_WIDTH and not exact):
            break
        if ranks[choice] != previous:
            previous = ranks[choice]
            position = positions[choice // colors].copy()
            take(puzzle, position, 1 << choice % colors, move)
            if not exact or move + moves_needed(puzzle, position) <= limit:
                kept.append(position)
    return kept


def take(puzzle: Puzzle, position: np.ndarray, named: int, move: int) -> None:
    """Take the shore of each colour in the set `named`, and mark the new shore."""
    cells, width, _, whole_regions, _, stack = puzzle
    waiting = 0
    for cell in range(len(position)):
        if position[cell] == SHORE and named >> cells[cell] & 1:
            position[cell], stack[waiting] = move, cell
            waiting += 1
    while waiting:
        waiting -= 1
        cell = stack[waiting]
        for step in (-width, -1, 1, width):
            beside = cell + step
            if position[beside] == UNREACHED and (position[cell] == move or cells[beside] == cells[cell]):
                position[beside], stack[waiting] = SHORE, beside
                waiting += int(whole_regions)


def moves_needed(puzzle: Puzzle, start: np.ndarray) -> int:
    """A lower bound: the moves of a player who may name every colour at once, except to finish one off."""
    cells, position, moves = puzzle.cells, start.copy(), 0
    while True:
        on_shore = beyond = 0
        for cell in range(len(position)):
            if position[cell] == SHORE:
                on_shore |= 1 << cells[cell]
            elif position[cell] == UNREACHED:
                beyond |= 1 << cells[cell]
        if on_shore == 0:
            return moves
        finished = on_shore & ~beyond
        moves += 1
        take(puzzle, position, finished & -finished if finished else on_shore, moves)


def is_full(position: np.ndarray) -> bool:
    return all(mark != SHORE for mark in position)


def read_plan(puzzle: Puzzle, position: np.ndarray, moves: int) -> np.ndarray:
    plan = np.zeros(moves, np.int64)
    for cell in range(len(position)):
        if position[cell] > OPENING:
            plan[position[cell] - 1] = puzzle.cells[cell]
    return plan
