"""Compares trial i of one cell with trial i of another, and gives each difference its interval."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steelyard.results.analysis.diff.alignment import Alignment
from steelyard.results.analysis.diff.families import families_of
from steelyard.results.analysis.diff.moments import Moments, metrics_of, moments
from steelyard.results.analysis.diff.sums import BASE, SQUARES, SUMS, TOTAL, N, scan
from steelyard.results.format.arrow import to_arrow
from steelyard.results.format.looks import trial_counts
from steelyard.results.runs.derived import Arrays, cached_arrays
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import tango
from steelyard.results.stats.means import lean_of, mean_interval

_CACHE_VERSION = 4
_MODEST = 2**21  # the gaps of a row group of such ints add up exactly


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
    sums = np.zeros((SUMS, *one.n.shape))
    sums[N] = one.n
    families = families_of(head.manifest.sweeps + base.manifest.sweeps)
    alignment = Alignment(base, head, base_cells[scanned], head_cells[scanned])
    sums[:, scanned] = scan(alignment, names, families, unit[scanned], (whole & (largest < _MODEST))[scanned])

    n, up, down, gained, lost = sums[:TOTAL].astype(np.int64)
    with np.errstate(all="ignore"):
        delta = sums[TOTAL] / n * unit
        sd = np.sqrt(sums[SQUARES] / np.where(n > 1, n - 1, np.nan)) * unit
        means = np.where(
            n == one.n, one.mean, np.where(n == other.n, other.mean - delta, sums[BASE] / n * unit)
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
        sums[SQUARES:],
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
