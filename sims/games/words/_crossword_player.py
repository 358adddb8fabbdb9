"""The player of `crossword`, who sees only the grid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steelyard.sims import Rng
from steelyard.sims.games.words._board import EMPTY
from steelyard.sims.games.words._letters import encode


class Vocabulary(NamedTuple):
    """The known words. Those of one length with one character in one position are listed together."""

    spelling: np.ndarray  # [word, position]: a character's number, or -1 if no grid can hold it
    by_length: np.ndarray  # [length]: how many words have it
    first: np.ndarray  # [character, position, length]: where its words start in `listed`
    last: np.ndarray  # where they end
    listed: np.ndarray


def index_vocabulary(words: Sequence[str], code_points: np.ndarray) -> Vocabulary:
    points, lengths = encode(words, "\0")
    spelling = np.where(np.isin(points, code_points), np.searchsorted(code_points, points), -1)
    word, position = np.nonzero(spelling >= 0)
    shape = (len(code_points), spelling.shape[1], spelling.shape[1] + 1)
    keys = np.ravel_multi_index((spelling[word, position], position, lengths[word]), shape)
    counts = np.bincount(keys, minlength=np.prod(shape)).reshape(shape)
    last = counts.cumsum().reshape(shape)
    return Vocabulary(spelling, np.bincount(lengths), last - counts, last, word[np.argsort(keys)])


def solve_grid(
    grid: np.ndarray, width: int, known: Vocabulary, recall: float, shortlist: int, rng: Rng
) -> tuple[np.ndarray, int, int]:
    """Returns the grid as far as the player fills it, the words recalled, and all the words solved."""
    written, unsolved = grid.copy(), []
    for cell in range(len(grid)):
        written[cell] = min(grid[cell], EMPTY)
    recalled = 0
    for start in range(len(grid)):
        for step in (1, width):
            if grid[start] >= 0 and grid[start - step] < 0 and grid[start + step] >= 0:
                if rng.chance(recall):
                    recalled += 1
                    write_word(grid, written, start, step)
                else:
                    unsolved.append((start, step))
    solved, clue = recalled, 0
    while clue < len(unsolved):
        start, step = unsolved[clue]
        clue += 1
        if few_words_fit(grid, written, start, step, known, shortlist):
            write_word(grid, written, start, step)
            unsolved[clue - 1] = unsolved[-1]
            unsolved.pop()
            solved, clue = solved + 1, 0
    return written, recalled, solved


def write_word(grid: np.ndarray, written: np.ndarray, cell: int, step: int) -> None:
    while grid[cell] >= 0:
        written[cell] = grid[cell]
        cell += step


def few_words_fit(
    grid: np.ndarray, written: np.ndarray, start: int, step: int, known: Vocabulary, shortlist: int
) -> bool:
    spelling, by_length, first, last, listed = known
    length, filled = 0, -1
    while grid[start + length * step] >= 0:
        filled = length if written[start + length * step] >= 0 else filled
        length += 1
    if filled < 0:
        return bool(by_length[length] <= shortlist)
    character, fitting = written[start + filled * step], 0
    for place in range(first[character, filled, length], last[character, filled, length]):
        fits = True
        for position in range(filled):
            shown = written[start + position * step]
            fits = fits and (shown < 0 or shown == spelling[listed[place], position])
        fitting += int(fits)
        if fitting > shortlist:
            return False
    return True
