"""Weighs skill against luck. Where a sweep varies `policy`, it compares a metric's top and bottom bots."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, TypedDict

from steelyard.core.metrics import Metric
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import Labels, SummaryRow, float_or_none
from steelyard.results.runs.derived import cached_json, is_played_out
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha

_CACHE_VERSION = 2


class SkillGap(TypedDict):
    """The gap between two bots in one metric, at one combination of the sweep's other axes."""

    sweep: str
    labels: Labels  # those other axes
    axis: str
    metric: str
    rate: bool
    highest: Any  # Which of the two bots is the better one depends on the metric.
    lowest: Any
    luck: float | None  # the standard deviation from game to game under one bot, pooled over the two
    gap: float | None  # the highest's mean less the lowest's, over games with the same dice
    low: float | None
    high: float | None
    upsets: float  # the share of those games in which the lowest bot came out higher
    n: int


class _Contest(NamedTuple):
    """The summary rows of the two bots at a metric's ends."""

    axis: str
    lowest: SummaryRow
    highest: SummaryRow
    alpha: float  # It allows for choosing these two among all pairs of bots.

    @property
    def cells(self) -> tuple[int, int]:
        return self.lowest["cell"], self.highest["cell"]


def skill_gaps(run: Run) -> list[SkillGap]:
    """Return the run's skill gaps. There are none until every cell has been played or has failed."""
    if any(map(_policy_axes, run.manifest.sweeps)) and is_played_out(run):
        return cached_json(run, "skill", _CACHE_VERSION, _measure)
    return []


def _policy_axes(sweep: SweepRecord) -> list[str]:
    """List the axes that vary a bot, but for a matchup's sides, whose bots are analysed as picks."""
    return [a for a in sweep.axes if a == "policy" or (a.endswith(".policy") and not sweep.matchup)]


def _measure(run: Run) -> list[SkillGap]:
    from steelyard.results.analysis.diff.pairing import differences, pair_cells

    contests = list(_contests(run))
    pairs = {cells: i for i, cells in enumerate(dict.fromkeys(contest.cells for contest in contests))}
    if not pairs:
        return []
    paired = pair_cells(run, run, list(pairs), list(dict.fromkeys(c.highest["metric"] for c in contests)))
    by_alpha = {alpha: differences(paired, alpha) for alpha in {contest.alpha for contest in contests}}
    gaps = []
    for contest in contests:
        axis, lowest, highest, alpha = contest
        place = pairs[contest.cells], paired.metrics.index(highest["metric"])
        if n := int(paired.n[place]):
            gap = SkillGap(
                sweep=highest["sweep"],
                labels=_without(highest["labels"], axis),
                axis=axis,
                metric=highest["metric"],
                rate=Metric.of_row(highest).is_rate,
                highest=highest["labels"][axis],
                lowest=lowest["labels"][axis],
                luck=_pooled(lowest["sd"], highest["sd"]),
                gap=float_or_none(by_alpha[alpha].delta[place]),
                low=float_or_none(by_alpha[alpha].low[place]),
                high=float_or_none(by_alpha[alpha].high[place]),
                upsets=int(paired.down[place]) / n,
                n=n,
            )
            gaps.append(gap)
    return gaps


def _contests(run: Run) -> Iterator[_Contest]:
    """Yield a contest for each plain metric or banded member, wherever cells differ only in their bot."""
    groups: dict[tuple[str, str, str, str], dict[int, SummaryRow]] = defaultdict(dict)
    rows = run.rows()
    banded = {row["metric"] for row in rows if row["band"]}
    for row in (row for row in rows if not row["family"] or row["metric"] in banded):
        for axis in _policy_axes(run.manifest.sweep_of(row["cell"])):
            if row["mean"] is not None and axis in row["labels"]:
                other_axes = json.dumps(_without(row["labels"], axis))
                groups[row["sweep"], axis, other_axes, row["metric"]][row["cell"]] = row
    for (_, axis, _, _), group in groups.items():
        if (bots := len(group)) > 1:
            lowest, *_, highest = sorted(group.values(), key=lambda row: row["mean"] or 0)
            alpha = look_alpha(run.manifest.confidence, len(run.manifest.sweep_of(lowest["cell"]).looks))
            yield _Contest(axis, lowest, highest, alpha / math.comb(bots, 2))


def _without(labels: Labels, axis: str) -> Labels:
    return {name: value for name, value in labels.items() if name != axis}


def _pooled(sd: float | None, other_sd: float | None) -> float | None:
    return None if sd is None or other_sd is None else math.hypot(sd, other_sd) / math.sqrt(2)
