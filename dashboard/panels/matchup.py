"""Draws a matchup sweep: each pick's score against the field, the pick rates, and the matrix of pairs."""

from typing import Any

import streamlit as st

from steelyard.dashboard.widgets import links, page, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.analysis.matchups.rows import Matchup, PairRow, PickRow
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports import charts
from steelyard.results.reports.document import Mark, Measure
from steelyard.results.reports.marks import interval_mark
from steelyard.results.reports.matchup import pick_name, table_sentences
from steelyard.results.runs.run import Run

_MOST_PICKS = 40


def draw(run: Run, sweep: SweepRecord, controls: Any) -> None:
    """Draw the sweep's analysis. If it has one for each value of another axis, add a choice to `controls`."""
    by_name: dict[str, Matchup] = {
        sweep_table.cell_name(sweep, matchup["labels"]): matchup
        for matchup in matchups(run)
        if matchup["sweep"] == sweep.name
    }
    if not by_name:
        return
    names = list(by_name)
    with controls:
        matchup = by_name[links.choice("With", "with", names) if len(names) > 1 else names[0]]
    ranked = sorted(matchup["picks"], key=lambda pick: -pick["score"])
    picks = ranked
    if len(ranked) > _MOST_PICKS:
        picks = ranked[: _MOST_PICKS // 2] + ranked[-_MOST_PICKS // 2 :]
    if picks:
        left, right = st.columns(2, gap="large")
        with left:
            scores = [_score_mark(pick) for pick in picks]
            show_chart(charts.intervals(scores, Measure("score against the field", True)), "field")
        with right:
            rates = [_pick_rate_mark(pick) for pick in picks]
            show_chart(charts.intervals(rates, Measure("pick rate at equilibrium", True)), "pick rates")
        page.partial_notice(len(picks), len(ranked), "picks", "They are the strongest and the weakest.")
    page.blocks(table_sentences(matchup))
    if picks and matchup["shared"]:
        _draw_matrix([pick["pick"] for pick in picks], matchup["pairs"])


def _score_mark(pick: PickRow) -> Mark:
    ends = pick["score"], pick["low"], pick["high"]
    return interval_mark(pick_name(pick), *ends, rate=True, verdict=pick["verdict"], band=pick["band"])


def _pick_rate_mark(pick: PickRow) -> Mark:
    ends = pick["pick_rate"], pick["pick_rate_low"], pick["pick_rate_high"]
    return interval_mark(pick_name(pick), *ends, rate=True)


def _draw_matrix(names: list[str], pairs: list[PairRow]) -> None:
    page.heading("Score of each pick against each opponent, over both seats")
    marks = []
    for pair in pairs:
        if pair["pick"] in names and pair["opponent"] in names:
            name = f"{pair['pick']} against {pair['opponent']}"
            mark = interval_mark(name, pair["score"], pair["low"], pair["high"], rate=True)
            mark.x, mark.y = pair["opponent"], pair["pick"]
            marks.append(mark)
    chart = charts.heatmap(marks, Measure("score", True), ("opponent", names), ("pick", names), "score")
    show_chart(chart, "matrix")
