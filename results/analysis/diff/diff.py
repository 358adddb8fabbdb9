"""Works out the difference between two stored runs, as plain data. Nothing here runs their code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from steelyard.core.errors import InputError, suggest
from steelyard.results.analysis.diff.band_moves import band_moves, floats_or_none
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.diff.moments import leans, metrics_of, moments
from steelyard.results.analysis.diff.pairing import Paired, differences, pair_cells_cached
from steelyard.results.analysis.diff.rows import BandMove, BlameRow, CellPair, DiffRow, EditRow
from steelyard.results.format.looks import planned_trials
from steelyard.results.format.rows import FEW_GAMES
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import (
    ADDED,
    CHANGES,
    REMOVED,
    bonferroni,
    judge_change,
    newcombe,
    tango,
    welch,
)

OUTSIDE = ("below", "above")
APPLIES = " applies"  # After a metric's name, this means the share of games in which it has a value.
_NUMBERS = ("base", "head", "delta", "low", "high")
_COUNTS = ("n", "flipped", "dropped")


class NothingInCommon(InputError):
    """Two runs share no cell, or no metric."""


@dataclass(repr=False)
class Diff:
    """The changes from a base run to a head run."""

    base: Run
    head: Run
    rows: list[DiffRow]
    bands: list[BandMove]
    alpha: float  # each interval's chance of missing the truth
    edits: list[EditRow] = field(default_factory=list)
    blame: list[BlameRow] | None = None

    def __repr__(self) -> str:
        counts = ", ".join(f"{n} {verdict}" for verdict, n in self.counts().items())
        return f"<Diff of {self.base.id} and {self.head.id}: {counts}>"

    @property
    def paired(self) -> bool:
        """Whether any games are paired, which takes one seed and a game that repeats."""
        return any(row["paired"] for row in self.rows)

    def counts(self) -> dict[str, int]:
        """Count the cells by verdict. A cell counts once, under the gravest of its rows."""
        order = ["changed", "undecided", "same", "added", "removed"]
        gravest: dict[tuple[int | None, int | None], int] = {}
        for row in self.rows:
            cell = row["base_cell"], row["head_cell"]
            gravest[cell] = min(gravest.get(cell, len(order)), order.index(row["verdict"]))
        counts = np.bincount(list(gravest.values()), minlength=len(order)).tolist()
        return {verdict: n for verdict, n in zip(order, counts) if n}

    def by_size(self, verdict: str = "changed") -> list[DiffRow]:
        """Return the rows of one verdict, largest first: rates by points, then means by relative change."""

        def size(row: DiffRow) -> tuple[bool, float]:
            scale = 1 if row["rate"] else max(abs(row["base"] or 0), abs(row["head"] or 0))
            return row["rate"], abs(row["delta"] or 0) / (scale or 1)

        return sorted((row for row in self.rows if row["verdict"] == verdict), key=size, reverse=True)

    def crossings(self) -> list[BandMove]:
        """Return the bands whose verdict differs between the runs. Those now outside come first."""
        moved = [b for b in self.bands if b["base_verdict"] not in (None, b["head_verdict"])]
        return sorted(moved, key=lambda band: band["head_verdict"] not in OUTSIDE)


def diff_runs(base: Run, head: Run, margin: Mapping[str, float] | None = None) -> Diff:
    """Compare two complete runs. `margin` adds to the margins of the head's spec."""
    for run in (base, head):
        if run.status != "complete":
            cure = "Wait for it" if run.status == "running" else f"Finish it with: steelyard resume {run.id}"
            raise InputError(f"Run {run.id} is {run.status}, so it cannot be compared. {cure}")
    metrics, matched = metrics_of(head, base), match_cells(base, head)
    removed = np.setdiff1d(np.arange(base.manifest.size), matched)
    base_cells = np.append(matched, removed)
    head_cells = np.append(np.arange(len(matched)), np.full(len(removed), -1))
    one, other = moments(base, base_cells, metrics), moments(head, head_cells, metrics)
    compared = one.known & other.known
    if not compared.any():
        raise NothingInCommon(_nothing_in_common(base, head, bool((matched >= 0).any())))
    rates = np.asarray(other.rate.any(axis=0) & (other.rate == other.known).all(axis=0))
    margins = choose_margins(dict(zip(metrics, rates.tolist())), head.manifest.margin, margin or {})

    pairs = np.stack([base_cells, head_cells], axis=1)
    in_both = (pairs >= 0).all(axis=1)
    pairable = in_both & _repeats(base)[base_cells] & _repeats(head)[head_cells]
    pairable &= base.manifest.seed == head.manifest.seed
    both, apart = np.flatnonzero(pairable), np.flatnonzero(in_both & ~pairable)
    paired = pair_cells_cached(base, head, pairs[both], metrics) if len(both) else None
    lopsided = np.argwhere((paired.gained + paired.lost > 0) & compared[both]) if paired else np.zeros((0, 2))
    # A run that stops early has had several looks at its games, which share the error.
    looks = max(len(sweep.looks) for run in (base, head) for sweep in run.manifest.sweeps)
    alpha = bonferroni(head.manifest.confidence, (int(compared.sum()) + len(lopsided)) * looks)

    figures = {name: np.full(compared.shape, np.nan) for name in _NUMBERS + _COUNTS}
    figures |= {"base": one.mean.copy(), "head": other.mean.copy()}
    measured = [(both, _paired(paired, alpha))] if paired else []
    measured += [(apart, _unpaired(base, head, pairs[apart], metrics, alpha))] if len(apart) else []
    for places, found in measured:
        for name, values in found.items():
            figures[name][places] = np.where(compared[places], values, figures[name][places])
    never = (one.n == 0) & (other.n == 0)
    alike = never | ((figures["flipped"] == 0) & (figures["n"] > 0))
    verdict = judge_change(figures["low"], figures["high"], margins, alike)
    verdict = np.select([compared, other.known], [verdict, ADDED], REMOVED)

    rate = np.where(other.n > 0, other.rate & (one.rate | (one.n == 0)), one.rate | other.rate)
    cells = _name_cells(base, head, matched, removed)
    place, metric = np.nonzero(one.known | other.known)
    trials = np.append(planned_trials(head.manifest), planned_trials(base.manifest)[removed])
    carried = (one.carried_by_few | other.carried_by_few) & ~rate
    columns = {
        "metric": [metrics[m] for m in metric.tolist()],
        **{name: floats_or_none(figures[name][place, metric]) for name in _NUMBERS},
        "paired": (compared[place, metric] & pairable[place]).tolist(),
        "verdict": [CHANGES[code] for code in verdict[place, metric].tolist()],
        "rate": rate[place, metric].tolist(),
        "margin": margins[metric].tolist(),
        **{name: _ints_or_none(figures[name][place, metric]) for name in _COUNTS},
        "planned_trials": trials[place].tolist(),
        "warning": [FEW_GAMES if each else None for each in carried[place, metric].tolist()],
    }
    rows = [
        cast(DiffRow, {**cells[i], **dict(zip(columns, values))})
        for i, *values in zip(place.tolist(), *columns.values())
    ]
    if paired and len(lopsided):
        rows += _applies_rows([cells[i] for i in both], paired, lopsided, margins, alpha)
        rows.sort(key=lambda row: len(matched) if row["head_cell"] is None else row["head_cell"])
    edits = _unseen_edits(head, both[paired.unexplained]) if paired else []
    return Diff(base, head, rows, band_moves(base, head, cells), alpha, edits)


