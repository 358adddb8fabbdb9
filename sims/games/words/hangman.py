"""How many lives suit a word length, and how much easier is a small lexicon once players have learnt it?

The secret is a random word of `length` letters. Each turn the bot names a new letter: a hit shows it
wherever it stands, and a miss costs a life. The bot wins when the whole word shows, and loses with its last
life. With a `pool`, the game has only that many words, drawn afresh for each trial, and they are exactly the
words that the bot knows.

Policies: `random` names any untried letter. `frequency` goes through the letters from the commonest in
English to the rarest. `candidates` keeps the known words that fit every reply so far, and names the letter
that is in most of them, the earliest in the alphabet if there is a tie.

Left out: guessing the whole word, clues and categories.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from steelyard.sims import Assumption, Range, Rng, log, model
from steelyard.sims.games.words._letters import (
    ALL_LETTERS,
    ALPHABET,
    FREQUENCY_ORDER,
    draw_distinct,
    encode,
    first_letter,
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


class Hangman(NamedTuple):
    words: WordList = ENGLISH
    length: Annotated[int, Range(1, LONGEST), "letters in the secret"] = 6
    lives: Annotated[int, Range(1, 1000), "the miss that loses the game"] = 6
    answer_level: Annotated[int, LEVELS, "level of the secrets"] = 20
    level: Annotated[int, LEVELS, Assumption(), "level of the words that the bot knows"] = 35
    pool: Annotated[int, Range(0, 10**9), Assumption(), "words in a lexicon known by heart; 0 for none"] = 0
    policy: Annotated[Literal["random", "frequency", "candidates"], "how the bot picks a letter"] = (
        "candidates"
    )


class Outcome(NamedTuple):
    win: Annotated[bool, "the whole word shows"]
    misses: Annotated[int, "letters named that are not in the word"]
    guesses: Annotated[int, "letters named"]


class Lexicon(NamedTuple):
    answers: int  # the first words are those that can be the secret
    places: np.ndarray  # [letter, word]: the bits of the positions where it stands
    letters: np.ndarray  # [word]: its set of letters
    opening: int  # the letter that is in most words


def check(p: Hangman) -> None:
    require_known_answers(p.answer_level, p.level)
    require_words(p.words, "answer_level", p.answer_level, p.length, p.length)


def prepare(p: Hangman) -> Lexicon:
    known = sorted(select(p.words, p.level, p.length, p.length), key=read_list(p.words).__getitem__)
    spelling = encode(known).letters.astype(np.int64)
    places = np.stack([(spelling == letter) @ (1 << np.arange(p.length)) for letter in range(26)])
    return Lexicon(
        answers=len(select(p.words, p.answer_level, p.length, p.length)),
        places=places,
        letters=np.bitwise_or.reduce(1 << spelling, axis=1),
        opening=int(np.count_nonzero(places, axis=1).argmax()),
    )


@model(check=check, prepare=prepare)
def hangman(p: Hangman, rng: Rng, lexicon: Lexicon) -> Outcome:
    candidates = draw_distinct(max(1, p.pool), lexicon.answers, rng)
    secret = candidates[0]
    if p.policy == "candidates" and p.pool == 0:
        candidates = np.arange(len(lexicon.letters))
    hidden = lexicon.letters[secret]
    untried = ALL_LETTERS
    misses = guesses = 0
    while hidden and misses < p.lives:
        if p.policy == "random":
            letter = rng.below(26)
            while not untried >> letter & 1:
                letter = rng.below(26)
        elif p.policy == "frequency":
            letter = FREQUENCY_ORDER[guesses]
        else:
            first_of_all = guesses == 0 and p.pool == 0
            letter = lexicon.opening if first_of_all else commonest(candidates, lexicon.letters, untried)
            candidates = agreeing(candidates, lexicon.places[letter], lexicon.places[letter, secret])
        guesses += 1
        misses += 0 if hidden >> letter & 1 else 1
        hidden &= ~(1 << letter)
        untried ^= 1 << letter
        log(describe_turn, letter, lexicon.places[:, secret], untried, p.lives - misses)
    log(describe_end, lexicon.places[:, secret], hidden)
    return Outcome(hidden == 0, misses, guesses)


def commonest(candidates: np.ndarray, letters: np.ndarray, untried: int) -> int:
    """The untried letter that is in most candidates."""
    tally = np.zeros(26, np.int64)
    for word in candidates:
        unseen = letters[word] & untried
        while unseen:
            tally[first_letter(unseen)] += 1
            unseen &= unseen - 1
    best = 0
    for letter in range(26):
        if tally[letter] > tally[best]:
            best = letter
    return best


def agreeing(candidates: np.ndarray, places: np.ndarray, reply: int) -> np.ndarray:
    """Moves the candidates that would have given this reply to the front, and returns them."""
    kept = 0
    for word in candidates:
        candidates[kept] = word
        kept += places[word] == reply
    return candidates[:kept]


def show_secret(places: np.ndarray, untried: int) -> str:
    shown = {
        position: "_" if untried >> letter & 1 else ALPHABET[letter].upper()
        for letter in range(26)
        for position in range(LONGEST)
        if places[letter] >> position & 1
    }
    return "".join(shown[position] for position in sorted(shown))


def describe_turn(letter: int, places: np.ndarray, untried: int, lives: int) -> str:
    reply = "hit " if places[letter] else "miss"
    return say("{:letter} {}  {}  lives {}", letter, reply, " ".join(show_secret(places, untried)), lives)


def describe_end(places: np.ndarray, hidden: int) -> str:
    return f"{'lost' if hidden else 'won'}: the word is {show_secret(places, 0)}"
