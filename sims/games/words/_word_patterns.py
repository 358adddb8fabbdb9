"""How `cryptogram`'s bots guess from the words that share a cipher word's pattern of repeated letters."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from steelyard.sims.games.words._letters import encode

NO_GUESS = -1
# Roughly the commonest words of English, in order. A word list has no such ranks, and no words of one letter.
COMMONEST = (
    "the of and to a in is it you that he was for on are with as i his they be at one have this from or had "
    "by not but what all were we when your can there an which she do how their if will up out no"
).split()
ENDINGS = ("'s", "'t", "'re", "'ll", "'ve", "'d", "'m")
FULL_WEIGHT = 10**6  # of the commonest word


class Lexicon(NamedTuple):
    """Known words with one pattern, such as "noon" and "deed", lie together. Unknown answers come last."""

    letters: np.ndarray  # [position, word], so that a pass over one position reads neighbouring bytes
    lengths: np.ndarray
    letter_sets: np.ndarray  # [word]: a bit for each of its letters
    weights: np.ndarray  # [word]: its votes
    answers: np.ndarray  # [answer]: its word, the first known word with its pattern, and how many have that


class Candidates(NamedTuple):
    """For each word of the message, the known words that are not yet found to be ruled out."""

    words: np.ndarray
    starts: np.ndarray  # [word of the message]: where its list starts in `words`
    counts: np.ndarray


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
    # In a jumbled order, two words that differ at a position are found sooner.
    for word in sorted(weights, key=lambda word: zlib.crc32(word.encode())):
        alike[pattern_of(word)].append(word)
    firsts = dict(zip(alike, accumulate(map(len, alike.values()), initial=0)))
    words = [word for group in alike.values() for word in group] + sorted(set(answers) - set(weights))
    places = {word: place for place, word in enumerate(words)}
    rows = [(places[word], firsts.get(pattern_of(word), 0), len(alike[pattern_of(word)])) for word in answers]
    letters, lengths = encode([word.removeprefix("'") for word in words])
    votes = np.array([weights.get(word, 0) for word in words], np.int64)
    letter_sets = np.bitwise_or.reduce(np.where(letters >= 0, 1 << letters.clip(0), 0), axis=1)
    return Lexicon(
        letters.T.astype(np.int8, order="C"), lengths, letter_sets, votes, np.array(rows, np.int64)
    )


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


def find_sure_thing(
    message: np.ndarray, candidates: Candidates, solved: int, possible: np.ndarray, lexicon: Lexicon
) -> tuple[int, int]:
    """The first symbol and letter on which all of a word's candidates agree, or NO_GUESS.

    Most guesses are of this kind, and a few candidates are enough to show that a word has none.
    """
    letters, lengths, letter_sets, _, answers = lexicon
    listed, starts, counts = candidates
    for i in range(len(counts)):
        hidden, agreed = answers[message[i], 0], 0  # a bit for each open position that is not disputed yet
        length = lengths[hidden]
        for position in range(length):
            agreed |= (~solved >> int(letters[position, hidden]) & 1) << position
        place, end = starts[i], starts[i] + counts[i]
        if agreed:  # A candidate must have just the solved letters that the cipher word shows.
            shown, end = letter_sets[hidden] & solved, place
            for word in listed[place : place + counts[i]]:
                listed[end] = word
                end += int(letter_sets[word] & solved == shown)
        while agreed and place < end:
            word, fits = listed[place], 1
            for position in range(length):
                fits &= possible[letters[position, hidden]] >> letters[position, word]
            if not fits:
                end -= 1
                listed[place] = listed[end]
                continue
            for position in range(length):
                agreed &= ~(int(letters[position, word] != letters[position, listed[starts[i]]]) << position)
            place += 1
        counts[i] = end - starts[i]
        for position in range(length if counts[i] else 0):
            if agreed >> position & 1:
                return int(letters[position, hidden]), int(letters[position, listed[starts[i]]])
    return NO_GUESS, NO_GUESS


def hold_vote(
    message: np.ndarray, candidates: Candidates, solved: int, possible: np.ndarray, lexicon: Lexicon
) -> tuple[int, int]:
    """The symbol and letter with the largest share of one word's votes, or NO_GUESS if no word fits."""
    letters, lengths, _, weights, answers = lexicon
    listed, starts, counts = candidates
    best_symbol, best_letter, best_votes, best_total = NO_GUESS, NO_GUESS, 0, 1
    votes = np.zeros(26, np.int64)
    for i in range(len(counts)):
        hidden, voters = answers[message[i], 0], listed[starts[i] : starts[i] + counts[i]]
        for position in range(lengths[hidden]):
            column, kept = letters[position], 0
            allowed = possible[column[hidden]]
            for word in voters:
                voters[kept] = word
                kept += allowed >> column[word] & 1
            voters = voters[:kept]
        counts[i] = len(voters)
        for position in range(lengths[hidden]):
            column = letters[position]
            if solved >> int(column[hidden]) & 1:
                continue
            total = 0
            for word in voters:
                weight = weights[word]
                votes[column[word]] += weight
                total += weight
            for letter in range(26):
                if votes[letter] * best_total > best_votes * total:
                    best_symbol, best_letter, best_votes, best_total = (
                        int(column[hidden]),
                        letter,
                        votes[letter],
                        total,
                    )
                votes[letter] = 0
    return best_symbol, best_letter
