"""Words matchups of three or more seats: which pick is strong, and what each seat is worth."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

from steelyard.core import wording
from steelyard.results.analysis.diff.matching import matching_key
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.analysis.matchups.rows import Matchup, SeatShare
from steelyard.results.analysis.matchups.seating import Seating
from steelyard.results.reports.document import Block, Heading, Line, Mark, Measure, Paragraph, Span, Table
from steelyard.results.reports.marks import interval_mark
from steelyard.results.runs.run import Run

SEAT_SHARE = Measure("share of wins by seat", True)
_MOST_MOVES = 20
_Estimate = tuple[float, float, float]  # a value, and the two ends of its interval


def fair_share(table: Matchup) -> float:
    return 1 / len(table["sides"])


def seat_sentences(table: Matchup) -> list[Paragraph]:
    """Say what is fair, and which seats surely win more or less than that."""
    fair = fair_share(table)
    sentences = [Paragraph(_seat_verdict(table))]
    sentences.append(Paragraph(f"Fair is {fair:.1%}. A draw is shared among all the seats.", "faint"))
    if table["sampled"]:
        text = "Only some line-ups were played, and the brackets allow for the luck of that choice."
        sentences.append(Paragraph(text, "faint"))
    return sentences


def _seat_verdict(table: Matchup) -> str:
    if not table["shared"]:
        return "The seats have different picks, so each pick is scored in its own seat only."
    fair = fair_share(table)
    uneven = [seat for seat in table["seats"] if seat["uneven"]]
    if not uneven:
        return "No seat surely wins more or less than its share."
    best, worst = (choose(uneven, key=lambda seat: seat["share"]) for choose in (max, min))
    found = [("The best", best)] * (best["share"] > fair) + [("The worst", worst)] * (worst["share"] < fair)
    return " ".join(f'{which} seat is "{seat["seat"]}": {_lead(seat, fair)}.' for which, seat in found)


def _lead(seat: SeatShare, fair: float) -> str:
    lead = wording.estimate(seat["share"] - fair, seat["low"] - fair, seat["high"] - fair, True, sign=True)
    return lead.replace("%", " points")


def seat_table(table: Matchup) -> Table:
    lines: list[Line] = [
        [seat["seat"], wording.estimate(seat["share"], seat["low"], seat["high"], True)]
        for seat in table["seats"]
    ]
    return Table(["seat", "share of wins"], lines)


def seat_marks(table: Matchup) -> list[Mark]:
    return [
        interval_mark(seat["seat"], seat["share"], seat["low"], seat["high"], rate=True)
        for seat in table["seats"]
    ]


def seat_columns(seating: Seating, table: Matchup) -> dict[int, dict[str, Any]]:
    """Return, for each cell, a spreadsheet's columns on each seat and on the pick that sits in it."""
    columns: dict[int, dict[str, Any]] = {cell: {} for cell in seating.played}
    for place, seat in enumerate(table["seats"]):
        side = seat["seat"]
        for pick, lineups in zip(table["picks"], seating.held(place)):
            scores = {"score": pick["score"], "score_low": pick["low"], "score_high": pick["high"]}
            own = {f"{side}_{name}": value for name, value in (scores | {"verdict": pick["verdict"]}).items()}
            for cell in compress(seating.played, lineups):
                columns[cell] |= own
        shares = {"share": seat["share"], "share_low": seat["low"], "share_high": seat["high"]}
        for own in columns.values():
            own |= {f"{side}_seat_{name}": value for name, value in shares.items()}
    return columns


def share_move_blocks(base: Run, head: Run) -> Iterator[Block]:
    """Show how the shares of picks and seats moved, in each matchup of both runs in which any did."""
    tables = [table for table in matchups(head) if len(table["sides"]) > 2]
    if not tables:
        return
    key = matching_key(base, head)
    before = {key(table["sweep"], table["labels"]): _shares(table) for table in matchups(base)}
    for table in tables:
        old, new = before.get(key(table["sweep"], table["labels"])), _shares(table)
        if not (old and new) or old == new:
            continue
        names = sorted(new | old, key=lambda name: -_distance(old.get(name), new.get(name)))
        where = f" ({wording.labelled(table['labels'])})" if table["labels"] else ""
        yield Heading(f"{table['sweep']}{where}: shares of wins")
        lines = [_move_line(name, old.get(name), new.get(name)) for name in names[:_MOST_MOVES]]
        yield Table(["pick or seat", "base", "head", "verdict"], lines)
        if len(names) > _MOST_MOVES:
            yield Paragraph(f"The other {len(names) - _MOST_MOVES:,} moved less.", "faint")


def _shares(table: Matchup) -> dict[str, _Estimate]:
    shares = {f"seat {seat['seat']}": (seat["share"], seat["low"], seat["high"]) for seat in table["seats"]}
    for pick in table["picks"]:
        name = pick["pick"] + f" ({pick['side']})" * bool(pick["side"])
        shares[name] = pick["score"], pick["low"], pick["high"]
    return shares


def _distance(old: _Estimate | None, new: _Estimate | None) -> float:
    return abs(new[0] - old[0]) if old and new else 1


def _move_line(name: str, old: _Estimate | None, new: _Estimate | None) -> Line:
    """Word one move. It is `changed` only if the two intervals do not meet."""
    if not (old and new):
        verdict = Span("added" if new else "removed")
    elif new[1] > old[2] or new[2] < old[1]:
        verdict = Span("changed", "bad")
    else:
        verdict = Span("same") if old == new else Span("undecided", "unsure")
    return [name, *(wording.estimate(*side, True) if side else "" for side in (old, new)), verdict]
