"""Works out the difference between two stored runs, as plain data. Nothing here runs their code."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from steelyard.core.errors import InputError
from steelyard.core.members import Member
from steelyard.core.metrics import Family
from steelyard.results.analysis.diff.band_moves import band_moves, floats_or_none
from steelyard.results.analysis.diff.families import families_of, family_changes, members_among, share_error
from steelyard.results.analysis.diff.margins import choose_margins
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.diff.moments import leans, metrics_of, moments, with_shares_of_never
from steelyard.results.analysis.diff.pairing import Paired, differences, pair_cells_cached
from steelyard.results.analysis.diff.presence import applies_rows, find_lopsided
from steelyard.results.analysis.diff.rows import BandMove, BlameRow, CellPair, DiffRow, EditRow, MemberFields
from steelyard.results.analysis.diff.shares_of_games import NEVER
from steelyard.results.format.looks import planned_trials
from steelyard.results.format.rows import FEW_GAMES
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import (
    ADDED,
    CHANGES,
    REMOVED,
    judge_change,
    newcombe,
    welch,
)

OUTSIDE = ("below", "above")
_MOST_ALONE = 4  # A family with more banded members than this is only summed up.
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
    alpha: float  # the chance that a plain metric's interval misses the truth, or any of a family's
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

    def by_size(self, verdict: str = "changed", *, every_member: bool = False) -> list[DiffRow]:
        """Return the rows of one verdict: banded metrics first, then rates by points, then means by ratio.

        Unless `every_member` is set, a family in a cell has its largest change and members that stand alone.
        """

        def size(row: DiffRow) -> tuple[bool, bool, float]:
            scale = 1 if row["rate"] else max(abs(row["base"] or 0), abs(row["head"] or 0))
            return self.is_banded(row), row["rate"], abs(row["delta"] or 0) / (scale or 1)

        largest = {id(change.largest) for change in family_changes(self.rows, verdict)}
        rows = [
            row
            for row in self.rows
            if row["verdict"] == verdict
            if every_member or id(row) in largest or self.stands_alone(row)
        ]
        return sorted(rows, key=size, reverse=True)

    def is_banded(self, row: DiffRow) -> bool:
        """Return whether the head has a band on the row's metric, in any cell of its sweep."""
        return (row["sweep"], row["metric"]) in self._banded

    def stands_alone(self, row: DiffRow) -> bool:
        """Return whether a row is listed by itself: a plain metric, or one of a few banded members."""
        if not row["family"]:
            return True
        return self.is_banded(row) and len(self._banded_members[row["sweep"], row["family"]]) <= _MOST_ALONE

    @cached_property
    def _banded_members(self) -> dict[tuple[str, str], set[str]]:
        members = defaultdict(set)
        for row in self.rows:
            if row["family"] and self.is_banded(row):
                members[row["sweep"], row["family"]].add(row["metric"])
        return members

    @cached_property
    def _banded(self) -> set[tuple[str, str]]:
        return {(band["sweep"], band["metric"]) for band in self.bands}

    def crossings(self) -> list[BandMove]:
        """Return the bands whose verdict differs between the runs. Those now outside come first."""
        moved = [b for b in self.bands if b["base_verdict"] not in (None, b["head_verdict"])]
        return sorted(moved, key=lambda band: band["head_verdict"] not in OUTSIDE)


