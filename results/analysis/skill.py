"""Skill against luck: where a sweep varies `policy`, the gap between the bots at a metric's two ends."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypedDict

from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import Labels
from steelyard.results.runs.derived import kept
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha

Data = Any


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


def skill_gaps(run: Run) -> list[Data]:
    """Nothing until every cell has been played or has failed."""
    if not any(map(_policy_axes, run.manifest.sweeps)):
        return []
    ended = run.status == "complete" or (
        run.manifest.status == "incomplete" and not run.manifest.stopped and not run.lost_parts
    )
    return kept(run, "skill", _measure) if ended else []


def _policy_axes(sweep: SweepRecord) -> list[str]:
    """The bots of a matchup's sides are picks, and are analysed as such."""
    return [a for a in sweep.axes if a == "policy" or (a.endswith(".policy") and not sweep.matchup)]


def _measure(run: Run) -> list[Data]:
    from steelyard.results.analysis.diff.pairing import differences, pair_cells

    contests = list(_contests(run))
    pairs = {pair: i for i, pair in enumerate(dict.fromkeys(pair for _, pair, _ in contests))}
    if not pairs:
        return []
    paired = pair_cells(run, run, list(pairs))
    by_alpha = {alpha: differences(paired, alpha) for alpha in {alpha for *_, alpha in contests}}
    gaps = []
    for entry, pair, alpha in contests:
        place, found = (pairs[pair], paired.metrics.index(entry["metric"])), by_alpha[alpha]
        if n := int(paired.n[place]):
            ends = {"gap": found.delta[place], "low": found.low[place], "high": found.high[place]}
            entry |= {name: float(value) if math.isfinite(value) else None for name, value in ends.items()}
            gaps.append(entry | {"upsets": int(paired.down[place]) / n, "n": n})
    return gaps


def _contests(run: Run) -> Iterator[tuple[Data, tuple[int, int], float]]:
    """Each with its (lowest, highest) cells, and an alpha that allows for choosing among all pairs."""
    labels = [json.loads(text) for text in run.cells["labels"].to_pylist()]
    groups: dict[tuple[str, str, str, str], dict[int, Data]] = defaultdict(dict)
    for row in run.measures.select(["sweep", "cell", "metric", "kind", "mean", "sd"]).to_pylist():
        cell = row["cell"]
        for axis in _policy_axes(run.manifest.sweep_of(cell)) if row["mean"] is not None else ():
            if axis in labels[cell]:
                rest = json.dumps({name: value for name, value in labels[cell].items() if name != axis})
                groups[row["sweep"], axis, rest, row["metric"]][cell] = row
    for (sweep, axis, rest, metric), rows in groups.items():
        if (bots := len(rows)) > 1:
            lowest, *_, highest = sorted(rows.values(), key=lambda row: row["mean"])
            spreads = [row["sd"] for row in (lowest, highest)]
            entry = {"sweep": sweep, "labels": json.loads(rest), "axis": axis, "metric": metric}
            entry |= {"rate": highest["kind"] == "bool"}
            entry |= {"highest": labels[highest["cell"]][axis], "lowest": labels[lowest["cell"]][axis]}
            entry |= {"luck": None if None in spreads else math.hypot(*spreads) / math.sqrt(2)}
            alpha = look_alpha(run.manifest.confidence, len(run.manifest.sweep_of(lowest["cell"]).looks))
            yield entry, (lowest["cell"], highest["cell"]), alpha / math.comb(bots, 2)
