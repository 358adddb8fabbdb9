"""Draws a diff, for the Compare and What if pages."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import streamlit as st

from steelyard.core import wording
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.data.versions import under_later_names
from steelyard.dashboard.panels import cell_list, families, new_cells, sweep_chart
from steelyard.dashboard.panels.diff_summary import DiffSummary, summary_of
from steelyard.dashboard.widgets import links, page, sweep_table
from steelyard.results.analysis.band_status import band_status
from steelyard.results.analysis.diff.diff import Diff, NothingInCommon
from steelyard.results.analysis.diff.flips import flipped_games
from steelyard.results.analysis.diff.matching import match_cells
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.diff.shares_of_games import measured_by
from steelyard.results.reports.changes.diff import diff_report
from steelyard.results.reports.document import Block, Heading, Line, Measure, Span, Table
from steelyard.results.reports.phrases import CHANGE_TONES, rest, shift, short_name, sides
from steelyard.results.reports.replay import around_line
from steelyard.results.reports.run import run_report
from steelyard.results.runs.run import Run
from steelyard.results.store import open_store
from steelyard.verbs.diff import diff

if TYPE_CHECKING:
    from steelyard.verbs.replay import TwoVersions

STATE = (
    "sweep",
    "metric",
    "cell",
    "trial",
    "new",
    *sweep_chart.STATE,
    *families.STATE,
)  # The panel keeps these names in the link.
_FLIPPED_CELLS, _FLIPPED_GAMES = 200, 20
_CONTEXT_LINES, _LINES_AFTER = 3, 200


def draw(base: Run, head: Run, top: Any, controls: Any, reword: Callable[[Diff], Diff] | None = None) -> None:
    """Compare two runs. The answer goes into `top`, and the download into `controls`."""
    base = under_later_names(base, head)
    try:
        found = _difference(state_of(base), state_of(head), base, head)
    except NothingInCommon:
        if base.manifest.name != head.manifest.name or (match_cells(base, head) >= 0).any():
            raise
        return _draw_all_new(base, head, top, controls)
    found = replace(found, blame=st.session_state.get(f"blame {base.id} {head.id}"))
    found = reword(found) if reword else found
    with top:
        page.answer(*summary_of(found).answer)
    charted = _details(found)
    report = page.leading_with(diff_report(found), lambda: _listed(charted))
    with controls:
        page.downloads(report, f"{head.manifest.name}-{base.id}-{head.id}")


def _draw_all_new(base: Run, head: Run, top: Any, controls: Any) -> None:
    """Show how the head stands, where all its cells have taken the place of the base's."""
    status = band_status(head)
    with top:
        page.answer(f"Every cell is new. {status.sentence}", status.tone)
    with controls:
        page.downloads(run_report(head), f"{head.manifest.name}-{head.id}")
    new_cells.draw(base, head)


def _listed(rows: list[DiffRow]) -> list[Block]:
    """Return a download's table of the rows that the chart shows, which are of one sweep and metric."""
    lines: list[Line] = [
        [
            short_name(row["labels"]),
            sides(row),
            shift(row),
            Span(row["verdict"], CHANGE_TONES[row["verdict"]]),
        ]
        for row in rows[: cell_list.DOWNLOAD_ROWS]
    ]
    return [
        Heading(f"{rows[0]['sweep']}: {rows[0]['metric']}, the largest change first"),
        Table(["cell", "base -> head", "change", "verdict"], lines),
        *rest(rows, len(lines), "the CSV"),
    ]


@st.cache_resource(max_entries=4, show_spinner="Comparing the games")
def _difference(base: RunState, head: RunState, _base: Run, _head: Run) -> Diff:
    return diff(_base, _head, store=open_store())


def _details(found: Diff) -> list[DiffRow]:
    """Draw the report's sections, a chart, blame and a flipped game. Return the rows behind the chart."""
    summary = summary_of(found)
    sections = summary.sections
    page.blocks(sections.warnings)
    left, right = st.columns([1, 2], gap="large")
    with left:
        page.blocks(sections.edits)
    with right:
        page.blocks(sections.bands)
    charted = _chart(found.head, summary)
    with page.guarded():
        families.draw_diff(found)
    if summary.has_new_cells:
        new_cells.draw(found.base, found.head)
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
    return charted


def _chart(head: Run, summary: DiffSummary) -> list[DiffRow]:
    """Draw the changes of one metric in one sweep, and return them. A click opens the cell."""
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        crossed = next((band["sweep"] for band in summary.crossings), None)
        name = links.choice("Sweep", "sweep", list(summary.rows), crossed, resets=STATE)
        metric = links.choice("Metric", "metric", list(summary.rows[name]), resets=["cell", "trial", "page"])
        rows = summary.frame(name, metric)
        table = sweep_table.table_of(head, head.manifest.sweep_of(int(rows["cell"].iloc[0])))
        found = sweep_chart.searched(table, rows)
    measure = Measure(f"change in {metric}" + (", in points" if rows["rate"].any() else ""))
    if clicked := sweep_chart.draw(table, found, measure, controls, change=True):
        links.go("cell", run=head.id, cell=clicked, metric=measured_by(metric))
    return summary.rows[name][metric]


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
        metric = measured_by(row["metric"])
        assert row["base_cell"] is not None  # Only a cell that both runs have can have flipped games.
        cells = row["base_cell"], int(cell)
        games = _flips(found.base.id, found.head.id, cells, metric, found)
        trial = int(links.choice("Game", "trial", list(games), show=games.__getitem__))
        key = found.base.id, found.head.id, cell, trial
        if links.pressed("Replay both", type="primary", icon=":material/play_arrow:"):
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
