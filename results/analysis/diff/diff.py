"""Works out the difference between two stored runs, as plain data. Nothing here runs their code."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from steelyard.core.errors import InputError
from steelyard.results.analysis.diff.band_moves import band_moves
from steelyard.results.analysis.diff.changes import judge_pairs
from steelyard.results.analysis.diff.families import family_changes
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.diff.moments import metrics_of, with_shares_of_never
from steelyard.results.analysis.diff.rows import BandMove, BlameRow, CellPair, DiffRow, EditRow
from steelyard.results.format.shown import Shown
from steelyard.results.runs.run import Run

OUTSIDE = ("below", "above")
_MOST_ALONE = 4  # A family with more banded members than this is only summed up.


class NothingInCommon(InputError):
    """Two runs share no cell, or no metric."""


@dataclass(repr=False)
class Diff(Shown):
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
    cells = _name_cells(base, head, matched, np.setdiff1d(np.arange(base.manifest.size), matched))
    looks = max(len(sweep.looks) for run in (base, head) for sweep in run.manifest.sweeps)
    rows, alpha, unexplained = judge_pairs(base, head, cells, metrics, margin or {}, looks, pair=pair)
    if not rows:
        raise NothingInCommon(_nothing_in_common(base, head, bool((matched >= 0).any())))
    return Diff(base, head, rows, band_moves(base, head, cells), alpha, _unseen_edits(head, unexplained))


def _unseen_edits(head: Run, cells: list[int]) -> list[EditRow]:
    """Name the models of these cells, whose games differ although all that their keys hold is the same."""
    models = dict.fromkeys(head.manifest.sweep_of(cell).model.name for cell in cells)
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
