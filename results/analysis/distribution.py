"""Looks closely at one metric of one cell: its histogram, its quantiles, and how its estimate settled."""

from typing import NamedTuple

import numpy as np

from steelyard.core.columns import as_floats
from steelyard.core.metrics import KNOWN_KINDS, MetricKind
from steelyard.results.format.summary import ranked_games
from steelyard.results.format.tallies import Tallies, bin_ends
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import quantile_ranks, wilson
from steelyard.results.stats.means import central_powers, lean_of, mean_interval

SCANNED_GAMES = 2_000_000  # the most that `first_games` reads
_BARS = 60


class Bar(NamedTuple):
    least: float
    most: float
    games: int


class Distribution(NamedTuple):
    bars: list[Bar]  # These leave out the games whose value is "never".
    whole: bool  # the metric takes whole numbers only, and a bar includes both of its ends
    quantiles: dict[float, list[float]]  # share -> [low, value, high], NaN for an open end


class Games(NamedTuple):
    """The games of a cell in which a metric has a value."""

    trials: np.ndarray
    values: np.ndarray
    scanned: int  # how many games were read, with a value or without


def distribution(run: Run, cell: int, metric: str, shares: tuple[float, ...]) -> Distribution | None:
    """Read a metric's distribution from its stored histogram. Return None if no game has a value."""
    tallies = run.histograms
    code = tallies.metrics.index(metric) if metric in tallies.metrics else -1
    found = np.flatnonzero((tallies.cell == cell) & (tallies.metric == code))
    if not len(found):
        return None
    one, alpha = tallies.take(found), 1 - run.manifest.confidence
    quantiles = {s: ranked_games(one, 0, 0, quantile_ranks(s, int(one.n[0]), alpha), None) for s in shares}
    lows, highs = (np.clip(end, one.least[0], one.most[0]) for end in bin_ends(one.values, one.shift[0]))
    whole = KNOWN_KINDS[one.kind[0]] is not MetricKind.FLOAT or is_whole(one)
    finite = np.isfinite(lows)
    bars = _bars(lows[finite], highs[finite], one.counts[finite], whole) if finite.any() else []
    return Distribution(bars, whole, quantiles)


def is_whole(tallies: Tallies) -> bool:
    """Tell whether these tallies hold whole numbers alone. "Never" makes a float of such a metric."""
    values = np.concatenate([tallies.values, tallies.least, tallies.most])
    is_small = (np.abs(values) < 2**53) | np.isinf(values)
    return bool((is_small & (values == np.floor(values))).all())


def _bars(lows: np.ndarray, highs: np.ndarray, counts: np.ndarray, whole: bool) -> list[Bar]:
    """Regroup stored bins into bars of equal width. A bin that lies across an edge is shared out evenly."""
    least, most = float(lows.min()), float(highs.max())
    if whole:
        width = np.ceil((most - least + 1) / _BARS)
        edges, highs = least + width * np.arange(np.ceil((most - least + 1) / width) + 1), np.floor(highs) + 1
    elif least == most:
        return [Bar(least, most, int(counts.sum()))]
    else:
        edges = np.linspace(least, most, _BARS + 1)
    with np.errstate(all="ignore"):
        before = np.clip((edges[:, None] - lows) / (highs - lows), 0, 1)
    reached = np.rint(np.where(highs > lows, before, edges[:, None] > lows) @ counts)
    reached[-1] = counts.sum()
    return [Bar(a, b - whole, int(n)) for a, b, n in zip(edges, edges[1:], np.diff(reached)) if n]


def first_games(run: Run, cell: int, metric: str) -> Games:
    """Read a cell's games from the first on, until about `SCANNED_GAMES` have been read."""
    trials, values, scanned = [np.zeros(0, np.int64)], [np.zeros(0)], 0
    for block in run.blocks(cell, [metric]):
        if metric in block.columns:
            column = as_floats(block.columns[metric])
            applies = np.flatnonzero(~np.isnan(column))
            trials.append(block.start + applies)
            values.append(column[applies])
        if (scanned := scanned + block.count) >= SCANNED_GAMES:
            break
    return Games(np.concatenate(trials), np.concatenate(values), scanned)


def settling(values: np.ndarray, rate: bool, alpha: float, steps: int = 30) -> tuple[np.ndarray, ...]:
    """Return (games, mean, low, high) after ever more of the games, of which there must be at least one."""
    n = np.unique(np.geomspace(min(10, len(values)), len(values), steps).round().astype(np.int64))
    if rate:
        mean = np.cumsum(values)[n - 1] / n
        return n, mean, *wilson(mean, n, alpha)
    unit = float(np.abs(values).max()) or 1.0  # so that powers of 1e200 do not overflow
    scaled = values / unit
    mean = np.array([scaled[:games].mean() for games in n]) * unit
    powers = np.array([central_powers(scaled[:games]) for games in n]).T
    sd = np.sqrt(powers[0] / np.maximum(n - 1, 1)) * unit
    return n, mean, *mean_interval(mean, sd, n, lean_of(n, powers), alpha)


def notable_trials(games: Games) -> dict[str, int]:
    """Find the first game with the median value, with the lowest and with the highest."""
    values = games.values
    median = np.partition(values, (len(values) - 1) // 2)[(len(values) - 1) // 2]
    places = {"typical": np.argmax(values == median), "lowest": values.argmin(), "highest": values.argmax()}
    return {name: int(games.trials[place]) for name, place in places.items()}
