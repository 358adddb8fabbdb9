"""How long must a message be, and how many letters must be given, for it to be cracked with few mistakes?

In `words` mode the message is `n_words` random words. In `proverb` mode it is a traditional saying, and its
punctuation shows as well as its spaces. Each letter is replaced by a symbol, which with `derange` is never
the letter itself, and `reveals` of the symbols start solved. The bot then pairs a symbol with a letter and is
told at once whether that is right. It plays on until the message is solved, and wins if it made no more than
`max_mistakes` wrong guesses. It never offers a letter that the key rules out, that is solved already, or that
was refused for that symbol.

Policies: `frequency` takes the commonest unsolved symbol, and tries letters from the commonest in English
down. `pattern` lists, for each word of the message, the known words that still fit it. It guesses the letter
and place on which the largest share of one word's list agree. Ties go to the earliest word, then the
earliest place, then the earliest letter. `common` weighs each listed word by how common it is, so it
expects THE, and S or T after an apostrophe. When no known word fits, both guess as `frequency` does.

In `chinese` mode each distinct character of a saying gets a code from A to Z, and there is one bot. It knows
each saying with the chance `known_share`, keeps those with the message's length, punctuation and repeats, and
guesses the pairing that most of them share. When none is left, it tries characters from the commonest in the
sayings down. It races `rivals` others on the same message: the fewest guesses win, and a tie is drawn by lot.
With no rivals it wins by `max_mistakes`.

Left out: grammar and meaning, and recognising an English proverb as a whole.
"""

from itertools import accumulate
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.words._chinese_cipher import Anthology, crack, index_sayings
from steelyard.sims.games.words._letters import ALL_LETTERS, ALPHABET, FREQUENCY_ORDER, draw_distinct, say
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
from steelyard.sims.games.words._sayings import (
    CHINESE_PROVERBS,
    CODES,
    ENGLISH_PROVERBS,
    distinct_characters,
    read_sayings,
    words_of,
)
from steelyard.sims.games.words._word_patterns import (
    ENDINGS,
    NO_GUESS,
    Lexicon,
    find_sure_thing,
    hold_vote,
    index_patterns,
    list_candidates,
    weigh_by_rank,
)

MAX_KEY_DRAWS = 40


class Cryptogram(NamedTuple):
    words: WordList = ENGLISH
    n_words: Annotated[int, Range(1, 1000), "words in the message, in `words` mode"] = 6
    answer_level: Annotated[int, LEVELS, "level of the message's words, in `words` mode"] = 10
    level: Annotated[int, LEVELS, Assumption(), "level of the words that the bot knows"] = 35
    reveals: Annotated[int, Range(0, 1000), "symbols that start solved"] = 0
    max_mistakes: Annotated[int, Range(0, 1_000_000), "most wrong guesses in a won game"] = 3
    policy: Annotated[Literal["frequency", "pattern", "common"], "how the bot guesses"] = "pattern"
    mode: Annotated[Literal["words", "proverb", "chinese"], "what the message is"] = "words"
    texts: Annotated[Path | None, "your own sayings, one a line; it turns `words` mode into `proverb`"] = None
    derange: Annotated[bool, "no letter stands for itself, and the bot knows that"] = True
    known_share: Annotated[float, Range(0, 1), Assumption(), "of the Chinese sayings, by the player"] = 0.8
    rivals: Annotated[int, Range(0, 1000), "other players in a Chinese race"] = 1
    rival_share: Annotated[float, Range(0, 1), Assumption(), "of the Chinese sayings, by each rival"] = 0.8


class Outcome(NamedTuple):
    win: Annotated[bool, "solved within max_mistakes, or won the race"]
    mistakes: Annotated[int, "wrong guesses"]
    symbols: Annotated[int, "distinct symbols in the message"]
    key_draws: Annotated[int, "shuffles until the key was accepted"]


class Library(NamedTuple):
    lexicon: Lexicon
    proverbs: np.ndarray  # [saying]: its first answer, and one entry more; only that one in the other modes
    anthology: Anthology


def sayings_of(p: Cryptogram) -> tuple[str, ...]:
    if p.mode == "chinese":
        return read_sayings(p.texts or CHINESE_PROVERBS, True)
    return read_sayings(p.texts or ENGLISH_PROVERBS, False) if p.texts or p.mode == "proverb" else ()


def check(p: Cryptogram) -> None:
    if not sayings_of(p):
        require_known_answers(p.answer_level, p.level)
        require_words(p.words, "answer_level", p.answer_level, 1, LONGEST)
    elif p.mode != "chinese":
        require_words(p.words, "level", p.level, 1, LONGEST)


def prepare(p: Cryptogram) -> Library:
    if p.mode == "chinese":
        return Library(index_patterns({}, ["a"]), np.zeros(1, np.int64), index_sayings(sayings_of(p)))
    listed = read_list(p.words)
    levels = {word: listed[word] for word in select(p.words, p.level, 1, LONGEST)}
    proverbs = [words_of(saying) for saying in sayings_of(p)]
    if proverbs:
        levels |= dict.fromkeys(("a", "i", *ENDINGS), 0)
        answers = [word for words in proverbs for word in words]
    else:  # In alphabetical order, so that a seed gives the same message whatever the bot knows.
        answers = list(select(p.words, p.answer_level, 1, LONGEST))
    weights = weigh_by_rank(levels) if p.policy == "common" else dict.fromkeys(levels, 1)
    starts = np.array(list(accumulate(map(len, proverbs), initial=0)), np.int64)
    return Library(index_patterns(weights, answers), starts, index_sayings([]))


