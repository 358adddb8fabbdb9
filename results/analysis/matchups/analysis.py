"""The analysis of `matchup` sweeps, as plain data. Nothing here runs game code.

`matchups(run)` has an entry for each sweep and each setting of its other axes:

sweep, labels, sides
shared      whether both sides pick from one list, so that every pair is played in both seats
problem     why there is no analysis, in which case the lists below are empty; else ""
games       the fewest in any cell
banded      how many picks have a band
first_seat  {score, low, high, advantage}: the first side's score over all cells, and that less 1/2
picks       [{pick, side, score, low, high, win, draw, band, accepted, verdict, dominated_by, pick_rate,
            pick_rate_low, pick_rate_high}]: the score against the field, and the equilibrium
pairs       [{pick, opponent, score, low, high, win, draw}]
cycles      [[pick, ...]], each beating the next and the last the first, the most lopsided first
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from steelyard.core.errors import SteelyardError
from steelyard.results.analysis.matchups.roster import NO_CELL, Roster, rosters
from steelyard.results.analysis.matchups.scores import Scores, ScoreSheet
from steelyard.results.format.bands import Band
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.derived import kept
from steelyard.results.runs.run import Run
from steelyard.results.stats import metagame
from steelyard.results.stats.intervals import look_alpha
from steelyard.results.stats.verdicts import verdict_of

Data = Any
_MOST_CYCLES = 1000


def matchups(run: Run) -> list[Data]:
    if not any(sweep.matchup for sweep in run.manifest.sweeps):
        return []
    return kept(run, "matchups", _analyse_run)


def rosters_of(run: Run, sweep: SweepRecord) -> list[Roster]:
    labels = run.cells["labels"].slice(sweep.first, sweep.size).to_pylist()
    cells = dict(zip(sweep.cells, map(json.loads, labels)))
    return rosters(sweep.matchup, sweep.axes, cells) if sweep.matchup else []


def field_rows(roster: Roster, field: Scores, bands: Sequence[Band | None], alpha: float) -> list[Data]:
    """Each pick's score against the field, and its verdict."""
    lows, highs = field.interval(alpha)
    return [
        {
            "pick": name,
            "side": side,
            "score": score,
            "low": low,
            "high": high,
            "band": band and [band.low, band.high],
            "accepted": bool(band and band.accepted),
            "verdict": band and verdict_of(low, high, band.low, band.high),
        }
        for (side, name), score, low, high, band in zip(
            roster.picks, field.value.tolist(), lows.tolist(), highs.tolist(), bands
        )
    ]


def unplayable(sheet: ScoreSheet, roster: Roster) -> str:
    """Why the stored games give no scores."""
    if not sheet.games(roster.played):
        return "some pairs have no game with a `win`"
    return "" if sheet.bounded else "`win` must be true or false"


def pick_rate_moves(base: Run, head: Run) -> list[Data]:
    """How the equilibrium moved, for the matchups that both runs have. Picks line up by name.

    [{sweep, labels, pick, side, base, base_low, base_high, head, head_low, head_high, delta, verdict}].
    The verdict is `changed` only if the two intervals do not meet; else same, undecided, added or removed.
    """
    before, moves = {_name(table): table for table in matchups(base) if table["picks"]}, []
    for table in matchups(head):
        if table["picks"] and _name(table) in before:
            old, new = (
                {(p["side"], p["pick"]): p for p in t["picks"]} for t in (before[_name(table)], table)
            )
            for side, pick in new | old:
                named = {"sweep": table["sweep"], "labels": table["labels"], "pick": pick, "side": side}
                moves.append(named | _move(old.get((side, pick)), new.get((side, pick))))
    return moves


def _name(table: Data) -> str:
    return json.dumps([table["sweep"], table["labels"]], sort_keys=True)


def _move(old: Data | None, new: Data | None) -> Data:
    move: Data = {
        f"{name}{end}": pick and pick[f"pick_rate{end}"]
        for name, pick in (("base", old), ("head", new))
        for end in ("", "_low", "_high")
    }
    if not (old and new):
        return move | {"delta": None, "verdict": "added" if new else "removed"}
    delta = move["head"] - move["base"]
    apart = move["head_low"] > move["base_high"] or move["head_high"] < move["base_low"]
    return move | {"delta": delta, "verdict": "changed" if apart else "undecided" if delta else "same"}


