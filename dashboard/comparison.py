"""A diff on the page, for Compare and What if."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from steelyard.dashboard import links, page, shapes, shelf, sweeps
from steelyard.dashboard.charts import Measure
from steelyard.results.diff import APPLIES, OUTSIDE, Diff, Row
from steelyard.results.flips import flipped_games
from steelyard.results.reports import wording
from steelyard.results.reports.change_wording import tally
from steelyard.results.reports.diff_report import diff_blocks, diff_report
from steelyard.results.reports.document import Block, Grid, Heading
from steelyard.results.run import Run
from steelyard.verbs.diff import diff

STATE = ("sweep", "metric", "cell", "trial", *shapes.STATE)  # what it keeps in the link
_FLIPPED_CELLS, _FLIPPED_GAMES = 200, 20
_CONTEXT_LINES, _LINES_AFTER = 3, 200


def difference(base: Run, head: Run) -> Diff:
    """With its blame, if this visitor has asked for that."""
    found = _difference(shelf.stamp(base), shelf.stamp(head), base, head)
    return replace(found, blame=st.session_state.get(f"blame {base.id} {head.id}"))


@st.cache_resource(max_entries=4, show_spinner="Comparing the games")
def _difference(one: tuple[object, ...], other: tuple[object, ...], _base: Run, _head: Run) -> Diff:
    return diff(_base, _head, store=shelf.store())


def answer(found: Diff) -> None:
    counts = found.counts()
    total, changed = sum(counts.values()), counts.pop("changed", 0)
    if counts == {"same": total}:
        margin = " by more than the margin" * any(row["delta"] for row in found.rows)
        words, tone = f"Nothing changed{margin} in {wording.count(total, 'cell')}", "good"
    else:
        counts.pop("same", None)
        words, tone = f"{changed:,} of {wording.count(total, 'cell')} changed", "unsure"
        words += f" ({tally(counts)})" * bool(counts)
    moves: dict[str, set[str]] = {"left": set(), "entered": set()}
    for band in found.crossings():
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
    worse = any(band["head_verdict"] in OUTSIDE for band in found.crossings())
    tone = "bad" if worse else "good" if moves["entered"] else tone
    page.answer(f"{words}{': ' * bool(said)}{' and '.join(said)}.", tone)


def downloads(found: Diff) -> None:
    page.downloads(diff_report(found), f"{found.head.manifest.name}-{found.base.id}-{found.head.id}")


def details(found: Diff) -> None:
    sections: dict[str, list[Block]] = {}
    title = "Edits"
    for block in diff_blocks(found):
        title = block.text if isinstance(block, Heading) else title
        sections.setdefault(title, []).append(_without_numbers(block))
    for column, title in zip(st.columns([1, 2], gap="large"), ("Edits", "Bands")):
        with column:
            page.blocks(sections.pop(title, []))
    _chart(found)
    moved = {row["sweep"] for row in found.rows if row["verdict"] != "same"}
    sweeps.say_assumptions(sweep for sweep in found.head.manifest.sweeps if sweep.name in moved)
    blame, notes = sections.pop("Blame", None), sections.pop("Notes", [])
    page.blocks(block for section in sections.values() for block in section)
    if found.paired and found.by_size():
        with page.guarded():
            page.blocks(blame) if blame else _offer_blame(found)
    with page.guarded():
        _flipped_game(found)
    page.blocks(notes)


def _without_numbers(block: Block) -> Block:
    """A cell's number is for typing into a command."""
    if not (isinstance(block, Grid) and list(block.header[:3]) == ["sweep", "cell", "labels"]):
        return block
    return Grid(["sweep", "cell", *block.header[3:]], [[row[0], *row[2:]] for row in block.rows])


def _chart(found: Diff) -> None:
    groups: dict[str, dict[str, list[Row]]] = {}
    for row in (row for verdict in ("changed", "undecided", "same") for row in found.by_size(verdict)):
        groups.setdefault(row["sweep"], {}).setdefault(row["metric"], []).append(row)
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        crossed = next((band["sweep"] for band in found.crossings()), None)
        name = links.choice("Sweep", "sweep", list(groups), crossed, resets=STATE)
        metric = links.choice("Metric", "metric", list(groups[name]), resets=["cell", "trial"])
    rows = pd.DataFrame(groups[name][metric])
    rate = bool(rows["rate"].any())
    delta = rows["delta"].astype(float)
    rows = rows.assign(
        cell=rows["head_cell"],
        value=delta,
        urgency=rows["verdict"].map({"changed": 0, "undecided": 1, "same": 2}),
        miss=delta.abs().fillna(0),
    ).sort_values("cell", ignore_index=True)
    sweep = found.head.manifest.sweep_of(int(rows["cell"].iloc[0]))
    measure = Measure(f"change in {metric}" + ", in points" * rate)
    if clicked := shapes.draw(sweeps.table_of(found.head, sweep), rows, measure, controls, change=True):
        links.go("cell", run=found.head.id, cell=clicked, metric=metric)


def _offer_blame(found: Diff) -> None:
    if len(found.edits) < 2:
        return
    page.heading("Blame")
    if page.allowed("Blame") and st.button("Find which edit did it"):
        with st.spinner("Playing again with each edit taken back"):
            blamed = diff(found.base, found.head, blame=True, engine="local", store=shelf.store())
        st.session_state[f"blame {found.base.id} {found.head.id}"] = blamed.blame
        st.rerun()


def _flipped_game(found: Diff) -> None:
    moved = (row for verdict in ("changed", "undecided", "same") for row in found.by_size(verdict))
    flipped = [row for row in moved if row["flipped"]]
    if not flipped:
        return
    page.heading("A flipped game, side by side")
    if not page.allowed("A replay"):
        return
    rows: dict[str, Row] = {}
    for row in sorted(flipped, key=lambda row: row["metric"] != links.read("metric")):
        rows.setdefault(str(row["head_cell"]), row)
    offered = [cell for i, cell in enumerate(rows) if i < _FLIPPED_CELLS or cell == links.read("cell")]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cell = links.choice(
            "Cell", "cell", offered, show=lambda c: sweeps.full_name(found.head, int(c)), resets=["trial"]
        )
        row = rows[cell]
        metric, cells = row["metric"].removesuffix(APPLIES), (row["base_cell"], row["head_cell"])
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
    games = flipped_games(_found.base, _found.head, *cells, metric, _FLIPPED_GAMES)
    return {
        str(game["trial"]): f"trial {game['trial']}: {metric} "
        + " → ".join(wording.label(game[side][metric]) for side in ("base", "head"))
        for game in games
    }


def _side_by_side(game: Any) -> None:
    line = game.line
    page.note(
        f"The logs part at line {line}." if line else "The logs do not differ, or the game writes none."
    )
    for column, title, side in zip(st.columns(2), ("Base", "Head"), (game.base, game.head)):
        with column:
            page.text(f"{title}: {side.error or wording.labelled(side.metrics)}")
            if line:
                numbers = range(max(1, line - _CONTEXT_LINES), min(len(side.log), line + _LINES_AFTER) + 1)
                shown = [f"{'>' if n == line else ' '} {n:4}  {side.log[n - 1]}" for n in numbers]
                page.listing(shown + [f"> {line:4}  (the log ends)"] * (len(side.log) < line))
                page.partial_notice(len(shown), len(side.log), "lines", "Its Cell page has the whole game.")
