"""The word index: a tree with one node for each prefix of a listed word.

A trie is an array with a row for each node. A node's children lie side by side in alphabetical order, so it
needs only the first of them and the set of their letters. That keeps a whole dictionary in the CPU's cache.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np

from steelyard.sims.games.words._letters import Words, encode
from steelyard.sims.games.words._lists import select

ONWARD = 0  # the set of letters that continue the prefix
FIRST_CHILD = 1
WORD = 2  # the number of the word that it spells, or -1
LENGTH = 3

DEAD, ROOT = 0, 1  # every letter leads from DEAD to DEAD, so a walk needs no test on the way

_SIZES = np.bitwise_count(np.arange(1 << 13)).astype(np.int32)  # of the sets of half an alphabet


def follow(trie: np.ndarray, node: int, letter: int) -> int:
    """The node of the prefix with `letter` added, or DEAD."""
    onward = trie[node, ONWARD]
    earlier = onward & ((1 << letter) - 1)
    return (trie[node, FIRST_CHILD] + _SIZES[earlier & 8191] + _SIZES[earlier >> 13]) * (onward >> letter & 1)


@lru_cache(maxsize=8)
def index_words(path: Path, level: int, shortest: int, longest: int) -> tuple[Words, np.ndarray]:
    words = encode(select(path, level, shortest, longest))
    return words, build_trie(words)


def build_trie(words: Words) -> np.ndarray:
    """Grows a whole layer at a time, which also puts the short, busy prefixes close together."""
    trie = np.zeros((ROOT + 1 + int(words.lengths.sum()), 4), np.int32)
    ends = np.full(len(words.lengths), ROOT, np.int64)  # the node that each word has reached
    nodes = ROOT + 1
    for position in range(words.lengths.max(initial=0)):
        longer = np.flatnonzero(words.lengths > position)
        edges, taken = np.unique(ends[longer] * 26 + words.letters[longer, position], return_inverse=True)
        ends[longer] = nodes + taken
        parents, eldest = np.unique(edges // 26, return_index=True)
        trie[parents, ONWARD] = np.bitwise_or.reduceat(1 << edges % 26, eldest)
        trie[parents, FIRST_CHILD] = nodes + eldest
        trie[nodes : nodes + len(edges), LENGTH] = position + 1
        nodes += len(edges)
    trie[:nodes, WORD] = -1
    trie[ends, WORD] = np.arange(len(ends))
    return trie[:nodes].copy()
