"""Words as arrays. The letters a-z are 0 to 25, and a set of letters is the bits of one number."""

import string
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from steelyard.sims import Rng

ALPHABET = string.ascii_lowercase
ALL_LETTERS = (1 << 26) - 1
FREQUENCY_ORDER = np.array([ALPHABET.index(letter) for letter in "etaoinshrdlcumwfgypbvkjxqz"], np.int64)

# The 26 powers of two leave 26 different remainders on division by 29.
_LETTER_BY_REMAINDER = np.zeros(29, np.int64)
_LETTER_BY_REMAINDER[[2**letter % 29 for letter in range(26)]] = range(26)


class Words(NamedTuple):
    letters: np.ndarray  # [word, position], and -1 past a word's end
    lengths: np.ndarray  # [word]


def encode(words: Sequence[str], zero: str = "a") -> Words:
    """Number each character by how far its code point lies past that of `zero`."""
    text = np.array(words, np.str_)
    points = text.view(np.int32).reshape(len(words), text.itemsize // 4)
    return Words(np.where(points > 0, points - ord(zero), -1), np.char.str_len(text).astype(np.int64))


def count_letters(words: Words) -> np.ndarray:
    """[word, letter]: how many copies each word needs."""
    rows, positions = np.nonzero(words.letters >= 0)
    slots = rows * 26 + words.letters[rows, positions]
    return np.bincount(slots, minlength=26 * len(words.lengths)).reshape(-1, 26)


def by_letter(n: np.ndarray) -> dict[str, float]:
    """26 numbers as a breakdown. Compiled code can return a dict only if its keys are written out."""
    return {
        "a": n[0], "b": n[1], "c": n[2], "d": n[3], "e": n[4], "f": n[5], "g": n[6],
        "h": n[7], "i": n[8], "j": n[9], "k": n[10], "l": n[11], "m": n[12], "n": n[13],
        "o": n[14], "p": n[15], "q": n[16], "r": n[17], "s": n[18], "t": n[19], "u": n[20],
        "v": n[21], "w": n[22], "x": n[23], "y": n[24], "z": n[25],
    }  # fmt: skip


def first_letter(letters: int) -> int:
    """The earliest letter of a set that is not empty."""
    return _LETTER_BY_REMAINDER[(letters & -letters) % 29]


def draw_distinct(count: int, among: int, rng: Rng) -> np.ndarray:
    """`count` different numbers below `among` (all of them, if there are fewer), in random order."""
    count = min(count, among)
    few = count * count < among  # then looking for repeats costs less than laying out every number
    drawn = np.empty(count if few else among, np.int64)
    for i in range(len(drawn)):
        drawn[i] = i
    for i in range(count):
        if few:
            earlier = -1
            while earlier < i:
                drawn[i] = rng.below(among)
                earlier = 0
                while drawn[earlier] != drawn[i]:
                    earlier += 1
        else:
            other = i + rng.below(among - i)
            drawn[i], drawn[other] = drawn[other], drawn[i]
    return drawn[:count]


def require_one_per_letter(name: str, numbers: Sequence[float]) -> None:
    if len(numbers) != 26:
        raise ValueError(f"{name} has {len(numbers)} numbers. Give 26, one for each letter from a to z")


class _Speller(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "rack":
            return "".join(letter * int(copies) for letter, copies in zip(ALPHABET.upper(), value))
        if format_spec in ("word", "letter"):
            return "".join(ALPHABET[letter] for letter in np.atleast_1d(value) if letter >= 0).upper()
        return format(value, format_spec)


def say(line: str, *values: object) -> str:
    """For `log`: `str.format` that also knows `{:letter}`, `{:word}` and `{:rack}` (26 counts)."""
    return _Speller().format(line, *values)
