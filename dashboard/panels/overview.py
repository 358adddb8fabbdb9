"""Draws every sweep of a run as a small chart, the worst first. Each is a link to its sweep.

The charts are plain HTML, since a page of thirty Vega charts takes many seconds to draw.
"""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import streamlit as st

from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.panels import contrasts, matchup
from steelyard.dashboard.widgets import links, page, sweep_table
from steelyard.dashboard.widgets.estimates import band_of
from steelyard.results.analysis.band_status import BandStatus, Urgency
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports import charts
from steelyard.results.reports.document import Mark
from steelyard.results.reports.marks import summary_mark
from steelyard.results.reports.phrases import short_name, shortened
from steelyard.results.reports.sections.matchup import score_mark
from steelyard.results.runs.run import Run

_PAGE_SWEEPS = 60
_LINES = 4
_LABEL_LETTERS = 22


def worst_first(status: BandStatus) -> tuple[int, ...]:
    """Return a sort key that puts first the sweeps with most failed cells, then outside, then undecided."""
    return -status.failed, -status.outside, -status.undecided, -status.accepted, not status.inside


def draw(run: Run, statuses: Mapping[str, BandStatus], controls: Any) -> None:
    sweeps = sorted(run.manifest.sweeps, key=lambda sweep: worst_first(statuses[sweep.name]))
    with controls:
        first = _PAGE_SWEEPS * links.page_number("page", -(-len(sweeps) // _PAGE_SWEEPS))
    shown = sweeps[first : first + _PAGE_SWEEPS]
    page.text("Each sweep with its worst cells, the worst sweep first. A band is shaded green.", "faint")
    cards = (_card(state_of(run), sweep.first, run, statuses[sweep.name]) for sweep in shown)
    st.html(f'<div class="sy-cards">{"".join(cards)}</div>')
    page.partial_notice(len(shown), len(sweeps), "sweeps", "Choose another page for the others.")


@st.cache_resource(max_entries=4 * _PAGE_SWEEPS, show_spinner=False)
def _card(state: RunState, first: int, _run: Run, _status: BandStatus) -> str:
    sweep = _run.manifest.sweep_of(first)
    caption, marks = _worst_marks(_run, sweep)
    game = "" if sweep.model.name == sweep.name else sweep.model.name
    link = links.url("balance", run=_run.id, sweep=sweep.name)
    return (
        f'<a class="sy-card {_status.tone}" href="{escape(link)}">'
        f"<h2>{escape(sweep.name)} <small>{escape(game)}</small></h2>"
        f"<p>{escape(_status.sentence)}</p>"
        f'<p class="faint">{escape(caption)}</p>'
        f'<div class="sy-lines">{_lines(marks)}</div></a>'
    )


def _worst_marks(run: Run, sweep: SweepRecord) -> tuple[str, list[Mark]]:
    """Return a caption and the marks of the sweep's worst cells, in the metric that most needs attention."""
    table = sweep_table.table_of(run, sweep)
    metric, rows = next(iter(table.metrics.items()))
    picks = matchup.ranked_picks(run, sweep)
    if picks and matchup.urgency_of(picks[0]) <= rows["urgency"].min():
        marks = [score_mark(pick) for pick in picks[:_LINES]]
        return f"score against the field{_share(len(picks), 'picks')}", marks
    for ranking in contrasts.rankings_of(state_of(run), sweep.first, "", run):
        if ranking.is_cause and min(change.urgency for change in ranking.changes) <= rows["urgency"].min():
            share = _share(len(ranking.changes), "cells")
            return (
                f"{ranking.metric} against the baseline{', in points' * ranking.rate}{share}",
                ranking.marks(_LINES),
            )
        if not ranking.is_cause and rows["urgency"].min() >= Urgency.NO_BAND:
            share = _share(len(ranking.changes), "rows")
            return f"lift in {ranking.metric}{', in points' * ranking.rate}{share}", ranking.marks(_LINES)
    worst = table.rows(sweep_table.worst_first(rows).head(_LINES).sort_index())
    bands = {band_of(row) for row in worst} - {""}
    band = f", band {bands.pop()}" if len(bands) == 1 else ""
    varied = [axis.name for axis in table.axes]
    names = (short_name({axis: row["labels"].get(axis, "default") for axis in varied}) for row in worst)
    return f"{metric}{band}{_share(len(rows), 'cells')}", list(map(summary_mark, worst, names))


def _share(total: int, things: str) -> str:
    return f" ({_LINES} of {total:,} {things})" if total > _LINES else ""


def _lines(marks: Sequence[Mark]) -> str:
    """Return a line for each mark: its name, its interval over its band, and its estimate."""
    ends = [(mark.value, mark.low, mark.high, mark.band_low, mark.band_high) for mark in marks]
    numbers = [end for each in ends for end in each if end is not None and math.isfinite(end)] or [0]
    least, reach = min(numbers), max(numbers) - min(numbers)

    def place(value: float | None, otherwise: float) -> float:
        """Return how far along the line a value lies, in percent."""
        if value is None or not math.isfinite(value):
            return otherwise
        return 8 + 84 * (value - least) / reach if 0 < reach < math.inf else 50

    def stretch(kind: str, low: float | None, high: float | None) -> str:
        return (
            f'<i class="{kind}" style="left: {place(low, 0):.1f}%; right: {100 - place(high, 100):.1f}%"></i>'
        )

    labels, lines = shortened((mark.name for mark in marks), _LABEL_LETTERS), []
    for mark in marks:
        look, drawn = charts.LOOKS[mark.verdict], ""
        if (mark.band_low, mark.band_high) != (None, None):
            drawn += stretch("band", mark.band_low, mark.band_high)
        if mark.value is not None:
            drawn += stretch("interval", mark.low, mark.high)
            drawn += f'<i class="point" style="left: {place(mark.value, 100):.1f}%"></i>'
        tip = escape(f"{mark.name} {mark.words} {mark.standing}".strip())
        lines.append(
            f'<span title="{tip}">{escape(labels[mark.name])}</span>'
            f'<span class="track" title="{tip}" style="color: {look.colour}">{drawn}</span>'
            f"<span>{look.sign} {escape(mark.short)}</span>"
        )
    return "".join(lines)
