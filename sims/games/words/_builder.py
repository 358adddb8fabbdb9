"""The bot of `daily_words`: which word it opens with, and which move it adds."""

from typing import NamedTuple

import numpy as np

from steelyard.sims import Rng
from steelyard.sims.games.words._board import EMPTY
from steelyard.sims.games.words._moves import Move, run_beside
from steelyard.sims.games.words._trie import WORD

SIZE, WIDTH = 10, 12
ABOVE_ANY_POINTS = 10**9


class Scoring(NamedTuple):
    letters: np.ndarray  # [word, position] of the bot's words
    lengths: np.ndarray
    values: np.ndarray  # [letter]
    bonuses: np.ndarray  # [length], 0 below two letters


def list_openers(stems: np.ndarray, trie: np.ndarray, scoring: Scoring) -> np.ndarray:
    """Each stem that is a whole word: its number, its points and its length."""
    letters, lengths, values, bonuses = scoring
    openers, count = np.empty((len(stems), 3), np.int64), 0
    for stem in range(len(stems)):
        word = trie[stems[stem, 0], WORD]
        if word >= 0:
            points = bonuses[lengths[word]]
            for position in range(lengths[word]):
                points += values[letters[word, position]]
            openers[count, 0], openers[count, 1], openers[count, 2] = word, points, lengths[word]
            count += 1
    return openers[:count]


def take_opener(openers: np.ndarray, taken: int, greedy: bool, long_first: bool, rng: Rng) -> tuple[int, int]:
    """The best opener, or any, of those after the first `taken`. The next call will not meet it again."""
    pick = best = ties = 0
    for opener in range(taken, len(openers)):
        merit = openers[opener, 1] if greedy else 0
        merit += openers[opener, 2] * ABOVE_ANY_POINTS if long_first else 0
        if merit >= best:
            best, ties = merit, ties + 1 if merit == best else 1
            if rng.below(ties) == 0:
                pick = opener
    word, points = openers[pick, 0], openers[pick, 1]
    for column in range(3):
        openers[pick, column] = openers[taken, column]
    return word, points


def choose(
    moves: list[Move], board: np.ndarray, greedy: bool, scoring: Scoring, rng: Rng
) -> tuple[int, int, int, int]:
    """A move's word (-1 if there is no move), first cell and step, and what it adds to the board's score."""
    letters, lengths, values, bonuses = scoring
    chosen, ties = (-1, 0, 0, 0), 0
    first = rng.below(len(moves)) if moves and not greedy else 0
    for move in range(first, len(moves) if greedy else min(first + 1, len(moves))):
        word, start, step = moves[move]
        crosswise = WIDTH + 1 - step
        gain = bonuses[lengths[word]]
        run_length = run_value = 0  # of the old tiles just passed, whose own word this one swallows
        for position in range(lengths[word]):
            cell, value = start + position * step, values[letters[word, position]]
            gain += value
            if board[cell] != EMPTY:
                run_length, run_value = run_length + 1, run_value + value
                continue
            gain -= worth(run_length, run_value, bonuses[run_length])
            run_length = run_value = 0
            if board[cell - crosswise] >= 0 or board[cell + crosswise] >= 0:
                before, before_value = run_beside(board, cell, -crosswise, values)
                after, after_value = run_beside(board, cell, crosswise, values)
                gain += before_value + value + after_value + bonuses[before + 1 + after]
                gain -= worth(before, before_value, bonuses[before]) + worth(
                    after, after_value, bonuses[after]
                )
        gain -= worth(run_length, run_value, bonuses[run_length])
        if ties == 0 or gain >= chosen[3]:
            ties = ties + 1 if gain == chosen[3] else 1
            if rng.below(ties) == 0:
                chosen = (word, start, step, gain)
    return chosen


def worth(length: int, value: int, bonus: int) -> int:
    """What a run of tiles scores. A lone tile is no word."""
    return value + bonus if length >= 2 else 0


def survey_board(board: np.ndarray, values: np.ndarray, valuable: int) -> tuple[int, int, int]:
    """The length of the longest word, the tiles that are in two words, and the valuable ones among those."""
    longest = doubled = valuable_doubled = 0
    for cell in range(len(board)):
        if board[cell] >= 0:
            across = 1 + run_beside(board, cell, -1, values)[0] + run_beside(board, cell, 1, values)[0]
            down = 1 + run_beside(board, cell, -WIDTH, values)[0] + run_beside(board, cell, WIDTH, values)[0]
            longest = max(longest, max(across, down))
            if across > 1 and down > 1:
                doubled += 1
                valuable_doubled += int(values[board[cell]] >= valuable)
    return longest, doubled, valuable_doubled
