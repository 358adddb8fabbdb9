"""How do the bag, letter values, premium squares and bingo shape the score, and can the opponent keep up?

The player lays crossing words on a 15x15 board for `turns` turns, refilling the rack from a bag before each.
The first word covers the centre. Later ones use or touch a tile, and every run that they make, either way,
must be a listed word. Each word made scores its letters' values. Premium squares double or triple a letter
or a word, but only under a new tile, and placing a whole rack adds `bingo`. With no move, the player swaps
the rack for a fresh one and scores nothing.

The opponent has its own bag and never touches the board. It knows `opponent.words` random words of level
10, from three letters to a full rack, and plays the first that it can spell, or else swaps its rack. Five or
six letters score double, seven or more triple, and a full rack adds `bingo`.

Policies: `random` plays any move, `longest` the one that places most tiles, and `greedy` the one that scores
most. Ties are broken at random.

Left out: blank tiles, challenges, a shared board, and any thought for the tiles kept or the squares opened.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.words._board import EMPTY, cell_at, draw_board, empty_board, inner
from steelyard.sims.games.words._letters import (
    ALPHABET,
    Words,
    draw_distinct,
    encode,
    require_one_per_letter,
    say,
)
from steelyard.sims.games.words._lists import ENGLISH, LEVELS, WordList, require_words, select
from steelyard.sims.games.words._moves import (
    Move,
    describe_move,
    find_moves,
    lay,
    list_stems,
    number_tiles,
    run_beside,
)
from steelyard.sims.games.words._trie import index_words

SIZE, WIDTH = 15, 17
CENTRE = cell_at(7, 7, WIDTH)
Q = ALPHABET.index("q")
OPPONENT_LEVEL, OPPONENT_SHORTEST = 10, 3

# One eighth of the board: each square is mirrored in both axes and in the diagonal.
WORD_PREMIUMS = {3: [(0, 0), (0, 7)], 2: [(1, 1), (2, 2), (3, 3), (4, 4), (7, 7)]}
LETTER_PREMIUMS = {3: [(1, 5), (5, 5)], 2: [(0, 3), (2, 6), (3, 7), (6, 6)]}

VALUES = (1, 3, 3, 2, 1, 4, 2, 4, 1, 8, 5, 1, 3, 1, 1, 3, 10, 1, 1, 1, 1, 4, 4, 8, 4, 10)
BAG = (8, 2, 2, 5, 10, 2, 2, 2, 10, 2, 2, 4, 3, 6, 8, 2, 1, 5, 4, 6, 4, 2, 2, 1, 2, 1)


class Opponent(NamedTuple):
    words: Annotated[int, Range(0, 1_000_000), "how many words the opponent knows"] = 30


class Tiles(NamedTuple):
    words: WordList = ENGLISH
    level: Annotated[int, LEVELS, Assumption(), "of the dictionary, all of which the bot knows"] = 35
    turns: Annotated[int, Range(1, 1000), "plays by each side"] = 12
    rack_size: Annotated[int, Range(2, 20), "tiles in a full rack"] = 7
    bingo: Annotated[int, Range(0, 1_000_000), "bonus for placing a full rack"] = 50
    premiums: Annotated[bool, "the board has premium squares"] = True
    opponent: Opponent = Opponent()
    policy: Annotated[Literal["random", "longest", "greedy"], "how the bot picks a move"] = "greedy"
    values: Annotated[tuple[int, ...], Range(0, 1_000_000), "points for each letter, a to z"] = VALUES
    bag: Annotated[tuple[int, ...], Range(0, 1_000_000), "tiles of each letter in a bag, a to z"] = BAG


class Outcome(NamedTuple):
    win: Annotated[bool, "the player scored more than the opponent"]
    score: Annotated[int, "the player's points"]
    opponent_score: Annotated[int, "the opponent's points"]
    bingos: Annotated[int, "full racks that the player placed"]
    exchanges: Annotated[int, "turns in which the player had no move"]
    first_rack_value: Annotated[int, "sum of the values in the player's first rack"]
    first_rack_has_q: Annotated[bool, "the player's first rack holds a Q"]


class Box(NamedTuple):
    dictionary: Words
    trie: np.ndarray
    opponent_words: Words
    board: np.ndarray
    letter_factors: np.ndarray  # [cell]
    word_factors: np.ndarray  # [cell]


def check(p: Tiles) -> None:
    require_one_per_letter("values", p.values)
    require_one_per_letter("bag", p.bag)
    if sum(p.bag) < 2:
        raise ValueError("bag holds too few tiles for any word. Give it 2 or more")
    require_words(p.words, "level", p.level, 2, min(p.rack_size, SIZE))
    if p.opponent.words and not select(p.words, OPPONENT_LEVEL, OPPONENT_SHORTEST, p.rack_size):
        raise ValueError(
            f"{p.words.name} has no word for the opponent: level {OPPONENT_LEVEL} or less, with from "
            f"{OPPONENT_SHORTEST} letters up to rack_size ({p.rack_size}). Add some, or set "
            "opponent.words to 0"
        )


def prepare(p: Tiles) -> Box:
    return Box(
        *index_words(p.words, p.level, 2, SIZE),
        encode(select(p.words, OPPONENT_LEVEL, OPPONENT_SHORTEST, p.rack_size)),
        empty_board(SIZE),
        mirrored(LETTER_PREMIUMS if p.premiums else {}),
        mirrored(WORD_PREMIUMS if p.premiums else {}),
    )


def mirrored(premiums: dict[int, list[tuple[int, int]]]) -> np.ndarray:
    factors = np.ones(WIDTH * WIDTH, np.int64)
    for factor, squares in premiums.items():
        for row, column in squares:
            for r in (row, SIZE - 1 - row):
                for c in (column, SIZE - 1 - column):
                    inner(factors)[r, c] = inner(factors)[c, r] = factor
    return factors


@model(check=check, prepare=prepare)
def tiles(p: Tiles, rng: Rng, box: Box) -> Outcome:
    letters, room = box.dictionary.letters, np.empty((len(box.trie), 4), np.int64)
    board, anchors = box.board.copy(), np.zeros(len(box.board), np.int64)
    anchors[CENTRE] = True
    bag, rack = fill_bag(p.bag), np.zeros(26, np.int64)
    choices = rng.stream(1)
    score = bingos = exchanges = first_rack_value = 0
    top_up(rack, bag, p.rack_size, rng)
    first_rack_has_q = rack[Q] > 0
    for letter in range(26):
        first_rack_value += rack[letter] * p.values[letter]

    for turn in range(1, p.turns + 1):
        top_up(rack, bag, p.rack_size, rng)
        numbered = number_tiles(rack)
        moves = find_moves(board, WIDTH, anchors, numbered, list_stems(numbered, box.trie, room), box.trie)
        log(say, "turn {}: rack {:rack}", turn, rack)
        if not moves:
            log("  no move: the rack is exchanged")
            exchanges += 1
            return_to_bag(rack, bag)
            continue
        word, start, step, points = choose(moves, board, box, p, choices)
        if lay(board, WIDTH, anchors, rack, letters[word], start, step) == p.rack_size:
            bingos += 1
        score += points
        log(describe_move, letters[word], start, step, WIDTH, points)
    log(draw_board, board)

    opponent_score = play_opponent(p, box.opponent_words, rng.stream(2))
    log("player {}, opponent {}", score, opponent_score)
    win = score > opponent_score
    return Outcome(win, score, opponent_score, bingos, exchanges, first_rack_value, first_rack_has_q)


def choose(moves: list[Move], board: np.ndarray, box: Box, p: Tiles, rng: Rng) -> tuple[int, int, int, int]:
    """The word, first cell, step and points of the move that the policy likes best."""
    letters, lengths = box.dictionary
    chosen, best, ties = (0, 0, 0, 0), -1, 0
    first = rng.below(len(moves)) if p.policy == "random" else 0
    for move in range(first, first + 1 if p.policy == "random" else len(moves)):
        word, start, step = moves[move]
        crosswise = WIDTH + 1 - step
        placed = main = cross_words = 0
        word_factor = 1
        for position in range(lengths[word]):
            cell, value = start + position * step, p.values[letters[word, position]]
            if board[cell] == EMPTY:
                placed += 1
                value *= box.letter_factors[cell]
                word_factor *= box.word_factors[cell]
                if board[cell - crosswise] >= 0 or board[cell + crosswise] >= 0:
                    before = run_beside(board, cell, -crosswise, p.values)[1]
                    after = run_beside(board, cell, crosswise, p.values)[1]
                    cross_words += (before + value + after) * box.word_factors[cell]
            main += value
        points = main * word_factor + cross_words + (p.bingo if placed == p.rack_size else 0)
        merit = placed if p.policy == "longest" else points
        if merit >= best:
            best, ties = merit, ties + 1 if merit == best else 1
            if rng.below(ties) == 0:
                chosen = (word, start, step, points)
    return chosen


def play_opponent(p: Tiles, words: Words, rng: Rng) -> int:
    known = draw_distinct(p.opponent.words, len(words.lengths), rng)
    bag, rack = fill_bag(p.bag), np.zeros(26, np.int64)
    score = 0
    for turn in range(1, p.turns + 1):
        top_up(rack, bag, p.rack_size, rng)
        for word in known:
            length, spent, value = words.lengths[word], 0, 0
            while spent < length and rack[words.letters[word, spent]] > 0:
                rack[words.letters[word, spent]] -= 1
                value += p.values[words.letters[word, spent]]
                spent += 1
            if spent == length:
                points = value * (3 if length >= 7 else 2 if length >= 5 else 1)
                points += p.bingo if length == p.rack_size else 0
                score += points
                log(say, "opponent, turn {}: {:word} for {}", turn, words.letters[word], points)
                break
            for position in range(spent):
                rack[words.letters[word, position]] += 1
        else:
            return_to_bag(rack, bag)
    return score


def fill_bag(counts: Sequence[int]) -> np.ndarray:
    bag = np.zeros(26, np.int64)
    for letter in range(26):
        bag[letter] = counts[letter]
    return bag


def top_up(rack: np.ndarray, bag: np.ndarray, rack_size: int, rng: Rng) -> None:
    held = in_bag = 0
    for letter in range(26):
        held += rack[letter]
        in_bag += bag[letter]
    for drawn in range(min(rack_size - held, in_bag)):
        tile, letter = rng.below(in_bag - drawn), 0
        while tile >= bag[letter]:
            tile -= bag[letter]
            letter += 1
        bag[letter] -= 1
        rack[letter] += 1


def return_to_bag(rack: np.ndarray, bag: np.ndarray) -> None:
    for letter in range(26):
        bag[letter] += rack[letter]
        rack[letter] = 0
