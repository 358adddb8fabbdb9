"""Reads one metric of every cell of a run, with what the cells' shared dice do to its errors."""

import numpy as np

from steelyard.core.columns import as_floats
from steelyard.results.analysis.diff.moments import leans, moments
from steelyard.results.runs.run import Run
from steelyard.results.stats.cell_means import CellMeans

_BATCHES = (256, 4096)
_MOST_SUMS = 1 << 22


def read_means(run: Run, metric: str) -> CellMeans:
    """Return the means of a run whose cells all have the same number of trials."""
    cells = np.arange(run.manifest.size)
    found = moments(run, cells, [metric])
    n = found.n[:, 0]
    mean = np.where(np.isfinite(found.mean[:, 0]) & (n > 0), found.mean[:, 0], np.nan)
    trials = max(sweep.trials for sweep in run.manifest.sweeps)
    batches = min(trials, int(np.clip(_MOST_SUMS // len(cells), *_BATCHES)))
    errors = np.zeros((len(cells), batches))
    least, most = np.inf, -np.inf
    for part in run.manifest.parts:
        for block in run.read_part(part, [metric]):
            if metric not in block.columns:
                continue
            batch = np.arange(block.start, block.start + block.count) % batches
            values = as_floats(block.columns[metric]).reshape(len(block.cells), block.count)
            for cell, games in zip(block.cells, values):
                if not np.isnan(mean[cell]) and not np.isnan(games).all():
                    errors[cell] += np.bincount(batch, np.nan_to_num(games - mean[cell]), batches) / n[cell]
                    least, most = min(least, np.nanmin(games)), max(most, np.nanmax(games))
    lean = leans(run, cells, [metric]).take(np.s_[:, 0])
    failed = np.isin(cells, [failure.cell for failure in run.manifest.failures])
    rate = bool(found.rate.any())
    return CellMeans(rate, failed, n, mean, found.sd[:, 0], lean, errors, float(least), float(most))