def _repeats(run: Run) -> np.ndarray:
    """Return for each cell whether its games repeat, as far as the run could see."""
    sweeps = run.manifest.sweeps
    return np.repeat([not sweep.unrepeatable for sweep in sweeps], [sweep.size for sweep in sweeps])


def _unseen_edits(head: Run, cells: np.ndarray) -> list[EditRow]:
    """Name the models of these cells, whose games differ although all that their keys hold is the same."""
    models = dict.fromkeys(head.manifest.sweep_of(cell).model.name for cell in cells.tolist())
    text = "Something outside the snapshot changed: {} plays other games from the same files and parameters"
    return [
        EditRow(kind="environment", name=model, base=None, head=None, text=text.format(model))
        for model in models
    ]


def _nothing_in_common(base: Run, head: Run, share_cells: bool) -> str:
    def outline(run: Run) -> str:
        if share_cells:
            return ", ".join(metrics_of(run))
        return ", ".join(f"{s.name} ({' x '.join(s.axes) or 'one cell'})" for s in run.manifest.sweeps[:5])

    what = "metric" if share_cells else "cell (cells are matched by sweep name and labels)"
    return (
        f"Runs {base.id} and {head.id} have nothing in common: they share no {what}. "
        f"The first has {outline(base)}; the second has {outline(head)}. Compare two runs of one spec."
        + " To compare two values of an axis, --set one in each run."
        * (not share_cells)
    )


