"""Works out a run's summary, which gives each metric of each cell its interval and its verdict."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from steelyard.core.columns import Columns, as_floats, fields_for, pick
from steelyard.core.members import member_of
from steelyard.core.metrics import KNOWN_KINDS, SHARE, Shape
from steelyard.results.format.arrow import floats_to_arrow, texts_to_arrow, to_arrow
from steelyard.results.format.layout import lay_out
from steelyard.results.format.looks import too_early
from steelyard.results.format.manifest import PLAIN_FORMAT, Manifest, SweepRecord
from steelyard.results.format.shares import estimate_shares
from steelyard.results.format.tallies import Tallies, bin_ends, whole_family
from steelyard.results.stats.intervals import look_alpha, quantile_ranks, quantile_share, wilson
from steelyard.results.stats.means import lean_of_histograms, mean_interval
from steelyard.results.stats.verdicts import FAILED, NO_BAND, UNDECIDED, VERDICTS, judge

Scan = Callable[[int, list[str]], Iterator[Columns]]  # It yields some fields of a cell, piece by piece.


def summarize(
    manifest: Manifest, cells: range, bands: pa.ChunkedArray, merged: Tallies, scan: Scan | None
) -> pa.Table:
    """Return one row for each metric of these cells, or one for each `stat` where its bands name some.

    A quantile of a binned histogram is made exact through `scan`; without it, it is widened to its bins.
    A share needs `scan` for its interval.
    """
    rows = lay_out(manifest, cells, bands)
    cell, metric, stat, kind, sweep, band_low, band_high, accepted, metrics, stats = rows
    failed = np.isin(cell, [failure.cell for failure in manifest.failures])
    place = np.where(failed, -1, rows.places_in(merged))  # a failed cell's other games are a biased sample
    n = np.append(merged.n, 0)[place]
    mean, sd, least, most = (
        np.append(c, np.nan)[place] for c in (merged.mean, merged.sd, merged.least, merged.most)
    )

    value, low, high = mean.copy(), np.full(len(n), np.nan), np.full(len(n), np.nan)
    alphas = np.array([look_alpha(manifest.confidence, len(each.looks)) for each in manifest.sweeps])[sweep]
    by_wilson = np.array([each.traits.interval == "wilson" for each in KNOWN_KINDS])[kind]
    lean = lean_of_histograms(merged.values, merged.counts, merged.bins)
    for alpha in set(alphas.tolist()):
        some = (alphas == alpha) & by_wilson & (n > 0)
        low[some], high[some] = wilson(mean[some], n[some], alpha)
        some = (alphas == alpha) & ~by_wilson & (n > 1)
        low[some], high[some] = mean_interval(mean[some], sd[some], n[some], lean.take(place[some]), alpha)
    never = np.append(merged.never, 0.0)[place]
    low[never > 0] = high[never > 0] = np.inf  # One game that never gets there makes the true mean infinite.
    is_share = (np.array(stats) == SHARE)[stat]
    asked = defaultdict(list)  # the rows of each cell that ask for a share, or for a quantile
    for row in np.flatnonzero((stat > 0) & (n > 0)).tolist():
        asked[int(cell[row]), bool(is_share[row])].append(row)
    for (number, for_shares), own in asked.items():
        figures = _CellFigures(manifest.sweep_of(number), number, merged, alphas[own[0]], scan)
        wanted = [_Wanted(metrics[metric[row]], stats[stat[row]], place[row]) for row in own]
        low[own], value[own], high[own] = figures.shares(wanted) if for_shares else figures.quantiles(wanted)

    verdict = judge(low, high, band_low, band_high)
    waits = (verdict != NO_BAND) & too_early(manifest, cell, (~by_wilson & (stat == 0)) | is_share, n)
    verdict = np.select([failed, waits], [FAILED, UNDECIDED], verdict)
    columns = {
        "sweep": texts_to_arrow([each.name for each in manifest.sweeps], sweep),
        "model": texts_to_arrow([each.model.name for each in manifest.sweeps], sweep),
        "cell": to_arrow(cell.astype(np.int32)),
        "metric": texts_to_arrow(metrics, metric),
        "kind": texts_to_arrow(KNOWN_KINDS, kind),
        "stat": texts_to_arrow(stats, stat),
        "n": to_arrow(n),
        **{
            name: floats_to_arrow(c)
            for name, c in {"mean": mean, "sd": sd, "min": least, "max": most}.items()
        },
        **{name: floats_to_arrow(c) for name, c in {"value": value, "low": low, "high": high}.items()},
        "band_low": floats_to_arrow(band_low),
        "band_high": floats_to_arrow(band_high),
        "accepted": to_arrow(accepted),
        "verdict": texts_to_arrow(VERDICTS, verdict),
    }
    if manifest.format > PLAIN_FORMAT:
        columns |= rows.member_columns(manifest) | {"never": to_arrow(never)}
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def with_later_columns(summary: pa.Table) -> pa.Table:
    """Add to a summary of format 1 the columns that only format 2 stores."""
    if "family" in summary.column_names:
        return summary
    for name in ("family", "key", "shape"):
        summary = summary.append_column(name, pa.nulls(len(summary), pa.large_string()))
    return summary.append_column("never", to_arrow(np.zeros(len(summary))))


class _Wanted(NamedTuple):
    """A statistic to estimate."""

    metric: str
    stat: str
    place: int  # that of the metric's tally


class _CellFigures(NamedTuple):
    """Estimates the statistics of one cell that need its games. A family is read once for all its members.

    Each method returns an array indexed [low, value or high; statistic].
    """

    sweep: SweepRecord
    cell: int
    merged: Tallies
    alpha: float
    scan: Scan | None

    def quantiles(self, wanted: Sequence[_Wanted]) -> np.ndarray:
        own = self.merged.take(np.array([each.place for each in wanted]))
        starts = own.starts
        ranks = [
            quantile_ranks(quantile_share(each.stat) or 0, n, self.alpha)
            for each, n in zip(wanted, own.n.tolist())
        ]
        binned = np.flatnonzero(own.shift).tolist()
        ends = {i: _ranked_bins(own, i, starts[i], ranks[i]) for i in binned}
        near = defaultdict(list)  # the games that lie in those bins
        for columns in self._read([wanted[i].metric for i in binned]):
            for i, (lows, highs, _) in ends.items():
                for values in map(as_floats, pick(columns, [wanted[i].metric]).values()):
                    near[i].append(values[(values >= lows[0]) & (values <= highs[2])])
        return np.array([ranked_games(own, i, starts[i], ranks[i], near.get(i)) for i in range(len(own))]).T

    def shares(self, wanted: Sequence[_Wanted]) -> np.ndarray:
        found = np.full((3, len(wanted)), np.nan)
        members = [member_of(each.metric, self.sweep.fields) for each in wanted]
        means = self.merged.take(np.array([each.place for each in wanted])).mean
        for name, family in self.sweep.families.items():
            keys = {i: member.key for i, member in enumerate(members) if member and member.family == name}
            if keys and family.shape is Shape.BREAKDOWN:
                wholes = self.merged.rows_of(whole_family(name))
                whole = self.merged.take(wholes[self.merged.cell[wholes] == self.cell])
                blocks = (columns[name] for columns in self._read([name]) if name in columns)
                own = list(keys)
                found[:, own] = estimate_shares(list(keys.values()), means[own], whole, blocks, self.alpha)
        return found

    def _read(self, metrics: list[str]) -> Iterable[Columns]:
        return self.scan(self.cell, fields_for(metrics, self.sweep.fields)) if self.scan and metrics else ()


def ranked_games(
    merged: Tallies, row: int, start: int, ranks: Sequence[int], near: Sequence[np.ndarray] | None
) -> list[float]:
    """Return the values of the games at three ranks, with NaN for a rank that no game has.

    They are as coarse as the histogram, unless `near` holds all games in and between those ranks' bins.
    """
    lows, highs, before = _ranked_bins(merged, row, start, ranks)
    found = [lows[0], (lows[1] + highs[1]) / 2, highs[2]]
    if near:
        within = np.sort(np.concatenate(near))
        found = list(within[np.clip(np.array(ranks) - before - 1, 0, len(within) - 1)])
    return [value if 1 <= rank <= merged.n[row] else np.nan for value, rank in zip(found, ranks)]


def _ranked_bins(
    merged: Tallies, row: int, start: int, ranks: Sequence[int]
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return both ends of the bin of each rank, and how many games lie before the first of those bins."""
    window = slice(start, start + merged.bins[row])
    reached = np.cumsum(merged.counts[window])
    bins = np.minimum(np.searchsorted(reached, ranks), len(reached) - 1)
    return *bin_ends(merged.values[window][bins], merged.shift[row]), reached[bins[0] - 1] if bins[0] else 0
