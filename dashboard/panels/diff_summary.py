"""Works out once what a page needs of a diff. A diff of many cells is too slow to sort at each click."""

from functools import cached_property

import pandas as pd
import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import state_of
from steelyard.results.analysis.diff.diff import OUTSIDE, Diff
from steelyard.results.analysis.diff.rows import BandMove, DiffRow
from steelyard.results.reports.changes.diff import DiffSections, diff_sections
from steelyard.results.reports.document import Paragraph
from steelyard.results.reports.phrases import verdict_counts

_URGENCY = {"changed": 0, "undecided": 1, "same": 2}


class DiffSummary:
    """A diff's rows, grouped for drawing with the largest change first, and its report."""

    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self.crossings: list[BandMove] = diff.crossings()
        self.rows: dict[str, dict[str, list[DiffRow]]] = {}  # The keys are the sweep and the metric.
        self.flipped: dict[str, dict[str, DiffRow]] = {}  # The keys are the head's cell and the metric.
        self.moved_sweeps: set[str] = set()
        self.changed = False
        self.has_new_cells = any(row["base_cell"] is None for row in diff.rows)
        for row in (row for verdict in _URGENCY for row in diff.by_size(verdict)):
            self.rows.setdefault(row["sweep"], {}).setdefault(row["metric"], []).append(row)
            if row["flipped"]:
                self.flipped.setdefault(str(row["head_cell"]), {})[row["metric"]] = row
            if row["verdict"] != "same":
                self.moved_sweeps.add(row["sweep"])
            self.changed |= row["verdict"] == "changed"
        self._frames: dict[tuple[str, str], pd.DataFrame] = {}

    def frame(self, sweep: str, metric: str) -> pd.DataFrame:
        """Return one metric's changes, with the columns that `sweep_chart.draw` takes."""
        if (sweep, metric) not in self._frames:
            rows = self.rows[sweep][metric]
            frame = pd.DataFrame(rows, columns=["head_cell", "delta", "rate", "verdict"])
            frame["cell"] = frame["head_cell"]
            frame["value"] = frame["delta"].astype(float)
            frame["urgency"] = frame["verdict"].map(_URGENCY)
            frame["miss"] = frame["value"].abs().fillna(0)
            frame["diff_row"] = pd.Series(rows, dtype=object)
            self._frames[sweep, metric] = frame.sort_values("cell", ignore_index=True)
        return self._frames[sweep, metric]

    @cached_property
    def sections(self) -> DiffSections:
        return diff_sections(self._diff, for_terminal=False)

    @cached_property
    def answer(self) -> Paragraph:
        """The sentence that says how many cells changed, and how many left or entered their band."""
        words, tone = self._cells_changed()
        moves: dict[str, set[str]] = {"left": set(), "entered": set()}
        for band in self.crossings:
            cell = repr((band["sweep"], band["labels"]))  # A matchup's pick has no number.
            if band["head_verdict"] == "inside":
                moves["entered"].add(cell)
            elif band["head_verdict"] in OUTSIDE and band["base_verdict"] == "inside":
                moves["left"].add(cell)
        clauses = [
            f"{len(cells):,} {verb} {'its' if len(cells) == 1 else 'their'} band"
            for verb, cells in moves.items()
            if cells
        ]
        if clauses:
            words += f": {' and '.join(clauses)}"
        if any(band["head_verdict"] in OUTSIDE for band in self.crossings):
            tone = "bad"
        elif moves["entered"]:
            tone = "good"
        return Paragraph(f"{words}.", tone)

    def _cells_changed(self) -> tuple[str, str]:
        """Return the first half of the answer, and its tone."""
        counts = self._diff.counts()
        total = sum(counts.values())
        changed, same = counts.pop("changed", 0), counts.pop("same", 0)
        if same == total:
            margin = " by more than the margin" if any(row["delta"] for row in self._diff.rows) else ""
            return f"Nothing changed{margin} in {wording.count(total, 'cell')}", "good"
        others = f" ({verdict_counts(counts)})" if counts else ""
        return f"{changed:,} of {wording.count(total, 'cell')} changed{others}", "unsure"


def summary_of(diff: Diff) -> DiffSummary:
    edits = [edit["text"] for edit in diff.edits]
    return _summary((state_of(diff.base), state_of(diff.head), edits, diff.blame is None), diff)


@st.cache_resource(max_entries=4, show_spinner=False)
def _summary(key: tuple[object, ...], _diff: Diff) -> DiffSummary:
    return DiffSummary(_diff)
