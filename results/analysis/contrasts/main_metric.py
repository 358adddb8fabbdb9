"""Chooses the metric by which a sweep's cells are ranked."""

from steelyard.core.members import Member
from steelyard.core.metrics import MetricKind
from steelyard.results.format.bands import BASELINE, FIELD, with_members
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.run import Run


def banded_metrics(run: Run, sweep: SweepRecord, stat: str | None = None) -> list[str]:
    """List the metrics that bands judge, in the bands' order. With `stat`, list only those of such bands."""
    bands = (
        band
        for held in dict.fromkeys(run.cell_bands[sweep.first : sweep.cells.stop])
        for band in with_members(held, sweep)
        if band.stat == stat or (stat is None and band.stat != FIELD)
    )
    return list(dict.fromkeys(band.metric for band in bands if band.metric in sweep.metrics))


def main_metric(run: Run, sweep: SweepRecord, axis: str = "") -> str | None:
    """Return the first banded rate, or else `win`, the first banded number or the first metric.

    Where `axis` belongs to a seat of a game that names its `winner`, that seat's wins come before `win`.
    """
    plain_first = sorted(sweep.metrics, key=lambda name: name not in sweep.fields)
    banded = [*banded_metrics(run, sweep, BASELINE), *banded_metrics(run, sweep)]
    rates = [name for name in banded if sweep.metrics[name] is MetricKind.BOOL]
    seats = [side for side in sweep.matchup or () if axis == side or axis.startswith(f"{side}.")]
    ranked = [*rates, *(Member("winner", seat).name for seat in seats), "win", *banded, *plain_first]
    return next((name for name in ranked if sweep.metrics.get(name)), None)
