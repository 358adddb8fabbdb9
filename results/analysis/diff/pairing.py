"""Compares trial i of one cell with trial i of another, in one pass over the stored games."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steelyard.core.columns import FamilyColumn, as_floats
from steelyard.core.metrics import FieldKind
from steelyard.core.processes import usable_cores
from steelyard.results.analysis.diff.alignment import Alignment
from steelyard.results.analysis.diff.families import families_of, in_one_shape, members_among
from steelyard.results.analysis.diff.moments import Moments, metrics_of, moments
from steelyard.results.analysis.diff.shares_of_games import column_of, measured_by
from steelyard.results.format.arrow import to_arrow
from steelyard.results.format.looks import trial_counts
from steelyard.results.runs.derived import Arrays, cached_arrays
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import tango
from steelyard.results.stats.means import lean_of, mean_interval, merged_powers

_ROUNDING = 1e-12  # floats this close, as a share of their size, are the same sum added up in another order
_CACHE_VERSION = 4
_THREADS = 8
_MODEST = 2**21  # the gaps of a row group of such ints add up exactly
# These are places along the first axis of an array of sums.
_N, _UP, _DOWN, _GAINED, _LOST, _TOTAL, _BASE, _SQUARES, _CUBES, _FOURTHS = range(10)
_SUMS = _FOURTHS + 1
_Found = tuple[np.ndarray, list[int], np.ndarray]  # pairs, metrics, and their sums as [sum, pair, metric]


@dataclass(frozen=True)
class Paired:
    """Describes the games in which a metric applies on both sides. Arrays are indexed [pair, metric]."""

    metrics: list[str]
    games: np.ndarray  # [pair]: the trials that both cells have
    identical: np.ndarray  # [pair]: the cells play the same games, so the true difference is exactly 0
    unexplained: np.ndarray  # [pair]: the cells have one key, and yet their games differ
    rate: np.ndarray
    n: np.ndarray
    up: np.ndarray  # games in which the head's value is the greater
    down: np.ndarray
    gained: np.ndarray  # dropped games: the metric applies in the head alone
    lost: np.ndarray  # dropped games: the metric applies in the base alone
    base: np.ndarray  # the base's mean
    head: np.ndarray
    delta: np.ndarray  # the mean of head minus base; NaN where n is 0
    sd: np.ndarray  # the standard deviation of those differences
    powers: np.ndarray  # [power, pair, metric]: what `lean_of` needs of them, in any one unit


class Differences(NamedTuple):
    """Holds differences and their intervals, indexed [pair, metric]. NaN means too few games to tell."""

    delta: np.ndarray
    low: np.ndarray
    high: np.ndarray
    flipped: np.ndarray


def pair_cells(
    base: Run,
    head: Run,
    pairs: Sequence[tuple[int, int]] | np.ndarray,
    metrics: Sequence[str] | None = None,
) -> Paired:
    """Compare (base cell, head cell) pairs game by game. The runs share a seed, and may be the same run."""
    names = list(metrics_of(base, head) if metrics is None else metrics)
    base_cells, head_cells = np.asarray(pairs, np.int64).reshape(-1, 2).T
    one, other = moments(base, base_cells, names), moments(head, head_cells, names)
    counts = trial_counts(base.manifest)[base_cells], trial_counts(head.manifest)[head_cells]
    keys = (
        run.cells["key"].take(to_arrow(cells)).to_pylist()
        for run, cells in ((base, base_cells), (head, head_cells))
    )
    same_key = np.array([a == b for a, b in zip(*keys)], bool)
    known_alike = same_key & (counts[0] == counts[1]) & _summaries_agree(one, other)
    # A user's game may depend on more than its key, so its cells are known alike only if their files are.
    same_files = (base_cells == head_cells) & (_checksums(base)[base_cells] == _checksums(head)[head_cells])
    known_alike &= same_files | _is_built_in(head)[head_cells]
    scanned = np.flatnonzero(~known_alike)
    games = np.minimum(*counts)

    largest = np.nan_to_num(np.fmax(one.largest, other.largest))
    exponent = np.frexp(largest)[1]
    unit = np.ldexp(1.0, np.where(np.abs(exponent) > 200, exponent - 1, 0))  # so that powers do not overflow
    whole = (one.n == games[:, None]) & (other.n == games[:, None]) & (counts[0] == counts[1])[:, None]
    sums = np.zeros((_SUMS, *one.n.shape))
    sums[_N] = one.n
    families = families_of(head.manifest.sweeps + base.manifest.sweeps)
    alignment = Alignment(base, head, base_cells[scanned], head_cells[scanned])
    sums[:, scanned] = _scan(
        alignment, names, families, unit[scanned], (whole & (largest < _MODEST))[scanned]
    )

    n, up, down, gained, lost = sums[:_TOTAL].astype(np.int64)
    with np.errstate(all="ignore"):
        delta = sums[_TOTAL] / n * unit
        sd = np.sqrt(sums[_SQUARES] / np.where(n > 1, n - 1, np.nan)) * unit
        means = np.where(
            n == one.n, one.mean, np.where(n == other.n, other.mean - delta, sums[_BASE] / n * unit)
        )
    unexplained = same_key & (up + down + gained + lost).any(axis=1)
    return Paired(
        names,
        games,
        same_key & ~unexplained.any(),  # Once a key has misled, no other makes a result certain.
        unexplained,
        (one.rate | (one.n == 0)) & (other.rate | (other.n == 0)) & (one.rate | other.rate),
        *(n, up, down, gained, lost),
        np.where(n > 0, means, np.nan),
        np.where((n == other.n) & (n > 0), other.mean, means + delta),
        delta,
        sd,
        sums[_SQUARES:],
    )


def pair_cells_cached(base: Run, head: Run, pairs: np.ndarray, metrics: list[str]) -> Paired:
    """Do what `pair_cells` does, and keep the result in the head's folder for the next diff."""

    def work_out() -> Arrays:
        paired = pair_cells(base, head, pairs, metrics)
        return {name: value for name, value in vars(paired).items() if name != "metrics"}

    def needed_a_scan(arrays: Arrays) -> bool:
        return not arrays["identical"].all()

    # The name depends on both runs' parts, so the cache cannot go stale.
    parts = [
        sorted((part.name, part.size, part.crc32) for part in run.manifest.parts) for run in (base, head)
    ]
    digest = hashlib.sha256(repr((parts, metrics)).encode() + pairs.tobytes()).hexdigest()
    name = f"diffs/{base.id}-{digest[:16]}"
    return Paired(metrics, **cached_arrays(head, name, _CACHE_VERSION, work_out, needed_a_scan))


