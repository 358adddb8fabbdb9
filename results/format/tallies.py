"""A tally holds the moments and the histogram of one metric in one cell. It is made as trials are played.

Tallies merge, and the result does not depend on how the trials were split. For that:
- totals are kept to twice a float's precision, in units of a power of two, so 1e300 does not overflow;
- a histogram holds exact values while there are at most `BINS` of them, and otherwise values with their
  last `shift` bits cleared, for the least shift that leaves at most `BINS`.

A member is tallied only over the games that have it, since no shard knows which members the others meet.
`with_zeros` adds the rest at the end. A tally with a "never" ends in `math.inf`, and has no moments.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from steelyard.core.columns import Columns, FamilyColumn, as_floats, kind_of, ranges
from steelyard.core.members import Member
from steelyard.core.metrics import KNOWN_KINDS, MetricKind
from steelyard.results.format.arrow import text_codes, texts_to_arrow, to_arrow, to_numpy
from steelyard.results.format.manifest import SweepRecord

BINS = 512
_Histograms = tuple[np.ndarray, np.ndarray, np.ndarray]  # (owner, value, how often), in rising order


@dataclass(frozen=True)
class Tallies:
    """Holds many tallies, each as one entry of every array. The histograms lie end to end in `values`."""

    cell: np.ndarray
    metric: np.ndarray  # a place in `metrics`
    kind: np.ndarray  # a place in KNOWN_KINDS
    n: np.ndarray  # the number of games, which is above 0
    least: np.ndarray
    most: np.ndarray
    total: np.ndarray  # this and the next three are in units of 2 ** exponent
    total_rest: np.ndarray  # what `total` was too coarse for
    drift: np.ndarray  # the sum of deviations from the rounded mean
    squares: np.ndarray  # the sum of their squares
    shift: np.ndarray  # how many bits were cleared from the histogram's values
    bins: np.ndarray  # how many entries of `values` and `counts` are this tally's
    values: np.ndarray
    counts: np.ndarray
    metrics: list[str]

    def __len__(self) -> int:
        return len(self.cell)

    @property
    def exponent(self) -> np.ndarray:
        return _exponent(self.least, self.most)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.bins) - self.bins

    @property
    def mean(self) -> np.ndarray:
        return np.clip(
            np.ldexp((self.total + self.total_rest) / self.n, self.exponent), self.least, self.most
        )

    @property
    def sd(self) -> np.ndarray:
        """The standard deviation, which is NaN for one game.

        A binned tally gives 11 digits, since further ones depend on how its trials were split.
        """
        with np.errstate(all="ignore"):
            spread = np.maximum(self.squares - self.drift**2 / self.n, 0) * (self.least < self.most)
            sd = np.ldexp(np.sqrt(spread / (self.n - 1)), self.exponent)
        binned = np.flatnonzero(self.shift)
        sd[binned] = [float(f"{value:.11g}") for value in sd[binned]]
        return sd

    @property
    def never(self) -> np.ndarray:
        """The share of the games whose value is `math.inf`."""
        return np.where(np.isinf(self.most), self.counts[np.cumsum(self.bins) - 1], 0) / self.n

    def rows_of(self, metric: str) -> np.ndarray:
        """Return the places of one metric's tallies."""
        return np.flatnonzero(self.metric == (self.metrics.index(metric) if metric in self.metrics else -1))

    def take(self, rows: np.ndarray) -> "Tallies":
        bins = self.bins[rows]
        entries = ranges(self.starts[rows], bins)
        taken = {name: getattr(self, name)[rows] for name in _PER_TALLY}
        return Tallies(
            **taken, values=self.values[entries], counts=self.counts[entries], metrics=self.metrics
        )

    def to_table(self) -> pa.Table:
        columns = {name: to_arrow(getattr(self, name)) for name in _PER_TALLY if name != "bins"}
        columns["metric"] = texts_to_arrow(self.metrics, self.metric)
        ends = to_arrow(np.append(self.starts, len(self.values)))
        for name in ("values", "counts"):
            columns[name] = pa.LargeListArray.from_arrays(ends, to_arrow(getattr(self, name)))
        return pa.Table.from_arrays(list(columns.values()), list(columns))

    @classmethod
    def from_table(cls, table: pa.Table) -> "Tallies":
        metrics, metric = text_codes(table["metric"])
        values, counts = table["values"].combine_chunks(), table["counts"].combine_chunks()
        columns = {name: to_numpy(table[name]) for name in _PER_TALLY if name not in ("metric", "bins")}
        return cls(
            **columns,
            metric=metric,
            bins=np.diff(to_numpy(values.offsets)),
            values=to_numpy(values.flatten()),
            counts=to_numpy(counts.flatten()),
            metrics=metrics,
        )


