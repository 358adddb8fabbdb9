"""How long must a message be, and how many letters must be given, for it to be cracked with few mistakes?

The message is `n_words` random words with their spaces showing. Each letter is replaced by a symbol that is
never the letter itself, and `reveals` of the symbols start solved. The bot then pairs a symbol with a letter
and is told at once whether that is right. It plays on until the message is solved, and wins if it made no
more than `max_mistakes` wrong guesses. It never offers a letter that is the symbol itself, is solved already,
or was refused for that symbol.

Policies: `frequency` takes the commonest unsolved symbol, and tries letters from the commonest in English
down. `pattern` lists, for each word of the message, the known words that still fit it. It guesses the letter
and place on which the largest share of one word's list agree. Ties go to the earliest word, then the
earliest place, then the earliest letter.

Left out: grammar and meaning. A real proverb has more short words, and each helps with the next.
"""

from collections import defaultdict
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.words._letters import (
    ALL_LETTERS,
    ALPHABET,
    FREQUENCY_ORDER,
    Words,
    draw_distinct,
    encode,
    say,
)
from steelyard.sims.games.words._lists import (
    ENGLISH,
    LEVELS,
    LONGEST,
    WordList,
    read_list,
    require_known_answers,
    require_words,
    select,
)

MAX_KEY_DRAWS = 40


class Cryptogram(NamedTuple):
    words: WordList = ENGLISH
    n_words: Annotated[int, Range(1, 1000), "words in the message"] = 6
    answer_level: Annotated[int, LEVELS, "level of the message's words"] = 10
    level: Annotated[int, LEVELS, Assumption(), "level of the words that the bot knows"] = 35
    reveals: Annotated[int, Range(0, 1000), "symbols that start solved"] = 0
    max_mistakes: Annotated[int, Range(0, 1_000_000), "most wrong guesses in a won game"] = 3
    policy: Annotated[Literal["frequency", "pattern"], "how the bot guesses"] = "pattern"


class Outcome(NamedTuple):
    win: Annotated[bool, "solved within max_mistakes"]
    mistakes: Annotated[int, "wrong guesses"]
    symbols: Annotated[int, "distinct symbols in the message"]
    key_draws: Annotated[int, "shuffles until no letter stood for itself"]


class Lexicon(NamedTuple):
    known: Words  # those with one pattern of repeated letters, such as "noon" and "deed", lie together
    answers: np.ndarray  # [answer]: its word, the first word with its pattern, and how many have that pattern


class Candidates(NamedTuple):
    """For each word of the message, the known words that are not yet ruled out."""

    words: np.ndarray
    starts: np.ndarray  # [word of the message]: where its list starts in `words`
    counts: np.ndarray


def check(p: Cryptogram) -> None:
    require_known_answers(p.answer_level, p.level)
    require_words(p.words, "answer_level", p.answer_level, 1, LONGEST)


def prepare(p: Cryptogram) -> Lexicon:
    alike = defaultdict(list)
    for word in select(p.words, p.level, 1, LONGEST):
        alike[tuple(map(word.index, word))].append(word)
    levels, answer_level = read_list(p.words), p.answer_level
    known: list[str] = []
    answers = {}
    for group in alike.values():
        for place, word in enumerate(group, len(known)):
            if levels[word] <= answer_level:
                answers[word] = (place, len(known), len(group))
        known += group
    # In alphabetical order, so that a seed gives the same message whatever the bot knows.
    return Lexicon(encode(known), np.array([answers[word] for word in sorted(answers)], np.int64))


@model(check=check, prepare=prepare)
def cryptogram(p: Cryptogram, rng: Rng, lexicon: Lexicon) -> Outcome:
    letters, lengths = lexicon.known
    key, key_draws = draw_key(rng)
    message = np.empty(p.n_words, np.int64)
    for i in range(p.n_words):
        message[i] = rng.below(len(lexicon.answers))

    # A symbol goes by the number of the letter that it hides. The bots only ever compare these numbers.
    symbols, copies, distinct = np.empty(26, np.int64), np.zeros(26, np.int64), 0
    possible, unsolved = np.empty(26, np.int64), 0
    for answer in message:
        word = lexicon.answers[answer, 0]
        for position in range(lengths[word]):
            symbol = letters[word, position]
            if copies[symbol] == 0:
                symbols[distinct] = symbol
                distinct += 1
                possible[symbol] = ALL_LETTERS ^ (1 << key[symbol])
                unsolved |= 1 << symbol
            copies[symbol] += 1
    given = draw_distinct(p.reveals, distinct, rng)
    for i in range(len(given)):
        unsolved = solve(symbols[given[i]], unsolved, possible)
    log(draw_message, letters[lexicon.answers[message, 0]], key, unsolved)

    candidates = list_candidates(message[: p.n_words if p.policy == "pattern" else 0], lexicon.answers)
    mistakes = 0
    while unsolved:
        if p.policy == "pattern":
            symbol, letter = guess_by_pattern(message, candidates, unsolved, possible, lexicon)
        else:
            symbol, letter = guess_by_frequency(symbols[:distinct], copies, unsolved, possible)
        if letter == symbol:
            unsolved = solve(symbol, unsolved, possible)
            log(say, "{:letter} is {:letter}", key[symbol], letter)
            log(draw_message, letters[lexicon.answers[message, 0]], key, unsolved)
        else:
            possible[symbol] ^= 1 << letter
            mistakes += 1
            log(say, "{:letter} is not {:letter}: mistake {}", key[symbol], letter, mistakes)
    return Outcome(mistakes <= p.max_mistakes, mistakes, distinct, key_draws)


