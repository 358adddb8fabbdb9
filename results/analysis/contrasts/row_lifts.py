"""Finds how the cells of a `choose` axis fare with each row, against those without it."""

from collections.abc import Sequence
from typing import TypedDict, cast

import numpy as np

from steelyard.core.columns import as_floats
from steelyard.core.row_lists import CHOOSE, rows_of
from steelyard.results.analysis.contrasts.main_metric import main_metric
from steelyard.results.analysis.diff.moments import leans, moments
from steelyard.results.analysis.lifts import Lift, Lifts, lifts_of
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import float_or_none
from steelyard.results.runs.derived import cached_json, is_played_out
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha
from steelyard.results.stats.row_lifts import lift_interval, sampling_margin

_CACHE_VERSION = 1
_MOST_BATCHES = 4096

RowLift = TypedDict(
    "RowLift",
    {
        "sweep": str,
        "cell": None,
        "family": str,  # the axis
        "key": str,  # the row
        "metric": str,
        "with": float,
        "without": float,
        "delta": float,
        "low": float | None,
        "high": float | None,
        "held": float,  # the share of the cells that have the row
        "n": int,  # the fewest games in any cell
        "rate": bool,
        "cells": int,  # how many cells have a mean, and so are counted
    },
)


def row_lifts_of(run: Run) -> list[RowLift]:
    """Return the lifts of each `choose` axis, from the highest down, once the run is played out."""
    if any(map(chosen_axes, run.manifest.sweeps)) and is_played_out(run):
        return cached_json(run, "row-lifts", _CACHE_VERSION, _measure)
    return []


def all_lifts(run: Run) -> Lifts:
    """Return the lifts of rows and then those of items and categories, as the run's JSON lists them."""
    found = lifts_of(run)
    return {**found, "lifts": cast(list[Lift], row_lifts_of(run)) + found["lifts"]}


def chosen_axes(sweep: SweepRecord) -> list[str]:
    return [name for name, axis in sweep.row_axes.items() if axis["form"] == CHOOSE]


def _measure(run: Run) -> list[RowLift]:
    axes = ((sweep, axis) for sweep in run.manifest.sweeps for axis in chosen_axes(sweep))
    return [lift for sweep, axis in axes for lift in _lifts(run, sweep, axis)]


def _lifts(run: Run, sweep: SweepRecord, axis: str) -> list[RowLift]:
    if (metric := main_metric(run, sweep, axis)) is None:
        return []
    found = moments(run, np.array(sweep.cells), [metric])
    n, mean, rate = found.n[:, 0], found.mean[:, 0], bool(found.rate.any())
    counted = np.isfinite(mean) & (n > 0)  # A failed cell has no mean.
    rows = sweep.row_axes[axis]["rows"]
    labels = [labels[axis] for labels in run.cell_labels[sweep.first : sweep.cells.stop]]
    holds = _holdings(labels, rows)
    holds[:, ~counted] = False
    having, cells = holds.sum(axis=1), int(counted.sum())
    places = np.flatnonzero((having > 0) & (having < cells))
    if not len(places):
        return []
    holds, having = holds[places], having[places]
    sums = np.array([mean[held].sum() for held in holds])
    with_row, without = sums / having, (mean[counted].sum() - sums) / (cells - having)
    own, total = _errors(run, sweep, metric, np.where(counted, mean, np.nan), n, holds)
    errors = own / having[:, None] - (total - own) / (cells - having)[:, None]
    alpha = look_alpha(run.manifest.confidence, len(sweep.looks)) / len(places)
    delta, games = with_row - without, int(n[counted].min())
    has_jackpots = np.any(leans(run, np.array(sweep.cells), [metric]))
    jackpot = float(found.largest[counted].max()) if has_jackpots else 0.0
    low, high = lift_interval(delta, errors, games, rate, jackpot, alpha)
    if drawn_from := sweep.row_axes[axis]["drawn_from"]:
        _, firsts, drawn = np.unique(np.array(labels)[counted], return_index=True, return_inverse=True)
        if len(firsts) < drawn_from:
            means = np.bincount(drawn, mean[counted]) / np.bincount(drawn)
            margin = sampling_margin(means, holds[:, counted][:, firsts], len(firsts) / drawn_from, alpha)
            low, high = delta - np.hypot(delta - low, margin), delta + np.hypot(high - delta, margin)
    return [
        {
            "sweep": sweep.name,
            "cell": None,
            "family": axis,
            "key": rows[places[i]],
            "metric": metric,
            "with": float(with_row[i]),
            "without": float(without[i]),
            "delta": float(delta[i]),
            "low": float_or_none(low[i]),
            "high": float_or_none(high[i]),
            "held": float(having[i] / cells),
            "n": games,
            "rate": rate,
            "cells": cells,
        }
        for i in np.argsort(-delta, kind="stable")
    ]


def _holdings(labels: Sequence[str], rows: Sequence[str]) -> np.ndarray:
    """Return whether each cell holds each row, indexed [row, cell]."""
    places, known = {row: place for place, row in enumerate(rows)}, {row: row for row in rows}
    named = {label: [places[row] for row in rows_of(label, known.get) or ()] for label in set(labels)}
    holds = np.zeros((len(rows), len(labels)), bool)
    for cell, label in enumerate(labels):
        holds[named[label], cell] = True
    return holds


def _errors(
    run: Run, sweep: SweepRecord, metric: str, mean: np.ndarray, n: np.ndarray, holds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add up the errors of the cells' means: by [row, batch] for those with a row, and by batch for all."""
    parts = [part for part in run.manifest.parts if part.spans[0][0] in sweep.cells]
    batches = min(max(part.start + part.count for part in parts), _MOST_BATCHES)
    own, total = np.zeros((len(holds), batches)), np.zeros(batches)
    for block in (block for part in parts for block in run.read_part(part, [metric])):
        if metric in block.columns:
            places = np.array(block.cells) - sweep.first
            values = as_floats(block.columns[metric]).reshape(len(places), block.count)
            errors = np.nan_to_num((values - mean[places, None]) / np.maximum(n[places, None], 1))
            # The trials are laid out in lines of `batches`, so that each column is one batch.
            before = block.start % batches
            errors = np.pad(errors, [(0, 0), (before, -(before + block.count) % batches)])
            errors = errors.reshape(len(places), -1, batches).sum(axis=1)
            held = np.flatnonzero(holds[:, places].any(axis=1))
            own[held] += holds[np.ix_(held, places)] @ errors
            total += errors.sum(axis=0)
    return own, total
