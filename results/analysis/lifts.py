"""Finds which items and categories go with winning, and which pairs of items do more together."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from steelyard.core.members import EVERY, member_of
from steelyard.core.metrics import MetricKind, Shape
from steelyard.results.analysis.item_counts import GAMES, WINS, ItemCounts, count_items
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.derived import cached_json, is_played_out
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha
from steelyard.results.stats.lifts import Group, sign_in_odds, sum_of_rates

CAVEAT = (
    "A lift is an association, not a cause: games that last longer also pick up more. "
    "To measure the cause, take the item away in a sweep with leave_out = 1, or with --set and a diff."
)
MOST_LIFTS = 200_000  # in one family, over all the cells of a sweep
MOST_PAIRED_ITEMS = 200  # in one cell: those that are held most often
MOST_PAIRED_CELLS = 200
_CACHE_VERSION = 1
_PAIR_SIGNS = (1, -1, -1, 1)  # for the games with both items, the first alone, the second alone, and neither

# A lift is the rate `metric` in the games with a member, less that in the games without it.
Lift = TypedDict(
    "Lift",
    {
        "sweep": str,
        "cell": int,
        "family": str,
        "key": str,
        "metric": str,
        "with": float,
        "without": float,
        "delta": float,
        "low": float,
        "high": float,
        "held": float,  # the share of the n games that have the member
        "n": int,
    },
)


class ItemPair(TypedDict):
    """Two items whose games do clearly better or worse than the lifts of each alone predict."""

    sweep: str
    cell: int
    family: str
    keys: list[str]
    metric: str
    together: float  # the rate in the games that hold both
    predicted: float  # the rate with neither, plus what each adds without the other
    delta: float
    low: float
    high: float
    held: float  # the share of the n games that hold both
    n: int


class Lifts(TypedDict):
    """All the lifts of a run. Within each cell and family, lifts and pairs are ranked."""

    lifts: list[Lift]
    item_pairs: list[ItemPair]
    notes: list[str]  # These say why a family has no lifts or pairs, or only some.


def lifts_of(run: Run) -> Lifts:
    """Return the run's lifts. There are none until every cell has been played or has failed."""
    if any(map(_text_families, run.manifest.sweeps)) and is_played_out(run):
        return cached_json(run, "lifts", _CACHE_VERSION, _measure)
    return Lifts(lifts=[], item_pairs=[], notes=[])


def is_clear(lift: Lift) -> bool:
    """Return whether chance alone does not explain a lift."""
    return lift["low"] > 0 or lift["high"] < 0


def _text_families(sweep: SweepRecord) -> list[str]:
    return [name for name, family in sweep.families.items() if family.shape.is_text and sweep.members(name)]


def _measure(run: Run) -> Lifts:
    found = Lifts(lifts=[], item_pairs=[], notes=[])
    failed = {failure.cell for failure in run.manifest.failures}  # Their other games are a biased sample.
    for sweep in run.manifest.sweeps:
        counts = list(_plan_counts(run, sweep, found["notes"]))
        if not counts:
            continue
        count_items(run, sweep, counts)
        for cell in (cell for cell in sweep.cells if cell not in failed):
            for each in counts:
                # A family's lifts and its pairs each get half of its error.
                alpha = look_alpha(run.manifest.confidence, len(sweep.looks)) / (2 if each.paired else 1)
                found["lifts"] += _lifts(sweep, cell, each, alpha)
                found["item_pairs"] += _pairs(sweep, cell, each, alpha) if each.paired else []
    return found


def _plan_counts(run: Run, sweep: SweepRecord, notes: list[str]) -> Iterator[ItemCounts]:
    """Yield empty counts for each family that can have lifts, and add to `notes` what is left out."""
    for family in _text_families(sweep):
        name, size = f'In sweep "{sweep.name}", {family}', len(sweep.members(family))
        has_pairs = sweep.families[family].shape is Shape.ITEMS and size > 1
        if (target := _target(run, sweep, family)) is None:
            if sweep.families[family].shape is Shape.ITEMS:
                notes.append(f"{name} has no lifts, since they need a rate. Return `win`, or band a rate.")
        elif sweep.size * size > MOST_LIFTS:
            notes.append(f"{name} has no lifts, since there would be over {MOST_LIFTS:,}. Play fewer cells.")
        elif has_pairs and sweep.size > MOST_PAIRED_CELLS:
            notes.append(f"{name} is not searched for pairs, since there are over {MOST_PAIRED_CELLS} cells.")
            yield ItemCounts(sweep, family, target, {})
        else:
            if has_pairs and size > MOST_PAIRED_ITEMS:
                notes.append(f"{name} is searched for pairs among its {MOST_PAIRED_ITEMS} commonest items.")
            yield ItemCounts(sweep, family, target, _commonest(run, sweep, family) if has_pairs else {})


