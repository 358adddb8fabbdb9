"""Is a hint worth its price, and does the countdown suit the word length?

Each round shows a shuffled word, and any known word with just those letters solves it. The bot searches at
`steps_per_second` until `seconds_per_word` have passed. After `hint_after` seconds without success it takes a
hint, which fixes the first letter, and starts its search again on the other tiles. With the chance
`definition_help` the hint's definition gives the word away in one step.

In `classic` mode a word is worth `points`, less `hint_cost` if it was hinted. In `timed` mode there are no
hints, and a word is worth `points` plus the whole seconds left. `scramble` mode always has 20 words of six
letters, and its hints are free. The game is won by solving `win_share` of the words.

Policies: `random` spends each step on a fresh shuffle. `pruned` builds the word from the left, a step for
each letter tried, taking the tiles in the order shown. It backs up as soon as no known word of the right
length starts that way. `priced` searches as `pruned` does, but ignores `hint_after`. It takes the hint at the
first whole second at which that promises more points than searching on without one. It knows both chances
from practice: 400 words of each length, solved with and without a hint.

Left out: seeing a word at a glance, learning between rounds, saving hints, and caring to win more than to
score.
"""

import math
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.words._letters import Words, draw_distinct, encode, say
from steelyard.sims.games.words._lists import ENGLISH, LEVELS, LONGEST, WordList, require_words, select
from steelyard.sims.games.words._trie import DEAD, ROOT, build_trie, follow

SCRAMBLE_ROUNDS, SCRAMBLE_LENGTH = 20, 6
MAX_SHUFFLES = 20
MAX_STEPS = 10**7  # in a game
TOLERANCE = 1e-9
UNSOLVED = 0
PRACTICE_WORDS = 400  # of each length
MAX_PRACTICE_STEPS = 10**7


class Anagram(NamedTuple):
    words: WordList = ENGLISH
    mode: Annotated[Literal["classic", "timed", "scramble"], "how hints and points work"] = "classic"
    rounds: Annotated[int, Range(1, 1_000_000), "words in a game; not used by scramble"] = 8
    min_length: Annotated[int, Range(2, LONGEST), "of a word; not used by scramble"] = 4
    max_length: Annotated[int, Range(2, LONGEST), "of a word; not used by scramble"] = 7
    answer_level: Annotated[int, LEVELS, "level of the words drawn"] = 20
    level: Annotated[int, LEVELS, Assumption(), "level of the words that the bot knows"] = 35
    points: Annotated[int, Range(0, 10**9), "for a solved word"] = 10
    hint_cost: Annotated[int, Range(0, 10**9), "taken from a hinted word's points in classic mode"] = 5
    seconds_per_word: Annotated[
        float, Range(0, 10**7), Assumption(), "the countdown in timed mode; otherwise when the bot gives up"
    ] = 20.0
    hint_after: Annotated[float, Range(0, 10**9), Assumption(), "seconds before the bot takes a hint"] = 10.0
    steps_per_second: Annotated[float, Range(0.001, 10**7), Assumption(), "speed of the bot's search"] = 3.0
    win_share: Annotated[float, Range(0, 1), "share of the words to solve"] = 0.75
    policy: Annotated[Literal["random", "pruned", "priced"], "how the bot plays"] = "pruned"
    definition_help: Annotated[float, Range(0, 1), Assumption(), "chance that a hint solves the word"] = 0.0


class Outcome(NamedTuple):
    win: Annotated[bool, "enough words were solved"]
    score: Annotated[int, "points"]
    solved: Annotated[int, "words solved"]
    hints: Annotated[int, "hints taken"]
    seconds: Annotated[float, "time spent on all the words"]
    bits_per_hint: Annotated[
        float | None, "how often a hint's letter halved the orders of the tiles, on average"
    ]


class Lexicon(NamedTuple):
    answers: Words
    known: np.ndarray  # a trie for each length, one after another
    starts: np.ndarray  # [length]: where its trie starts
    patience: np.ndarray  # [length]: the steps before the bot takes a hint


def length_range(p: Anagram) -> tuple[int, int]:
    return (SCRAMBLE_LENGTH, SCRAMBLE_LENGTH) if p.mode == "scramble" else (p.min_length, p.max_length)