def differences(paired: Paired, alpha: float | np.ndarray) -> Differences:
    """Give rates Tango's interval, and means the paired t interval, widened towards rare large gaps.

    `alpha` may have an entry for each metric.
    """
    low, high = np.full((2, *paired.n.shape), np.nan)
    certain = paired.identical[:, None] & (paired.n > 0)
    low[certain] = high[certain] = 0.0
    for each in np.unique(alpha).tolist():
        chosen = ~certain & (alpha == each)
        pick = chosen & paired.rate & (paired.n > 0)
        low[pick], high[pick] = tango(paired.up[pick], paired.down[pick], paired.n[pick], each)
        pick = chosen & ~paired.rate & (paired.n > 1)
        lean = lean_of(paired.n[pick], paired.powers[:, pick])
        low[pick], high[pick] = mean_interval(paired.delta[pick], paired.sd[pick], paired.n[pick], lean, each)
    return Differences(paired.delta, low, high, paired.up + paired.down)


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


def _checksums(run: Run) -> np.ndarray:
    """Return for each cell the sum of the checksums of the parts that hold it."""
    sums = np.zeros(run.manifest.size, np.int64)
    for part in run.manifest.parts:
        for first, stop in part.spans:
            sums[first:stop] += part.crc32
    return sums


def _is_built_in(run: Run) -> np.ndarray:
    sweeps = run.manifest.sweeps
    return np.repeat([sweep.model.built_in for sweep in sweeps], [sweep.size for sweep in sweeps])


def _summaries_agree(one: Moments, other: Moments) -> np.ndarray:
    return ((one.n == other.n) & ((one.mean == other.mean) | (one.n == 0))).all(axis=1)


