"""Analyses the `matchup` sweeps of a run, as plain data. Nothing here runs game code."""

from collections.abc import Sequence

import numpy as np

from steelyard.core.errors import SteelyardError
from steelyard.results.analysis.diff.matching import matching_key
from steelyard.results.analysis.matchups.roster import Roster
from steelyard.results.analysis.matchups.rows import (
    FieldScore,
    FirstSeat,
    Matchup,
    PairRow,
    PickRateMove,
    PickRow,
    SeatShare,
)
from steelyard.results.analysis.matchups.scores import Scores, ScoreSheet
from steelyard.results.analysis.matchups.seating import Field, Seating, find_fields
from steelyard.results.format.bands import Band
from steelyard.results.format.looks import at_a_look
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.derived import cached_json
from steelyard.results.runs.run import Run
from steelyard.results.stats import metagame
from steelyard.results.stats.intervals import look_alpha
from steelyard.results.stats.verdicts import verdict_of

_CACHE_VERSION = 3
_MOST_CYCLES = 1000


def matchups(run: Run) -> list[Matchup]:
    """Return an analysis of each matchup sweep, at each combination of its other axes."""
    if not any(sweep.matchup for sweep in run.manifest.sweeps):
        return []
    return cached_json(run, "matchups", _CACHE_VERSION, _analyse_run)


def rosters_of(run: Run, sweep: SweepRecord) -> list[Field]:
    if not sweep.matchup:
        return []
    return find_fields(sweep.matchup, sweep.axes, {cell: run.cell_labels[cell] for cell in sweep.cells})


def field_rows(roster: Field, field: Scores, bands: Sequence[Band | None], alpha: float) -> list[FieldScore]:
    """Return each pick's score against the field, with its verdict."""
    lows, highs = field.interval(alpha)
    return [
        FieldScore(
            pick=name,
            side=side,
            score=score,
            low=low,
            high=high,
            band=[band.low, band.high] if band else None,
            accepted=bool(band and band.accepted),
            verdict=verdict_of(low, high, band.low, band.high) if band else None,
        )
        for (side, name), score, low, high, band in zip(
            roster.picks, field.value.tolist(), lows.tolist(), highs.tolist(), bands
        )
    ]


def unplayable(sheet: ScoreSheet, roster: Field) -> str:
    """Say why the stored games give no scores, or return "" if they do."""
    if not (sheet.fault or sheet.games(roster.played)):
        return "some pairs have no game with a `win`"
    return sheet.fault


def pick_rate_moves(base: Run, head: Run) -> list[PickRateMove]:
    """Say how the equilibrium moved in each matchup that both runs have. Picks are lined up by name."""
    if not matchups(head):
        return []
    key = matching_key(base, head)
    before = {key(each["sweep"], each["labels"]): each for each in matchups(base) if each["pairs"]}
    moves = []
    for matchup in matchups(head):
        if matchup["pairs"] and (earlier := before.get(key(matchup["sweep"], matchup["labels"]))):
            old, new = _picks_by_name(earlier), _picks_by_name(matchup)
            moves += [_move(matchup, name, old.get(name), new.get(name)) for name in new | old]
    return moves


def _picks_by_name(matchup: Matchup) -> dict[tuple[str | None, str], PickRow]:
    return {(pick["side"], pick["pick"]): pick for pick in matchup["picks"]}


def _pick_rate(pick: PickRow) -> tuple[float, float, float]:
    return pick["pick_rate"] or 0.0, pick["pick_rate_low"] or 0.0, pick["pick_rate_high"] or 0.0


def _move(
    matchup: Matchup, name: tuple[str | None, str], old: PickRow | None, new: PickRow | None
) -> PickRateMove:
    side, pick = name
    delta = None
    verdict = "added" if new else "removed"
    if old and new:
        (before, old_low, old_high), (after, new_low, new_high) = _pick_rate(old), _pick_rate(new)
        delta = after - before
        apart = new_low > old_high or new_high < old_low
        verdict = "changed" if apart else "undecided" if delta else "same"
    return PickRateMove(
        sweep=matchup["sweep"],
        labels=matchup["labels"],
        pick=pick,
        side=side,
        base=old["pick_rate"] if old else None,
        base_low=old["pick_rate_low"] if old else None,
        base_high=old["pick_rate_high"] if old else None,
        head=new["pick_rate"] if new else None,
        head_low=new["pick_rate_low"] if new else None,
        head_high=new["pick_rate_high"] if new else None,
        delta=delta,
        verdict=verdict,
    )


def _analyse_run(run: Run) -> list[Matchup]:
    return [
        _analyse(run, sweep, roster) for sweep in run.manifest.sweeps for roster in rosters_of(run, sweep)
    ]


def _analyse(run: Run, sweep: SweepRecord, roster: Field) -> Matchup:
    sheet, problem = _read(run, roster)
    bands = roster.bands(run.cell_bands)
    matchup = Matchup(
        sweep=sweep.name,
        labels=roster.labels,
        sides=list(roster.sides),
        shared=roster.shared,
        sampled=isinstance(roster, Seating) and roster.unplayed > 0,
        problem=problem,
        games=0,
        first_seat=None,
        seats=[],
        picks=[],
        pairs=[],
        cycles=[],
        banded=sum(map(bool, bands)),
    )
    if problem or not sheet:
        return matchup
    alpha = look_alpha(run.manifest.confidence, len(sweep.looks))
    field = field_rows(roster, sheet.field(roster), bands, alpha)
    matchup["games"] = sheet.games(roster.played)
    matchup["seats"] = _seat_rows(sheet, roster, alpha)
    if isinstance(roster, Seating):
        matchup["picks"] = _seated_pick_rows(field, sheet.draws_by_pick(roster), len(roster.sides))
        return matchup
    pairs, draws = sheet.pairs(roster), sheet.draws(roster)
    first_picks = len(roster.first)
    matchup["first_seat"] = _first_seat(matchup["seats"][0])
    matchup["pairs"] = _pair_rows(roster, pairs, draws, alpha)
    matchup["picks"] = _pick_rows(field[:first_picks], pairs, draws, roster.shared, alpha)
    if roster.shared:
        matchup["cycles"] = _cycles(roster.first, pairs, alpha)
    else:
        matchup["picks"] += _pick_rows(field[first_picks:], pairs.opposed(), draws.T, roster.shared, alpha)
    return matchup


