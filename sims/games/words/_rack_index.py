"""Counts the words that a rack can spell, sixty words at a time.

Words are the bits of *blocks*, each block holding words of one length. For every letter and number of
copies, a row of blocks marks the words that need no more than that. A rack's words are the AND of 26 rows.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steelyard.sims.games.words._letters import count_letters, encode
from steelyard.sims.games.words._lists import select

BLOCK = 60


class RackIndex(NamedTuple):
    within: np.ndarray  # [letter, copies, block]
    first_block: np.ndarray  # [length], and one more entry that ends the longest words


@lru_cache(maxsize=4)
def index_racks(path: Path, level: int, shortest: int, longest: int) -> RackIndex:
    words = encode(select(path, level, shortest, longest))
    needs = count_letters(words).astype(np.int8)
    groups = []
    for length in range(longest + 1):
        group = needs[words.lengths == length]
        groups.append(np.pad(group, ((0, -len(group) % BLOCK), (0, 0)), constant_values=longest + 1))
    blocks = np.concatenate(groups).T.reshape(26, -1, BLOCK)
    blocks = np.pad(blocks, ((0, 0), (0, 0), (0, 64 - BLOCK)), constant_values=longest + 1)
    rows = [np.packbits(blocks <= copies, bitorder="little").view("<i8") for copies in range(longest + 1)]
    within = np.stack([row.reshape(26, -1) for row in rows], axis=1).astype(np.int64)
    return RackIndex(within, np.cumsum([0, *(len(group) // BLOCK for group in groups)], dtype=np.int64))


def count_words(rack: np.ndarray, index: RackIndex) -> np.ndarray:
    """[length]: how many words `rack` (26 counts) can spell."""
    longest = len(index.first_block) - 2
    spelt = index.within[0, min(rack[0], longest)].copy()
    for letter in range(1, 26):
        within = index.within[letter, min(rack[letter], longest)]
        for block in range(len(spelt)):
            spelt[block] &= within[block]
    counts = np.zeros(longest + 1, np.int64)
    for length in range(longest + 1):
        count = 0
        for block in range(index.first_block[length], index.first_block[length + 1]):
            words = spelt[block]
            while words:
                words &= words - 1
                count += 1
        counts[length] = count
    return counts
