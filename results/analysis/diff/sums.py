"""Adds up the gaps between paired games, in one pass over their stored rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from steelyard.core.columns import FamilyColumn, as_floats
from steelyard.core.metrics import FieldKind
from steelyard.core.processes import usable_cores
from steelyard.results.analysis.diff.alignment import Alignment
from steelyard.results.analysis.diff.families import in_one_shape, members_among
from steelyard.results.analysis.diff.shares_of_games import column_of, measured_by
from steelyard.results.stats.means import merged_powers

_ROUNDING = 1e-12  # Floats this close, as a share of their size, are one sum added up in another order.
_THREADS = 8
# These are places along the first axis of an array of sums.
N, UP, DOWN, GAINED, LOST, TOTAL, BASE, SQUARES, CUBES, FOURTHS = range(10)
SUMS = FOURTHS + 1
_Found = tuple[np.ndarray, list[int], np.ndarray]  # pairs, metrics, and their sums as [sum, pair, metric]


def gaps(base: np.ndarray, head: np.ndarray, unit: np.ndarray | float = 1.0) -> np.ndarray:
    """Return head minus base for each game, in `unit`s. It is NaN where either is missing or never."""
    one, other = as_floats(base) / unit, as_floats(head) / unit
    with np.errstate(invalid="ignore"):
        gap = other - one
    if base.dtype.kind == head.dtype.kind == "i":
        return np.where(np.isnan(gap) | (np.abs(gap) > 2**62), gap, head.astype(np.int64) - base)
    gap[np.isinf(gap)] = np.nan
    gap[np.abs(gap) <= _ROUNDING * np.abs(one)] = 0.0
    return gap


def scan(
    alignment: Alignment,
    metrics: list[str],
    families: Mapping[str, FieldKind],
    unit: np.ndarray,
    whole: np.ndarray,
) -> np.ndarray:
    """Return sums indexed [sum, pair, metric]. Tiles are added in order, so threads change no digit."""
    by_field: dict[str, dict[str, int]] = defaultdict(dict)  # Each field's metrics, with their places.
    for m, (name, member) in enumerate(zip(metrics, members_among(metrics, families))):
        by_field[member.family if member else name][name] = m
    to_read = [*by_field, *map(measured_by, by_field)]

    def add_up(tile: np.ndarray) -> list[_Found]:
        found = []
        for pairs, lengths, *sides in alignment.read(tile, to_read):
            base, head = in_one_shape(*sides)
            for field, own in by_field.items():
                if _is_text(base.get(field)) and _is_text(head.get(field)):
                    keys = [name[len(field) + 1 : -1] for name in own]
                    sums = _text_sums(base[field], head[field], lengths, keys)
                    found.append((pairs, list(own.values()), sums))
                elif any(name in base or name in head for name in (field, measured_by(field))):
                    for name, m in own.items():
                        one, other = (column_of(side, name, int(lengths.sum())) for side in (base, head))
                        if whole[pairs, m].all() and one.dtype == other.dtype and one.dtype.kind == "i":
                            sums = _whole_sums(one, other, lengths)
                        else:
                            sums = _any_sums(one, other, lengths, unit[pairs, m])
                        found.append((pairs, [m], sums[:, :, None]))
        return found

    def results() -> Iterator[_Found]:
        pool = ThreadPoolExecutor(min(_THREADS, usable_cores()))
        try:
            for found in pool.map(add_up, alignment.tiles):
                yield from found
        finally:
            pool.shutdown(cancel_futures=True)

    sums = np.zeros((SUMS, *unit.shape))
    for some_pairs, places, new in results():
        pairs = some_pairs[:, None]
        old = sums[:, pairs, places]
        apart = new[TOTAL] / np.maximum(new[N], 1) - old[TOTAL] / np.maximum(old[N], 1)
        sums[:SQUARES, pairs, places] = old[:SQUARES] + new[:SQUARES]
        sums[SQUARES:, pairs, places] = merged_powers(old[N], old[SQUARES:], new[N], new[SQUARES:], apart)
    return sums


def _whole_sums(base: np.ndarray, head: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Sum bools or modest ints with nothing missing, which is quick. The summaries have their means."""
    sums, gap = np.zeros((SUMS, len(lengths))), head - base
    up, down = _count(gap > 0, lengths), _count(gap < 0, lengths)
    sums[N], sums[UP], sums[DOWN] = lengths, up, down
    if gap.itemsize == 1:  # The interval of a rate needs no higher powers.
        sums[TOTAL] = up - down
        sums[SQUARES] = up + down - sums[TOTAL] ** 2 / lengths
    elif len(lengths) == 1 and np.ptp(gap) < len(gap):  # Counting each gap is several times quicker.
        least = gap.min()
        gap -= least
        counts = np.bincount(gap)
        values = np.arange(len(counts)) + least
        sums[TOTAL] = counts @ values
        deviations = values - sums[TOTAL] / lengths
        sums[SQUARES:, 0] = [(counts * deviations**power).sum() for power in (2, 3, 4)]
    else:
        _spread(sums, gap.astype(np.float64), lengths)
    return sums


