"""How `cryptogram`'s bots guess from the words that share a cipher word's pattern of repeated letters.

A set of words is a row of *blocks*, each with a bit for sixty words. So a clue rules out sixty at a time.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from steelyard.sims.games.words._letters import ALL_LETTERS, encode, first_letter

NO_GUESS = -1
# Roughly the commonest words of English, in order. A word list has no such ranks, and no words of one letter.
COMMONEST = (
    "the of and to a in is it you that he was for on are with as i his they be at one have this from or had "
    "by not but what all were we when your can there an which she do how their if will up out no"
).split()
ENDINGS = ("'s", "'t", "'re", "'ll", "'ve", "'d", "'m")
FULL_WEIGHT = 10**6  # of the commonest word
BLOCK = 60
MODULUS = 67  # the powers of two in a block all leave different remainders
_PLACES = np.zeros(MODULUS, np.int64)  # [remainder]: the place of that bit
_PLACES[[2**place % MODULUS for place in range(BLOCK)]] = range(BLOCK)


class Lexicon(NamedTuple):
    """Known words with one pattern, such as "noon" and "deed", lie together. Unknown answers come last."""

    letters: np.ndarray  # [position, word], so that a pass over one position reads neighbouring bytes
    lengths: np.ndarray
    answers: np.ndarray  # [answer]: its word, the first known word with its pattern, and how many have that
    weights: np.ndarray  # [word]: its votes
    having: np.ndarray  # [position, letter, block]: the set of words with that letter there
    most_votes: np.ndarray  # [answer, position]: the most that one letter can get there


class Candidates(NamedTuple):
    """For each word of the message, the known words that are not yet found to be ruled out."""

    words: np.ndarray  # [word of the message, block]
    spans: np.ndarray  # [word of the message]: its first block, and the one after its last
    allowed: np.ndarray  # [word of the message, position]: the letters that were possible at the last look


def weigh_by_rank(levels: Mapping[str, int]) -> dict[str, int]:
    """By Zipf's law, the word of rank r has 1/r of the full weight. A level's words share its last rank."""
    sizes = sorted(Counter(levels.values()).items())
    ranks = dict(zip((level for level, _ in sizes), accumulate(size for _, size in sizes)))
    weights = {word: max(FULL_WEIGHT // (len(COMMONEST) + ranks[level]), 1) for word, level in levels.items()}
    for ranked in (COMMONEST, ENDINGS):
        weights |= {word: FULL_WEIGHT // rank for rank, word in enumerate(ranked, 1) if word in levels}
    return weights


def pattern_of(word: str) -> tuple[int | bool, ...]:
    return (word.startswith("'"), *map(word.index, word))


def index_patterns(weights: Mapping[str, int], answers: Sequence[str]) -> Lexicon:
    alike = defaultdict(list)
    for word in weights:
        alike[pattern_of(word)].append(word)
    firsts = dict(zip(alike, accumulate(map(len, alike.values()), initial=0)))
    words = [word for group in alike.values() for word in group] + sorted(set(answers) - set(weights))
    places = {word: place for place, word in enumerate(words)}
    rows = [(places[word], firsts.get(pattern_of(word), 0), len(alike[pattern_of(word)])) for word in answers]
    spelling, lengths = encode([word.removeprefix("'") for word in words])
    letters = spelling.T.astype(np.int8, order="C")
    votes = np.array([weights.get(word, 0) for word in words], np.int64)

    position, number = np.nonzero(letters >= 0)
    having = np.zeros((len(letters), 26, len(words) // BLOCK + 1), np.int64)
    np.add.at(having, (position, letters[position, number], number // BLOCK), 1 << number % BLOCK)
    most_votes = {}
    for first, count in {row[1:] for row in rows}:
        group = slice(first, first + count)
        # The -1 past a word's end lands in a last column, which is left out.
        tally = np.zeros((len(letters), 26 + 1), np.int64)
        np.add.at(tally, (np.arange(len(letters)), spelling[group]), votes[group, None])
        most_votes[first, count] = tally[:, :26].max(axis=1)
    limits = np.array([most_votes[row[1:]] for row in rows], np.int64)
    return Lexicon(letters, lengths, np.array(rows, np.int64), votes, having, limits)


def list_candidates(message: np.ndarray, lexicon: Lexicon) -> Candidates:
    positions, _, blocks = lexicon.having.shape
    words, spans = np.empty((len(message), blocks), np.int64), np.empty((len(message), 2), np.int64)
    allowed = np.empty((len(message), positions), np.int64)
    for i in range(len(message)):
        first = lexicon.answers[message[i], 1]
        end = first + lexicon.answers[message[i], 2]
        spans[i, 0], spans[i, 1] = first // BLOCK, end // BLOCK + 1
        for block in range(spans[i, 0], spans[i, 1]):
            words[i, block] = (1 << BLOCK) - 1
        words[i, first // BLOCK] &= -1 << first % BLOCK
        words[i, end // BLOCK] &= (1 << end % BLOCK) - 1
        for position in range(positions):
            allowed[i, position] = ALL_LETTERS
    return Candidates(words, spans, allowed)


def first_word(block: int, bits: int) -> int:
    return block * BLOCK + _PLACES[(bits & -bits) % MODULUS]


def find_sure_thing(
    message: np.ndarray, candidates: Candidates, solved: int, possible: np.ndarray, lexicon: Lexicon
) -> tuple[int, int]:
    """The first symbol and letter on which all of a word's candidates agree, or NO_GUESS.

    Each word that it passes loses the candidates that `possible` now rules out.
    """
    letters, lengths, answers, _, having, _ = lexicon
    words, spans, allowed = candidates
    for i in range(len(spans)):
        hidden, low, high = answers[message[i], 0], spans[i, 0], spans[i, 1]
        for position in range(lengths[hidden] if low < high else 0):
            left = possible[letters[position, hidden]]
            dropped, allowed[i, position] = allowed[i, position] & ~left, left
            if dropped and left & (left - 1) == 0:
                letter, dropped = first_letter(left), 0
                for block in range(low, high):
                    words[i, block] &= having[position, letter, block]
            while dropped:
                letter, dropped = first_letter(dropped), dropped & (dropped - 1)
                for block in range(low, high):
                    words[i, block] &= ~having[position, letter, block]
        while low < high and words[i, low] == 0:
            low += 1
        while low < high and words[i, high - 1] == 0:
            high -= 1
        spans[i, 0], spans[i, 1] = low, high
        for position in range(lengths[hidden] if low < high else 0):
            symbol = int(letters[position, hidden])
            if solved >> symbol & 1:
                continue
            letter, block = int(letters[position, first_word(low, words[i, low])]), low
            while block < high and words[i, block] & ~having[position, letter, block] == 0:
                block += 1
            if block == high:
                return symbol, letter
    return NO_GUESS, NO_GUESS


def hold_vote(message: np.ndarray, candidates: Candidates, solved: int, lexicon: Lexicon) -> tuple[int, int]:
    """The symbol and letter with the largest share of one word's votes, or NO_GUESS if no word fits.

    It follows a `find_sure_thing` that found none, and so brought all the candidates up to date.
    """
    letters, lengths, answers, weights, _, most_votes = lexicon
    words, spans, _ = candidates
    best_symbol, best_letter, best_votes, best_total = NO_GUESS, NO_GUESS, 0, 1
    votes, voters = np.zeros(26, np.int64), np.empty(len(weights), np.int32)
    for i in range(len(spans)):
        hidden, count, total = answers[message[i], 0], 0, 0
        for block in range(spans[i, 0], spans[i, 1]):
            bits = words[i, block]
            while bits:
                word, bits = first_word(block, bits), bits & (bits - 1)
                voters[count] = word
                count, total = count + 1, total + weights[word]
        for position in range(lengths[hidden] if count else 0):
            symbol = int(letters[position, hidden])
            if solved >> symbol & 1 or most_votes[message[i], position] * best_total <= best_votes * total:
                continue
            for place in range(count):
                votes[letters[position, voters[place]]] += weights[voters[place]]
            for letter in range(26):
                if votes[letter] * best_total > best_votes * total:
                    best_symbol, best_letter, best_votes, best_total = symbol, letter, votes[letter], total
                votes[letter] = 0
    return best_symbol, best_letter
