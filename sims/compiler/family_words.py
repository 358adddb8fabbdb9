"""Reads the families that a compiled loop has written as 64-bit words.

In a family's own row of the loop's output, each game has its number of entries, or -1 for None. The entries
of all families lie in one further array, game after game. A float is written as its bits and text as its
hash. A breakdown has its keys first, and then its numbers.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from steelyard.core.columns import FamilyColumn, as_kind, is_missing, ranges
from steelyard.core.metrics import CATEGORY, ITEMS, KNOWN_KINDS, Family, MetricKind, Shape, widest
from steelyard.sims.compiler.lowering.text import text_hash

# The loop gives each field's family as its place here.
FAMILIES = (
    None,
    CATEGORY,
    ITEMS,
    Family(Shape.LIST),
    *(Family(shape, kind) for shape in (Shape.SERIES, Shape.BREAKDOWN) for kind in KNOWN_KINDS),
)


class FixedDict(NamedTuple):
    """A dict that a game writes out with constant keys, and then only hands on. Its keys are their hashes."""

    keys: Any
    values: Any


class FamilyWords(NamedTuple):
    """What the loop wrote for one family."""

    family: Family
    lengths: np.ndarray  # [game], with -1 for None
    keys: np.ndarray  # [entry], or empty for a series
    numbers: np.ndarray  # [entry], or empty for text


def split_words(
    families: Mapping[str, Family], lengths: np.ndarray, words: np.ndarray
) -> dict[str, FamilyWords]:
    """Take the entries apart by family. `lengths` has a row for each of `families`."""
    counts = np.maximum(lengths, 0)
    sizes = counts * np.array([1 + (each.shape is Shape.BREAKDOWN) for each in families.values()])[:, None]
    starts = np.cumsum(sizes.T).reshape(sizes.T.shape).T - sizes
    found = {}
    for (name, family), length, count, start in zip(families.items(), lengths, counts, starts):
        first = words[ranges(start, count)]
        if family.shape is Shape.BREAKDOWN:
            keys, numbers = first, words[ranges(start + count, count)]
        else:
            keys, numbers = (first, first[:0]) if family.shape.is_text else (first[:0], first)
        found[name] = FamilyWords(family, length, keys, numbers)
    return found


class Texts:
    """Turns hashes back into text. It learns each from the first game that has it, played interpreted."""

    def __init__(self) -> None:
        self._known: dict[int, str] = {}

    def decode(
        self, words: FamilyWords, texts_of: Callable[[int], list[str]]
    ) -> tuple[list[str], np.ndarray] | None:
        """Return the distinct texts, and each entry's place among them.

        `texts_of` gives those of one game. If it lacks one that the loop wrote, the result is None.
        """
        hashes = np.unique(words.keys)
        ends = np.cumsum(np.maximum(words.lengths, 0))
        for each in hashes.tolist():
            if each not in self._known:
                game = int(np.searchsorted(ends, np.argmax(words.keys == each), "right"))
                self._known |= {text_hash(text): text for text in texts_of(game)}
                if each not in self._known:
                    return None
        return [self._known[each] for each in hashes.tolist()], np.searchsorted(hashes, words.keys)


def family_column(
    words: FamilyWords, declared: MetricKind, names: list[str], codes: np.ndarray
) -> FamilyColumn | None:
    """Return the column, or None if the interpreter has to judge one of its numbers."""
    shape, stored = words.family
    applies, lengths = words.lengths >= 0, np.maximum(words.lengths, 0)
    if shape.is_text:
        return FamilyColumn.of_text(words.family, applies, lengths, codes, names)
    values = words.numbers.view(np.float64) if stored is MetricKind.FLOAT else words.numbers
    may_lack_values = words.family == Family(Shape.SERIES, MetricKind.FLOAT)
    if is_doubtful(values, declared) or (not may_lack_values and is_missing(values).any()):
        return None
    kind = widest(declared, stored)
    values = as_kind(values, kind or MetricKind.FLOAT)
    return FamilyColumn(
        Family(shape, kind), applies, lengths, values, codes if shape.is_named else None, names
    )


def is_doubtful(values: np.ndarray, declared: MetricKind) -> bool:
    """Return whether floats hold -inf, or one that may have been an int in Python and is no longer exact."""
    if values.dtype.kind != "f":
        return False
    limit = 2.0**53 if declared is MetricKind.INT else np.inf
    return bool(((np.abs(values) >= limit) & (values != np.inf)).any())
