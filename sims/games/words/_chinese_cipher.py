"""The Chinese mode of `cryptogram`. A saying's *symbols* are its distinct characters, in order."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steelyard.sims import Rng, log
from steelyard.sims.games.words._sayings import CODES, distinct_characters


class Anthology(NamedTuple):
    characters: np.ndarray  # [saying, symbol]: its character, numbered from the commonest down
    symbols: np.ndarray  # [saying]: how many it has
    shapes: np.ndarray  # [saying]: equal where the length, the punctuation and the repeats are
    code_points: np.ndarray  # [character]


def index_sayings(sayings: Sequence[str]) -> Anthology:
    counts = Counter(filter(str.isalpha, "".join(sayings)))
    numbers = {character: number for number, (character, _) in enumerate(counts.most_common())}
    characters = np.zeros((len(sayings), CODES), np.int64)
    symbols, shapes = np.zeros(len(sayings), np.int64), np.zeros(len(sayings), np.int64)
    first_with_shape: dict[tuple[int | str, ...], int] = {}
    for row, saying in enumerate(sayings):
        distinct = distinct_characters(saying)
        symbols[row] = len(distinct)
        characters[row, : len(distinct)] = [numbers[character] for character in distinct]
        shape = tuple(distinct.index(each) if each.isalpha() else each for each in saying)
        shapes[row] = first_with_shape.setdefault(shape, row)
    return Anthology(characters, symbols, shapes, np.array([ord(each) for each in numbers], np.int64))


def crack(anthology: Anthology, saying: int, unsolved: int, known_share: float, rng: Rng) -> int:
    """Play until the symbols in the set `unsolved` are solved, and return the mistakes."""
    characters, symbols, shapes, code_points = anthology
    hidden = characters[saying, : symbols[saying]]
    refused = np.zeros((len(hidden), len(code_points)), np.bool_)  # [symbol, character]
    for symbol in range(len(hidden)):
        if not unsolved >> symbol & 1:
            settle(refused, symbol, hidden[symbol])
    fitting = [
        each for each in range(len(shapes)) if shapes[each] == shapes[saying] and rng.chance(known_share)
    ]
    mistakes = 0
    while unsolved:
        symbol, character = likeliest_pair(fitting, characters, refused, unsolved)
        if symbol < 0:  # no known saying fits, so it tries the commonest characters on the first open symbol
            symbol = 0
            while not unsolved >> symbol & 1:
                symbol += 1
            character = hidden[symbol]
            tries = 0
            for commoner in range(character):
                tries += int(not refused[symbol, commoner])
            mistakes += tries
            log("  {} wrong guesses at symbol {}, with no saying in mind", tries, symbol + 1)
        if character == hidden[symbol]:
            settle(refused, symbol, character)
            unsolved ^= 1 << symbol
            log("  symbol {} is {:c}", symbol + 1, code_points[character])
        else:
            refused[symbol, character] = True
            mistakes += 1
            log("  symbol {} is not {:c}", symbol + 1, code_points[character])
    return mistakes


def settle(refused: np.ndarray, symbol: int, character: int) -> None:
    """The symbol has this character and no other, and no other symbol has it."""
    for other in range(refused.shape[1]):
        refused[symbol, other] = True
    for other in range(len(refused)):
        refused[other, character] = other != symbol


def likeliest_pair(
    fitting: list[int], characters: np.ndarray, refused: np.ndarray, unsolved: int
) -> tuple[int, int]:
    """Drop the sayings that are ruled out. Returns the pair that most of the rest share, or -1 and -1."""
    place = 0
    while place < len(fitting):
        if any(refused[symbol, characters[fitting[place], symbol]] for symbol in range(len(refused))):
            fitting.pop(place)
        else:
            place += 1
    best, most = (-1, -1), 0
    for symbol in range(len(refused)):
        for saying in fitting:
            votes = 0
            for other in fitting:
                votes += int(characters[other, symbol] == characters[saying, symbol])
            if votes > most and unsolved >> symbol & 1:
                best, most = (symbol, characters[saying, symbol]), votes
    return best
