"""Draws a diff, for the Compare and What if pages."""

from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.panels import sweep_chart
from steelyard.dashboard.panels.diff_summary import DiffSummary, summary_of
from steelyard.dashboard.widgets import links, page, sweep_table
from steelyard.results.analysis.diff.diff import APPLIES, Diff
from steelyard.results.analysis.diff.flips import flipped_games
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.reports.diff import diff_report
from steelyard.results.reports.document import Measure
from steelyard.results.reports.replay import around_line
from steelyard.results.runs.run import Run
from steelyard.results.store import open_store
from steelyard.verbs.diff import diff

if TYPE_CHECKING:
    from steelyard.verbs.replay import TwoVersions

STATE = ("sweep", "metric", "cell", "trial", *sweep_chart.STATE)  # The panel keeps these names in the link.
_FLIPPED_CELLS, _FLIPPED_GAMES = 200, 20
_CONTEXT_LINES, _LINES_AFTER = 3, 200


def difference(base: Run, head: Run) -> Diff:
    """Return the diff of two runs, with its blame if this visitor has asked for that."""
    found = _difference(state_of(base), state_of(head), base, head)
    return replace(found, blame=st.session_state.get(f"blame {base.id} {head.id}"))


@st.cache_resource(max_entries=4, show_spinner="Comparing the games")
def _difference(base: RunState, head: RunState, _base: Run, _head: Run) -> Diff:
    return diff(_base, _head, store=open_store())


def answer(found: Diff) -> None:
    page.answer(*summary_of(found).answer)


def downloads(found: Diff) -> None:
    page.downloads(diff_report(found), f"{found.head.manifest.name}-{found.base.id}-{found.head.id}")


def details(found: Diff) -> None:
    """Draw all that follows the answer: the report's sections, a chart, blame and a flipped game."""
    summary = summary_of(found)
    sections = summary.sections
    page.blocks(sections.warnings)
    left, right = st.columns([1, 2], gap="large")
    with left:
        page.blocks(sections.edits)
    with right:
        page.blocks(sections.bands)
    _chart(found.head, summary)
    sweeps = found.head.manifest.sweeps
    sweep_table.say_assumptions(sweep for sweep in sweeps if sweep.name in summary.moved_sweeps)
    page.blocks([*sections.changes, *sections.pick_rates, *sections.unmatched])
    if sections.blame:
        page.blocks(sections.blame)
    elif found.paired and summary.changed and len(found.edits) > 1:
        with page.guarded():
            _offer_blame(found)
    if summary.flipped:
        with page.guarded():
            _flipped_game(found, summary.flipped)
    page.blocks(sections.notes)


def _chart(head: Run, summary: DiffSummary) -> None:
    """Draw the changes of one metric in one sweep. A click opens the cell."""
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        crossed = next((band["sweep"] for band in summary.crossings), None)
        name = links.choice("Sweep", "sweep", list(summary.rows), crossed, resets=STATE)
        metric = links.choice("Metric", "metric", list(summary.rows[name]), resets=["cell", "trial"])
    rows = summary.frame(name, metric)
    table = sweep_table.table_of(head, head.manifest.sweep_of(int(rows["cell"].iloc[0])))
    measure = Measure(f"change in {metric}" + (", in points" if rows["rate"].any() else ""))
    if clicked := sweep_chart.draw(table, rows, measure, controls, change=True):
        links.go("cell", run=head.id, cell=clicked, metric=metric)


def _offer_blame(found: Diff) -> None:
    page.heading("Blame")
    if page.allowed("Blame") and st.button("Find which edit did it"):
        with st.spinner("Playing again with each edit taken back"):
            blamed = diff(found.base, found.head, blame=True, engine="local", store=open_store())
        st.session_state[f"blame {found.base.id} {found.head.id}"] = blamed.blame
        st.rerun()


def _flipped_game(found: Diff, rows: dict[str, dict[str, DiffRow]]) -> None:
    """Let the visitor choose a game that came out differently, and replay it in both versions."""
    page.heading("A flipped game, side by side")
    if not page.allowed("A replay"):
        return
    offered = list(islice(rows, _FLIPPED_CELLS))
    linked = links.read("cell")
    if linked in rows and linked not in offered:
        offered.append(linked)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cell = links.choice(
            "Cell",
            "cell",
            offered,
            show=lambda c: sweep_table.full_name(found.head, int(c)),
            resets=["trial"],
        )
        row = rows[cell].get(links.read("metric")) or next(iter(rows[cell].values()))
        metric = row["metric"].removesuffix(APPLIES)
        assert row["base_cell"] is not None  # Only a cell that both runs have can have flipped games.
        cells = row["base_cell"], int(cell)
        games = _flips(found.base.id, found.head.id, cells, metric, found)
        trial = int(links.choice("Game", "trial", list(games), show=games.__getitem__))
        key = found.base.id, found.head.id, cell, trial
        if st.button("Replay both", type="primary", icon=":material/play_arrow:"):
            from steelyard.verbs.replay import replay_both

            with st.spinner("Playing the game in both versions"):
                st.session_state["both"] = key, replay_both(found.base, found.head, *cells, [trial])[0]
    page.text(f"The first {len(games)} of {row['flipped']:,} games whose {metric} differs.", "faint")
    page.partial_notice(len(offered), len(rows), "cells", "They are those that changed most.")
    if st.session_state.get("both", (None,))[0] == key:
        _side_by_side(st.session_state["both"][1])


@st.cache_data(max_entries=32, show_spinner=False)
def _flips(base: str, head: str, cells: tuple[int, int], metric: str, _found: Diff) -> dict[str, str]:
    """Return a description of each of the cell's first flipped games, by trial."""
    games = flipped_games(_found.base, _found.head, *cells, metric, _FLIPPED_GAMES)
    return {
        str(game["trial"]): f"trial {game['trial']}: {metric} "
        + f"{wording.label(game['base'][metric])} → {wording.label(game['head'][metric])}"
        for game in games
    }


def _side_by_side(game: "TwoVersions") -> None:
    line = game.line
    page.note(
        f"The logs part at line {line}." if line else "The logs do not differ, or the game writes none."
    )
    for column, title, side in zip(st.columns(2), ("Base", "Head"), (game.base, game.head)):
        with column:
            page.text(f"{title}: {side.error or wording.labelled(side.metrics)}")
            if line:
                shown = around_line(side.log, line, _CONTEXT_LINES, _LINES_AFTER)
                page.listing(shown)
                count = len(shown) - (len(side.log) < line)  # The mark of the log's end is no line.
                page.partial_notice(count, len(side.log), "lines", "Its Cell page has the whole game.")
