"""The swap-and-cascade board of `match3` and `jewels`.

Cells are numbered row by row inside a frame two cells thick, so a look along a line never leaves the array.
Between moves the board holds no match, so a swap can make one only through the two cells that it changes.
"""

from typing import NamedTuple

import numpy as np

from steelyard.sims import Rng, log

FRAME = 2
NO_TILE, GAP = -1, -2  # the frame or a stone; a cell that waits for a tile
BARE, JELLY, CRACKED_ICE, ICE, LOCK, STONE = 0, 1, 2, 3, 4, 5  # from ICE on, a cover forbids swaps
MAX_ROUNDS = 100
MAX_WORK = 10**9


class Board(NamedTuple):
    rows: int
    cols: int
    width: int  # with the frame
    colors: int
    tiles: np.ndarray  # by cell: a colour, NO_TILE or GAP
    covers: np.ndarray  # by cell: the obstacle or overlay on it
    hits: np.ndarray  # by cell: the hits that its cover still takes
    marks: np.ndarray  # by cell: 1 while it is listed in `cleared`
    cleared: np.ndarray  # the matched cells of the round in hand
    swaps: np.ndarray  # the legal swaps, each as a cell and its right or lower neighbour


def check_board(rows: int, cols: int, moves: int, max_shuffles: int) -> None:
    if max(rows, cols) < 3 or rows * cols < 4:
        raise ValueError(f"no swap can make a match on a board of {rows} x {cols}. Raise rows or cols")
    if rows * cols * moves * (MAX_ROUNDS + max_shuffles) > MAX_WORK:
        raise ValueError(
            f"{moves} moves on a board of {rows} x {cols} could take too long. Lower one of them until "
            f"rows x cols x moves x ({MAX_ROUNDS} + max_shuffles) is at most {MAX_WORK:,}"
        )


def new_board(rows: int, cols: int, colors: int) -> Board:
    """A board of gaps, with no covers."""
    width = cols + 2 * FRAME
    size = (rows + 2 * FRAME) * width
    tiles, covers, hits = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
    marks, cleared, swaps = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(4 * size, np.int64)
    for cell in range(size):
        tiles[cell] = NO_TILE
    for row in range(rows):
        for col in range(cols):
            tiles[cell_at(row, col, width)] = GAP
    return Board(rows, cols, width, colors, tiles, covers, hits, marks, cleared, swaps)


def cell_at(row: int, col: int, width: int) -> int:
    return (row + FRAME) * width + col + FRAME


def ends_a_line(tiles: np.ndarray, cell: int, width: int) -> bool:
    """Whether the tile equals both tiles to its left, or both above."""
    color = tiles[cell]
    left = (tiles[cell - 1] == color) & (tiles[cell - 2] == color)
    return left | (tiles[cell - width] == color) & (tiles[cell - 2 * width] == color)


def deal(board: Board, rng: Rng) -> None:
    """Colour every cell but the stones, leaving no match."""
    tiles = board.tiles
    for cell in range(len(tiles)):
        while tiles[cell] != NO_TILE:
            tiles[cell] = rng.below(board.colors)
            if not ends_a_line(tiles, cell, board.width):
                break


def lines_up(tiles: np.ndarray, source: int, step: int, across: int) -> bool:
    """Whether the tile at `source` would be in a match after moving by `step`."""
    color, cell = tiles[source], source + step
    ahead = (tiles[cell + step] == color) & (tiles[cell + 2 * step] == color)
    before, after = tiles[cell - across] == color, tiles[cell + across] == color
    far_before, far_after = tiles[cell - 2 * across] == color, tiles[cell + 2 * across] == color
    return ahead | before & (far_before | after) | after & far_after


def list_swaps(board: Board) -> int:
    """Fill `board.swaps`, and return how many there are."""
    tiles, covers, swaps, width = board.tiles, board.covers, board.swaps, board.width
    count = 0
    for step, across in ((1, width), (width, 1)):
        for a in range(FRAME * width, len(tiles) - FRAME * width):
            b = a + step
            if tiles[a] < 0 or tiles[b] < 0 or covers[a] >= ICE or covers[b] >= ICE:
                continue
            swaps[2 * count], swaps[2 * count + 1] = a, b
            count += 1 if lines_up(tiles, a, step, across) | lines_up(tiles, b, -step, across) else 0
    return count


def find_swaps(board: Board, max_shuffles: int, rng: Rng) -> tuple[int, int]:
    """Deal again while no swap is legal. Returns the number of legal swaps, and of deals."""
    shuffles = 0
    while True:
        count = list_swaps(board)
        if count > 0 or shuffles == max_shuffles:
            return count, shuffles
        shuffles += 1
        deal(board, rng)
        log("no legal swap: the tiles are dealt again")


def choose_swap(board: Board, count: int, greedy: bool, rng: Rng) -> tuple[int, int]:
    """Any of the `count` legal swaps, or any of those with the most hits and then the most cleared cells."""
    swaps = board.swaps
    if greedy:
        best = ties = 0
        for i in range(count):
            a, b = swaps[2 * i], swaps[2 * i + 1]
            hits, cleared = preview(board, a, b)
            value = hits * len(board.tiles) + cleared
            if value > best:
                best, ties = value, 0
            if value == best:
                swaps[2 * ties], swaps[2 * ties + 1] = a, b
                ties += 1
        count = ties
    i = rng.below(count)
    return swaps[2 * i], swaps[2 * i + 1]


