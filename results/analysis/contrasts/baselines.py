"""Compares each cell with its baseline, game by game, and judges the changes as a diff does."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from steelyard.results.analysis.contrasts.main_metric import banded_metrics, main_metric
from steelyard.results.analysis.diff.changes import judge_pairs
from steelyard.results.analysis.diff.moments import with_shares_of_never
from steelyard.results.analysis.diff.rows import CellPair, DiffRow, MemberFields
from steelyard.results.format.bands import BASELINE, Band, with_members
from steelyard.results.format.baselines import base_places
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import BandEnds, Labels
from steelyard.results.runs.derived import cached_json, is_played_out
from steelyard.results.runs.run import Run
from steelyard.results.stats.verdicts import verdict_of

MOST_CONTRASTS = 200_000  # A sweep that would have more keeps only those of its main and banded metrics.
_CACHE_VERSION = 1


class Contrast(MemberFields):
    """How one metric of a cell differs from that of its baseline. `verdict` is as in a diff."""

    sweep: str
    cell: int
    base_cell: int
    labels: Labels
    metric: str
    base: float | None  # These two are the means of the baseline and of the cell, over the `n` games.
    value: float | None
    delta: float | None
    low: float | None
    high: float | None
    verdict: str
    paired: bool
    rate: bool
    n: int | None
    planned_trials: int
    warning: str | None
    band: BandEnds | None  # This is the band with against = "baseline", if the cell has one.
    band_verdict: str | None
    accepted: bool


class BaselineBand(NamedTuple):
    """One cell's band against its baseline. It has no contrast until there are games to judge it by."""

    sweep: SweepRecord
    cell: int
    band: Band
    contrast: Contrast | None

    @property
    def verdict(self) -> str:
        return (self.contrast and self.contrast["band_verdict"]) or "undecided"


def contrasts_of(run: Run) -> list[Contrast]:
    """Return the run's contrasts, which all callers share. There are none until it is played out.

    In each sweep the main metric comes first, and each metric's contrasts go from the highest down.
    """
    if any(sweep.baseline for sweep in run.manifest.sweeps) and is_played_out(run):
        return _remembered(run, len(run.manifest.parts))
    return []


def base_cells(run: Run, sweep: SweepRecord) -> dict[int, int]:
    """Return the baseline of each cell that has one."""
    if not sweep.baseline:
        return {}
    places = base_places(sweep.baseline, run.cell_labels[sweep.first : sweep.cells.stop])
    return {sweep.first + place: sweep.first + base for place, base in places.items()}


def baseline_bands(run: Run, contrasts: list[Contrast] | None = None) -> list[BaselineBand]:
    """Return every band against a baseline, each with its own among `contrasts`, by default the run's."""
    held = [each for sweep in run.manifest.sweeps for each in _bands(run, sweep)]
    if not held:
        return []
    contrasts = contrasts_of(run) if contrasts is None else contrasts
    judged = {(each["cell"], each["metric"]): each for each in contrasts if each["band"]}
    return [each._replace(contrast=judged.get((each.cell, each.band.metric))) for each in held]


def measure_contrasts(run: Run, sweep: SweepRecord) -> list[Contrast]:
    """Work out a sweep's contrasts from the games that it has so far. They share the run's error rate."""
    failed = {failure.cell for failure in run.manifest.failures}  # Their other games are a biased sample.
    pairs = [
        CellPair(sweep=sweep.name, labels=run.cell_labels[cell], base_cell=base, head_cell=cell)
        for cell, base in base_cells(run, sweep).items()
        if cell not in failed and base not in failed
    ]
    main = main_metric(run, sweep) if pairs else None
    if main is None:
        return []
    leading = [*banded_metrics(run, sweep, BASELINE), main, *banded_metrics(run, sweep)]
    others = [] if has_too_many(sweep) else list(sweep.metrics)
    metrics = with_shares_of_never(list(dict.fromkeys([*leading, *others])), run)
    bands = {(each.cell, each.band.metric): each.band for each in _bands(run, sweep)}
    rows = judge_pairs(run, run, pairs, metrics, {}, len(sweep.looks)).rows
    order = {
        name: place for place, name in enumerate(dict.fromkeys([*metrics, *(r["metric"] for r in rows)]))
    }
    rows.sort(key=lambda row: (order[row["metric"]], row["delta"] is None, -(row["delta"] or 0)))
    return [_contrast(row, bands.get((row["head_cell"] or 0, row["metric"]))) for row in rows]


def has_too_many(sweep: SweepRecord) -> bool:
    return sweep.size * len(sweep.metrics) > MOST_CONTRASTS


@lru_cache(maxsize=4)
def _remembered(run: Run, parts: int) -> list[Contrast]:
    """One report asks many times, and a run with a failed cell keeps no cache in its folder."""
    return cached_json(run, "contrasts", _CACHE_VERSION, _measure)


def _measure(run: Run) -> list[Contrast]:
    return [contrast for sweep in run.manifest.sweeps for contrast in measure_contrasts(run, sweep)]


def _bands(run: Run, sweep: SweepRecord) -> Iterator[BaselineBand]:
    by_held: dict[tuple[Band, ...], list[Band]] = {}
    for cell in sweep.cells if sweep.baseline else ():
        if (held := run.cell_bands[cell]) not in by_held:
            by_held[held] = with_members([band for band in held if band.stat == BASELINE], sweep)
        yield from (BaselineBand(sweep, cell, band, None) for band in by_held[held])


def _contrast(row: DiffRow, band: Band | None) -> Contrast:
    assert row["head_cell"] is not None and row["base_cell"] is not None
    return Contrast(
        sweep=row["sweep"],
        cell=row["head_cell"],
        base_cell=row["base_cell"],
        labels=row["labels"],
        metric=row["metric"],
        base=row["base"],
        value=row["head"],
        delta=row["delta"],
        low=row["low"],
        high=row["high"],
        verdict=row["verdict"],
        paired=row["paired"],
        rate=row["rate"],
        n=row["n"],
        planned_trials=row["planned_trials"],
        warning=row["warning"],
        band=[band.low, band.high] if band else None,
        band_verdict=verdict_of(row["low"], row["high"], band.low, band.high) if band else None,
        accepted=bool(band and band.accepted),
        family=row["family"],
        key=row["key"],
        shape=row["shape"],
    )
