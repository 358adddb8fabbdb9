"""What word pool lets the generator reach its target, and how much do the crossings help a player?

Each trial draws a pool of words that are made only of the `alphabet` most widely used characters, which
keeps them well linked. An attempt lays one word across the middle of the grid, then adds pool words until it
has `target` of them or nothing fits. A new word must cross the grid on matching characters, may not run
along a word already there, and may touch nothing else. The generator stops at the first attempt that reaches
the target, and otherwise keeps the fullest grid. One character fills one cell, in any script.

The game's presets for `target` and `attempts` are 6 and 8 (easy), 10 and 12 (normal), and 16 and 16 (hard).
For English, use lengths from 3 to 8.

Policies: `random` starts from the pool's words in turn and takes any placement. `ranked` starts from the
words that share a character with most others. It places the longest words while any fit, and prefers those
with most characters that are on the grid already. Ties between placements are broken at random.

A player then solves the grid. It answers each clue outright with the chance `recall`. After that it solves
any word for which no more than `shortlist` of the list's words, up to `level`, have the right length and fit
the cells filled so far. Each solved word fills its cells, and so may ease its neighbours.

Left out: the clues' wording, wrong answers, and dense grids in which words run side by side.
"""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple
from unicodedata import east_asian_width

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games._deal import Deal, dealer
from steelyard.sims.games.words._board import EMPTY, cell_at, describe_place, draw_board, empty_board
from steelyard.sims.games.words._crossword_player import Vocabulary, index_vocabulary, solve_grid
from steelyard.sims.games.words._letters import draw_distinct, encode
from steelyard.sims.games.words._lists import ENGLISH, LEVELS, LONGEST, require_words, select

CHINESE = Path(__file__).parent / "chinese.txt"
MAX_WORK = 2 * 10**9  # about ten seconds of trying placements
ACROSS, DOWN = 1, 2  # bits


class Crossword(NamedTuple):
    words: Annotated[Path | None, "word list, in place of the bundled list of `language`"] = None
    language: Annotated[Literal["zh", "en"], "which bundled list to use"] = "zh"
    level: Annotated[int, LEVELS, "level of the words"] = 35
    min_length: Annotated[int, Range(2, LONGEST), "of a word"] = 2
    max_length: Annotated[int, Range(2, LONGEST), "of a word"] = 3
    alphabet: Annotated[int, Range(1, 10**9), "how many of the most widely used characters to allow"] = 142
    pool: Annotated[int, Range(1, 10**9), "words drawn for a puzzle"] = 180
    size: Annotated[int, Range(2, 200), "rows and columns of the grid"] = 15
    target: Annotated[int, Range(1, 1_000_000), "words to place"] = 10
    attempts: Annotated[int, Range(1, 1_000_000), "most grids to try"] = 12
    policy: Annotated[Literal["random", "ranked"], "how the generator picks words"] = "ranked"
    recall: Annotated[float, Range(0, 1), Assumption(), "chance of answering a clue outright"] = 0.5
    shortlist: Annotated[int, Range(0), Assumption(), "most fitting words among which a clue is solved"] = 3
    show_player: Annotated[bool, "a replay also shows how the player solves the grid"] = False
    deal: Deal = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "the target was reached"]
    placed: Annotated[int, "words in the best grid"]
    attempts_used: Annotated[int, "grids tried"]
    filled: Annotated[int, "cells filled in the best grid"]
    crossings: Annotated[int, "its cells that are in two words"]
    solved: Annotated[int, "words that the player solved"]
    solved_by_crossing: Annotated[int, "those that it solved only with the help of filled cells"]
    complete: Annotated[bool, "the player solved every word"]


class Puzzle(NamedTuple):
    grid: np.ndarray
    placed: int
    attempts_used: int
    filled: int
    crossings: int


class Stock(NamedTuple):
    spelling: np.ndarray  # [word, position]: a character's number, and -1 past the word's end
    lengths: np.ndarray
    code_points: np.ndarray  # [character]
    grid: np.ndarray  # an empty one
    vocabulary: Vocabulary  # the player's
    dealt: Puzzle  # that of `deal`


class Layout(NamedTuple):
    """An attempt in progress."""

    grid: np.ndarray
    ways: np.ndarray  # [cell]: ACROSS, DOWN or both, for the words that run through it
    used: np.ndarray  # [word of the pool]: 1 once placed
    seen: np.ndarray  # [character]: 1 once on the grid


class Pool(NamedTuple):
    """The drawn words, with all the uses of each character listed together."""

    spelling: np.ndarray
    lengths: np.ndarray
    first_use: np.ndarray  # [character], and one more entry that ends the last character's uses
    uses: np.ndarray  # [use]: word, position


