"""Do the filters give daily puzzles of steady difficulty near 100 points, and does `expected` predict play?

The puzzle is a rack of `tiles` letters, drawn by `weights`. Its *possible words* are those of 2 to 10 letters
that it can spell, and the *long* ones have 10. Let A be their mean length bonus, rounded, and L the greatest
length whose bonus is at most A. The `expected` score is A for every L whole tiles, plus `tile_factor` times
the value of all the tiles, rounded. Halves round up. Racks are drawn until one passes every filter, but draw
number `max_draws` is played whatever it holds. A `rack` or `letters` that you give is played as it is, so the
histogram of `score` is then that day's leaderboard.

The bot builds one connected crossword on a 10x10 board: a word across the middle, then moves as in `tiles`
until none is left. Every run of two or more tiles scores their values and its length bonus, so a crossing
tile counts twice. The `rating` comes from the `margin` over `expected`: 4 above 10, 3 above 0, 2 down to -10,
1 down to -20, and else 0. A rating of 3 wins.

With `value_source` set to `dictionary`, the values come from how often each letter occurs in the maker's
words: 1 for the commonest and 10 for the rarest, on a logarithmic scale.

Policies: `random` plays any opening word and any move. `greedy` always adds most to the score. `search` makes
a greedy build from each of the `bot.tries` best opening words and keeps the best. `short` is greedy with only
the words of up to 4 letters, and `long_first` opens with the longest word that it knows. `improve` makes a
greedy build and then rearranges it `bot.steps` times: it lifts a random word and those laid after it, lays
the best word that it has not yet tried in that one's stead, finishes greedily, and keeps the new board if it
is better. Ties are broken at random.

Players differ: `bot.expert_share` of them know the words of `bot.expert_level`, and the rest those of
`bot.level`.

Left out: sliding a part of the crossword elsewhere, and the clock.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.words._board import cell_at, draw_board, empty_board
from steelyard.sims.games.words._builder import (
    SIZE,
    WIDTH,
    Scoring,
    choose,
    list_openers,
    survey_board,
    take_opener,
)
from steelyard.sims.games.words._letters import ALPHABET, require_one_per_letter, say
from steelyard.sims.games.words._lists import ENGLISH, LEVELS, LONGEST, WordList, require_words, select
from steelyard.sims.games.words._moves import (
    MOST_TILES,
    describe_move,
    find_moves,
    lay,
    list_stems,
    number_tiles,
)
from steelyard.sims.games.words._rack_index import RackIndex, count_words, index_racks
from steelyard.sims.games.words._trie import index_words

VALUES = (1, 4, 3, 3, 1, 4, 4, 4, 1, 10, 6, 2, 4, 1, 1, 3, 10, 1, 1, 1, 3, 6, 6, 9, 4, 8)
WEIGHTS = (
    120954, 30124, 64169, 54873, 182741, 20030, 43533, 36764, 140309, 2674, 14451, 84619, 44855,
    106770, 103497, 46599, 2584, 112466, 150214, 104045, 52109, 15429, 12418, 4761, 25870, 7601,
)  # fmt: skip
LENGTH_BONUS = (0, 1, 3, 6, 10, 15, 22, 30, 40)
RATINGS = ("no rating", "Good", "Great", "Awesome", "Phenomenal")
OPENING_ROW = 4
SHORT_WORD = 4
MAX_WORK = 10**7  # builds times the cube of the tiles, which is roughly how the cost of a build grows
POINTS, COUNT = Range(0, 1_000_000), Range(0, 10**12)
Policy = Literal["random", "greedy", "search", "short", "long_first", "improve"]


class Bot(NamedTuple):
    level: Annotated[int, LEVELS, Assumption(), "level of the words that the bot knows"] = 20
    tries: Annotated[int, Range(1, 1000), Assumption(), "opening words that `search` builds from"] = 10
    steps: Annotated[int, Range(0, 1000), Assumption(), "times that `improve` rearranges"] = 20
    expert_share: Annotated[float, Range(0, 1), Assumption(), "share of the players who are experts"] = 0.0
    expert_level: Annotated[int, LEVELS, Assumption(), "level of the words that an expert knows"] = 70


class Filter(NamedTuple):
    enabled: Annotated[bool, "redraw racks that fail"] = True
    valuable: Annotated[int, COUNT, "least value of a valuable tile"] = 6
    min_valuable: Annotated[int, COUNT, "fewest valuable tiles"] = 1
    min_expected: Annotated[int, COUNT, "lowest expected score"] = 90
    max_expected: Annotated[int, COUNT, "highest expected score"] = 110
    min_words: Annotated[int, COUNT, "fewest possible words"] = 500
    min_long: Annotated[int, COUNT, "fewest possible words of 10 letters"] = 3
    max_long: Annotated[int, COUNT, "most possible words of 10 letters"] = 50
    max_copies: Annotated[int, COUNT, "most tiles of one letter"] = 4
    min_total_value: Annotated[int, COUNT, "least value of all the tiles"] = 30
    max_tiles: Annotated[int, COUNT, "most tiles in the rack"] = MOST_TILES


class DailyWords(NamedTuple):
    words: WordList = ENGLISH
    tiles: Annotated[int, Range(2, MOST_TILES), "tiles in a drawn rack"] = 20
    rack: Annotated[tuple[int, ...], Range(0, MOST_TILES), "a fixed rack: 26 counts, a to z"] = ()
    level: Annotated[int, LEVELS, "level of the puzzle maker's dictionary"] = 70
    value_source: Annotated[Literal["table", "dictionary"], "`values`, or the letters' rarity"] = "table"
    tile_factor: Annotated[float, Range(0, 1000), "expected points for each point of tile value"] = 1.5
    max_draws: Annotated[int, Range(1, 100_000), "most racks drawn for a puzzle"] = 1000
    bot: Bot = Bot()
    policy: Annotated[Policy, "how the bot builds"] = "greedy"
    values: Annotated[tuple[int, ...], POINTS, "points for each letter, a to z"] = VALUES
    weights: Annotated[tuple[float, ...], COUNT, "how often each letter is drawn, a to z"] = WEIGHTS
    length_bonus: Annotated[tuple[int, ...], POINTS, "for words of 2 to 10 letters"] = LENGTH_BONUS
    filter: Filter = Filter()
    letters: Annotated[str, "a fixed rack, spelt out, in place of `rack`"] = ""
    extra_tiles: Annotated[int, Range(0, MOST_TILES), "a drawn rack has up to this many more tiles"] = 0


class Outcome(NamedTuple):
    win: Annotated[bool, "a rating of 3 or more: the score beat the expected one"]
    score: Annotated[int, "the finished board's points"]
    expected: Annotated[int, "the formula's score for the rack"]
    margin: Annotated[int, "score less expected"]
    rating: Annotated[int, "from 0 to 4"]
    tiles_used: Annotated[int, "tiles on the finished board"]
    possible_words: Annotated[int, "words of the maker's dictionary that the rack can spell"]
    long_words: Annotated[int, "those of 10 letters"]
    draws: Annotated[int, "racks drawn; 1 for a fixed rack"]
    accepted: Annotated[bool, "false if the rack played failed a filter"]
    longest_word: Annotated[int, "letters in the finished board's longest word"]
    doubled_share: Annotated[float, "of the rack's tiles, those that are in two words"]
    valuable_doubled: Annotated[int, "such tiles worth `filter.valuable` or more"]


class Workshop(NamedTuple):
    dictionary: RackIndex
    vocabulary: np.ndarray  # the bot's trie
    scoring: Scoring
    board: np.ndarray  # an empty one
    expert_vocabulary: np.ndarray
    expert_scoring: Scoring
    rack: np.ndarray  # [letter]: the fixed rack, which is all 0 if there is none


def check(p: DailyWords) -> None:
    require_one_per_letter("values", p.values)
    require_one_per_letter("weights", p.weights)
    if not any(p.weights):
        raise ValueError("weights are all 0. Give at least one letter a weight")
    if p.rack:
        require_one_per_letter("rack", p.rack)
        if not 1 <= sum(p.rack) <= MOST_TILES:
            raise ValueError(f"rack holds {sum(p.rack)} tiles. Give it from 1 to {MOST_TILES}")
    if p.letters and (p.rack or len(p.letters) > MOST_TILES or set(p.letters.lower()) - set(ALPHABET)):
        raise ValueError(
            f'letters is "{p.letters}". Give up to {MOST_TILES} letters from a to z, and no rack'
        )
    if p.tiles + p.extra_tiles > MOST_TILES:
        raise ValueError(f"tiles and extra_tiles add up to more than {MOST_TILES}. Lower them")
    if len(p.length_bonus) != SIZE - 1 or list(p.length_bonus) != sorted(p.length_bonus):
        raise ValueError(
            "length_bonus needs 9 numbers, for 2 to 10 letters, none smaller than the one before"
        )
    for name in ("expected", "long"):
        low, high = getattr(p.filter, f"min_{name}"), getattr(p.filter, f"max_{name}")
        if low > high and p.filter.enabled and not (p.rack or p.letters):
            raise ValueError(f"filter.min_{name} ({low}) is above filter.max_{name} ({high}). Lower it")
    tiles = sum(p.rack) or len(p.letters) or p.tiles + p.extra_tiles
    if p.policy == "search" and p.bot.tries * tiles**3 > MAX_WORK:
        raise ValueError(
            f"{p.bot.tries} builds from {tiles} tiles would take too long. "
            f"Lower bot.tries to {MAX_WORK // tiles**3}"
        )
    if p.policy == "improve" and p.bot.steps * tiles**3 > MAX_WORK:
        raise ValueError(
            f"{p.bot.steps} builds from {tiles} tiles would take too long. "
            f"Lower bot.steps to {MAX_WORK // tiles**3}"
        )
    require_words(p.words, "level", p.level, 2, SIZE)
    longest = SHORT_WORD if p.policy == "short" else SIZE
    require_words(p.words, "bot.level", p.bot.level, 2, longest)
    if p.bot.expert_share > 0:
        require_words(p.words, "bot.expert_level", p.bot.expert_level, 2, longest)


def prepare(p: DailyWords) -> Workshop:
    values: Sequence[int] = p.values
    if p.value_source == "dictionary":
        counts = Counter("".join(select(p.words, p.level, 1, LONGEST)))
        values = values_by_rarity([counts[letter] or 1 for letter in ALPHABET])
    points = np.array(values, np.int64), np.array([0, 0, *p.length_bonus], np.int64)
    longest = SHORT_WORD if p.policy == "short" else SIZE
    words, trie = index_words(p.words, p.bot.level, 2, longest)
    expert_level = p.bot.expert_level if p.bot.expert_share > 0 else p.bot.level
    expert_words, expert_trie = index_words(p.words, expert_level, 2, longest)
    return Workshop(
        index_racks(p.words, p.level, 2, SIZE),
        trie,
        Scoring(*words, *points),
        empty_board(SIZE),
        expert_trie,
        Scoring(*expert_words, *points),
        np.array(p.rack or [p.letters.lower().count(letter) for letter in ALPHABET], np.int64),
    )


def values_by_rarity(counts: Sequence[int]) -> list[int]:
    most, span = max(counts), math.log(max(counts) / min(counts))
    return [round_half_up(1 + 9 * math.log(most / count) / span) if span else 1 for count in counts]


def round_half_up(number: float) -> int:
    return math.floor(number + 0.5 + 1e-9)


@model(check=check, prepare=prepare)
def daily_words(p: DailyWords, rng: Rng, workshop: Workshop) -> Outcome:
    rack = np.zeros(26, np.int64)
    expected, possible_words, long_words, draws, accepted = draw_rack(rack, p, workshop, rng)
    log("draw {} is played{}", draws, "" if accepted else ", though it fails the filter")
    log(say, "rack {:rack}", rack)
    log("  {} possible words, {} long, expected score {}", possible_words, long_words, expected)

    trie, scoring = workshop.vocabulary, workshop.scoring
    if rng.stream(2).chance(p.bot.expert_share):
        trie, scoring = workshop.expert_vocabulary, workshop.expert_scoring
        log("the player is an expert")
    solution, score, tiles_used = build_best(p, rack, trie, scoring, workshop.board, rng.stream(1))

    margin = score - expected
    rating = rate(margin)
    longest_word, doubled, valuable_doubled = survey_board(solution, scoring.values, p.filter.valuable)
    log("solution:")
    log(draw_board, solution)
    log("score {} with {} tiles, margin {:+}: {}", score, tiles_used, margin, RATINGS[rating])
    return Outcome(
        rating >= 3,
        score,
        expected,
        margin,
        rating,
        tiles_used,
        possible_words,
        long_words,
        draws,
        accepted,
        longest_word,
        doubled / sum(rack),
        valuable_doubled,
    )


def build_best(
    p: DailyWords, rack: np.ndarray, trie: np.ndarray, scoring: Scoring, empty: np.ndarray, rng: Rng
) -> tuple[np.ndarray, int, int]:
    """Make the policy's builds. Returns the best board, its score and its tiles."""
    greedy, improves = p.policy != "random", p.policy == "improve"
    room = np.empty((len(trie), 4), np.int64)
    openers = list_openers(list_stems(number_tiles(rack), trie, room), trie, scoring)
    tried = np.zeros(len(scoring.lengths) if improves else 0, np.bool_)  # [word]: as one to build on
    best_moves = [(0, 0, 0, 0)]  # word, first cell, step, points
    solution, score, tiles_used, opened = empty, 0, 0, 0
    for build in range(p.bot.tries if p.policy == "search" else 1 + p.bot.steps if improves else 1):
        kept = rng.below(len(best_moves)) if improves and build > 0 else 0  # moves that stay as they were
        if kept == 0 and opened == len(openers):
            continue
        log("build {}", build + 1)
        board, anchors, held = empty.copy(), np.zeros(len(empty), np.int64), rack.copy()
        word, start, step, points = best_moves[0]
        if kept == 0:
            word, points = take_opener(openers, opened, greedy, p.policy == "long_first", rng)
            start, step = cell_at(OPENING_ROW, (SIZE - scoring.lengths[word]) // 2, WIDTH), 1
            opened += 1
        else:
            tried[best_moves[kept][0]] = True
        made = []
        total = placed = 0
        while word >= 0:
            made.append((word, start, step, points))
            placed += lay(board, WIDTH, anchors, held, scoring.letters[word], start, step)
            total += points
            log(describe_move, scoring.letters[word], start, step, WIDTH, points)
            if len(made) < kept:
                word, start, step, points = best_moves[len(made)]
                continue
            tiles = number_tiles(held)
            moves = find_moves(board, WIDTH, anchors, tiles, list_stems(tiles, trie, room), trie)
            if len(made) == kept:
                moves = [move for move in moves if not tried[move[0]]]
            word, start, step, points = choose(moves, board, greedy, scoring, rng)
            if len(made) == kept and word >= 0:
                tried[word] = True
        if build == 0 or total > score:
            solution, score, tiles_used, best_moves = board, total, placed, made
    return solution, score, tiles_used


def draw_rack(
    rack: np.ndarray, p: DailyWords, workshop: Workshop, rng: Rng
) -> tuple[int, int, int, int, bool]:
    """Fill `rack`. Returns its expected score, possible words and long words, the draws, and if it passed."""
    dictionary, scoring, given = workshop.dictionary, workshop.scoring, workshop.rack
    wanted, values, fixed = p.filter, scoring.values, any(given)
    filtered = wanted.enabled and not fixed
    accepted = False
    draws = expected = possible_words = long_words = 0
    while not accepted and draws < p.max_draws:
        draws += 1
        for letter in range(26):
            rack[letter] = given[letter]
        tiles = p.tiles + (rng.between(0, p.extra_tiles) if p.extra_tiles else 0)
        for _ in range(0 if fixed else tiles):
            rack[rng.weighted(p.weights)] += 1
        total_value = valuable = copies = 0
        for letter in range(26):
            total_value += rack[letter] * values[letter]
            valuable += rack[letter] if values[letter] >= wanted.valuable else 0
            copies = max(copies, rack[letter])
        good_tiles = (
            copies <= wanted.max_copies
            and tiles <= wanted.max_tiles
            and valuable >= wanted.min_valuable
            and total_value >= wanted.min_total_value
        )
        if filtered and not good_tiles and draws < p.max_draws:
            continue  # without the cost of counting its words
        by_length = count_words(rack, dictionary)
        possible_words, from_lengths = expect_from_lengths(by_length, rack, scoring.bonuses)
        long_words = by_length[SIZE]
        expected = from_lengths + round_half_up(p.tile_factor * total_value) if possible_words else 0
        accepted = not filtered or (
            good_tiles
            and wanted.min_expected <= expected <= wanted.max_expected
            and wanted.min_long <= long_words <= wanted.max_long
            and possible_words >= wanted.min_words
        )
    return expected, possible_words, long_words, draws, accepted


def expect_from_lengths(by_length: np.ndarray, rack: np.ndarray, bonuses: np.ndarray) -> tuple[int, int]:
    """The number of possible words, and the length bonuses that the formula expects of the rack."""
    words = all_bonuses = tiles = 0
    for length in range(SIZE + 1):
        words += by_length[length]
        all_bonuses += by_length[length] * bonuses[length]
    if words == 0:
        return 0, 0
    mean_bonus = (2 * all_bonuses + words) // (2 * words)
    typical_length = SIZE
    while bonuses[typical_length] > mean_bonus:
        typical_length -= 1
    for copies in rack:
        tiles += copies
    return words, mean_bonus * (tiles // typical_length)


def rate(margin: int) -> int:
    return 4 if margin > 10 else 3 if margin > 0 else 2 if margin >= -10 else 1 if margin >= -20 else 0
