"""Works out what happened to the balance between two neighbouring versions of a spec."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.data.versions import differ_by_chance, under_later_names
from steelyard.results.analysis.band_status import Urgency, urgency, worst_first
from steelyard.results.analysis.diff.diff import OUTSIDE, NothingInCommon, diff_runs
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.diff.rows import BandMove, DiffRow
from steelyard.results.format.arrow import to_numpy
from steelyard.results.reports.phrases import cell_name, estimate_text, shift, sides
from steelyard.results.runs.run import Run


class Mover(NamedTuple):
    """The cell that best shows a shift."""

    name: str
    cell: int | None  # This is its number in the later run. A matchup's pick has none.
    metric: str
    words: str
    tone: str


class Shift(NamedTuple):
    """What happened between two versions. Nothing did if there is no `mover`."""

    changes: list[DiffRow]  # The largest comes first.
    counts: dict[str, int]  # This holds how many cells were changed, added and removed, if any were.
    mover: Mover | None


NO_SHIFT = Shift([], {}, None)


def between(base: Run, head: Run) -> Shift:
    return NO_SHIFT if differ_by_chance(base, head) else _between(state_of(base), state_of(head), base, head)


@st.cache_resource(max_entries=120, show_spinner=False)
def _between(base: RunState, head: RunState, _base: Run, _head: Run) -> Shift:
    _base = under_later_names(_base, _head)
    try:
        found = diff_runs(_base, _head, pair=not (_base.manifest.pruned or _head.manifest.pruned))
        changes, crossings = found.by_size(), found.crossings()
    except NothingInCommon:
        changes, crossings = [], []
    matched = match_cells(_base, _head)
    removed = np.setdiff1d(np.arange(_base.manifest.size), matched)
    counts = {
        "changed": len({row["head_cell"] for row in changes}),
        "added": int((matched < 0).sum()),
        "removed": len(removed),
    }
    movers = [
        *map(_left_its_band, filter(_has_left, crossings)),
        *_worst_added(_head, matched < 0),
        *map(_changed, changes[:1]),
        *(_removed(_base, cell) for cell in removed[:1].tolist()),
    ]
    mover = min(movers, key=lambda mover: ("bad", "unsure", "").index(mover.tone), default=None)
    return Shift(changes, {word: n for word, n in counts.items() if n}, mover)


def _has_left(band: BandMove) -> bool:
    return band["base_verdict"] == "inside" and band["head_verdict"] in OUTSIDE


def _left_its_band(band: BandMove) -> Mover:
    metric, name = wording.measure(band), cell_name(band["sweep"], band["labels"])
    return Mover(name, band["head_cell"], metric, f"{metric} left its band: {sides(band)}", "bad")


def _changed(row: DiffRow) -> Mover:
    words = f"{row['metric']} {sides(row)}, {shift(row)}"
    return Mover(cell_name(row["sweep"], row["labels"]), row["head_cell"], row["metric"], words, "unsure")


def _removed(base: Run, cell: int) -> Mover:
    return Mover(cell_name(base.manifest.sweep_of(cell).name, base.labels(cell)), None, "", "was removed", "")


def _worst_added(head: Run, is_added: np.ndarray) -> list[Mover]:
    """Return the new cell that is furthest from its band, if there is a new cell."""
    urgencies, movers = urgency(head), []
    for place in worst_first(head, np.flatnonzero(is_added[to_numpy(head.measures["cell"])]))[:1].tolist():
        (row,) = head.rows([place])
        is_outside, metric = urgencies[place] <= Urgency.OUTSIDE, wording.measure(row)
        words = f"is new, with {metric} {estimate_text(row)}" + f", {row['verdict']} its band" * bool(
            is_outside
        )
        name = cell_name(row["sweep"], row["labels"])
        movers.append(Mover(name, row["cell"], metric, words, "bad" if is_outside else ""))
    return movers