def _target(run: Run, sweep: SweepRecord, family: str) -> str | None:
    """Return the first banded rate that is no member of `family` itself, or else `win`."""
    for bands in dict.fromkeys(run.cell_bands[sweep.first : sweep.cells.stop]):
        for band in bands:
            member = member_of(band.metric, sweep.fields)
            suits = member is None or (member.family != family and member.key != EVERY)
            if suits and band.stat == "mean" and sweep.kind_of(band.metric) is MetricKind.BOOL:
                return band.metric
    return "win" if _is_true_or_false(run, sweep, "win") else None


def _is_true_or_false(run: Run, sweep: SweepRecord, metric: str) -> bool:
    """Return whether a metric is a rate, or a whole number that stands for one, being always 0 or 1."""
    if sweep.metrics.get(metric) is not MetricKind.INT:
        return sweep.metrics.get(metric) is MetricKind.BOOL
    tallies = run.histograms
    rows = [row for row in tallies.rows_of(metric) if tallies.cell[row] in sweep.cells]
    return bool((tallies.least[rows] >= 0).all() and (tallies.most[rows] <= 1).all())


def _commonest(run: Run, sweep: SweepRecord, family: str) -> dict[int, np.ndarray]:
    """Return for each cell the places, among the family's members, of those that are held most often."""
    members = sweep.members(family)
    if len(members) <= MOST_PAIRED_ITEMS:
        return dict.fromkeys(sweep.cells, np.arange(len(members)))
    tallies = run.histograms
    places = {member.name: place for place, member in enumerate(members)}
    place = np.array([places.get(name, -1) for name in tallies.metrics])[tallies.metric]
    mine = (place >= 0) & (tallies.cell >= sweep.first) & (tallies.cell < sweep.cells.stop)
    held = np.zeros((sweep.size, len(members)))
    held[tallies.cell[mine] - sweep.first, place[mine]] = tallies.mean[mine]
    return dict(zip(sweep.cells, np.sort(np.argsort(-held, kind="stable")[:, :MOST_PAIRED_ITEMS])))


def _lifts(sweep: SweepRecord, cell: int, counts: ItemCounts, alpha: float) -> list[Lift]:
    total, holding = counts.total[:, [cell - sweep.first]], counts.holding[:, cell - sweep.first]
    places = np.flatnonzero((holding[GAMES] > 0) & (holding[GAMES] < total[GAMES]))
    if not len(places):
        return []
    having, lacking = holding[:, places], total - holding[:, places]
    delta, low, high = sum_of_rates([_group(having), _group(lacking)], (1, -1), alpha / len(places))
    n = int(total[GAMES, 0])
    return [
        {
            "sweep": sweep.name,
            "cell": cell,
            "family": counts.family,
            "key": counts.keys[places[i]],
            "metric": counts.target,
            "with": float(having[WINS, i] / having[GAMES, i]),
            "without": float(lacking[WINS, i] / lacking[GAMES, i]),
            "delta": float(delta[i]),
            "low": float(low[i]),
            "high": float(high[i]),
            "held": float(having[GAMES, i] / n),
            "n": n,
        }
        for i in np.argsort(-delta, kind="stable")
    ]


def _pairs(sweep: SweepRecord, cell: int, counts: ItemCounts, alpha: float) -> list[ItemPair]:
    """Return the pairs that are clear both in points and in odds.

    Near 0% or 100% two strong items cannot add up in points, and in the middle they need not multiply in
    odds. A pair that shows on only one of the two scales may be no more than that.
    """
    paired, row = counts.paired[cell], cell - sweep.first
    one, other = np.triu_indices(len(paired), 1)
    holding, both = counts.holding[:, row, paired], counts.together[cell][:, one, other]
    first, second = holding[:, one] - both, holding[:, other] - both
    groups = np.stack([both, first, second, counts.total[:, [row]] - both - first - second])
    tested = np.flatnonzero((groups[:, GAMES] > 0).all(axis=0))
    alpha /= max(1, len(tested))
    signs = sign_in_odds([_group(each[:, tested]) for each in groups], _PAIR_SIGNS, alpha)
    suspects, signs = tested[signs != 0], signs[signs != 0]
    if not len(suspects):
        return []
    delta, low, high = sum_of_rates([_group(each[:, suspects]) for each in groups], _PAIR_SIGNS, alpha)
    clear = np.flatnonzero(np.where(signs > 0, low > 0, high < 0))
    together, n = both[WINS, suspects] / both[GAMES, suspects], int(counts.total[GAMES, row])
    return [
        ItemPair(
            sweep=sweep.name,
            cell=cell,
            family=counts.family,
            keys=[counts.keys[paired[side[suspects[i]]]] for side in (one, other)],
            metric=counts.target,
            together=float(together[i]),
            predicted=float(together[i] - delta[i]),
            delta=float(delta[i]),
            low=float(low[i]),
            high=float(high[i]),
            held=float(both[GAMES, suspects[i]] / n),
            n=n,
        )
        for i in sorted(clear, key=lambda i: -abs(delta[i]))
    ]


def _group(counts: np.ndarray) -> Group:
    return counts[WINS], counts[GAMES]
