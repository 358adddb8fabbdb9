"""The rows of a run's summary, as Python code and the JSON of `show` see them."""

import math
from typing import Any, TypedDict

Labels = dict[str, Any]  # A cell's value on each axis of its sweep.
BandEnds = list[float | None]  # A band's [low, high], with None for an open end.

FEW_GAMES = "a few games carry this mean"
UNPRODUCED = "no game produced this member"


class SummaryRow(TypedDict):
    """One statistic of one metric in one cell. A number is None where too few games have been played."""

    sweep: str
    model: str
    cell: int
    labels: Labels
    params: dict[str, Any]
    metric: str
    kind: str  # `Metric.of_row` reads this and `metric`.
    stat: str  # "mean", "median", "share" or a percentile such as "p90"
    n: int
    mean: float | None
    sd: float | None
    min: float | None
    max: float | None
    value: float | None  # The estimate of `stat`, whose interval runs from `low` to `high`.
    low: float | None
    high: float | None
    accepted: bool
    verdict: str | None  # None in a row that has no band and has not failed
    family: str | None  # This, `key` and `shape` are None for a plain metric.
    key: str | None
    shape: str | None
    never: float  # the share of the `n` games whose value is `math.inf`; if there are any, the mean is None
    band: BandEnds | None
    planned_trials: int  # `n` is lower if the cell has played fewer, or the metric does not always apply.
    warning: str | None  # why the estimate is less sure than it looks


def float_or_none(value: float) -> float | None:
    """Return a number as a row holds it, which is None if it is not finite."""
    return float(value) if math.isfinite(value) else None