def steps_in(seconds: float, p: Anagram) -> int:
    return math.floor(seconds * p.steps_per_second + TOLERANCE)


def check(p: Anagram) -> None:
    shortest, longest = length_range(p)
    if shortest > longest:
        raise ValueError(f"min_length ({shortest}) is above max_length ({longest}). Lower it")
    require_words(p.words, "answer_level", p.answer_level, shortest, longest)
    require_words(p.words, "level", p.level, shortest, longest)
    answers = len(select(p.words, p.answer_level, shortest, longest))
    rounds = min(answers, SCRAMBLE_ROUNDS if p.mode == "scramble" else p.rounds)
    if (steps := rounds * p.seconds_per_word * p.steps_per_second) > MAX_STEPS:
        raise ValueError(
            f"a game could take {steps:,.0f} steps, and the limit is {MAX_STEPS:,}. "
            "Lower rounds, seconds_per_word or steps_per_second"
        )
    if (
        p.policy == "priced"
        and (longest - shortest + 1) * PRACTICE_WORDS * steps_in(p.seconds_per_word, p) > MAX_PRACTICE_STEPS
    ):
        raise ValueError(
            "the priced bot's practice could take too long. "
            "Lower seconds_per_word, steps_per_second or the range of lengths"
        )


def prepare(p: Anagram) -> Lexicon:
    answers = encode(select(p.words, p.answer_level, *length_range(p)))
    lengths = range(answers.letters.shape[1] + 1)
    tries = [trie_of_length(p.words, p.level, length) for length in lengths]
    starts = np.cumsum([0, *map(len, tries)], dtype=np.int64)
    patience = np.array([steps_before_hint(p, length) for length in lengths], np.int64)
    return Lexicon(answers, np.concatenate(tries), starts, patience)


@lru_cache(maxsize=128)
def trie_of_length(path: Path, level: int, length: int) -> np.ndarray:
    return build_trie(encode(select(path, level, length, length)))


def steps_before_hint(p: Anagram, length: int) -> int:
    """How long the bot searches a word unaided. That is all of its steps if it takes no hint."""
    budget = steps_in(p.seconds_per_word, p)
    if p.mode == "timed" or length < length_range(p)[0]:
        return budget
    if p.policy != "priced":
        return min(budget, steps_in(p.hint_after, p))
    unaided, hinted = practise(p.words, p.answer_level, p.level, length, budget)
    hinted_points = p.points - (p.hint_cost if p.mode == "classic" else 0)
    for second in range(math.ceil(p.seconds_per_word)):
        step = steps_in(second, p)
        still_open = unaided > step
        found_alone = np.count_nonzero(still_open & (unaided <= budget))
        searched_out = np.count_nonzero(still_open & (hinted <= budget - step))
        found_hinted = searched_out + p.definition_help * (np.count_nonzero(still_open) - searched_out)
        if found_hinted * hinted_points > found_alone * p.points:
            return step
    return budget


@lru_cache(maxsize=128)
def practise(path: Path, answer_level: int, level: int, length: int, budget: int) -> np.ndarray:
    """[unaided or hinted, word]: the step that solves each practice word, or one more than the budget."""
    answers, known = encode(select(path, answer_level, length, length)), trie_of_length(path, level, length)
    rng, work = Rng(), np.empty((3, length + 1), np.int64)
    steps = np.zeros((2, PRACTICE_WORDS if len(answers.lengths) else 0), np.int64)
    for turn in range(steps.shape[1]):
        word = answers.letters[rng.below(len(answers.lengths))]
        shown = scramble(word, rng)
        steps[0, turn] = search_in_order(shown, 0, budget, known, work) or budget + 1
        bring_to_front(shown, word[0])
        steps[1, turn] = search_in_order(shown, 1, budget, known, work) or budget + 1
    return steps


