"""Words matchups: who is strong, who is never worth picking, and how that moved between two runs."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from steelyard.core import wording
from steelyard.results.analysis.matchups.analysis import matchups, pick_rate_moves, rosters_of
from steelyard.results.analysis.matchups.roster import NO_CELL
from steelyard.results.analysis.matchups.rows import (
    FieldScore,
    FirstSeat,
    Matchup,
    PairRow,
    PickRateMove,
    PickRow,
)
from steelyard.results.analysis.matchups.seating import Seating
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.document import (
    Block,
    Chart,
    Heading,
    Line,
    Mark,
    Measure,
    Paragraph,
    Span,
    Table,
)
from steelyard.results.reports.marks import interval_mark
from steelyard.results.reports.phrases import judged_score
from steelyard.results.reports.sections.seats import (
    SEAT_SHARE,
    seat_columns,
    seat_marks,
    seat_sentences,
    seat_table,
    share_move_blocks,
)
from steelyard.results.runs.run import Run

SCORE = Measure("score against the field", True)
_MOST_MARKS = 40
_MOST_TABLES, _MOST_CYCLES, _MATRIX_PICKS = 6, 5, 12
_MOST_DOMINATED, _MOST_DOMINATING = 6, 3


def matchup_blocks(run: Run, sweep: SweepRecord) -> list[Block]:
    """Word a sweep's matchup tables. Those in which a pick misses its band come first."""
    tables = _worst_tables(run, sweep)
    blocks = [block for table in tables[:_MOST_TABLES] for block in table_blocks(table)]
    if len(tables) > _MOST_TABLES:
        blocks.append(Paragraph(f"--format json has {len(tables) - _MOST_TABLES:,} more settings.", "faint"))
    return blocks


def matchup_answer(run: Run, sweep: SweepRecord) -> str:
    """Name the strongest and the weakest pick, or else the best seat or the fault. There may be no answer."""
    tables = _worst_tables(run, sweep) if sweep.matchup else []
    if len(tables) != 1 or run.status != "complete":
        return ""
    if len(picks := _ranked_picks(tables[0])) < 2:
        return table_sentences(tables[0])[0].text
    if not tables[0]["shared"]:
        return ""
    first, last = (f"{pick['pick']} at {_score(pick)}" for pick in (picks[0], picks[-1]))
    if picks[0]["low"] <= picks[-1]["high"]:
        return f"No pick is clearly ahead. The scores run from {last} to {first}."
    return f"The strongest pick against the field is {first}, and the weakest is {last}."