def preview(board: Board, a: int, b: int) -> tuple[int, int]:
    """The hits and the cleared cells of a swap's first round. The board ends as it began."""
    tiles, covers, marks, cleared, width = board.tiles, board.covers, board.marks, board.cleared, board.width
    tiles[a], tiles[b] = tiles[b], tiles[a]
    count = 0
    for cell in (a, b):
        for step in (1, width):
            first = last = cell
            while tiles[first - step] == tiles[cell]:
                first -= step
            while tiles[last + step] == tiles[cell]:
                last += step
            if last - first >= 2 * step:
                while first <= last:
                    cleared[count] = first
                    count += 1 - marks[first]
                    marks[first] = 1
                    first += step
    tiles[a], tiles[b] = tiles[b], tiles[a]
    hits = 0
    for i in range(add_struck_neighbours(covers, marks, cleared, count, width)):
        marks[cleared[i]] = 0
        hits += 1 if covers[cleared[i]] != BARE else 0
    return hits, count


def add_struck_neighbours(
    covers: np.ndarray, marks: np.ndarray, cleared: np.ndarray, count: int, width: int
) -> int:
    """After the `count` cleared cells, list each lock and stone beside one, once. Returns the new length."""
    length = count
    for i in range(count):
        for step in (-width, -1, 1, width):
            cell = cleared[i] + step
            if covers[cell] >= LOCK and not marks[cell]:
                marks[cell] = 1
                cleared[length] = cell
                length += 1
    return length


def play_swap(board: Board, a: int, b: int, rng: Rng) -> tuple[int, int, int, int]:
    """Swap, and run rounds until nothing matches.

    Returns the rounds, the cleared cells (those of round k counted k times), all hits, and the hits on ice.
    """
    tiles, covers, marks, cleared, width = board.tiles, board.covers, board.marks, board.cleared, board.width
    tiles[a], tiles[b] = tiles[b], tiles[a]
    rounds = weight = hits = ice_hits = 0
    while rounds < MAX_ROUNDS:
        count = list_matches(board)
        if count == 0:
            return rounds, weight, hits, ice_hits
        rounds += 1
        weight += rounds * count
        for i in range(add_struck_neighbours(covers, marks, cleared, count, width)):
            cell = cleared[i]
            marks[cell] = 0
            cover = covers[cell]
            if cover != BARE:
                hits += 1
                ice_hits += 1 if CRACKED_ICE <= cover <= ICE else 0
                board.hits[cell] -= 1
                covers[cell] = BARE if board.hits[cell] == 0 else CRACKED_ICE if cover == ICE else cover
            if i < count or (cover == STONE and covers[cell] == BARE):
                tiles[cell] = GAP
        log("  round {}: {} cleared", rounds, count)
        fall_and_refill(board, rng)
    log("  the cascade does not end: the tiles are dealt again")
    deal(board, rng)
    return rounds, weight, hits, ice_hits


def list_matches(board: Board) -> int:
    """List and mark every matched cell, and return how many there are."""
    tiles, marks, cleared, width = board.tiles, board.marks, board.cleared, board.width
    count = 0
    for step in (1, width):
        for middle in range(FRAME * width, len(tiles) - FRAME * width):
            color = tiles[middle]
            if (color >= 0) & (tiles[middle - step] == color) & (tiles[middle + step] == color):
                for cell in (middle - step, middle, middle + step):
                    cleared[count] = cell
                    count += 1 - marks[cell]
                    marks[cell] = 1
    return count


def fall_and_refill(board: Board, rng: Rng) -> None:
    """From the bottom up, each gap takes the next tile above it, or a new one under a stone or the top."""
    tiles, width = board.tiles, board.width
    for cell in range(len(tiles) - FRAME * width, FRAME * width, -1):
        if tiles[cell] == GAP:
            above = cell - width
            while tiles[above] == GAP:
                above -= width
            if tiles[above] == NO_TILE:
                tiles[cell] = rng.below(board.colors)
            else:
                tiles[cell], tiles[above] = tiles[above], GAP


def describe_swap(board: Board, move: int, a: int, b: int) -> str:
    first, second = (f"({cell // board.width - FRAME}, {cell % board.width - FRAME})" for cell in (a, b))
    return f"move {move}: swap {first} with {second}"


def draw_board(board: Board) -> str:
    """Each cell is its colour, then one sign for each hit that its cover still takes."""
    digits = len(str(board.colors - 1))

    def draw(cell: int) -> str:
        tile = "" if board.tiles[cell] < 0 else str(board.tiles[cell]).rjust(digits)
        return (tile + " ~**!#"[board.covers[cell]] * int(board.hits[cell])).ljust(digits + 2)

    rows = ([draw(cell_at(row, col, board.width)) for col in range(board.cols)] for row in range(board.rows))
    return "\n".join("    " + " ".join(row).rstrip() for row in rows)
