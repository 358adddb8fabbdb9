"""Says which cells may be judged. An interval holds only at a number of games that was fixed beforehand."""

import numpy as np
import pyarrow as pa

from steelyard.core.metrics import MetricKind
from steelyard.results.format.arrow import text_codes
from steelyard.results.format.manifest import Manifest
from steelyard.results.stats.means import GAMES_TO_TRUST_A_MEAN


def trial_counts(manifest: Manifest) -> np.ndarray:
    """Count the stored trials of each cell."""
    counts = np.zeros(manifest.size, np.int64)
    for part in manifest.parts:
        for first, stop in part.spans:
            counts[first:stop] += part.count
    return counts


def planned_trials(manifest: Manifest) -> np.ndarray:
    """Return the trials that each cell plays unless it stops early."""
    return np.repeat([sweep.trials for sweep in manifest.sweeps], [sweep.size for sweep in manifest.sweeps])


def at_a_look(manifest: Manifest) -> np.ndarray:
    """Tell for each cell whether it has all its trials, or just those of an earlier look."""
    counts = trial_counts(manifest)
    return np.concatenate([np.isin(counts[s.first : s.cells.stop], s.looks) for s in manifest.sweeps])


def mean_rows(summary: pa.Table) -> np.ndarray:
    """Tell for each summary row whether it is a mean, and not a rate or a quantile."""
    (kinds, kind), (stats, stat) = text_codes(summary["kind"]), text_codes(summary["stat"])
    is_rate = np.array([MetricKind(each).is_rate for each in kinds])[kind]
    return (np.array(stats) == "mean")[stat] & ~is_rate


def too_early(manifest: Manifest, cell: np.ndarray, is_mean: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Tell for each summary row whether its verdict has to wait for more games.

    A mean, unlike a rate or a quantile, can be far off until its rare values have come up.
    """
    is_short = (trial_counts(manifest) < planned_trials(manifest))[cell]
    return ~at_a_look(manifest)[cell] | (is_short & is_mean & (n < GAMES_TO_TRUST_A_MEAN))