def _is_text(column: object) -> bool:
    return isinstance(column, FamilyColumn) and column.family.shape.is_text


def _text_sums(base: FamilyColumn, head: FamilyColumn, lengths: np.ndarray, keys: list[str]) -> np.ndarray:
    """Sum these members of a category or of items all at once, at a cost that their number hardly affects."""
    places, both = {key: place for place, key in enumerate(keys)}, base.applies & head.applies
    pair_of = np.repeat(np.arange(len(lengths)), lengths)

    def held(column: FamilyColumn) -> np.ndarray:
        games, codes, _ = column.entries()
        members = np.array([places.get(key, -1) for key in column.keys], np.int64)[codes]
        return (games * len(keys) + members)[both[games] & (members >= 0)]

    def count(entries: np.ndarray) -> np.ndarray:
        games, members = np.divmod(entries, len(keys))
        slots = pair_of[games] * len(keys) + members
        return np.bincount(slots, minlength=len(lengths) * len(keys)).reshape(len(lengths), -1)

    sums, before, after = np.zeros((SUMS, len(lengths), len(keys))), held(base), held(head)
    for place, flags in ((N, both), (GAINED, head.applies & ~both), (LOST, base.applies & ~both)):
        sums[place] = np.reshape(_count(flags, lengths), (-1, 1))
    sums[BASE] = count(before)
    sums[UP] = count(np.setdiff1d(after, before, assume_unique=True))
    sums[DOWN] = count(np.setdiff1d(before, after, assume_unique=True))
    sums[TOTAL] = sums[UP] - sums[DOWN]
    sums[SQUARES] = sums[UP] + sums[DOWN] - sums[TOTAL] ** 2 / np.maximum(sums[N], 1)
    return sums


def _any_sums(base: np.ndarray, head: np.ndarray, lengths: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Sum columns of any kind, in which values may be missing."""
    sums, units = np.zeros((SUMS, len(lengths))), _each(unit, lengths)
    gap, one = gaps(base, head, units), as_floats(base) / units
    absent, no_base, no_head = np.isnan(gap), np.isnan(one), np.isnan(as_floats(head))
    for place, flags in enumerate((~absent, gap > 0, gap < 0, no_base & ~no_head, no_head & ~no_base)):
        sums[place] = _count(flags, lengths)
    gap[absent] = one[absent] = 0.0
    sums[BASE] = np.add.reduceat(one, np.cumsum(lengths) - lengths)
    _spread(sums, gap, lengths, absent)
    return sums


def _spread(sums: np.ndarray, gap: np.ndarray, lengths: np.ndarray, absent: np.ndarray | None = None) -> None:
    """Fill in the total and the powers about the mean. `gap` is used up."""
    starts = np.cumsum(lengths) - lengths
    sums[TOTAL] = np.add.reduceat(gap, starts)
    gap -= _each(sums[TOTAL] / np.maximum(sums[N], 1), lengths)
    if absent is not None:
        gap[absent] = 0.0
    terms = gap.copy()
    for power in (SQUARES, CUBES, FOURTHS):
        terms *= gap
        sums[power] = np.add.reduceat(terms, starts)


def _each(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return values if len(values) == 1 else np.repeat(values, lengths)


def _count(flags: np.ndarray, lengths: np.ndarray) -> np.ndarray | int:
    if len(lengths) == 1:
        return int(np.count_nonzero(flags))
    return np.add.reduceat(flags, np.cumsum(lengths) - lengths, dtype=np.int32)