def _analyse_run(run: Run) -> list[Data]:
    bands, tables = run.cells["bands"].to_pylist(), []
    for sweep in run.manifest.sweeps:
        for roster in rosters_of(run, sweep):
            sheet, problem = _read(run, roster)
            table: Data = {"sweep": sweep.name, "labels": roster.labels, "sides": list(roster.sides)}
            table |= {"shared": roster.shared, "problem": problem, "games": 0, "first_seat": None}
            table |= {"picks": [], "pairs": [], "cycles": [], "banded": sum(map(bool, roster.bands(bands)))}
            if sheet and not problem:
                alpha = look_alpha(run.manifest.confidence, len(sweep.looks))
                table |= _analyse(sheet, roster, roster.bands(bands), alpha)
            tables.append(table)
    return tables


def _read(run: Run, roster: Roster) -> tuple[ScoreSheet | None, str]:
    if run.status == "running":
        return None, "the run is still being played"
    if not {failure.cell for failure in run.manifest.failures}.isdisjoint(roster.played):
        return None, "some of its cells failed"
    if roster.gap:
        return None, roster.gap
    try:
        sheet = ScoreSheet(run, roster.played)
    except SteelyardError:
        if run.status == "complete":
            raise
        return None, "some of its games are lost"
    return sheet, unplayable(sheet, roster)


def _analyse(sheet: ScoreSheet, roster: Roster, bands: Sequence[Band | None], alpha: float) -> Data:
    pairs, draws = sheet.pairs(roster), sheet.draws(roster)
    met = ~np.eye(len(roster.first), dtype=bool) if roster.shared else np.ones(draws.shape, bool)
    views = [(roster.first, pairs, draws, met)]
    if not roster.shared:
        views.append((roster.second, pairs.opposed(), draws.T, met.T))
    picks = field_rows(roster, sheet.field(roster), bands, alpha)
    for pick, more in zip(
        picks, (each for view in views for each in _prospects(*view, roster.shared, alpha))
    ):
        pick |= {"win": pick["score"] - more["draw"] / 2} | more
    seat = sheet.seats(roster).average(roster.cells != NO_CELL, (0, 1))
    score, low, high = map(float, (seat.value, *seat.interval(alpha)))
    lows, highs = pairs.interval(alpha)
    columns = {
        "score": pairs.value,
        "low": lows,
        "high": highs,
        "win": pairs.value - draws / 2,
        "draw": draws,
    }
    return {
        "games": pairs.games,
        "first_seat": {"score": score, "low": low, "high": high, "advantage": score - 0.5},
        "picks": picks,
        "pairs": [
            {"pick": roster.first[i], "opponent": roster.second[j]}
            | {name: float(column[i, j]) for name, column in columns.items()}
            for i, j in np.argwhere(met).tolist()
        ],
        "cycles": _cycles(roster.first, pairs, alpha) if roster.shared else [],
    }


def _prospects(
    names: list[str], pairs: Scores, draws: np.ndarray, met: np.ndarray, shared: bool, alpha: float
) -> list[Data]:
    rates = metagame.equilibrium(pairs.value)
    resampled = metagame.resampled_equilibria(pairs.value, pairs.errors, pairs.games, shared)
    lows, highs = np.quantile(resampled, [alpha / 2, 1 - alpha / 2], axis=0, method="weibull")
    better = metagame.dominators(pairs.value, pairs.errors, pairs.games, alpha)
    return [
        {
            "draw": float(draws[i, met[i]].mean()),
            "dominated_by": [names[j] for j in better[i]],
            "pick_rate": round(float(rates[i]), 9),
            "pick_rate_low": round(float(min(lows[i], rates[i])), 9),
            "pick_rate_high": round(float(max(highs[i], rates[i])), 9),
        }
        for i in range(len(names))
    ]


def _cycles(names: list[str], pairs: Scores, alpha: float) -> list[list[str]]:
    lows, _ = pairs.interval(alpha / (len(names) * (len(names) - 1) / 2))

    def weakest_link(ring: tuple[int, ...]) -> float:
        return min(pairs.value[a, b] for a, b in zip(ring, ring[1:] + ring[:1]))

    rings = sorted(metagame.cycles(lows > 0.5), key=weakest_link, reverse=True)
    return [[names[i] for i in ring] for ring in rings[:_MOST_CYCLES]]