def _scan(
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

    sums = np.zeros((_SUMS, *unit.shape))
    for some_pairs, places, new in results():
        pairs = some_pairs[:, None]
        old = sums[:, pairs, places]
        apart = new[_TOTAL] / np.maximum(new[_N], 1) - old[_TOTAL] / np.maximum(old[_N], 1)
        sums[:_SQUARES, pairs, places] = old[:_SQUARES] + new[:_SQUARES]
        sums[_SQUARES:, pairs, places] = merged_powers(
            old[_N], old[_SQUARES:], new[_N], new[_SQUARES:], apart
        )
    return sums


def _whole_sums(base: np.ndarray, head: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Sum bools or modest ints with nothing missing, which is quick. The summaries have their means."""
    sums, gap = np.zeros((_SUMS, len(lengths))), head - base
    up, down = _count(gap > 0, lengths), _count(gap < 0, lengths)
    sums[_N], sums[_UP], sums[_DOWN] = lengths, up, down
    if gap.itemsize == 1:  # The interval of a rate needs no higher powers.
        sums[_TOTAL] = up - down
        sums[_SQUARES] = up + down - sums[_TOTAL] ** 2 / lengths
    elif len(lengths) == 1 and np.ptp(gap) < len(gap):  # Counting each gap is several times quicker.
        least = gap.min()
        gap -= least
        counts = np.bincount(gap)
        values = np.arange(len(counts)) + least
        sums[_TOTAL] = counts @ values
        deviations = values - sums[_TOTAL] / lengths
        sums[_SQUARES:, 0] = [(counts * deviations**power).sum() for power in (2, 3, 4)]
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

    sums, before, after = np.zeros((_SUMS, len(lengths), len(keys))), held(base), held(head)
    for place, flags in ((_N, both), (_GAINED, head.applies & ~both), (_LOST, base.applies & ~both)):
        sums[place] = np.reshape(_count(flags, lengths), (-1, 1))
    sums[_BASE] = count(before)
    sums[_UP] = count(np.setdiff1d(after, before, assume_unique=True))
    sums[_DOWN] = count(np.setdiff1d(before, after, assume_unique=True))
    sums[_TOTAL] = sums[_UP] - sums[_DOWN]
    sums[_SQUARES] = sums[_UP] + sums[_DOWN] - sums[_TOTAL] ** 2 / np.maximum(sums[_N], 1)
    return sums


def _any_sums(base: np.ndarray, head: np.ndarray, lengths: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Sum columns of any kind, in which values may be missing."""
    sums, units = np.zeros((_SUMS, len(lengths))), _each(unit, lengths)
    gap, one = gaps(base, head, units), as_floats(base) / units
    absent, no_base, no_head = np.isnan(gap), np.isnan(one), np.isnan(as_floats(head))
    for place, flags in enumerate((~absent, gap > 0, gap < 0, no_base & ~no_head, no_head & ~no_base)):
        sums[place] = _count(flags, lengths)
    gap[absent] = one[absent] = 0.0
    sums[_BASE] = np.add.reduceat(one, np.cumsum(lengths) - lengths)
    _spread(sums, gap, lengths, absent)
    return sums


def _spread(sums: np.ndarray, gap: np.ndarray, lengths: np.ndarray, absent: np.ndarray | None = None) -> None:
    """Fill in the total and the powers about the mean. `gap` is used up."""
    starts = np.cumsum(lengths) - lengths
    sums[_TOTAL] = np.add.reduceat(gap, starts)
    gap -= _each(sums[_TOTAL] / np.maximum(sums[_N], 1), lengths)
    if absent is not None:
        gap[absent] = 0.0
    terms = gap.copy()
    for power in (_SQUARES, _CUBES, _FOURTHS):
        terms *= gap
        sums[power] = np.add.reduceat(terms, starts)


def _each(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return values if len(values) == 1 else np.repeat(values, lengths)


def _count(flags: np.ndarray, lengths: np.ndarray) -> np.ndarray | int:
    if len(lengths) == 1:
        return int(np.count_nonzero(flags))
    return np.add.reduceat(flags, np.cumsum(lengths) - lengths, dtype=np.int32)
