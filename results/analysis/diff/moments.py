"""Reads a run's summary into arrays indexed [cell, metric]."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steelyard.core.metrics import MetricKind
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.runs.run import Run
from steelyard.results.stats.means import Lean, few_games_carry, lean_of_histograms


class Moments(NamedTuple):
    """The summary's figures, each as an array indexed [cell, metric]."""

    known: np.ndarray  # the cell's model has this metric
    rate: np.ndarray
    n: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    largest: np.ndarray  # the greatest absolute value
    carried_by_few: np.ndarray


def metrics_of(*runs: Run) -> list[str]:
    return list(dict.fromkeys(m for run in runs for sweep in run.manifest.sweeps for m in sweep.metrics))


def moments(run: Run, cells: np.ndarray, metrics: Sequence[str]) -> Moments:
    """Return the moments with a row for each of `cells`. The cell -1 gives an empty row."""
    table = run.measures
    names, codes = text_codes(table["metric"])
    # The last row and column take what is not asked for, and stay empty for -1.
    column = np.array([metrics.index(name) if name in metrics else -1 for name in names], np.int64)[codes]
    places = np.full((run.manifest.size + 1, len(metrics) + 1), -1)
    places[to_numpy(table["cell"]), column] = np.arange(len(table))
    places = places[cells, :-1]

    def pick(values: np.ndarray, absent: float = np.nan) -> np.ndarray:
        return np.append(values, absent)[places]

    kinds, kind = text_codes(table["kind"])
    return Moments(
        places >= 0,
        pick(np.array([MetricKind(each).is_rate for each in kinds])[kind], False),
        pick(to_numpy(table["n"]), 0),
        pick(to_numpy(table["mean"])),
        pick(to_numpy(table["sd"])),
        pick(np.maximum(np.abs(to_numpy(table["min"])), np.abs(to_numpy(table["max"])))),
        pick(few_games_carry(*(to_numpy(table[name]) for name in ("n", "mean", "sd", "min", "max"))), False),
    )


def leans(run: Run, cells: np.ndarray, metrics: Sequence[str]) -> Lean:
    """Return how rare values pull on the means of `cells`, indexed [cell, metric]."""
    tallies = run.histograms
    column = np.array([metrics.index(name) if name in metrics else -1 for name in tallies.metrics], np.int64)
    found = np.zeros((2, run.manifest.size, len(metrics) + 1))  # The last column takes what is not asked for.
    found[:, tallies.cell, column[tallies.metric]] = lean_of_histograms(
        tallies.values, tallies.counts, tallies.bins
    )
    return Lean(*found[:, cells, :-1])
