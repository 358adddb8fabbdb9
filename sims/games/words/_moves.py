"""Finds every move that a rack can make on a board of crossing words.

The method is Appel and Jacobson's ("The World's Fastest Scrabble Program", 1988). An *anchor* is an empty
cell next to a tile, and each move is found once, from the first anchor that it fills. What lies before that
anchor is either on the board already or touches nothing. The prefixes that the rack can spell, its *stems*,
are therefore the same for every anchor, and are listed only once a turn.
"""

from typing import Any

import numpy as np

from steelyard.sims.games.words._board import EMPTY, describe_place
from steelyard.sims.games.words._letters import first_letter, say
from steelyard.sims.games.words._trie import DEAD, LENGTH, ONWARD, ROOT, WORD, follow

MOST_TILES = 60  # in a rack: the unused ones are the bits of one number

Move = tuple[int, int, int]  # word, first cell, step


def number_tiles(rack: np.ndarray) -> np.ndarray:
    """[letter]: the bits that stand for the rack's tiles of that letter. `rack` is 26 counts."""
    tiles = np.zeros(26, np.int64)
    numbered = 0
    for letter in range(26):
        tiles[letter] = ((1 << rack[letter]) - 1) << numbered
        numbered += rack[letter]
    return tiles


def take(unused: int, held: int, letter: int, its_tiles: int) -> tuple[int, int]:
    """The unused tiles and the set of their letters, less one tile of `letter`."""
    copies = unused & its_tiles
    tile = copies & -copies
    return unused ^ tile, held ^ (1 << letter) if copies == tile else held


def list_stems(tiles: np.ndarray, trie: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Every prefix that the tiles can spell, shortest first, starting with the empty one.

    A row is its node, the unused tiles, the set of their letters, and those of them that continue it. The
    rows are written to `room`, which has one for each node.
    """
    unused = held = 0
    for letter in range(26):
        unused |= tiles[letter]
        held |= (tiles[letter] > 0) << letter
    room[0, 0], room[0, 1], room[0, 2] = ROOT, unused, held
    stem, stems = 0, 1
    while stem < stems:
        node, unused, held = room[stem, 0], room[stem, 1], room[stem, 2]
        options = room[stem, 3] = trie[node, ONWARD] & held
        stem += 1
        while options:
            letter = first_letter(options)
            options &= options - 1
            room[stems, 0] = follow(trie, node, letter)
            room[stems, 1], room[stems, 2] = take(unused, held, letter, tiles[letter])
            stems += 1
    return room[:stems]


def cross_check(board: np.ndarray, cell: int, crosswise: int, held: int, trie: np.ndarray) -> int:
    """Those of the letters `held` that make a word of the run that they would join crosswise at `cell`."""
    before = run_before(board, cell, crosswise, trie)
    allowed = options = trie[before, ONWARD] & held
    while options:
        letter = first_letter(options)
        options &= options - 1
        node, after = follow(trie, before, letter), cell + crosswise
        while board[after] >= 0 and node != DEAD:
            node, after = follow(trie, node, board[after]), after + crosswise
        if trie[node, WORD] < 0:
            allowed ^= 1 << letter
    return allowed


def run_before(board: np.ndarray, cell: int, step: int, trie: np.ndarray) -> int:
    """The node of the tiles that lead up to `cell`."""
    at = cell
    while board[at - step] >= 0:
        at -= step
    node = ROOT
    while at < cell:
        node, at = follow(trie, node, board[at]), at + step
    return node


def find_moves(
    board: np.ndarray, width: int, anchors: np.ndarray, tiles: np.ndarray, stems: np.ndarray, trie: np.ndarray
) -> list[Move]:
    """`anchors` is 1 at the cells next to a tile, and at the cell that an opening move must cover."""
    moves = [(0, 0, 0)]  # shows the compiler what the list holds
    moves.clear()
    allowed = np.zeros(len(board), np.int64)  # [cell]: the rack's letters that may go there
    pending = np.empty((26 * width, 4), np.int64)  # node, unused tiles, their letters, the cell to fill next
    for down in range(2):
        step, crosswise = (width, 1) if down else (1, width)
        for cell in range(len(board)):
            allowed[cell] = stems[0, 2] if board[cell] == EMPTY else 0
            if allowed[cell] and (board[cell - crosswise] >= 0 or board[cell + crosswise] >= 0):
                allowed[cell] = cross_check(board, cell, crosswise, allowed[cell], trie)
        for anchor in range(len(board)):
            if not (anchors[anchor] and allowed[anchor]):
                continue
            room = 0
            while board[anchor - (room + 1) * step] == EMPTY and not anchors[anchor - (room + 1) * step]:
                room += 1
            for stem in range(len(stems)):
                node = stems[stem, 0] if stem else run_before(board, anchor, step, trie)
                if stem and trie[node, LENGTH] > room:
                    break
                options = (stems[stem, 3] if stem else trie[node, ONWARD]) & allowed[anchor]
                unused, held, cell, waiting = stems[stem, 1], stems[stem, 2], anchor, 0
                while options or waiting:
                    if not options:
                        waiting -= 1
                        node, unused = pending[waiting, 0], pending[waiting, 1]
                        held, cell = pending[waiting, 2], pending[waiting, 3]
                        options = trie[node, ONWARD] & held & allowed[cell]
                    letter = first_letter(options)
                    options &= options - 1
                    child, after = follow(trie, node, letter), cell + step
                    while board[after] >= 0 and child != DEAD:
                        child, after = follow(trie, child, board[after]), after + step
                    if trie[child, WORD] >= 0:
                        moves.append((trie[child, WORD] + 0, after - trie[child, LENGTH] * step, step))
                    rest, rest_held = take(unused, held, letter, tiles[letter])
                    if trie[child, ONWARD] & rest_held & allowed[after]:
                        pending[waiting, 0], pending[waiting, 1] = child, rest
                        pending[waiting, 2], pending[waiting, 3] = rest_held, after
                        waiting += 1
    return moves


def lay(
    board: np.ndarray,
    width: int,
    anchors: np.ndarray,
    rack: np.ndarray,
    word: np.ndarray,
    cell: int,
    step: int,
) -> int:
    """Move the tiles that `word` needs from the rack to the board, from `cell` on. Returns how many."""
    placed = 0
    for letter in word:
        if letter >= 0 and board[cell] == EMPTY:
            board[cell] = letter
            rack[letter] -= 1
            placed += 1
            anchors[cell - 1] = anchors[cell + 1] = anchors[cell - width] = anchors[cell + width] = True
        cell += step
    return placed


def run_beside(board: np.ndarray, cell: int, step: int, values: Any) -> tuple[int, int]:
    """The length and the value of the run of tiles that starts one step from `cell`."""
    length = value = 0
    while board[cell + (length + 1) * step] >= 0:
        length += 1
        value += values[board[cell + length * step]]
    return length, value


def describe_move(word: np.ndarray, start: int, step: int, width: int, points: int) -> str:
    return say("  {:word} {} for {}", word, describe_place(start, step, width), points)
