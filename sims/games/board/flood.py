"""Which move limit gives the intended win rate for a board size and a number of colours?

Every cell starts with a random colour. The player's territory is the patch of one colour in the top left
corner. A move names a colour, and the territory swallows each region of that colour along its edge, however
far the region runs. Play goes on until the board is full, so `moves` gives the win rate at any limit; the
game is won if it took no more than `move_limit`. With `absorb = "layer"` a move swallows only the cells that
touch the territory. That is a common bug in clones of the game, and this is what it costs.

Bots name only colours that gain a cell. `random` takes any of them and `greedy` the one that gains most.
`lookahead` tries every series of `depth` moves, scores it by the cells gained plus the moves left over if it
fills the board, plays the first move of the best, and plans afresh. Ties go to the lowest colour. With the
chance `lapse`, either of those two names a random colour instead.

`optimal` plays the shortest series of moves that a search finds. Up to size 8 and 8 colours the search is
exact. Beyond that it keeps the 200 largest territories after each move, and may miss a shorter series. With
`rate`, the same search also measures how far any other bot falls short.

Left out: wasted moves and undo.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games._deal import NOT_DEALT, Deal, dealer
from steelyard.sims.games.board._flood_solver import (
    EXACT_COLORS,
    EXACT_SIZE,
    MOST_COLORS,
    OPENING,
    SHORE,
    UNREACHED,
    Puzzle,
    best_plan,
    cell_keys,
)

REACHED = -1  # in `unreached`: a cell of the territory, of its shore, or of the frame round the board
MAX_SEARCH = 10**8
LARGEST_RATED = 50


class Flood(NamedTuple):
    size: Annotated[int, Range(1, 256), "cells along a side"] = 14
    colors: Annotated[int, Range(1, 100), "colours on the board"] = 6
    move_limit: Annotated[int, Range(0), "most moves that still win"] = 25
    depth: Annotated[int, Range(1, 4), "moves that lookahead plans"] = 2
    absorb: Annotated[Literal["region", "layer"], "whole regions, or only the cells that touch"] = "region"
    policy: Annotated[Literal["random", "greedy", "lookahead", "optimal"], "how it picks a colour"] = "greedy"
    lapse: Annotated[float, Range(0, 1), Assumption(), "chance of a careless move"] = 0.0
    rate: Annotated[bool, "also search for the best play, which is slow"] = False
    deal: Deal = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "the board was filled within the limit"]
    moves: Annotated[int, "moves to fill the board, past the limit if need be"]
    start_cells: Annotated[int, "size of the opening territory"]
    excess_moves: Annotated[int | None, "moves more than the best play found; needs `rate` or `optimal`"]
    winnable: Annotated[bool | None, "the best play found is within the limit; needs `rate` or `optimal`"]


class Box(NamedTuple):
    dealt: np.ndarray  # the cells of `deal`
    keys: np.ndarray  # for the search


NOTHING_PREPARED = Box(NOT_DEALT, NOT_DEALT)


class Board(NamedTuple):
    """Cells are numbered row by row, inside a frame one cell thick.

    The shore is every cell that one move could gain. Each colour queues its cells as they are reached:
    `queue[color, :owned[color]]` is territory, and from there up to `reached[color]` is shore.
    """

    width: int
    whole_regions: bool
    unreached: np.ndarray  # by cell: its colour, or REACHED
    queue: np.ndarray
    owned: np.ndarray
    reached: np.ndarray


def check(p: Flood) -> None:
    if p.policy == "lookahead" and p.size**2 * p.colors**p.depth > MAX_SEARCH:
        raise ValueError(
            f"planning {p.depth} moves ahead with {p.colors} colors on a board of size {p.size} would take "
            f"too long. Lower one of them until size^2 x colors^depth is at most {MAX_SEARCH:,}"
        )
    if is_rated(p) and (p.size > LARGEST_RATED or p.colors > MOST_COLORS):
        raise ValueError(
            f"the search for the best play takes a size of up to {LARGEST_RATED} and up to {MOST_COLORS} "
            "colors. Lower them, or use neither rate nor the policy optimal"
        )


def is_rated(p: Flood) -> bool:
    return p.rate or p.policy == "optimal"


def is_exact(p: Flood) -> bool:
    return p.size <= EXACT_SIZE and p.colors <= EXACT_COLORS


def prepare(p: Flood) -> Box:
    dealt = color_cells(p.size, p.colors, dealer(p.deal)) if p.deal else NOT_DEALT
    return Box(dealt, cell_keys(p.size if is_rated(p) else 0, is_exact(p)))


@model(check=check, prepare=prepare)
def flood(p: Flood, rng: Rng, box: Box = NOTHING_PREPARED) -> Outcome:
    cells = box.dealt if p.deal else color_cells(p.size, p.colors, rng)
    board = open_board(cells.copy(), p.size + 2, p.colors, p.absorb == "region")
    best = find_best_play(cells, board, box.keys, is_exact(p)) if is_rated(p) else cells[:0]
    start_cells = territory = board.owned.sum()
    log("opening territory: {} of {} cells, shown as dots", territory, p.size * p.size)
    log(draw_board, board)

    plan = np.empty((p.depth, 2 + p.colors), np.int64)
    moves = 0
    while territory < p.size * p.size:
        if p.policy == "optimal":
            color = best[moves]
        elif p.policy == "random" or (p.lapse > 0 and rng.chance(p.lapse)):
            color = any_useful(board, rng)
        elif p.policy == "greedy":
            color = most_gain(board)
        else:
            color = look_ahead(board, p.size * p.size - territory, plan)
        gain = absorb(board, color)
        territory += gain
        moves += 1
        log("move {}: colour {} gains {}, territory {}", moves, color, gain, territory)
        if moves % 5 == 0 and territory < p.size * p.size:
            log(draw_board, board)
    log("filled in {} moves, with a limit of {}", moves, p.move_limit)
    if not is_rated(p):
        return Outcome(moves <= p.move_limit, moves, start_cells, None, None)
    fewest = min(moves, len(best))  # a bot can beat the beam
    log("the best play found takes {} moves", fewest)
    return Outcome(moves <= p.move_limit, moves, start_cells, moves - fewest, fewest <= p.move_limit)


def color_cells(size: int, colors: int, rng: Rng) -> np.ndarray:
    width = size + 2
    cells = np.empty(width * width, np.int64)
    for row in range(width):
        for col in range(width):
            inside = 1 <= row <= size and 1 <= col <= size
            cells[row * width + col] = rng.below(colors) if inside else REACHED
    return cells


def find_best_play(cells: np.ndarray, board: Board, keys: np.ndarray, exact: bool) -> np.ndarray:
    """The colours of the shortest series of moves that the search finds from the opening board."""
    width, whole_regions, unreached, queue, owned, reached = board
    start = np.empty(len(cells), np.int64)
    for cell in range(len(cells)):
        start[cell] = OPENING if unreached[cell] == REACHED else UNREACHED
    for color in range(len(owned)):
        for i in range(owned[color], reached[color]):
            start[queue[color, i]] = SHORE
    return best_plan(Puzzle(cells, width, len(owned), whole_regions, keys, cells.copy()), start, exact)


def open_board(cells: np.ndarray, width: int, colors: int, whole_regions: bool) -> Board:
    """Claim the corner's region. The board takes over `cells`."""
    queue = np.empty((colors, len(cells)), np.int64)
    board = Board(width, whole_regions, cells, queue, np.zeros(colors, np.int64), np.zeros(colors, np.int64))
    corner = width + 1
    color = cells[corner]
    cells[corner] = REACHED
    queue[color, 0] = corner
    board.reached[color] = 1
    while board.owned[color] < board.reached[color]:
        absorb(board, color)
    return board