def matchup_charts(run: Run, sweep: SweepRecord) -> Iterator[Chart]:
    """Chart the picks and, with three or more, the seats of each table that the report words."""
    for table in _worst_tables(run, sweep)[:_MOST_TABLES]:
        where = sweep.name + f" ({wording.labelled(table['labels'])})" * bool(table["labels"])
        if picks := _ranked_picks(table):
            drawn = (
                picks if len(picks) <= _MOST_MARKS else picks[: _MOST_MARKS // 2] + picks[-_MOST_MARKS // 2 :]
            )
            which = f" (the {len(drawn)} highest and lowest of {len(picks):,})" * (len(drawn) < len(picks))
            yield Chart(f"{where}: {SCORE.title}{which}", list(map(score_mark, drawn)), SCORE)
        if len(table["seats"]) > 2:
            yield Chart(f"{where}: {SEAT_SHARE.title}", seat_marks(table), SEAT_SHARE)


def score_mark(pick: PickRow) -> Mark:
    ends = pick["score"], pick["low"], pick["high"]
    verdict, band, accepted = pick["verdict"], pick["band"], pick["accepted"]
    return interval_mark(pick_name(pick), *ends, rate=True, verdict=verdict, band=band, accepted=accepted)


def _worst_tables(run: Run, sweep: SweepRecord) -> list[Matchup]:
    tables = [table for table in matchups(run) if table["sweep"] == sweep.name]
    return sorted(tables, key=lambda t: all(pick["verdict"] in (None, "inside") for pick in t["picks"]))


def score_columns(run: Run) -> dict[int, dict[str, Any]]:
    """Return, for each cell of a matchup, a spreadsheet's columns on the picks that meet in it."""
    columns: dict[int, dict[str, Any]] = {}
    for sweep in run.manifest.sweeps:
        tables = [table for table in matchups(run) if table["sweep"] == sweep.name] if sweep.matchup else []
        for roster, table in zip(rosters_of(run, sweep), tables):
            if isinstance(roster, Seating):
                columns |= seat_columns(roster, table)
                continue
            # A list that both sides pick from is there once. Otherwise the second side's follows the first's.
            firsts, seconds = table["picks"][: len(roster.first)], table["picks"][-len(roster.second) :]
            for first, cells in zip(firsts, roster.cells.tolist()):
                for second, cell in zip(seconds, cells):
                    if cell != NO_CELL:
                        columns[cell] = _pick_columns("pick", first) | _pick_columns("opponent", second)
    return columns


def _pick_columns(seat: str, pick: PickRow) -> dict[str, Any]:
    return {
        f"{seat}_name": pick["pick"],
        f"{seat}_score": pick["score"],
        f"{seat}_score_low": pick["low"],
        f"{seat}_score_high": pick["high"],
        f"{seat}_verdict": pick["verdict"],
        f"{seat}_rate": pick["pick_rate"],
    }


def pick_rate_blocks(base: Run, head: Run) -> list[Block]:
    """Show how the pick rates, or the shares of three or more seats, moved in the matchups of both runs."""
    blocks: list[Block] = []
    for (sweep, labels), group in groupby(pick_rate_moves(base, head), lambda m: (m["sweep"], m["labels"])):
        moves = sorted(group, key=lambda move: -abs((move["head"] or 0) - (move["base"] or 0)))
        if any(move["verdict"] != "same" for move in moves):
            where = f" ({wording.labelled(labels)})" if labels else ""
            blocks += [
                Heading(f"{sweep}{where}: pick rates at equilibrium"),
                Table(["pick", "base", "head", "change", "verdict"], [_move_line(move) for move in moves]),
            ]
    return [*blocks, *share_move_blocks(base, head)]


def _move_line(move: PickRateMove) -> Line:
    return [
        pick_name(move),
        _pick_rate(move["base"], move["base_low"], move["base_high"]),
        _pick_rate(move["head"], move["head_low"], move["head_high"]),
        "" if move["delta"] is None else f"{move['delta'] * 100:+z.1f} points",
        Span(move["verdict"], {"changed": "bad", "undecided": "unsure"}.get(move["verdict"], "")),
    ]


def pick_name(pick: FieldScore | PickRateMove) -> str:
    return f"{pick['pick']} ({pick['side']})" if pick["side"] else pick["pick"]


def _pick_rate(value: float | None, low: float | None, high: float | None) -> str:
    """Word a pick rate with its interval. A pick that the run lacks has none."""
    if value is None or low is None or high is None:
        return ""
    return f"{value * 100:.1f}% [{low * 100:.1f}, {high * 100:.1f}]" if high else "0%"


def _score(row: FieldScore | FirstSeat) -> str:
    return wording.estimate(row["score"], row["low"], row["high"], True)


def table_blocks(table: Matchup) -> list[Block]:
    """Word one matchup table: its picks, what follows from them, and the score of each pair."""
    blocks: list[Block] = [Paragraph(f"With {wording.labelled(table['labels'])}:")] if table["labels"] else []
    if table["problem"]:
        return [*blocks, *table_sentences(table)]
    picks = _ranked_picks(table)
    header = ["pick", "score against the field", "wins", "draws", "pick rate at equilibrium"]
    if len(table["sides"]) > 2:
        blocks += [Table(header[:-1], [_pick_line(pick)[:-1] for pick in picks])] if picks else []
        return [*blocks, seat_table(table), *table_sentences(table)]
    blocks += [Table(header, [_pick_line(pick) for pick in picks]), *table_sentences(table)]
    if table["shared"]:
        blocks += _matrix(picks, table["pairs"])
    return blocks


def table_sentences(table: Matchup) -> list[Paragraph]:
    """Say what a matchup table shows about seats, dominated picks and counter cycles, or why it cannot."""
    seat = table["first_seat"]
    if len(table["seats"]) > 2:
        return seat_sentences(table)
    if table["problem"] or seat is None:
        return [Paragraph(f"No matchup analysis: {table['problem']}.", "unsure")]
    sentences = [Paragraph(_seat_sentence(table, seat))]
    dominated = [pick for pick in table["picks"] if pick["dominated_by"]]
    dominated.sort(key=lambda pick: (-len(pick["dominated_by"]), pick["score"]))
    for pick in dominated[:_MOST_DOMINATED]:
        better = wording.some(pick["dominated_by"], _MOST_DOMINATING)
        sentences.append(Paragraph(f"{pick_name(pick)} is dominated by {better}.", "bad"))
    if (more := len(dominated) - _MOST_DOMINATED) > 0:
        sentences.append(
            Paragraph(f"And {wording.count(more, 'more dominated pick')}; the JSON has them all.", "faint")
        )
    if table["shared"]:
        sentences.append(Paragraph(_cycle_sentence(table["cycles"])))
    return sentences


def _ranked_picks(table: Matchup) -> list[PickRow]:
    """Return the picks side by side, each side's from the strongest down."""
    sides = [None, *table["sides"]]
    return sorted(table["picks"], key=lambda pick: (sides.index(pick["side"]), -pick["score"]))


def _pick_line(pick: PickRow) -> Line:
    score = judged_score(pick)
    pick_rate = _pick_rate(pick["pick_rate"], pick["pick_rate_low"], pick["pick_rate_high"])
    return [pick_name(pick), score, f"{pick['win']:z.1%}", f"{pick['draw']:z.1%}", pick_rate]


def _seat_sentence(table: Matchup, seat: FirstSeat) -> str:
    first, second = table["sides"]
    scores = f"{first} scores {_score(seat)} against {second}, a draw counting half"
    if not table["shared"]:
        return f"The sides have different picks, so each pick is scored in its own seat only: {scores}."
    advantage = wording.estimate(seat["advantage"], seat["low"] - 0.5, seat["high"] - 0.5, True, sign=True)
    return f"First-move advantage: {advantage.replace('%', ' points')}; {scores}."


def _cycle_sentence(cycles: Sequence[Sequence[str]]) -> str:
    if not cycles:
        return "No counter cycle was found."
    rings = "; ".join(" > ".join([*ring, ring[0]]) for ring in cycles[:_MOST_CYCLES])
    most = ", the most lopsided being" if len(cycles) > _MOST_CYCLES else ""
    return f"{wording.count(len(cycles), 'counter cycle')}{most}: {rings}."


def _matrix(picks: Sequence[PickRow], pairs: Sequence[PairRow]) -> list[Block]:
    if len(picks) > _MATRIX_PICKS:
        return []
    names = [pick["pick"] for pick in picks]
    scores = {(pair["pick"], pair["opponent"]): f"{pair['score']:.0%}" for pair in pairs}
    widest = max(max(pair["high"] - pair["score"], pair["score"] - pair["low"]) for pair in pairs)
    return [
        Paragraph(f"Score over both seats, each within {widest * 100:.2g} points"),
        Table(["pick / opponent", *names], [[a, *(scores.get((a, b), "") for b in names)] for a in names]),
    ]
