"""Draws a sweep's contrasts and the lifts of its rows, as sorted plots of intervals over their bands."""

import streamlit as st

from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.panels.families import draw_table
from steelyard.dashboard.widgets import links, page
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.results.analysis.contrasts.baselines import contrasts_of
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports import charts
from steelyard.results.reports.document import Chart, DataTable
from steelyard.results.reports.sections.contrasts import rankings, why_unranked
from steelyard.results.reports.sections.ranking import Ranking
from steelyard.results.runs.run import Run

STATE = ("contrast",)  # The panel keeps this name in the link.
_MAIN = ""


def draw(run: Run, sweep: SweepRecord) -> bool:
    """Draw the sweep's rankings, and say whether it has any."""
    found = rankings_of(state_of(run), sweep.first, _MAIN, run)
    metrics = list(dict.fromkeys(each["metric"] for each in contrasts_of(run) if each["sweep"] == sweep.name))
    if len(metrics) > 1:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            metric = links.choice("Change in", "contrast", metrics, found[0].metric)
        lifts = [ranking for ranking in found if not ranking.is_cause]
        found = [
            each for each in rankings_of(state_of(run), sweep.first, metric, run) if each.is_cause
        ] + lifts
    for number, ranking in enumerate(found):
        if clicked := _draw_ranking(ranking, f"ranking {number}"):
            links.go("cell", run=run.id, cell=clicked, metric=ranking.metric)
    page.blocks(why_unranked(run, sweep))
    return bool(found)


@st.cache_resource(max_entries=32, show_spinner=False)
def rankings_of(state: RunState, first: int, metric: str, _run: Run) -> list[Ranking]:
    return rankings(_run, _run.manifest.sweep_of(first), [metric] if metric else [])


def _draw_ranking(ranking: Ranking, key: str) -> str:
    """Draw one ranking, and return the cell that was clicked, if any."""
    clicked = ""
    for block in ranking.rich_blocks():
        if isinstance(block, Chart):
            page.text(block.title, "faint")
            drawn = charts.intervals(*charts.as_drawn(block), zero=True)
            clicked = show_chart(drawn, key) or clicked
        elif isinstance(block, DataTable):
            with st.expander(page.plain(f"Table of {block.title}")):
                clicked = draw_table(block, f"{key} table") or clicked
        else:
            page.blocks([block])
    return clicked