_PER_TALLY = [f.name for f in fields(Tallies) if f.name not in ("values", "counts", "metrics")]


def tally(cells: Sequence[int], columns: Columns) -> Tallies:
    """Tally a block of trials, which has equally many for each cell, cell after cell."""
    by_metric = []
    for name, column in columns.items():
        if isinstance(column, FamilyColumn):
            by_metric.append(_tally_members(cells, name, column))
            name, column = whole_family(name), column.totals()
        by_metric.append(_named(_count(column.reshape(len(cells), -1)), cells, [name], kind_of(column)))
    return join(by_metric)


def whole_family(family: str) -> str:
    """Name the tally of a family's total in each game that has a value. No metric can have this name."""
    return f"{family}[..."


def with_zeros(merged: Tallies, sweeps: Sequence[SweepRecord]) -> Tallies:
    """Count each game that has a category, items or a breakdown, but lacks one of its members, as 0."""
    numbers = {name: number for number, name in enumerate(merged.metrics)}
    zeros = []
    for sweep in sweeps:
        for name, family in sweep.families.items():
            names = [member.name for member in sweep.members(name)] if family.shape.is_named else []
            wholes = merged.rows_of(whole_family(name))
            wholes = wholes[np.isin(merged.cell[wholes], sweep.cells)]
            if not (names and len(wholes)):
                continue
            lacking = np.zeros((sweep.size, len(names)), np.int64)
            lacking[merged.cell[wholes] - sweep.first] = merged.n[wholes, None]
            place = np.full(len(numbers) + 1, -1)  # The last takes the members that no game has.
            place[[numbers.get(each, -1) for each in names]] = np.arange(len(names))
            rows = np.flatnonzero((place[merged.metric] >= 0) & np.isin(merged.cell, sweep.cells))
            lacking[merged.cell[rows] - sweep.first, place[merged.metric[rows]]] -= merged.n[rows]
            owner = np.flatnonzero(lacking > 0)
            histograms = owner, np.zeros(len(owner)), lacking.ravel()[owner]
            zeros.append(_named(histograms, sweep.cells, names, family.kind or MetricKind.FLOAT))
    return merge(join([merged, *zeros])) if zeros else merged


def join(many: Sequence[Tallies]) -> Tallies:
    """Put tallies one after another, without merging them."""
    many = many or [_from_exact(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))]
    places = {name: i for i, name in enumerate(dict.fromkeys(name for one in many for name in one.metrics))}
    columns = {
        name: np.concatenate([getattr(one, name) for one in many])
        for name in (*_PER_TALLY, "values", "counts")
    }
    columns["metric"] = np.concatenate(
        [np.array([places[name] for name in one.metrics], np.int64)[one.metric] for one in many]
    )
    return Tallies(**columns, metrics=list(places))


def merge(pieces: Tallies) -> Tallies:
    """Merge the pieces into one tally for each cell and metric, in no stated order."""
    _, group, sizes = np.unique(pieces.cell * len(pieces.metrics) + pieces.metric, False, True, True)
    shared = sizes[group] > 1
    if not shared.any():
        return pieces
    rows = np.flatnonzero(shared)
    several = _merge_groups(pieces.take(rows[np.argsort(group[rows], kind="stable")]), sizes[sizes > 1])
    return join([pieces.take(np.flatnonzero(~shared)), several])


