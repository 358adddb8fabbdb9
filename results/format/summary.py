"""Works out a run's summary, which gives each metric of each cell its interval and its verdict."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from steelyard.core.metrics import KNOWN_KINDS, MetricKind
from steelyard.results.format.arrow import floats_to_arrow, text_codes, texts_to_arrow, to_arrow
from steelyard.results.format.bands import FIELD, Band, decode_bands
from steelyard.results.format.looks import too_early
from steelyard.results.format.manifest import Manifest
from steelyard.results.format.tallies import Tallies, bin_ends
from steelyard.results.stats.intervals import look_alpha, quantile_ranks, quantile_share, wilson
from steelyard.results.stats.means import lean_of_histograms, mean_interval
from steelyard.results.stats.verdicts import FAILED, NO_BAND, UNDECIDED, VERDICTS, judge

Scan = Callable[[int, str], Iterator[np.ndarray]]  # It yields a metric's values in a cell, piece by piece.


def summarize(manifest: Manifest, bands: pa.ChunkedArray, merged: Tallies, scan: Scan | None) -> pa.Table:
    """Return one row for each cell and metric, or one for each `stat` where its bands name some.

    A quantile of a binned histogram is made exact through `scan`; without it, it is widened to its bins.
    """
    metrics = list(
        dict.fromkeys([*(name for sweep in manifest.sweeps for name in sweep.metrics), *merged.metrics])
    )
    stats = ["mean"]
    rows = _lay_out(manifest, bands, metrics, stats)
    cell, metric, stat, kind, sweep = (rows[:, i].astype(np.int64) for i in range(5))
    band_low, band_high, accepted = rows[:, 5], rows[:, 6], rows[:, 7] > 0

    places = np.full((manifest.size, len(metrics)), -1)
    places[
        merged.cell, np.array([metrics.index(name) for name in merged.metrics], np.int64)[merged.metric]
    ] = np.arange(len(merged))
    failed = np.isin(cell, [failure.cell for failure in manifest.failures])
    place = np.where(failed, -1, places[cell, metric])  # a failed cell's other games are a biased sample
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
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _lay_out(manifest: Manifest, bands: pa.ChunkedArray, metrics: list[str], stats: list[str]) -> np.ndarray:
    """Return the summary's rows as [cell, metric, stat, kind, sweep, band low, band high, accepted].

    Metrics and stats are given by their places in `metrics` and `stats`, to which new ones are added.
    """
    texts, codes = text_codes(bands)
    blocks = []
    for number, sweep in enumerate(manifest.sweeps):
        mine = codes[sweep.first : sweep.first + sweep.size]
        for code in set(mine.tolist()):
            banded = [band for band in decode_bands(texts[code]) if band.stat != FIELD]
            pattern: list[list[Any]] = []
            # With no metrics known, as when every game failed, a nameless row still shows the cell.
            for name, kind in sweep.metrics.items() or [("", MetricKind.FLOAT)]:
                for band in [b for b in banded if b.metric == name] or [Band(name, "mean", None, None)]:
                    places = (
                        _place(metrics, name),
                        _place(stats, band.stat),
                        KNOWN_KINDS.index(kind or MetricKind.FLOAT),
                        number,
                    )
                    pattern.append([0, *places, band.low, band.high, band.accepted])
            cells = sweep.first + np.flatnonzero(mine == code)
            block = np.tile(np.array(pattern, np.float64), (len(cells), 1))
            block[:, 0] = np.repeat(cells, len(pattern))
            blocks.append(block)
    rows = np.concatenate(blocks)
    return rows[np.argsort(rows[:, 0], kind="stable")]


def _place(names: list[str], name: str) -> int:
    if name not in names:
        names.append(name)
    return names.index(name)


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