def absorb(board: Board, color: int) -> int:
    """Turn the shore of one colour into territory, find the new shore, and return the cells gained."""
    width, whole_regions, unreached, queue, owned, reached = board
    first, last = owned[color], reached[color]
    owned[color] = last
    for i in range(first, last):
        for step in (-width, -1, 1, width):
            cell = queue[color, i] + step
            other = unreached[cell]
            if other == REACHED:
                continue
            unreached[cell] = REACHED
            spread = reached[other]
            queue[other, spread] = cell
            end = spread + 1
            while whole_regions and spread < end:
                for onward in (-width, -1, 1, width):
                    cell = queue[other, spread] + onward
                    if unreached[cell] == other:
                        unreached[cell] = REACHED
                        queue[other, end] = cell
                        end += 1
                spread += 1
            reached[other] = end
    return last - first


def any_useful(board: Board, rng: Rng) -> int:
    while True:
        color = rng.below(len(board.owned))
        if board.reached[color] > board.owned[color]:
            return color


def most_gain(board: Board) -> int:
    best, best_gain = 0, 0
    for color in range(len(board.owned)):
        gain = board.reached[color] - board.owned[color]
        if gain > best_gain:
            best, best_gain = color, gain
    return best


def look_ahead(board: Board, cells_left: int, plan: np.ndarray) -> int:
    """The first move of the best series, by depth-first search. The board ends as it began.

    Each move of the series in hand has a row of `plan`: its colour, its gain, then `reached` from before it.
    The last move of a series is never played out, since the shore already tells its gain.
    """
    _, _, unreached, queue, owned, reached = board
    depth, colors = len(plan), len(owned)
    best, best_value = 0, 0
    played = gained = color = 0
    while played > 0 or color < colors:
        if color == colors:  # nothing more to try from here: take the latest move back
            played -= 1
            for other in range(colors):
                for i in range(plan[played, 2 + other], reached[other]):
                    unreached[queue[other, i]] = other
                reached[other] = plan[played, 2 + other]
            color, gain = plan[played, 0], plan[played, 1]
            owned[color] -= gain
            gained -= gain
        elif reached[color] > owned[color]:
            gain = reached[color] - owned[color]
            plan[played, 0], plan[played, 1] = color, gain
            spare = depth - played - 1
            if spare > 0 and gained + gain < cells_left:
                for other in range(colors):
                    plan[played, 2 + other] = reached[other]
                gained += absorb(board, color)
                played += 1
                color = 0
                continue
            if gained + gain + spare > best_value:
                best, best_value = plan[0, 0], gained + gain + spare
        color += 1
    return best


def draw_board(board: Board) -> str:
    marks = [str(color) for color in board.unreached]
    for color, cells in enumerate(board.queue):
        for i in range(board.reached[color]):
            marks[cells[i]] = "." if i < board.owned[color] else str(color)
    width, digits = board.width, len(str(len(board.queue) - 1))
    rows = (marks[row * width + 1 : (row + 1) * width - 1] for row in range(1, width - 1))
    return "\n".join("  " + " ".join(mark.rjust(digits) for mark in row) for row in rows)
