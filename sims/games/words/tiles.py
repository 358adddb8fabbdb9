"""Which letters are mispriced, what does minding the rack gain, and which opponent is a fair match?

The player lays crossing words on a 15x15 board for `turns` turns, refilling the rack from a bag before each.
The first word covers the centre. Later ones use or touch a tile, and every run that they make, either way,
must be a listed word. Each word made scores its letters' values. Premium squares double or triple a letter
or a word, but only under a new tile, and placing a whole rack adds `bingo`. With no move, the player swaps
the rack for a fresh one and scores nothing.

The opponent has its own bag. With the `opponent.policy` `aside` it never touches the board. It knows
`opponent.words` random words of level 10, from three letters to a full rack, and plays the first that it can
spell, or else swaps its rack. Five or six letters score double, seven or more triple, and a full rack adds
`bingo`. With any other policy it plays second on the same board, by the same rules as the player, but spots
each move only with the chance `opponent.sight`.

Policies: `random` plays any move, `longest` the one that places most tiles, and `greedy` the one that scores
most. `leave` adds the worth of the tiles that it keeps: 8 for an S, -10 for a Q without a U, -3 for each
duplicate, and -2 for each whole tile by which the vowels stray from 40%. A fresh rack is worth 0, so it swaps
its rack when every move is worth less. Ties are broken at random.

A letter that is worth too little for its trouble has a smaller share of `points` than of `turns_held`.

Left out: blank tiles, challenges, swapping only some tiles, and any thought for the squares opened.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.words._board import EMPTY, cell_at, draw_board, empty_board, inner
from steelyard.sims.games.words._letters import (
    ALPHABET,
    Words,
    by_letter,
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
Q, S, U = (ALPHABET.index(letter) for letter in "qsu")
VOWELS = sum(1 << ALPHABET.index(letter) for letter in "aeiou")
PLAYER, OPPONENT = 0, 1
RANDOM, LONGEST, GREEDY, LEAVE = range(4)
POLICIES = ("random", "longest", "greedy", "leave")
OPPONENT_LEVEL, OPPONENT_SHORTEST = 10, 3

# One eighth of the board: each square is mirrored in both axes and in the diagonal.
WORD_PREMIUMS = {3: [(0, 0), (0, 7)], 2: [(1, 1), (2, 2), (3, 3), (4, 4), (7, 7)]}
LETTER_PREMIUMS = {3: [(1, 5), (5, 5)], 2: [(0, 3), (2, 6), (3, 7), (6, 6)]}

VALUES = (1, 3, 3, 2, 1, 4, 2, 4, 1, 8, 5, 1, 3, 1, 1, 3, 10, 1, 1, 1, 1, 4, 4, 8, 4, 10)
BAG = (8, 2, 2, 5, 10, 2, 2, 2, 10, 2, 2, 4, 3, 6, 8, 2, 1, 5, 4, 6, 4, 2, 2, 1, 2, 1)


class Opponent(NamedTuple):
    words: Annotated[int, Range(0, 1_000_000), "how many words an `aside` opponent knows"] = 30
    policy: Annotated[Literal["aside", "random", "longest", "greedy", "leave"], "how it plays"] = "aside"
    sight: Annotated[float, Range(0, 1), "chance that it spots a move on the board"] = 1.0


class Tiles(NamedTuple):
    words: WordList = ENGLISH
    level: Annotated[int, LEVELS, Assumption(), "of the dictionary, all of which the bot knows"] = 35
    turns: Annotated[int, Range(1, 1000), "plays by each side"] = 12
    rack_size: Annotated[int, Range(2, 20), "tiles in a full rack"] = 7
    bingo: Annotated[int, Range(0, 1_000_000), "bonus for placing a full rack"] = 50
    premiums: Annotated[bool, "the board has premium squares"] = True
    opponent: Opponent = Opponent()
    policy: Annotated[Literal["random", "longest", "greedy", "leave"], "how the bot picks a move"] = "greedy"
    values: Annotated[tuple[int, ...], Range(0, 1_000_000), "points for each letter, a to z"] = VALUES
    bag: Annotated[tuple[int, ...], Range(0, 1_000_000), "tiles of each letter in a bag, a to z"] = BAG


class Outcome(NamedTuple):
    win: Annotated[bool, "the player scored more than the opponent"]
    score: Annotated[int, "the player's points"]
    opponent_score: Annotated[int, "the opponent's points"]
    bingos: Annotated[int, "full racks that the player placed"]
    exchanges: Annotated[int, "turns in which the player swapped its rack"]
    first_rack_value: Annotated[int, "sum of the values in the player's first rack"]
    first_rack_has_q: Annotated[bool, "the player's first rack holds a Q"]
    turns_held: Annotated[dict[str, float], "by letter: turns that its tiles spent on the player's rack"]
    points: Annotated[dict[str, float], "by letter: each turn's points, shared among the tiles on the rack"]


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
    if (
        p.opponent.policy == "aside"
        and p.opponent.words
        and not select(p.words, OPPONENT_LEVEL, OPPONENT_SHORTEST, p.rack_size)
    ):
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
    bags, racks = (fill_bag(p.bag), fill_bag(p.bag)), (np.zeros(26, np.int64), np.zeros(26, np.int64))
    draws, choices = (rng, rng.stream(2)), rng.stream(1)
    shares_board = p.opponent.policy != "aside"
    policies = (POLICIES.index(p.policy), POLICIES.index(p.opponent.policy) if shares_board else RANDOM)
    score = opponent_score = bingos = exchanges = first_rack_value = 0
    turns_held, letter_points = np.zeros(26), np.zeros(26)
    top_up(racks[PLAYER], bags[PLAYER], p.rack_size, rng)
    first_rack_has_q = racks[PLAYER][Q] > 0
    for letter in range(26):
        first_rack_value += racks[PLAYER][letter] * p.values[letter]

    for turn in range(1, p.turns + 1):
        for side in range(2 if shares_board else 1):
            rack, bag = racks[side], bags[side]
            top_up(rack, bag, p.rack_size, draws[side])
            numbered = number_tiles(rack)
            stems = list_stems(numbered, box.trie, room)
            moves = find_moves(board, WIDTH, anchors, numbered, stems, box.trie)
            log(
                say,
                "turn {}: rack {:rack}" if side == PLAYER else "opponent, turn {}: rack {:rack}",
                turn,
                rack,
            )
            if side == OPPONENT and p.opponent.sight < 1:
                moves = [move for move in moves if choices.chance(p.opponent.sight)]
            word, start, step, points = choose(moves, board, rack, box, p, policies[side], choices)
            if side == PLAYER:
                score += points
                credit_rack(rack, points, turns_held, letter_points)
            else:
                opponent_score += points
            if word < 0:
                log(
                    "  no move is worth it: the rack is exchanged"
                    if moves
                    else "  no move: the rack is exchanged"
                )
                exchanges += int(side == PLAYER)
                return_to_bag(rack, bag)
            else:
                placed = lay(board, WIDTH, anchors, rack, letters[word], start, step)
                bingos += int(side == PLAYER and placed == p.rack_size)
                log(describe_move, letters[word], start, step, WIDTH, points)
    log(draw_board, board)

    if not shares_board:
        opponent_score = play_opponent(p, box.opponent_words, draws[OPPONENT])
    log("player {}, opponent {}", score, opponent_score)
    return Outcome(
        score > opponent_score,
        score,
        opponent_score,
        bingos,
        exchanges,
        first_rack_value,
        first_rack_has_q,
        by_letter(turns_held),
        by_letter(letter_points),
    )


def credit_rack(rack: np.ndarray, points: int, turns_held: np.ndarray, letter_points: np.ndarray) -> None:
    share = points / max(sum(rack), 1)
    for letter in range(26):
        turns_held[letter] += rack[letter]
        letter_points[letter] += rack[letter] * share


def choose(
    moves: list[Move], board: np.ndarray, rack: np.ndarray, box: Box, p: Tiles, policy: int, rng: Rng
) -> tuple[int, int, int, int]:
    """The word (-1 for an exchange), first cell, step and points of the move that the policy likes best."""
    letters, lengths = box.dictionary
    letter_factors, word_factors, values = box.letter_factors, box.word_factors, p.values
    chosen, best, ties = (-1, 0, 0, 0), 0, 0
    first, last = 0, len(moves)
    if policy == RANDOM and moves:
        first = rng.below(len(moves))
        last = first + 1
    for move in range(first, last):
        word, start, step = moves[move]
        crosswise = WIDTH + 1 - step
        placed = main = cross_words = 0
        word_factor = 1
        for position in range(lengths[word]):
            cell, value = start + position * step, values[letters[word, position]]
            if board[cell] == EMPTY:
                placed += 1
                value *= letter_factors[cell]
                word_factor *= word_factors[cell]
                if board[cell - crosswise] >= 0 or board[cell + crosswise] >= 0:
                    before = run_beside(board, cell, -crosswise, values)[1]
                    after = run_beside(board, cell, crosswise, values)[1]
                    cross_words += (before + value + after) * word_factors[cell]
            main += value
        points = main * word_factor + cross_words + (p.bingo if placed == p.rack_size else 0)
        merit = placed if policy == LONGEST else points
        if policy == LEAVE:
            merit += worth_of_leave(rack, board, letters[word], start, step)
        if merit >= best:
            best, ties = merit, ties + 1 if merit == best else 1
            if rng.below(ties) == 0:
                chosen = (word, start, step, points)
    return chosen


def worth_of_leave(rack: np.ndarray, board: np.ndarray, word: np.ndarray, cell: int, step: int) -> int:
    """What `leave` thinks of the tiles that would stay on the rack."""
    kept = rack.copy()
    for letter in word:
        if letter >= 0 and board[cell] == EMPTY:
            kept[letter] -= 1
        cell += step
    held = vowels = duplicates = 0
    for letter in range(26):
        held += kept[letter]
        vowels += kept[letter] * (VOWELS >> letter & 1)
        duplicates += max(kept[letter] - 1, 0)
    imbalance = abs(5 * vowels - 2 * held) // 5
    return 8 * int(kept[S] > 0) - 10 * int(kept[Q] > 0 and kept[U] == 0) - 3 * duplicates - 2 * imbalance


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
