"""Matchups for people: who is strong, who is never worth picking, and how that moved between two runs."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from steelyard.core import wording
from steelyard.results.analysis.matchups.analysis import matchups, pick_rate_moves
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.document import Block, Heading, Paragraph, Span, Table
from steelyard.results.reports.phrases import BAND_TONES
from steelyard.results.runs.run import Run

Data = dict[str, Any]
_MOST_TABLES, _MOST_CYCLES, _MATRIX_PICKS = 6, 5, 12


def matchup_blocks(run: Run, sweep: SweepRecord) -> list[Block]:
    tables = [table for table in matchups(run) if table["sweep"] == sweep.name]
    tables.sort(key=lambda t: all(pick["verdict"] in (None, "inside") for pick in t["picks"]))
    blocks = [block for table in tables[:_MOST_TABLES] for block in table_blocks(table)]
    if len(tables) > _MOST_TABLES:
        blocks.append(Paragraph(f"--format json has {len(tables) - _MOST_TABLES:,} more settings.", "faint"))
    return blocks


def pick_rate_blocks(base: Run, head: Run) -> list[Block]:
    """How the pick rates moved. Nothing if the runs share no matchup, or no rate moved."""
    blocks: list[Block] = []
    for (sweep, labels), group in groupby(pick_rate_moves(base, head), lambda m: (m["sweep"], m["labels"])):
        moves = sorted(group, key=lambda move: -abs((move["head"] or 0) - (move["base"] or 0)))
        if any(move["verdict"] != "same" for move in moves):
            where = f" ({wording.labelled(labels)})" if labels else ""
            blocks += [
                Heading(f"{sweep}{where}: pick rates at equilibrium"),
                Table(["pick", "base", "head", "change", "verdict"], [_move_line(move) for move in moves]),
            ]
    return blocks


def _move_line(move: Data) -> list[str | Span]:
    return [
        pick_name(move),
        *("" if move[side] is None else _pick_rate(move, side) for side in ("base", "head")),
        "" if move["delta"] is None else f"{move['delta'] * 100:+z.1f} points",
        Span(move["verdict"], {"changed": "bad", "undecided": "unsure"}.get(move["verdict"], "")),
    ]


def pick_name(pick: Data) -> str:
    return f"{pick['pick']} ({pick['side']})" if pick["side"] else pick["pick"]


def _pick_rate(row: Data, key: str) -> str:
    value, low, high = (row[key + end] * 100 for end in ("", "_low", "_high"))
    return f"{value:.1f}% [{low:.1f}, {high:.1f}]" if high else "0%"


def _score(row: Data) -> str:
    return wording.estimate(row["score"], row["low"], row["high"], True)


def table_blocks(table: Data) -> list[Block]:
    """Word one matchup table: its picks, what follows from them, and the score of each pair."""
    blocks: list[Block] = [Paragraph(f"With {wording.labelled(table['labels'])}:")] if table["labels"] else []
    if table["problem"]:
        return [*blocks, *table_sentences(table)]
    picks = _ranked_picks(table)
    header = ["pick", "score against the field", "wins", "draws", "pick rate at equilibrium"]
    blocks += [Table(header, [_pick_line(pick) for pick in picks]), *table_sentences(table)]
    if table["shared"]:
        blocks += _matrix(picks, table["pairs"])
    return blocks


def table_sentences(table: Data) -> list[Paragraph]:
    """Say what a matchup table shows about seats, dominated picks and counter cycles, or why it cannot."""
    if table["problem"]:
        return [Paragraph(f"No matchup analysis: {table['problem']}.", "unsure")]
    sentences = [Paragraph(_seat_sentence(table))]
    for pick in _ranked_picks(table):
        if better := ", ".join(pick["dominated_by"]):
            sentences.append(Paragraph(f"{pick_name(pick)} is dominated by {better}.", "bad"))
    if table["shared"]:
        sentences.append(Paragraph(_cycle_sentence(table["cycles"])))
    return sentences


def _ranked_picks(table: Data) -> list[Data]:
    """Return the first side's picks and then the second's, each from the strongest down."""
    return sorted(table["picks"], key=lambda pick: (pick["side"] == table["sides"][1], -pick["score"]))


def _pick_line(pick: Data) -> list[str | Span]:
    words = [
        _score(pick),
        pick["verdict"],
        pick["band"] and wording.band(pick["band"][0], pick["band"][1], True),
    ]
    words += ["(accepted)"] * (pick["accepted"] and pick["verdict"] != "inside")
    tone = "" if pick["accepted"] else BAND_TONES.get(pick["verdict"], "")
    rates = (f"{pick[name]:z.1%}" for name in ("win", "draw"))
    return [pick_name(pick), Span(" ".join(filter(None, words)), tone), *rates, _pick_rate(pick, "pick_rate")]


def _seat_sentence(table: Data) -> str:
    seat, (first, second) = table["first_seat"], table["sides"]
    scores = f"{first} scores {_score(seat)} against {second}, a draw counting half"
    if not table["shared"]:
        return f"The sides have different picks, so each pick is scored in its own seat only: {scores}."
    ends = (seat[name] - 0.5 for name in ("low", "high"))
    advantage = wording.estimate(seat["advantage"], next(ends), next(ends), True, sign=True)
    return f"First-move advantage: {advantage.replace('%', ' points')}; {scores}."


def _cycle_sentence(cycles: Sequence[Sequence[str]]) -> str:
    if not cycles:
        return "No counter cycle was found."
    rings = "; ".join(" > ".join([*ring, ring[0]]) for ring in cycles[:_MOST_CYCLES])
    most = ", the most lopsided being" if len(cycles) > _MOST_CYCLES else ""
    return f"{wording.count(len(cycles), 'counter cycle')}{most}: {rings}."


def _matrix(picks: Sequence[Data], pairs: Sequence[Data]) -> list[Block]:
    if len(picks) > _MATRIX_PICKS:
        return []
    names = [pick["pick"] for pick in picks]
    scores = {(pair["pick"], pair["opponent"]): f"{pair['score']:.0%}" for pair in pairs}
    widest = max(max(pair["high"] - pair["score"], pair["score"] - pair["low"]) for pair in pairs)
    return [
        Paragraph(f"Score over both seats, each within {widest * 100:.2g} points"),
        Table(["pick / opponent", *names], [[a, *(scores.get((a, b), "") for b in names)] for a in names]),
    ]