def draw_key(rng: Rng) -> tuple[np.ndarray, int]:
    """[letter]: the symbol written for it. Also how many draws that took."""
    key = np.arange(26)
    for draws in range(1, MAX_KEY_DRAWS + 1):
        rng.shuffle(key)
        for letter in range(26):
            if key[letter] == letter:
                break
        else:
            return key, draws
    for letter in range(26):
        key[letter] = (letter + 1) % 26
    return key, MAX_KEY_DRAWS


def solve(symbol: int, unsolved: int, possible: np.ndarray) -> int:
    """Give the symbol its letter, which no other can then have. Returns the symbols still unsolved."""
    for other in range(26):
        possible[other] &= ~(1 << symbol)
    possible[symbol] = 1 << symbol
    return unsolved ^ (1 << symbol)


def guess_by_frequency(
    symbols: np.ndarray, copies: np.ndarray, unsolved: int, possible: np.ndarray
) -> tuple[int, int]:
    commonest, most = 0, 0
    for symbol in symbols:
        if unsolved >> symbol & 1 and copies[symbol] > most:
            commonest, most = symbol, copies[symbol]
    rank = 0
    while not possible[commonest] >> FREQUENCY_ORDER[rank] & 1:
        rank += 1
    return commonest, FREQUENCY_ORDER[rank]


def list_candidates(message: np.ndarray, answers: np.ndarray) -> Candidates:
    starts, counts, total = np.empty(len(message), np.int64), np.empty(len(message), np.int64), 0
    for i in range(len(message)):
        starts[i], counts[i] = total, answers[message[i], 2]
        total += counts[i]
    words = np.empty(total, np.int64)
    for i in range(len(message)):
        start, first = starts[i], answers[message[i], 1]
        for place in range(counts[i]):
            words[start + place] = first + place
    return Candidates(words, starts, counts)


def guess_by_pattern(
    message: np.ndarray, candidates: Candidates, unsolved: int, possible: np.ndarray, lexicon: Lexicon
) -> tuple[int, int]:
    letters, lengths = lexicon.known
    best_symbol, best_letter, best_votes, best_voters = 0, 0, 0, 1
    votes = np.zeros(26, np.int64)
    for i in range(len(message)):
        hidden = lexicon.answers[message[i], 0]
        listed = candidates.words[candidates.starts[i] :]
        voters = candidates.counts[i]
        for position in range(lengths[hidden]):
            fitting, kept = possible[letters[hidden, position]], 0
            for place in range(voters):
                word = listed[kept] = listed[place]
                kept += fitting >> letters[word, position] & 1
            voters = kept
        candidates.counts[i] = voters
        for position in range(lengths[hidden]):
            symbol = letters[hidden, position]
            if not unsolved >> symbol & 1:
                continue
            for place in range(voters):
                votes[letters[listed[place], position]] += 1
            for letter in range(26):
                if votes[letter] * best_voters > best_votes * voters:
                    best_symbol, best_letter, best_votes, best_voters = symbol, letter, votes[letter], voters
                votes[letter] = 0
            if best_votes == best_voters:  # nothing later can beat a sure thing
                return best_symbol, best_letter
    return best_symbol, best_letter


def draw_message(words: np.ndarray, key: np.ndarray, unsolved: int) -> str:
    """Unsolved symbols in capitals, solved letters in lower case."""
    shown = [ALPHABET[key[i]].upper() if unsolved >> i & 1 else ALPHABET[i] for i in range(26)]
    return "  " + " ".join("".join(shown[letter] for letter in word if letter >= 0) for word in words)
