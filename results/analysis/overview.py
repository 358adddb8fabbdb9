"""Sums up a run: its line in a list of runs, and what keeps it from being complete."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from steelyard.core import wording
from steelyard.core.errors import SteelyardError
from steelyard.core.metrics import Shape
from steelyard.results.format.manifest import Failure, Manifest
from steelyard.results.runs.run import Run

_FAILURES_SHOWN = 5
_METRICS_SHOWN = 5


class Overview(TypedDict):
    """A run's line in `steelyard runs`, and in the SQL view of that name."""

    run: str
    name: str
    spec: str
    status: str
    created: str
    commit: str | None
    branch: str | None
    dirty: bool
    purpose: str
    engine: str
    seed: int
    played: int
    reused: int
    seconds: float
    cells: int
    trials: int
    # These count the summary's rows, the picks of matchups and the bands on contrasts, by verdict.
    inside: int
    below: int
    above: int
    undecided: int
    failed: int
    unrepeatable: bool  # Some of its games were seen not to repeat.
    pruned: bool  # Its trials have been removed.


def overview(run: Run) -> Overview:
    status = run.status  # This may read the manifest again, so it comes first.
    manifest = run.manifest
    verdicts = Counter(manifest.verdicts)
    verdicts.update(_pick_verdicts(run) + _baseline_verdicts(run))
    return Overview(
        run=run.id,
        name=manifest.name,
        spec=manifest.spec,
        status=status,
        created=manifest.created,
        commit=manifest.commit,
        branch=manifest.branch,
        dirty=manifest.dirty,
        purpose=manifest.purpose,
        engine=manifest.engine,
        seed=manifest.seed,
        played=manifest.played,
        reused=manifest.reused,
        seconds=manifest.seconds,
        cells=manifest.size,
        trials=sum(part.rows for part in manifest.parts),
        inside=verdicts["inside"],
        below=verdicts["below"],
        above=verdicts["above"],
        undecided=verdicts["undecided"],
        failed=verdicts["failed"],
        unrepeatable=bool(manifest.unrepeatable),
        pruned=manifest.pruned,
    )


def _pick_verdicts(run: Run) -> list[str]:
    if run.status == "complete" and any(sweep.matchup for sweep in run.manifest.sweeps):
        from steelyard.results.analysis.matchups.analysis import matchups

        with contextlib.suppress(SteelyardError, OSError):  # A damaged run is still listed.
            picks = [pick for matchup in matchups(run) for pick in matchup["picks"]]
            return [pick["verdict"] for pick in picks if pick["verdict"]]
    return []


def _baseline_verdicts(run: Run) -> list[str]:
    if run.status == "complete" and any(sweep.baseline for sweep in run.manifest.sweeps):
        from steelyard.results.analysis.contrasts.baselines import baseline_bands

        with contextlib.suppress(SteelyardError, OSError):
            return [band.verdict for band in baseline_bands(run)]
    return []


def problems(run: Run) -> list[str]:
    """Say why the run is not complete. Each sentence comes with its cure."""
    if run.status == "complete":
        return []
    manifest = run.manifest
    lines = [_describe_failure(run, failure) for failure in manifest.failures[:_FAILURES_SHOWN]]
    if (more := len(manifest.failures) - _FAILURES_SHOWN) > 0:
        lines.append(f"{more:,} more cells failed; --format json lists them all.")
    games = f"{sum(part.rows for part in manifest.parts):,} of {manifest.planned:,} games"
    if run.status == "running":
        lines.append(f"Still running: these figures are from {games}.")
    elif run.lost_parts:
        lines.append(run.lost_message(run.lost_parts))
    elif manifest.stopped or not manifest.failures:
        why = manifest.stopped or "its process ended"
        lines.append(f"Incomplete: {why} after {games}. Go on with: steelyard resume {run.id}")
    return lines


def unrepeatable_warnings(manifest: Manifest) -> list[str]:
    """Warn of each model whose games were seen not to repeat."""
    evidence = {sweep.model.name: sweep.unrepeatable for sweep in manifest.unrepeatable}
    return [
        f"Warning: {model} does not repeat. With the same seed and parameters, {change}. "
        "Its trials cannot be reused, paired or replayed. Look for a generator with no seed, state that "
        "outlives a game, or a set whose order depends on memory addresses, with: steelyard doctor"
        for model, change in evidence.items()
    ]


def rare_value_warnings(run: Run, cells: range | None = None, only: Sequence[str] = ()) -> list[str]:
    """Warn of the means that a few games carry, in all or some cells and metrics. Banded ones come first."""
    import numpy as np

    from steelyard.results.format.arrow import text_codes, to_numpy

    cells = cells or range(run.manifest.size)
    cell = to_numpy(run.measures["cell"])
    places = np.flatnonzero(run.carried_by_few & (cell >= cells.start) & (cell < cells.stop))
    metrics, codes = text_codes(run.measures["metric"])
    if only:
        wanted = [code for code, name in enumerate(metrics) if {name, name.partition("[")[0]} & set(only)]
        places = places[np.isin(codes[places], wanted)]
    if not len(places):
        return []
    has_no_band = text_codes(run.measures["verdict"])[1][places] < 0
    # Reports show a series by its medians, so the mean of a step matters only where it has a band.
    shapes, codes = text_codes(run.measures["shape"])
    is_step = np.array([*(shape == Shape.SERIES for shape in shapes), False])[codes[places]]
    places = np.append(places[~has_no_band], places[has_no_band & ~is_step])
    if not len(places):
        return []
    metrics, codes = text_codes(run.measures["metric"])
    names = [metrics[code] for code in dict.fromkeys(codes[places].tolist())]
    row = run.rows(places[:1])[0]
    mean = row["mean"] or 0
    farthest = max(row["min"] or 0, row["max"] or 0, key=lambda value: abs(value - mean))
    where = wording.labelled(row["labels"]) or row["sweep"]
    return [
        f"Warning: a few games carry the mean of {wording.some(names, _METRICS_SHOWN)} "
        f"in {wording.count(len(set(cell[places].tolist())), 'cell')}. "
        f"In cell {row['cell']} ({where}), {row['metric']} averages {mean:,.4g} "
        f"and one game gave {farthest:,.6g}. "
        "Rarer values may not have come up yet: play more trials, or band a rate or a quantile."
    ]


def _describe_failure(run: Run, failure: Failure) -> str:
    cell, trial = failure.cell, failure.trial
    name = wording.labelled(run.labels(cell)) or run.manifest.sweep_of(cell).name
    return (
        f"Cell {cell} ({name}) failed at trial {trial}: {failure.message.rstrip('.')}. "
        f"See it with: steelyard replay {run.id} --cell {cell} --trial {trial}"
    )
