"""Works out a run's summary, which gives each metric of each cell its interval and its verdict."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from steelyard.core.metrics import KNOWN_KINDS
from steelyard.results.format.arrow import floats_to_arrow, texts_to_arrow, to_arrow
from steelyard.results.format.layout import lay_out
from steelyard.results.format.looks import too_early
from steelyard.results.format.manifest import PLAIN_FORMAT, Manifest
from steelyard.results.format.tallies import Tallies, bin_ends
from steelyard.results.stats.intervals import look_alpha, quantile_ranks, quantile_share, wilson
from steelyard.results.stats.means import lean_of_histograms, mean_interval
from steelyard.results.stats.verdicts import FAILED, NO_BAND, UNDECIDED, VERDICTS, judge

Scan = Callable[[int, str], Iterator[np.ndarray]]  # It yields a metric's values in a cell, piece by piece.


def summarize(manifest: Manifest, bands: pa.ChunkedArray, merged: Tallies, scan: Scan | None) -> pa.Table:
    """Return one row for each cell and metric, or one for each `stat` where its bands name some.

    A quantile of a binned histogram is made exact through `scan`; without it, it is widened to its bins.
    """
    rows = lay_out(manifest, bands)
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
        pick = (alphas == alpha) & by_wilson & (n > 0)
        low[pick], high[pick] = wilson(mean[pick], n[pick], alpha)
        pick = (alphas == alpha) & ~by_wilson & (n > 1)
        low[pick], high[pick] = mean_interval(mean[pick], sd[pick], n[pick], lean.take(place[pick]), alpha)
    never = np.append(merged.never, 0.0)[place]
    low[never > 0] = high[never > 0] = np.inf  # One game that never gets there makes the true mean infinite.
    starts = merged.starts
    for row in np.flatnonzero((stat > 0) & (n > 0)):
        ranks = quantile_ranks(quantile_share(stats[stat[row]]) or 0, int(n[row]), alphas[row])
        values = scan and scan(int(cell[row]), metrics[metric[row]])
        low[row], value[row], high[row] = ranked_games(merged, place[row], starts[place[row]], ranks, values)

    verdict = judge(low, high, band_low, band_high)
    waits = (verdict != NO_BAND) & too_early(manifest, cell, ~by_wilson & (stat == 0), n)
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


def ranked_games(
    merged: Tallies, row: int, start: int, ranks: Sequence[int], values: Iterator[np.ndarray] | None
) -> list[float]:
    """Return the values of the games at three ranks, with NaN for a rank that no game has."""
    window = slice(start, start + merged.bins[row])
    reached = np.cumsum(merged.counts[window])
    bins = np.minimum(np.searchsorted(reached, ranks), len(reached) - 1)
    lows, highs = bin_ends(merged.values[window][bins], merged.shift[row])
    found = [lows[0], (lows[1] + highs[1]) / 2, highs[2]]
    if merged.shift[row] and values is not None:
        within = np.sort(np.concatenate([v[(v >= lows[0]) & (v <= highs[2])] for v in values]))
        before = reached[bins[0] - 1] if bins[0] else 0
        found = list(within[np.clip(np.array(ranks) - before - 1, 0, len(within) - 1)])
    return [value if 1 <= rank <= reached[-1] else np.nan for value, rank in zip(found, ranks)]