def diff_runs(base: Run, head: Run, margin: Mapping[str, float] | None = None, *, pair: bool = True) -> Diff:
    """Compare two complete runs. `margin` adds to the margins of the head's spec.

    Without `pair`, only their summaries are read, and the intervals are wider.
    """
    for run in (base, head):
        if run.status != "complete":
            cure = "Wait for it" if run.status == "running" else f"Finish it with: steelyard resume {run.id}"
            raise InputError(f"Run {run.id} is {run.status}, so it cannot be compared. {cure}")
    metrics, matched = with_shares_of_never(metrics_of(head, base), base, head), match_cells(base, head)
    families = families_of(head.manifest.sweeps + base.manifest.sweeps)
    members = members_among(metrics, families)
    removed = np.setdiff1d(np.arange(base.manifest.size), matched)
    base_cells = np.append(matched, removed)
    head_cells = np.append(np.arange(len(matched)), np.full(len(removed), -1))
    one, other = moments(base, base_cells, metrics), moments(head, head_cells, metrics)
    # A member that neither side has met in a cell's own sweep comes from another sweep, and gets no row.
    met = _is_met(base, base_cells, metrics) | _is_met(head, head_cells, metrics)
    one, other = (side._replace(known=side.known & met) for side in (one, other))
    compared = one.known & other.known
    if not compared.any():
        raise NothingInCommon(_nothing_in_common(base, head, bool((matched >= 0).any())))
    rates = np.asarray(other.rate.any(axis=0) & (other.rate == other.known).all(axis=0))
    margins = choose_margins(dict(zip(metrics, rates.tolist())), head.manifest.margin, margin or {}, families)

    pairs = np.stack([base_cells, head_cells], axis=1)
    in_both = (pairs >= 0).all(axis=1)
    pairable = in_both & _repeats(base)[base_cells] & _repeats(head)[head_cells]
    pairable &= pair and base.manifest.seed == head.manifest.seed
    both, apart = np.flatnonzero(pairable), np.flatnonzero(in_both & ~pairable)
    paired = pair_cells_cached(base, head, pairs[both], metrics) if len(both) else None
    lopsided = np.zeros(compared.shape, bool)
    if paired:
        lopsided[both] = find_lopsided(paired, compared[both], members, families)
    # A run that stops early has had several looks at its games, which share the error.
    looks = max(len(sweep.looks) for run in (base, head) for sweep in run.manifest.sweeps)
    alpha, alphas = share_error(
        head.manifest.confidence, compared.astype(np.int64) + lopsided, members, looks
    )

    figures = {name: np.full(compared.shape, np.nan) for name in _NUMBERS + _COUNTS}
    figures |= {"base": one.mean.copy(), "head": other.mean.copy()}
    measured = [(both, _paired(paired, alphas))] if paired else []
    measured += [(apart, _unpaired(base, head, pairs[apart], metrics, alphas))] if len(apart) else []
    for places, found in measured:
        for name, values in found.items():
            figures[name][places] = np.where(compared[places], values, figures[name][places])
    no_numbers = ((one.n == 0) & (other.n == 0)) | (one.always_never & other.always_never)
    alike = no_numbers | ((figures["flipped"] == 0) & (figures["n"] > 0))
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
    named = [_member_fields(member, families) for member in members]
    rows = [
        cast(DiffRow, {**cells[i], **dict(zip(columns, values)), **named[m]})
        for i, m, *values in zip(place.tolist(), metric.tolist(), *columns.values())
    ]
    if paired and lopsided.any():
        rows += applies_rows([cells[i] for i in both], paired, lopsided[both], named, margins, alphas)
        rows.sort(key=lambda row: len(matched) if row["head_cell"] is None else row["head_cell"])
    edits = _unseen_edits(head, both[paired.unexplained]) if paired else []
    return Diff(base, head, rows, band_moves(base, head, cells), alpha, edits)


def _is_met(run: Run, cells: np.ndarray, metrics: list[str]) -> np.ndarray:
    """Return whether the sweep of each cell has each metric, indexed [cell, metric]."""
    sweeps = run.manifest.sweeps
    has = [[name in s.metrics or name.removesuffix(NEVER) in s.metrics for name in metrics] for s in sweeps]
    sweep_of = np.append(np.repeat(np.arange(len(sweeps)), [sweep.size for sweep in sweeps]), -1)
    return np.array([*has, [False] * len(metrics)], bool)[sweep_of[cells]]


def _member_fields(member: Member | None, families: Mapping[str, Family]) -> MemberFields:
    if member is None:
        return MemberFields(family=None, key=None, shape=None)
    return MemberFields(family=member.family, key=member.key, shape=families[member.family].shape.value)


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


def _paired(paired: Paired, alphas: np.ndarray) -> dict[str, np.ndarray]:
    kept = {"base": paired.base, "head": paired.head, "n": paired.n, "dropped": paired.gained + paired.lost}
    return kept | differences(paired, alphas)._asdict()


def _unpaired(
    base: Run, head: Run, pairs: np.ndarray, metrics: list[str], alphas: np.ndarray
) -> dict[str, np.ndarray]:
    one, other = moments(base, pairs[:, 0], metrics), moments(head, pairs[:, 1], metrics)
    both_leans = leans(base, pairs[:, 0], metrics), leans(head, pairs[:, 1], metrics)
    delta = other.mean - one.mean
    ends = np.full((2, *delta.shape), np.nan)
    for alpha in np.unique(alphas).tolist():
        of_rates = newcombe(one.mean, one.n, other.mean, other.n, alpha)
        of_means = welch(delta, one.sd, one.n, other.sd, other.n, alpha, both_leans)
        ends = np.where(alphas == alpha, np.where(one.rate & other.rate, of_rates, of_means), ends)
    low, high = ends
    return {"delta": delta, "low": low, "high": high, "n": np.minimum(one.n, other.n)}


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