def list_of(p: Crossword) -> Path:
    return p.words or (CHINESE if p.language == "zh" else ENGLISH)


@lru_cache(maxsize=64)
def linked_words(path: Path, level: int, shortest: int, longest: int, alphabet: int) -> tuple[str, ...]:
    words = select(path, level, shortest, longest, any_script=True)
    users = Counter(character for word in words for character in set(word))
    allowed = set(sorted(users, key=lambda character: (-users[character], character))[:alphabet])
    return tuple(word for word in words if allowed.issuperset(word))


def check(p: Crossword) -> None:
    if p.min_length > p.max_length:
        raise ValueError(f"min_length ({p.min_length}) is above max_length ({p.max_length}). Lower it")
    if p.max_length > p.size:
        raise ValueError(f"max_length ({p.max_length}) is above size ({p.size}). Lower it")
    require_words(list_of(p), "level", p.level, p.min_length, p.max_length, any_script=True)
    pool = min(p.pool, len(linked_words(list_of(p), p.level, p.min_length, p.max_length, p.alphabet)))
    if pool == 0:
        raise ValueError(f"no word is made of only the {p.alphabet} most used characters. Raise alphabet")
    attempts, placed = min(p.attempts, pool), min(p.target, pool, p.size**2 // 2)
    if attempts * (placed**2 * pool + p.size**2) + (pool**2 if p.policy == "ranked" else 0) > MAX_WORK:
        raise ValueError("one puzzle could take too long to generate. Lower pool, target or attempts")


def prepare(p: Crossword) -> Stock:
    points, lengths = encode(linked_words(list_of(p), p.level, p.min_length, p.max_length, p.alphabet), "\0")
    code_points = np.unique(points[points >= 0])
    spelling = np.where(points >= 0, np.searchsorted(code_points, points), -1)
    known = select(list_of(p), p.level, p.min_length, p.max_length, any_script=True)
    grid = empty_board(p.size)
    stock = Stock(
        spelling, lengths, code_points, grid, index_vocabulary(known, code_points), Puzzle(grid, 0, 0, 0, 0)
    )
    if not p.deal:
        return stock
    grid, *counts = generate(p, dealer(p.deal), stock)
    return stock._replace(dealt=Puzzle(grid, *map(int, counts)))


@model(check=check, prepare=prepare)
def crossword(p: Crossword, rng: Rng, stock: Stock) -> Outcome:
    grid, placed, attempts_used, filled, crossings = stock.dealt if p.deal else generate(p, rng, stock)
    log("the best grid has {} words", placed)
    log(draw_grid, grid, stock.code_points)
    written, recalled, solved = solve_grid(
        grid, p.size + 2, stock.vocabulary, p.recall, p.shortlist, rng.stream(1)
    )
    if p.show_player:
        log("the player recalls {} words, and solves {} more by crossing", recalled, solved - recalled)
        log(draw_grid, written, stock.code_points)
    return Outcome(
        placed >= p.target,
        placed,
        attempts_used,
        filled,
        crossings,
        solved,
        solved - recalled,
        solved == placed,
    )


def generate(p: Crossword, rng: Rng, stock: Stock) -> Puzzle:
    """A `deal` is made before any game begins, so its attempts are not narrated."""
    pool = draw_pool(stock, p.pool, rng)
    potentials = count_links(pool) if p.policy == "ranked" else np.zeros(len(pool.lengths), np.int64)
    best_grid, best, attempts_used = stock.grid, (0, 0, 0), 0
    while best[0] < p.target and attempts_used < min(p.attempts, len(pool.lengths)):
        attempts_used += 1
        opener = 0
        for word in range(len(potentials)):
            if potentials[word] > potentials[opener]:
                opener = word
        potentials[opener] = -1
        if not p.deal:
            log("attempt {}", attempts_used)
        grid = stock.grid.copy()
        result = attempt(grid, opener, pool, stock.code_points, p, rng)
        if result[0] > best[0]:
            best_grid, best = grid, result
    placed, filled, crossings = best
    return Puzzle(best_grid, placed, attempts_used, filled, crossings)


def draw_pool(stock: Stock, size: int, rng: Rng) -> Pool:
    drawn = draw_distinct(size, len(stock.lengths), rng)
    spelling = np.empty((len(drawn), stock.spelling.shape[1]), np.int64)
    lengths, first_use = np.zeros(len(drawn), np.int64), np.zeros(len(stock.code_points) + 1, np.int64)
    for word in range(len(drawn)):
        lengths[word] = stock.lengths[drawn[word]]
        for position in range(lengths[word]):
            spelling[word, position] = stock.spelling[drawn[word], position]
            first_use[spelling[word, position]] += 1
    # A counting sort: each entry becomes the end of its character's uses, then counts down to their start.
    for character in range(1, len(first_use)):
        first_use[character] += first_use[character - 1]
    uses = np.empty((first_use[-1], 2), np.int64)
    for word in range(len(drawn)):
        for position in range(lengths[word]):
            first_use[spelling[word, position]] -= 1
            use = first_use[spelling[word, position]]
            uses[use, 0], uses[use, 1] = word, position
    return Pool(spelling, lengths, first_use, uses)


def count_links(pool: Pool) -> np.ndarray:
    """[word]: how many other words share a character with it."""
    spelling, lengths, first_use, uses = pool
    links, last_linked = np.zeros(len(lengths), np.int64), np.zeros(len(lengths), np.int64)
    for word in range(len(lengths)):
        last_linked[word] = word + 1
        for position in range(lengths[word]):
            character = spelling[word, position]
            for use in range(first_use[character], first_use[character + 1]):
                links[word] += last_linked[uses[use, 0]] != word + 1
                last_linked[uses[use, 0]] = word + 1
    return links


def attempt(
    grid: np.ndarray, opener: int, pool: Pool, code_points: np.ndarray, p: Crossword, rng: Rng
) -> tuple[int, int, int]:
    """Fill the grid. Returns the words placed, the cells filled and the crossings."""
    spelling, lengths, first_use, _ = pool
    width, ranked = p.size + 2, p.policy == "ranked"
    ways, cells = np.zeros(len(grid), np.int64), np.zeros(len(grid), np.int64)
    layout = Layout(grid, ways, np.zeros(len(lengths), np.int64), np.zeros(len(first_use), np.int64))
    placed = filled = crossings = 0
    floor = p.max_length if ranked else p.min_length  # of a word's length
    word, start, step = opener, cell_at(p.size // 2, (p.size - lengths[opener]) // 2, width), 1
    while word >= 0:
        for position in range(lengths[word]):
            cell = start + position * step
            if grid[cell] == EMPTY:
                grid[cell], cells[filled] = spelling[word, position], cell
                layout.seen[grid[cell]] = 1
                filled += 1
            else:
                crossings += 1
            ways[cell] |= ACROSS if step == 1 else DOWN
        layout.used[word] = 1
        placed += 1
        if not p.deal:
            log(describe_word, code_points[spelling[word, : lengths[word]]], start, step, width)
        word = -1
        while word < 0 and floor >= p.min_length and placed < p.target:
            word, start, step = choose(layout, cells[:filled], width, pool, floor, ranked, rng)
            floor -= word < 0
    return placed, filled, crossings


def choose(
    layout: Layout, filled: np.ndarray, width: int, pool: Pool, floor: int, ranked: bool, rng: Rng
) -> tuple[int, int, int]:
    """The word (-1 if none fits), first cell and step of a placement with `floor` characters or more."""
    grid, ways, used, seen = layout
    spelling, lengths, first_use, uses = pool
    chosen, best, ties = (-1, 0, 0), 0, 0
    for cell in filled:
        if ways[cell] == ACROSS | DOWN:
            continue
        step, side, way = (width, 1, DOWN) if ways[cell] == ACROSS else (1, width, ACROSS)
        for use in range(first_use[grid[cell]], first_use[grid[cell] + 1]):
            word, crossing = uses[use, 0], uses[use, 1]
            start = cell - crossing * step
            before, after = start - step, start + lengths[word] * step
            if used[word] or lengths[word] < floor:
                continue
            if before < 0 or after >= len(grid) or grid[before] >= 0 or grid[after] >= 0:
                continue
            merit = 0
            for position in range(lengths[word]):
                at, character = start + position * step, spelling[word, position]
                if grid[at] == EMPTY:
                    fits = grid[at - side] < 0 and grid[at + side] < 0
                else:  # a placement that crosses twice is counted from its first crossing only
                    fits = grid[at] == character and not ways[at] & way and position >= crossing
                if not fits:
                    merit = -1
                    break
                merit += seen[character] if ranked else 0
            if merit >= best:
                best, ties = merit, ties + 1 if merit == best else 1
                if rng.below(ties) == 0:
                    chosen = (word, start, step)
    return chosen


def describe_word(code_points: np.ndarray, start: int, step: int, width: int) -> str:
    return f"  {''.join(map(chr, code_points))} {describe_place(start, step, width)}"


def draw_grid(grid: np.ndarray, code_points: np.ndarray) -> str:
    wide = east_asian_width(chr(code_points[-1])) in "WF"
    return draw_board(grid, lambda character: chr(code_points[character]), "．" if wide else ".")