def _read(run: Run, roster: Field) -> tuple[ScoreSheet | None, str]:
    """Add up the roster's games, or say why they give no scores."""
    if run.status == "running":
        return None, "the run is still being played"
    if not {failure.cell for failure in run.manifest.failures}.isdisjoint(roster.played):
        return None, "some of its cells failed"
    if not at_a_look(run.manifest)[roster.played].all():
        return None, "some of its cells have games left to play"
    if roster.gap:
        return None, roster.gap
    try:
        sheet = ScoreSheet(run, roster.played, roster.sides)
    except SteelyardError:
        if run.status == "complete":
            raise
        return None, "some of its games are lost"
    return sheet, unplayable(sheet, roster)


def _meetings(pairs: Scores, shared: bool) -> np.ndarray:
    """Mark each [pick, opponent] that counts, which is all of them but a pick against itself."""
    return ~np.eye(len(pairs.value), dtype=bool) if shared else np.ones(pairs.value.shape, bool)


def _seat_rows(sheet: ScoreSheet, roster: Field, alpha: float) -> list[SeatShare]:
    shares, seats = sheet.seat_shares(roster), len(roster.sides)
    lows, highs = shares.interval(alpha)
    least, most = shares.interval(alpha / (seats if seats > 2 else 1))  # Two seats make one comparison.
    uneven = (least > 1 / seats) | (most < 1 / seats)
    return [
        SeatShare(seat=seat, share=share, low=low, high=high, uneven=is_uneven)
        for seat, share, low, high, is_uneven in zip(
            roster.sides, shares.value.tolist(), lows.tolist(), highs.tolist(), uneven.tolist()
        )
    ]


def _first_seat(seat: SeatShare) -> FirstSeat:
    return FirstSeat(score=seat["share"], low=seat["low"], high=seat["high"], advantage=seat["share"] - 0.5)


def _seated_pick_rows(field: Sequence[FieldScore], draws: np.ndarray, seats: int) -> list[PickRow]:
    """Add its draws to each pick of a matchup of three or more seats, which has no equilibrium."""
    return [
        PickRow(
            **pick,
            win=pick["score"] - drawn / seats,
            draw=drawn,
            dominated_by=[],
            pick_rate=None,
            pick_rate_low=None,
            pick_rate_high=None,
        )
        for pick, drawn in zip(field, draws.tolist())
    ]


def _pair_rows(roster: Roster, pairs: Scores, draws: np.ndarray, alpha: float) -> list[PairRow]:
    lows, highs = pairs.interval(alpha)
    return [
        PairRow(
            pick=roster.first[i],
            opponent=roster.second[j],
            score=float(pairs.value[i, j]),
            low=float(lows[i, j]),
            high=float(highs[i, j]),
            win=float(pairs.value[i, j] - draws[i, j] / 2),
            draw=float(draws[i, j]),
        )
        for i, j in np.argwhere(_meetings(pairs, roster.shared)).tolist()
    ]


def _pick_rows(
    field: Sequence[FieldScore], pairs: Scores, draws: np.ndarray, shared: bool, alpha: float
) -> list[PickRow]:
    """Add to each pick of one side its draws, the picks that dominate it and its share of the equilibrium."""
    rates = metagame.equilibrium(pairs.value)
    resampled = metagame.resampled_equilibria(pairs.value, pairs.errors, pairs.games, shared)
    lows, highs = np.quantile(resampled, [alpha / 2, 1 - alpha / 2], axis=0, method="weibull")
    better = metagame.dominators(pairs.value, pairs.errors, pairs.games, alpha)
    drawn = [float(shares[met].mean()) for shares, met in zip(draws, _meetings(pairs, shared))]
    return [
        PickRow(
            **pick,
            win=pick["score"] - drawn[i] / 2,
            draw=drawn[i],
            dominated_by=[field[j]["pick"] for j in better[i]],
            pick_rate=round(float(rates[i]), 9),
            pick_rate_low=round(float(min(lows[i], rates[i])), 9),
            pick_rate_high=round(float(max(highs[i], rates[i])), 9),
        )
        for i, pick in enumerate(field)
    ]


def _cycles(names: list[str], pairs: Scores, alpha: float) -> list[list[str]]:
    """Find the rings of picks in which each surely beats the next, the most lopsided first."""
    lows, _ = pairs.interval(alpha / (len(names) * (len(names) - 1) / 2))

    def weakest_link(ring: tuple[int, ...]) -> float:
        return min(pairs.value[a, b] for a, b in zip(ring, ring[1:] + ring[:1]))

    rings = sorted(metagame.cycles(lows > 0.5), key=weakest_link, reverse=True)
    return [[names[i] for i in ring] for ring in rings[:_MOST_CYCLES]]