def bin_ends(values: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the least and the greatest number that each bin can hold."""
    far = (values.view(np.int64) | (1 << int(shift)) - 1).view(np.float64)
    far = np.where(np.isinf(values), values, far)
    return np.minimum(values, far), np.maximum(values, far)


def _exponent(least: np.ndarray, most: np.ndarray) -> np.ndarray:
    return np.frexp(np.maximum(np.abs(least), np.abs(most)))[1]


def _named(histograms: _Histograms, cells: Sequence[int], names: list[str], kind: MetricKind) -> Tallies:
    """Make tallies from histograms whose owners count through `names`, cell after cell."""
    one = _coarsen(_from_exact(*histograms))
    place, metric = np.divmod(one.cell, len(names) or 1)
    cell = np.array(cells)[place]
    return replace(one, cell=cell, metric=metric, kind=one.kind + KNOWN_KINDS.index(kind), metrics=names)


def _tally_members(cells: Sequence[int], family: str, column: FamilyColumn) -> Tallies:
    games, codes, values = column.entries()
    owner = games // (len(column) // len(cells)) * len(column.keys) + codes
    names = [Member(family, key).name for key in column.keys]
    return _named(_count_entries(owner, values), cells, names, kind_of(values))


def _count_entries(owner: np.ndarray, values: np.ndarray) -> _Histograms:
    """Count values that come in any order, by sorting whole numbers that stand for an owner and a value."""
    if not len(values):
        return owner, np.zeros(0), owner
    low, high = (int(values.min()), int(values.max())) if values.dtype.kind == "i" else (0, 2**53)
    if high - low < 2**24 and abs(low) < 2**52:
        distinct, ranks, width = None, values.astype(np.int64) - low, high - low + 1
    else:
        distinct, ranks = np.unique(values + 0.0, return_inverse=True)  # adding 0 turns -0.0 into 0.0
        width = len(distinct)
    pairs, counts = np.unique(owner * width + ranks, return_counts=True)
    owner, ranks = np.divmod(pairs, width)
    return owner, (ranks + low).astype(np.float64) if distinct is None else distinct[ranks], counts


def _count(games: np.ndarray) -> _Histograms:
    """Return each row's distinct values in rising order, as (row, value, how often)."""
    if games.dtype.kind == "i":
        low = int(games.min())
        width = int(games.max()) - low + 1
        if low > np.iinfo(games.dtype).min and abs(low) < 2**52 and width <= 4 * games.shape[1]:
            counts = _count_places(games, low, width)
            found = np.flatnonzero(counts)
            return found // width, (found % width + low).astype(np.float64), counts[found]
    ordered = np.sort(as_floats(games) + 0.0, axis=1)  # adding 0 turns -0.0 into 0.0
    new = np.ones(ordered.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=new[:, 1:])
    found = np.flatnonzero(new)
    counts, values = np.diff(found, append=ordered.size), ordered.ravel()[found]
    kept = ~np.isnan(values)
    return found[kept] // games.shape[1], values[kept], counts[kept]


def _count_places(games: np.ndarray, low: int, width: int) -> np.ndarray:
    """Return how often each of `width` whole numbers from `low` on occurs, row after row."""
    if len(games) == 1 and width == 2:  # A long run's blocks have one cell, and these two ways are quicker.
        higher = np.count_nonzero(games != low)
        return np.array([games.size - higher, higher])
    if len(games) == 1 and 0 <= low <= width:
        return np.bincount(games[0])[low:]
    return np.bincount((games + (np.arange(len(games)) * width - low)[:, None]).ravel())


def _add_up(
    terms: np.ndarray, weights: np.ndarray, starts: np.ndarray, bound: np.ndarray
) -> list[np.ndarray]:
    """Return weighted sums as [exact coarse part, rest]. Each term's `bound` is above its group's total.

    Adding and taking off a power of two leaves multiples of one unit, which add without rounding
    (Rump, Ogita and Oishi 2008, "Accurate floating-point summation").
    """
    coarse = (terms + bound) - bound
    return [np.add.reduceat(part * weights, starts) for part in (coarse, terms - coarse)]


def _above(n: np.ndarray) -> np.ndarray:
    """Return a power of two that is more than twice `n`."""
    return np.ldexp(2.0, np.frexp(n)[1])


def _from_exact(owner: np.ndarray, values: np.ndarray, counts: np.ndarray) -> Tallies:
    """Make tallies from exact histograms, each with its owner as its cell."""
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    bins = np.diff(starts, append=len(owner))
    n, least, most = np.add.reduceat(counts, starts), values[starts], values[starts + bins - 1]
    scaled, weights = np.ldexp(values, np.repeat(-_exponent(least, most), bins)), counts.astype(np.float64)
    if np.isinf(most).any():
        scaled[np.repeat(np.isinf(most), bins)] = np.nan
    total, rest = _add_up(scaled, weights, starts, np.repeat(_above(n), bins))
    deviation = scaled - np.repeat((total + rest) / n, bins)
    drift, squares = (np.add.reduceat(term * weights, starts) for term in (deviation, deviation * deviation))
    zero = np.zeros(len(starts), np.int64)
    return Tallies(
        owner[starts], zero, zero, n, least, most, total, rest, drift, squares, zero, bins, values, counts, []
    )


def _collapse(
    owner: np.ndarray, values: np.ndarray, counts: np.ndarray, shift: np.ndarray
) -> list[np.ndarray]:
    """Clear each value's last `shift` bits, and add up the neighbours that are then alike."""
    shift = np.where(values == np.inf, 0, shift)
    bits = values.view(np.int64) >> shift << shift
    new = np.ones(len(bits), bool)
    new[1:] = (bits[1:] != bits[:-1]) | (owner[1:] != owner[:-1])
    starts = np.flatnonzero(new)
    return [owner[starts], bits[starts].view(np.float64), np.add.reduceat(counts, starts)]


def _coarsen(one: Tallies) -> Tallies:
    """Widen the bins of each histogram that has more than `BINS` of them."""
    crowded = np.flatnonzero(one.bins > BINS)
    if not len(crowded):
        return one
    shift, starts = one.shift.copy(), one.starts
    for row in crowded:
        bits = one.values[starts[row] : starts[row] + one.bins[row]].view(np.uint64)
        shift[row] = int(np.partition(bits[1:] ^ bits[:-1], -BINS)[-BINS]).bit_length()
    owner = np.repeat(np.arange(len(one)), one.bins)
    owner, values, counts = _collapse(owner, one.values, one.counts, shift[owner])
    return replace(one, shift=shift, bins=np.bincount(owner), values=values, counts=counts)


def _merge_groups(pieces: Tallies, sizes: np.ndarray) -> Tallies:
    """Merge each group of neighbouring pieces into one tally. `sizes` says how many pieces each has."""
    starts, group = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    shift = np.maximum.reduceat(pieces.shift, starts)
    owner = np.repeat(group, pieces.bins)
    order = np.lexsort((pieces.values.view(np.int64) >= 0, pieces.values, owner))
    histogram = _collapse(owner[order], pieces.values[order], pieces.counts[order], shift[owner])
    exact = _from_exact(*histogram)  # where the histogram is exact, its moments are the same for any split

    least, most = np.minimum.reduceat(pieces.least, starts), np.maximum.reduceat(pieces.most, starts)
    n, scale = exact.n, np.minimum(pieces.exponent - _exponent(least, most)[group], 0)
    total, rest, drift = (
        np.ldexp(column, scale) for column in (pieces.total, pieces.total_rest, pieces.drift)
    )
    means = (total + rest) / pieces.n
    total, finer = _add_up(total, np.ones(len(total)), starts, _above(n)[group])
    rest = finer + np.add.reduceat(rest, starts)
    gap = means - ((total + rest) / n)[group]
    squares = np.ldexp(pieces.squares, 2 * scale) + 2 * gap * drift + pieces.n * gap * gap
    moments = {
        "total": total,
        "total_rest": rest,
        "drift": np.add.reduceat(drift + pieces.n * gap, starts),
        "squares": np.add.reduceat(squares, starts),
    }
    merged = replace(
        exact,
        **{name: np.where(shift, value, getattr(exact, name)) for name, value in moments.items()},
        cell=pieces.cell[starts],
        metric=pieces.metric[starts],
        kind=np.maximum.reduceat(pieces.kind, starts),
        least=least,
        most=most,
        shift=shift,
        metrics=pieces.metrics,
    )
    return _coarsen(merged)
