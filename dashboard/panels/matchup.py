"""A matchup sweep: each pick against the field, the pick rates, and the matrix."""

from typing import Any

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.widgets import links, page, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports import charts
from steelyard.results.reports.charts import Mark, Measure
from steelyard.results.reports.document import Paragraph, Table
from steelyard.results.reports.matchup import pick_name, table_blocks
from steelyard.results.runs.run import Run

Data = dict[str, Any]
_PICKS = 40


def draw(run: Run, sweep: SweepRecord, controls: Any) -> None:
    tables = {sweep_table.cell_name(sweep, t["labels"]): t for t in matchups(run) if t["sweep"] == sweep.name}
    if not tables:
        return
    with controls:
        table = tables[links.choice("With", "with", list(tables)) if len(tables) > 1 else next(iter(tables))]
    ranked = sorted(table["picks"], key=lambda pick: -pick["score"])
    picks = ranked if len(ranked) <= _PICKS else ranked[: _PICKS // 2] + ranked[-_PICKS // 2 :]
    if picks:
        left, right = st.columns(2, gap="large")
        with left:
            scores = [_mark(pick_name(pick), pick) for pick in picks]
            show_chart(charts.intervals(scores, Measure("score against the field", True)), "field")
        with right:
            rates = [_pick_rate(pick) for pick in picks]
            show_chart(charts.intervals(rates, Measure("pick rate at equilibrium", True)), "pick rates")
        page.partial_notice(len(picks), len(ranked), "picks", "They are the strongest and the weakest.")
    said = table_blocks(table)  # its grids, and their captions, are the charts here
    for block, following in zip(said, [*said[1:], None]):
        if isinstance(block, Paragraph) and not isinstance(following, Table):
            page.text(*block)
    if picks and table["shared"]:
        _matrix([pick["pick"] for pick in picks], table["pairs"])


def _mark(name: str, row: Data) -> Mark:
    ends = row["score"], row["low"], row["high"]
    words = wording.estimate(*ends, True)
    verdict, (low, high) = row.get("verdict") or "no band", row.get("band") or (None, None)
    return Mark(name, *ends, words, words.partition(" [")[0], verdict, low, high)


def _pick_rate(pick: Data) -> Mark:
    ends = {"score": "pick_rate", "low": "pick_rate_low", "high": "pick_rate_high"}
    return _mark(pick_name(pick), {end: pick[key] for end, key in ends.items()})


def _matrix(names: list[str], pairs: list[Data]) -> None:
    page.heading("Score of each pick against each opponent, over both seats")
    marks = []
    for pair in (pair for pair in pairs if pair["pick"] in names and pair["opponent"] in names):
        marks.append(mark := _mark(f"{pair['pick']} against {pair['opponent']}", pair))
        mark.x, mark.y = pair["opponent"], pair["pick"]
    chart = charts.heatmap(marks, Measure("score", True), ("opponent", names), ("pick", names), "score")
    show_chart(chart, "matrix")
