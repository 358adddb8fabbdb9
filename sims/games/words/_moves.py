"""Finds every move that a rack can make on a board of crossing words.

The method is Appel and Jacobson's ("The World's Fastest Scrabble Program", 1988). An *anchor* is an empty
cell next to a tile, and each move is found once, from the first anchor that it fills. What lies before that
anchor is either on the board already or touches nothing. In the second case the move starts with a prefix
that the rack alone can spell. These *stems* are the same for every anchor, so they are listed once a turn,
and each anchor only sifts them.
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

    A row is its node, the unused tiles, the set of their letters, and the bit of its last letter. The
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
        options = trie[node, ONWARD] & held
        stem += 1
        while options:
            letter = first_letter(options)
            options &= options - 1
            room[stems, 0], room[stems, 3] = follow(trie, node, letter), 1 << letter
            room[stems, 1], room[stems, 2] = take(unused, held, letter, tiles[letter])
            stems += 1
    return room[:stems]


def cross_check(board: np.ndarray, cell: int, crosswise: int, held: int, trie: np.ndarray) -> int:
    """Those of the letters `held` that make a word of the run that they would join crosswise at `cell`."""
    before = ROOT
    for at in range(run_start(board, cell, crosswise), cell, crosswise):
        before = follow(trie, before, board[at])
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


def run_start(board: np.ndarray, cell: int, step: int) -> int:
    """The first of the tiles that lead up to `cell`, or `cell` itself."""
    while board[cell - step] >= 0:
        cell -= step
    return cell


def find_moves(
    board: np.ndarray, width: int, anchors: np.ndarray, tiles: np.ndarray, stems: np.ndarray, trie: np.ndarray
) -> list[Move]:
    """`anchors` is 1 at the cells next to a tile, and at the cell that an opening move must cover."""
    moves = [(0, 0, 0)]  # shows the compiler what the list holds
    moves.clear()
    allowed = np.zeros(len(board), np.int64)  # [cell]: the rack's letters that may go there
    pending = np.empty((len(stems) + 26 * width, 4), np.int64)  # node, unused tiles, their letters, next cell
    for down in range(2):
        step, crosswise = (width, 1) if down else (1, width)
        for cell in range(len(board)):
            allowed[cell] = stems[0, 2] if board[cell] == EMPTY else 0
            if allowed[cell] and (board[cell - crosswise] >= 0 or board[cell + crosswise] >= 0):
                allowed[cell] = cross_check(board, cell, crosswise, allowed[cell], trie)
        for anchor in range(len(board)):
            if not (anchors[anchor] and allowed[anchor]):
                continue
            space = 1  # for a stem that ends on the anchor
            while board[anchor - space * step] == EMPTY and not anchors[anchor - space * step]:
                space += 1
            if space == 1:
                pending[0, 0], pending[0, 3] = ROOT, run_start(board, anchor, step)
                pending[0, 1], pending[0, 2] = stems[0, 1], stems[0, 2]
                waiting = 1
            else:
                waiting = sift(
                    stems, space, allowed[anchor], board[anchor + step], anchor + step, trie, pending
                )
            while waiting:
                waiting -= 1
                node, unused = pending[waiting, 0], pending[waiting, 1]
                held, cell = pending[waiting, 2], pending[waiting, 3]
                while board[cell] >= 0 and node != DEAD:
                    node, cell = follow(trie, node, board[cell]), cell + step
                word: Any = np.int64(trie[node, WORD])
                if word >= 0 and cell > anchor:
                    moves.append((word, cell - trie[node, LENGTH] * step, step))
                options = trie[node, ONWARD] & held & allowed[cell]
                while options:
                    letter = first_letter(options)
                    options &= options - 1
                    pending[waiting, 0], pending[waiting, 3] = follow(trie, node, letter), cell + step
                    pending[waiting, 1], pending[waiting, 2] = take(unused, held, letter, tiles[letter])
                    waiting += 1
    return moves


def sift(
    stems: np.ndarray, space: int, allowed: int, ahead: int, cell: int, trie: np.ndarray, pending: np.ndarray
) -> int:
    """Queue the stems that fit `space`, end in an `allowed` letter, and suit what is `ahead` in `cell`."""
    needed = 1 << ahead if ahead >= 0 else 0
    waiting = 0
    for stem in range(1, len(stems)):
        node = stems[stem, 0]
        if trie[node, LENGTH] > space:
            break
        if (stems[stem, 3] & allowed != 0) & (trie[node, ONWARD] & needed == needed):
            pending[waiting, 0], pending[waiting, 3] = node, cell
            pending[waiting, 1], pending[waiting, 2] = stems[stem, 1], stems[stem, 2]
            waiting += 1
    return waiting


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