def choose_margins(
    is_rate: Mapping[str, bool], of_spec: Mapping[str, float], given: Mapping[str, float]
) -> np.ndarray:
    """Return the margin of each metric in `is_rate`. One that is `given` overrides the spec's."""
    for name in given:
        if name not in is_rate:
            raise InputError(f"--margin {name}: there is no such metric. {suggest(name, is_rate)}")
    margins = {name: given.get(name, of_spec.get(name, 0.0)) for name in is_rate}
    for name, margin in margins.items():
        if is_rate[name] and margin > 1:
            raise InputError(
                f"The margin of {name} is {margin:g}, but a rate lies between 0 and 1. "
                f'For {margin:g} points write {margin / 100:g} or "{margin:g}%".'
            )
    return np.array(list(margins.values()), np.float64)


def _paired(paired: Paired, alpha: float) -> dict[str, np.ndarray]:
    kept = {"base": paired.base, "head": paired.head, "n": paired.n, "dropped": paired.gained + paired.lost}
    return kept | differences(paired, alpha)._asdict()


def _unpaired(
    base: Run, head: Run, pairs: np.ndarray, metrics: list[str], alpha: float
) -> dict[str, np.ndarray]:
    one, other = moments(base, pairs[:, 0], metrics), moments(head, pairs[:, 1], metrics)
    both_leans = leans(base, pairs[:, 0], metrics), leans(head, pairs[:, 1], metrics)
    delta = other.mean - one.mean
    low, high = np.where(
        one.rate & other.rate,
        newcombe(one.mean, one.n, other.mean, other.n, alpha),
        welch(delta, one.sd, one.n, other.sd, other.n, alpha, both_leans),
    )
    return {"delta": delta, "low": low, "high": high, "n": np.minimum(one.n, other.n)}


def _applies_rows(
    cells: list[CellPair], paired: Paired, lopsided: np.ndarray, margins: np.ndarray, alpha: float
) -> list[DiffRow]:
    """Report how often a metric applies, for each (pair, metric) in `lopsided`.

    Dropping the games that only one side measures must not hide that their number has changed.
    """
    pair, metric = lopsided.T
    kept, gained, lost, games = (
        *(a[pair, metric] for a in (paired.n, paired.gained, paired.lost)),
        paired.games[pair],
    )
    low, high = tango(gained, lost, games, alpha)
    # A metric that has a margin tolerates this share moving by a point.
    margin = np.where(margins[metric] > 0, 0.01, 0.0)
    verdicts = judge_change(low, high, margin, False)
    return [
        DiffRow(
            **cells[int(pair[i])],
            metric=paired.metrics[metric[i]] + APPLIES,
            base=float((kept[i] + lost[i]) / games[i]),
            head=float((kept[i] + gained[i]) / games[i]),
            delta=float((gained[i] - lost[i]) / games[i]),
            low=float(low[i]),
            high=float(high[i]),
            paired=True,
            verdict=CHANGES[verdicts[i]],
            rate=True,
            margin=float(margin[i]),
            n=int(games[i]),
            flipped=int(gained[i] + lost[i]),
            dropped=0,
            planned_trials=int(games[i]),
            warning=None,
        )
        for i in range(len(pair))
    ]


def _name_cells(base: Run, head: Run, matched: np.ndarray, removed: np.ndarray) -> list[CellPair]:
    """Name each head cell with its match in the base, and then each base cell that was removed."""
    sweeps = head.cells["sweep"].to_pylist()
    in_head = [
        CellPair(sweep=sweep, labels=dict(labels), base_cell=None if match < 0 else match, head_cell=cell)
        for cell, (sweep, labels, match) in enumerate(zip(sweeps, head.cell_labels, matched.tolist()))
    ]
    only_in_base = [
        CellPair(
            sweep=base.manifest.sweep_of(cell).name, labels=base.labels(cell), base_cell=cell, head_cell=None
        )
        for cell in removed.tolist()
    ]
    return in_head + only_in_base


def _ints_or_none(values: np.ndarray) -> list[int | None]:
    return np.where(
        np.isnan(values), np.array(None), np.nan_to_num(values).astype(np.int64).astype(object)
    ).tolist()
