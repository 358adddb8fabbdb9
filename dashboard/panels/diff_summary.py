"""What the page needs of a diff, worked out once: a diff of many cells is too slow to sort at each click."""

from functools import cached_property

import pandas as pd
import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import state_of
from steelyard.results.analysis.diff.diff import OUTSIDE, Diff, Row
from steelyard.results.reports.diff import diff_blocks
from steelyard.results.reports.document import Block, Heading, Paragraph, Table
from steelyard.results.reports.phrases import tally

_GRAVITY = {"changed": 0, "undecided": 1, "same": 2}


class Digest:
    def __init__(self, found: Diff) -> None:
        self.found, self.crossings = found, found.crossings()
        self.rows: dict[str, dict[str, list[Row]]] = {}  # by sweep and metric, the largest change first
        self.flipped: dict[str, dict[str, Row]] = {}  # by head cell and metric, likewise
        self.moved: set[str] = set()  # sweeps
        self.changed = False
        for row in (row for verdict in _GRAVITY for row in found.by_size(verdict)):
            self.rows.setdefault(row["sweep"], {}).setdefault(row["metric"], []).append(row)
            if row["flipped"]:
                self.flipped.setdefault(str(row["head_cell"]), {})[row["metric"]] = row
            if row["verdict"] != "same":
                self.moved.add(row["sweep"])
            self.changed |= row["verdict"] == "changed"
        self._frames: dict[tuple[str, str], pd.DataFrame] = {}

    def frame(self, sweep: str, metric: str) -> pd.DataFrame:
        """As `sweep_chart.draw` takes it."""
        if (sweep, metric) not in self._frames:
            kept = ["head_cell", "delta", "low", "high", "rate", "verdict"]
            rows = pd.DataFrame(self.rows[sweep][metric], columns=kept).rename(columns={"head_cell": "cell"})
            delta = rows["delta"].astype(float)
            rows = rows.assign(value=delta, urgency=rows["verdict"].map(_GRAVITY), miss=delta.abs().fillna(0))
            self._frames[sweep, metric] = rows.sort_values("cell", ignore_index=True)
        return self._frames[sweep, metric]

    @cached_property
    def sections(self) -> dict[str, list[Block]]:
        """The command's report, by heading."""
        sections: dict[str, list[Block]] = {}
        title = "Edits"
        for block in diff_blocks(self.found):
            title = block.text if isinstance(block, Heading) else title
            sections.setdefault(title, []).append(_without_numbers(block))
        return sections

    @cached_property
    def answer(self) -> Paragraph:
        counts = self.found.counts()
        total, changed = sum(counts.values()), counts.pop("changed", 0)
        if counts.pop("same", 0) == total:
            margin = " by more than the margin" * any(row["delta"] for row in self.found.rows)
            words, tone = f"Nothing changed{margin} in {wording.count(total, 'cell')}", "good"
        else:
            words, tone = f"{changed:,} of {wording.count(total, 'cell')} changed", "unsure"
            words += f" ({tally(counts)})" * bool(counts)
        moves: dict[str, set[str]] = {"left": set(), "entered": set()}
        for band in self.crossings:
            cell = repr((band["sweep"], band["labels"]))  # a matchup's pick has no number
            if band["head_verdict"] == "inside":
                moves["entered"].add(cell)
            elif band["head_verdict"] in OUTSIDE and band["base_verdict"] == "inside":
                moves["left"].add(cell)
        said = [
            f"{len(cells):,} {verb} {'its' if len(cells) == 1 else 'their'} band"
            for verb, cells in moves.items()
            if cells
        ]
        worse = any(band["head_verdict"] in OUTSIDE for band in self.crossings)
        tone = "bad" if worse else "good" if moves["entered"] else tone
        return Paragraph(f"{words}{': ' * bool(said)}{' and '.join(said)}.", tone)


def _without_numbers(block: Block) -> Block:
    """A cell's number is for typing into a command."""
    if not (isinstance(block, Table) and list(block.header[:3]) == ["sweep", "cell", "labels"]):
        return block
    return Table(["sweep", "cell", *block.header[3:]], [[row[0], *row[2:]] for row in block.rows])


def digest_of(found: Diff) -> Digest:
    edits = [edit["text"] for edit in found.edits]
    return _digest((state_of(found.base), state_of(found.head), edits, found.blame is None), found)


@st.cache_resource(max_entries=4, show_spinner=False)
def _digest(key: tuple[object, ...], _found: Diff) -> Digest:
    return Digest(_found)