@model(check=check, prepare=prepare)
def anagram(p: Anagram, rng: Rng, lexicon: Lexicon) -> Outcome:
    answers = lexicon.answers
    budget, pruned = steps_in(p.seconds_per_word, p), p.policy != "random"
    drawn = draw_distinct(SCRAMBLE_ROUNDS if p.mode == "scramble" else p.rounds, len(answers.lengths), rng)
    luck = rng.stream(1)
    work = np.empty((3, answers.letters.shape[1] + 1), np.int64)
    score = solved = hints = 0
    seconds = bits = 0.0
    for answer in drawn:
        word = answers.letters[answer, : answers.lengths[answer]]
        known = lexicon.known[lexicon.starts[len(word)] :]
        shown, patience = scramble(word, rng), int(lexicon.patience[len(word)])
        log(say, "{:word} is shown as {:word}", word, shown)
        step, hinted = search(shown, 0, patience, known, work, pruned, luck), False
        if step == UNSOLVED and patience < budget:
            hints, hinted = hints + 1, True
            bits += math.log2(len(word) / sum(int(letter == word[0]) for letter in word))
            bring_to_front(shown, word[0])
            log(say, "  hint: it starts with {:letter}", word[0])
            if p.definition_help > 0 and luck.chance(p.definition_help):
                step = 1
                log("  its definition gives it away")
            else:
                step = search(shown, 1, budget - patience, known, work, pruned, luck)
            step = UNSOLVED if step == UNSOLVED else patience + step
        if step == UNSOLVED:
            seconds += p.seconds_per_word
            log("  unsolved after {:g} s", p.seconds_per_word)
            continue
        taken, points = step / p.steps_per_second, p.points
        if p.mode == "timed":
            points += max(0, math.floor(p.seconds_per_word - taken + TOLERANCE))
        elif p.mode == "classic" and hinted:
            points -= p.hint_cost
        score, solved, seconds = score + points, solved + 1, seconds + taken
        log("  solved on step {}, after {:.1f} s, for {}", step, taken, points)
    win = solved >= p.win_share * len(drawn) - TOLERANCE
    return Outcome(win, score, solved, hints, seconds, bits / hints if hints else None)


def scramble(word: np.ndarray, rng: Rng) -> np.ndarray:
    shown = word.copy()
    for _ in range(MAX_SHUFFLES):
        rng.shuffle(shown)
        for position in range(len(word)):
            if shown[position] != word[position]:
                return shown
    return shown


def bring_to_front(shown: np.ndarray, letter: int) -> None:
    """Move the leftmost tile of `letter` to the front. The others keep their order."""
    carried = letter
    for position in range(len(shown)):
        shown[position], carried = carried, shown[position]
        if carried == letter:
            return


def search(
    shown: np.ndarray, fixed: int, steps: int, known: np.ndarray, work: np.ndarray, pruned: bool, rng: Rng
) -> int:
    """The step that finds a word, or UNSOLVED.

    The first `fixed` tiles (none or one) stay where they are. `known` holds only words of the right length.
    """
    if pruned:
        step = search_in_order(shown, fixed, steps, known, work)
        if step != UNSOLVED:
            log(say, "  finds {:word}{:word}", shown[:fixed], shown[work[1, fixed : len(shown)]])
        return step
    start = follow(known, ROOT, shown[0]) if fixed else ROOT
    order = shown.copy()
    free = order[fixed:]
    for step in range(1, steps + 1):
        rng.shuffle(free)
        node = start
        for letter in free:
            node = follow(known, node, letter)
        if node != DEAD:
            log(say, "  finds {:word}", order)
            return step
    return UNSOLVED


def search_in_order(shown: np.ndarray, fixed: int, steps: int, known: np.ndarray, work: np.ndarray) -> int:
    """The search of `pruned`. It leaves the tiles of the word that it finds in the second row of `work`."""
    start, length = follow(known, ROOT, shown[0]) if fixed else ROOT, len(shown)
    nodes, tiles, tried = work[0], work[1], work[2]  # by position: its prefix, its tile, the letters tried
    position, used, step = fixed, fixed, 0
    nodes[position], tiles[position], tried[position] = start, -1, 0
    while step < steps:
        tile = tiles[position] + 1
        while tile < length and (used >> tile & 1 or tried[position] >> shown[tile] & 1):
            tile += 1
        if tile == length:
            if position == fixed:
                break
            position -= 1
            used ^= 1 << tiles[position]
            continue
        step += 1
        tiles[position] = tile
        tried[position] |= 1 << shown[tile]
        node = follow(known, nodes[position], shown[tile])
        if node != DEAD:
            if position == length - 1:
                return step
            used |= 1 << tile
            position += 1
            nodes[position], tiles[position], tried[position] = node, -1, 0
    return UNSOLVED