@model(check=check, prepare=prepare)
def cryptogram(p: Cryptogram, rng: Rng, library: Library) -> Outcome:
    if p.mode == "chinese":
        return race(p, rng, library.anthology)
    lexicon, proverbs, _ = library
    letters, lengths, answers = lexicon.letters, lexicon.lengths, lexicon.answers
    key, key_draws = draw_key(rng, p.derange)
    saying = rng.below(len(proverbs) - 1) if len(proverbs) > 1 else -1
    message = np.empty(p.n_words if saying < 0 else proverbs[saying + 1] - proverbs[saying], np.int64)
    for i in range(len(message)):
        message[i] = rng.below(len(answers)) if saying < 0 else proverbs[saying] + i

    # A symbol goes by the number of the letter that it hides. The bots only ever compare these numbers.
    symbols, copies, distinct = np.empty(26, np.int64), np.zeros(26, np.int64), 0
    possible, unsolved = np.empty(26, np.int64), 0
    for answer in message:
        word = answers[answer, 0]
        for position in range(lengths[word]):
            symbol = int(letters[position, word])
            if copies[symbol] == 0:
                symbols[distinct] = symbol
                distinct += 1
                possible[symbol] = ALL_LETTERS ^ (1 << key[symbol]) if p.derange else ALL_LETTERS
                unsolved |= 1 << symbol
            copies[symbol] += 1
    used, given = unsolved, draw_distinct(p.reveals, distinct, rng)
    for i in range(len(given)):
        unsolved = solve(int(symbols[given[i]]), unsolved, possible)
    log(draw_message, p, saying, letters.T[answers[message, 0]], key, unsolved)

    candidates = list_candidates(message[: 0 if p.policy == "frequency" else len(message)], lexicon)
    mistakes = 0
    while unsolved:
        symbol, letter = find_sure_thing(message, candidates, used ^ unsolved, possible, lexicon)
        if symbol == NO_GUESS:
            symbol, letter = hold_vote(message, candidates, used ^ unsolved, lexicon)
        if symbol == NO_GUESS:
            symbol, letter = guess_by_frequency(symbols[:distinct], copies, unsolved, possible)
        if letter == symbol:
            unsolved = solve(symbol, unsolved, possible)
            log(say, "{:letter} is {:letter}", key[symbol], letter)
            log(draw_message, p, saying, letters.T[answers[message, 0]], key, unsolved)
        else:
            possible[symbol] ^= 1 << letter
            mistakes += 1
            log(say, "{:letter} is not {:letter}: mistake {}", key[symbol], letter, mistakes)
    return Outcome(mistakes <= p.max_mistakes, mistakes, distinct, key_draws)


def race(p: Cryptogram, rng: Rng, anthology: Anthology) -> Outcome:
    """The Chinese mode. All make as many right guesses, so the fewest mistakes are the fewest guesses."""
    saying = rng.below(len(anthology.symbols))
    symbols = int(anthology.symbols[saying])
    codes, unsolved = draw_distinct(symbols, CODES, rng), (1 << symbols) - 1
    for symbol in draw_distinct(p.reveals, symbols, rng):
        unsolved ^= 1 << int(symbol)
    log(draw_saying, p, saying, codes, unsolved)
    mistakes, tied, beaten = 0, 1, False
    for player in range(1 + p.rivals):
        log("rival {}" if player else "the player", player)
        made = crack(anthology, saying, unsolved, p.rival_share if player else p.known_share, rng)
        log("  {} mistakes", made)
        if player == 0:
            mistakes = made
        else:
            tied, beaten = tied + int(made == mistakes), beaten or made < mistakes
    log(draw_saying, p, saying, codes, 0)
    win = not beaten and rng.below(tied) == 0 if p.rivals else mistakes <= p.max_mistakes
    return Outcome(win, mistakes, symbols, 1)


def draw_key(rng: Rng, derange: bool = True) -> tuple[np.ndarray, int]:
    """[letter]: the symbol written for it. Also how many draws that took."""
    key = np.arange(26)
    for draws in range(1, MAX_KEY_DRAWS + 1):
        rng.shuffle(key)
        for letter in range(26):
            if derange and key[letter] == letter:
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
    return int(commonest), int(FREQUENCY_ORDER[rank])


def draw_message(p: Cryptogram, saying: int, words: np.ndarray, key: np.ndarray, unsolved: int) -> str:
    """Unsolved symbols in capitals, solved letters in lower case."""
    shown = "".join(ALPHABET[key[i]].upper() if unsolved >> i & 1 else ALPHABET[i] for i in range(26))
    if saying >= 0:
        return "  " + sayings_of(p)[saying].translate(str.maketrans(ALPHABET, shown))
    return "  " + " ".join("".join(shown[letter] for letter in word if letter >= 0) for word in words)


def draw_saying(p: Cryptogram, saying: int, codes: np.ndarray, unsolved: int) -> str:
    text = sayings_of(p)[saying]
    characters = enumerate(distinct_characters(text))
    hidden = {
        ord(each): ALPHABET[codes[symbol]].upper() for symbol, each in characters if unsolved >> symbol & 1
    }
    return text.translate(hidden)
