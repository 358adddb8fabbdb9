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
    marks: np.ndarray  # by cell: 1 while it is listed in `cleared`. Both are also scratch space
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


def save_board(board: Board) -> np.ndarray:
    return np.concatenate([board.tiles, board.covers, board.hits])


def load_board(board: Board, saved: np.ndarray) -> None:
    size = len(board.tiles)
    for cell in range(size):
        board.tiles[cell] = saved[cell]
        board.covers[cell] = saved[size + cell]
        board.hits[cell] = saved[2 * size + cell]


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


def list_swaps(board: Board) -> int:
    """Fill `board.swaps`, and return how many there are: those to the right first, and then those down."""
    tiles, covers, legal, swaps, width = board.tiles, board.covers, board.cleared, board.swaps, board.width
    first, count = FRAME * width + FRAME, 0
    for step, across in ((1, width), (width, 1)):
        # Each view starts at one place near the first swap. A loop that reads them all at the same index,
        # with no branch, compiles to instructions that judge several swaps at once.
        here, there = first, first + step
        a, b, a_covers, b_covers = tiles[here:], tiles[there:], covers[here:], covers[there:]
        behind, far_behind = tiles[here - step :], tiles[here - 2 * step :]
        ahead, far_ahead = tiles[there + step :], tiles[there + 2 * step :]
        a_left, a_far_left = tiles[here - across :], tiles[here - 2 * across :]
        a_right, a_far_right = tiles[here + across :], tiles[here + 2 * across :]
        b_left, b_far_left = tiles[there - across :], tiles[there - 2 * across :]
        b_right, b_far_right = tiles[there + across :], tiles[there + 2 * across :]
        places = len(tiles) - first - there
        for i in range(places):
            x, y = a[i], b[i]
            match = (ahead[i] == x) & (far_ahead[i] == x) | (behind[i] == y) & (far_behind[i] == y)
            match |= (b_left[i] == x) & ((b_far_left[i] == x) | (b_right[i] == x))
            match |= (a_left[i] == y) & ((a_far_left[i] == y) | (a_right[i] == y))
            match |= (b_right[i] == x) & (b_far_right[i] == x) | (a_right[i] == y) & (a_far_right[i] == y)
            legal[i] = match & (x | y >= 0) & (a_covers[i] < ICE) & (b_covers[i] < ICE)
        earlier = count
        for i in range(places):
            swaps[2 * count] = here + i
            count += legal[i]
        for swap in range(earlier, count):
            swaps[2 * swap + 1] = swaps[2 * swap] + step
    return int(count)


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
        worths = weigh_swaps(board, count)
        best = ties = 0
        for i in range(count):
            a, b, value = swaps[2 * i], swaps[2 * i + 1], worths[i]
            if value > best:
                best, ties = value, 0
            if value == best:
                swaps[2 * ties], swaps[2 * ties + 1] = a, b
                ties += 1
        count = ties
    i = rng.below(count)
    return swaps[2 * i], swaps[2 * i + 1]


def weigh_swaps(board: Board, count: int) -> np.ndarray:
    """For each legal swap: the hits of its first round times the board's length, plus the cells it clears."""
    tiles, covers, marks, cleared, swaps = board.tiles, board.covers, board.marks, board.cleared, board.swaps
    width, worths = board.width, np.empty(count, np.int64)
    strongest = BARE
    for cover in covers:
        strongest = max(strongest, cover)
    for swap in range(count):
        a, b = swaps[2 * swap], swaps[2 * swap + 1]
        tiles[a], tiles[b] = tiles[b], tiles[a]
        cells = 0
        for cell in (a, b):
            color, before = tiles[cell], cells
            for step in (1, width):
                # The board held no match, so a run reaches at most two cells to either side.
                back, on = int(tiles[cell - step] == color), int(tiles[cell + step] == color)
                back += back & int(tiles[cell - 2 * step] == color)
                on += on & int(tiles[cell + 2 * step] == color)
                if strongest == BARE:
                    cells += (back + on) * int(back + on >= 2)
                elif back + on >= 2:
                    for place in range(-back, on + 1):
                        cleared[cells] = cell + place * step
                        cells += int(place != 0)
            cleared[cells] = cell
            cells += int(cells > before)
        tiles[a], tiles[b] = tiles[b], tiles[a]
        hits = 0
        if strongest != BARE:
            for i in range(cells):
                marks[cleared[i]] = 1
            for i in range(
                add_struck_neighbours(covers, marks, cleared, cells, width) if strongest >= LOCK else cells
            ):
                marks[cleared[i]] = 0
                hits += int(covers[cleared[i]] != BARE)
        worths[swap] = hits * len(tiles) + cells
    return worths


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
    first, last = a, b  # of the cells that have changed
    while rounds < MAX_ROUNDS:
        count = list_matches(tiles, marks, cleared, width, first, last)
        if count == 0:
            return rounds, weight, hits, ice_hits
        rounds += 1
        weight += rounds * count
        first = last = 0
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
                tiles[cell], last = GAP, max(last, cell)
        log("  round {}: {} cleared", rounds, count)
        fall_and_refill(tiles, width, board.colors, last, rng)
    log("  the cascade does not end: the tiles are dealt again")
    deal(board, rng)
    return rounds, weight, hits, ice_hits


def list_matches(
    tiles: np.ndarray, marks: np.ndarray, cleared: np.ndarray, width: int, first: int, last: int
) -> int:
    """List and mark the cells of every match through a cell from `first` to `last`, and count them."""
    count = 0
    for step in (1, width):
        for middle in range(
            max(first - step, FRAME * width), min(last + step + 1, len(tiles) - FRAME * width)
        ):
            color = tiles[middle]
            # One test, which seldom passes, is faster than three that often do.
            if (tiles[middle - step] ^ color) | (tiles[middle + step] ^ color) | color >> 63 == 0:
                for cell in (middle - step, middle, middle + step):
                    cleared[count] = cell
                    count += 1 - marks[cell]
                    marks[cell] = 1
    return count


def fall_and_refill(tiles: np.ndarray, width: int, colors: int, last: int, rng: Rng) -> None:
    """From the `last` gap up, each takes the next tile above it, or a new one under a stone or the top."""
    for cell in range(last, FRAME * width, -1):
        if tiles[cell] == GAP:
            above = cell - width
            while tiles[above] == GAP:
                above -= width
            if tiles[above] == NO_TILE:
                tiles[cell] = rng.below(colors)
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
