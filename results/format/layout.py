"""Decides which rows a run's summary has, and in which order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from steelyard.core.members import member_of
from steelyard.core.metrics import KNOWN_KINDS, Family, MetricKind
from steelyard.results.format.arrow import text_codes, texts_to_arrow
from steelyard.results.format.bands import AGAINST, Band, decode_bands, with_members
from steelyard.results.format.manifest import Manifest, SweepRecord
from steelyard.results.format.tallies import Tallies


class Layout(NamedTuple):
    """The rows of a summary. Each array has one entry for each row."""

    cell: np.ndarray
    metric: np.ndarray  # a place in `metrics`
    stat: np.ndarray  # a place in `stats`, where the mean comes first
    kind: np.ndarray  # a place in KNOWN_KINDS
    sweep: np.ndarray  # a place in the manifest's sweeps
    band_low: np.ndarray
    band_high: np.ndarray
    accepted: np.ndarray
    metrics: list[str]
    stats: list[str]

    def places_in(self, merged: Tallies) -> np.ndarray:
        """Return the place of each row's tally, or -1 where there is none."""
        numbers = {name: number for number, name in enumerate(self.metrics)}
        tallied = np.array([numbers.get(name, -1) for name in merged.metrics], np.int64)[merged.metric]
        # The last column takes the tallies that have no row.
        first = self.cell[0]
        places = np.full((self.cell[-1] + 1 - first, len(self.metrics) + 1), -1)
        places[merged.cell - first, tallied] = np.arange(len(merged))
        return places[self.cell - first, self.metric]

    def member_columns(self, manifest: Manifest) -> dict[str, pa.Array]:
        """Return the columns `family`, `key` and `shape`, which are NULL for a plain metric."""
        pairs, pair_of_row = np.unique(self.sweep * len(self.metrics) + self.metric, return_inverse=True)
        described = []
        for sweep, metric in (divmod(pair, len(self.metrics)) for pair in pairs.tolist()):
            fields = manifest.sweeps[sweep].fields
            member = member_of(self.metrics[metric], fields)
            kind = member and fields[member.family]
            described.append((*member, kind.shape) if member and isinstance(kind, Family) else None)
        picks = np.where(np.array([each is not None for each in described])[pair_of_row], pair_of_row, -1)
        return {
            name: texts_to_arrow([each[i] if each else "" for each in described], picks)
            for i, name in enumerate(("family", "key", "shape"))
        }


def lay_out(manifest: Manifest, cells: range, bands: pa.ChunkedArray) -> Layout:
    """Give each of the cells one row for each metric, or one for each `stat` where its bands name some."""
    texts, codes = text_codes(bands.slice(cells.start, len(cells)))
    metrics: dict[str, int] = {}
    stats = {"mean": 0}
    blocks = []
    for number, sweep in enumerate(manifest.sweeps):
        first, stop = np.clip([sweep.first, sweep.cells.stop], cells.start, cells.stop).tolist()
        mine = codes[first - cells.start : stop - cells.start]
        for code in set(mine.tolist()):
            pattern = [
                [
                    0,
                    metrics.setdefault(band.metric, len(metrics)),
                    stats.setdefault(band.stat, len(stats)),
                    KNOWN_KINDS.index(kind or MetricKind.FLOAT),
                    number,
                    *(band.low, band.high, band.accepted),
                ]
                for band, kind in _rows_of_cell(sweep, decode_bands(texts[code]))
            ]
            alike = first + np.flatnonzero(mine == code)
            block = np.tile(np.array(pattern, np.float64), (len(alike), 1))
            block[:, 0] = np.repeat(alike, len(pattern))
            blocks.append(block)
    rows = np.concatenate(blocks)
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    cell, metric, stat, kind, owner = (rows[:, i].astype(np.int64) for i in range(5))
    return Layout(
        cell, metric, stat, kind, owner, rows[:, 5], rows[:, 6], rows[:, 7] > 0, list(metrics), list(stats)
    )


def _rows_of_cell(sweep: SweepRecord, bands: Sequence[Band]) -> Iterator[tuple[Band, MetricKind]]:
    """Yield each row as its band, which has no ends if the row has none, and its metric's kind."""
    banded = defaultdict(list)
    for band in with_members(bands, sweep):
        if band.stat not in AGAINST:
            banded[band.metric].append(band)
    # A band that turned out to name no metric keeps a row, which can never be inside.
    lost = {name: MetricKind.UNKNOWN for name in banded if sweep.fields and name not in sweep.metrics}
    # With no metrics known, as when every game failed, a nameless row still shows the cell.
    for name, kind in (sweep.metrics | lost or {"": MetricKind.UNKNOWN}).items():
        for band in banded.get(name) or [Band(name, "mean", None, None)]:
            yield band, kind
