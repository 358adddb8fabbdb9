"""Draws a matchup sweep: each pick's score against the field, the pick rates, and the matrix of pairs."""

from collections.abc import Iterable
from typing import Any

import streamlit as st

from steelyard.dashboard.widgets import cell_picker, links, page, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.results.analysis.band_status import Urgency
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.analysis.matchups.rows import Matchup, PairRow, PickRow
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports import charts
from steelyard.results.reports.document import Mark, Measure
from steelyard.results.reports.marks import interval_mark
from steelyard.results.reports.sections.matchup import SCORE, pick_name, score_mark, table_sentences
from steelyard.results.reports.sections.seats import SEAT_SHARE, fair_share, seat_marks
from steelyard.results.runs.run import Run

_MOST_PICKS = 40
_PICKS_IN_VIEW = 12  # In a longer chart the misses come first, since its end is below the screen's.


def draw(run: Run, sweep: SweepRecord, controls: Any) -> None:
    """Draw the sweep's analysis. If it has one for each value of another axis, add a choice to `controls`."""
    by_name = {sweep_table.cell_name(sweep, each["labels"]): each for each in _matchups(run, sweep)}
    if not by_name:
        return
    with controls:
        name = min(
            by_name, key=lambda name: min(map(urgency_of, by_name[name]["picks"]), default=Urgency.FAILED)
        )
        if len(by_name) > 1:
            name = links.choice("With", "with", list(by_name), name, resets=["picks"])
        matchup, terms = by_name[name], cell_picker.search_terms()
        ranked = _worst_first(matchup)
        found = [pick for pick in ranked if any(term in pick["pick"].casefold() for term in terms)] or ranked
        first = _MOST_PICKS * links.page_number("picks", -(-len(found) // _MOST_PICKS), "Picks")
    picks = _strongest_first(found[first : first + _MOST_PICKS])
    if len(picks) > _PICKS_IN_VIEW:
        picks.sort(key=urgency_of)
    if picks:
        page.partial_notice(len(picks), len(ranked), "picks", "The worst are on page 1. Find others by name.")
    if matchup["seats"]:
        _draw_scores(matchup, picks)
    page.blocks(table_sentences(matchup))
    if picks and matchup["shared"] and matchup["pairs"]:
        _draw_matrix(picks, _strongest_first(ranked[:_MOST_PICKS]), matchup["pairs"])


def _draw_scores(matchup: Matchup, picks: list[PickRow]) -> None:
    """Draw the picks' scores beside their pick rates or, with three or more seats, the seats' shares."""
    left, right = st.columns(2, gap="large")
    if picks:
        with left:
            scores = [score_mark(pick) for pick in picks]
            show_chart(charts.intervals(scores, SCORE), "field")
    with right if picks else left:
        if matchup["pairs"]:
            rates = [_pick_rate_mark(pick) for pick in picks]
            show_chart(charts.intervals(rates, Measure("pick rate at equilibrium", True)), "pick rates")
        else:
            show_chart(charts.intervals(seat_marks(matchup), SEAT_SHARE), "seats")


def _matchups(run: Run, sweep: SweepRecord) -> list[Matchup]:
    return [each for each in matchups(run) if each["sweep"] == sweep.name] if sweep.matchup else []


def ranked_picks(run: Run, sweep: SweepRecord) -> list[PickRow]:
    """Return the picks of the sweep's worst matchup, the worst first."""
    each = [_worst_first(matchup) for matchup in _matchups(run, sweep) if matchup["picks"]]
    return min(each, key=lambda picks: urgency_of(picks[0]), default=[])


def urgency_of(pick: PickRow) -> Urgency:
    urgency = Urgency.of_verdict(pick["verdict"])
    return Urgency.ACCEPTED if pick["accepted"] and urgency < Urgency.ACCEPTED else urgency


def _worst_first(matchup: Matchup) -> list[PickRow]:
    """Sort picks by their verdicts, and then by how far they are from an even score."""
    fair = fair_share(matchup)
    return sorted(matchup["picks"], key=lambda pick: (urgency_of(pick), -abs(pick["score"] - fair)))


def _strongest_first(picks: Iterable[PickRow]) -> list[PickRow]:
    return sorted(picks, key=lambda pick: -pick["score"])


def _pick_rate_mark(pick: PickRow) -> Mark:
    ends = pick["pick_rate"], pick["pick_rate_low"], pick["pick_rate_high"]
    return interval_mark(pick_name(pick), *ends, rate=True)


def _draw_matrix(picks: list[PickRow], opponents: list[PickRow], pairs: list[PairRow]) -> None:
    page.heading("Score of each pick against each opponent, over both seats")
    down, across = ([pick["pick"] for pick in each] for each in (picks, opponents))
    marks = []
    for pair in pairs:
        if pair["pick"] in down and pair["opponent"] in across:
            name = f"{pair['pick']} against {pair['opponent']}"
            mark = interval_mark(name, pair["score"], pair["low"], pair["high"], rate=True)
            mark.x, mark.y = pair["opponent"], pair["pick"]
            marks.append(mark)
    chart = charts.heatmap(marks, Measure("score", True), ("opponent", across), ("pick", down), "score")
    show_chart(chart, "matrix")
