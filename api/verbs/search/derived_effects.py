"""Says what steps do to the banded figures that are no mean of one cell: shares, and a matchup's scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from steelyard.core.members import Member, member_of
from steelyard.core.metrics import SHARE
from steelyard.experiments.changes.knobs import Knob
from steelyard.experiments.planning.matchup import rosters_in
from steelyard.experiments.planning.plan import Plan, SweepPlan
from steelyard.results.analysis.diff.breakdown_shares import ShareSheet
from steelyard.results.analysis.diff.changes import floats_or_none
from steelyard.results.analysis.diff.rows import CellPair, DiffRow
from steelyard.results.analysis.matchups.analysis import unplayable
from steelyard.results.analysis.matchups.scores import Scores, ScoreSheet
from steelyard.results.analysis.matchups.seating import Field
from steelyard.results.format.bands import FIELD, Band, with_members
from steelyard.results.runs.run import Run
from steelyard.results.stats.differences import CHANGES, judge_change
from steelyard.verbs.search.steps import Effects, KnobStep, Spot, most_flipped

FIELD_SCORE, SEAT_SHARE = "field score", "seat share"  # Rows give these as their `family`.
OUTCOMES = ("win", "draw", "winner")
_ROUNDING = 1e-12  # A smaller change in a share comes from the arithmetic alone.

Pairs = Sequence[tuple[KnobStep, CellPair]]


def share_family(family: str) -> str:
    """Return the name that rows give to the shares of a breakdown."""
    return f"{family} {SHARE}"


def bands_of(plan: Plan, sweep_plan: SweepPlan) -> list[Band]:
    return list(dict.fromkeys(band for cell in plan.cells_of(sweep_plan.sweep) for band in cell.bands))


def scores_picks(plan: Plan, sweep_plan: SweepPlan) -> bool:
    """Tell whether a sweep asks about its field as a whole, rather than about each cell."""
    seats = len(sweep_plan.sweep.matchup or ())
    return seats > 2 or (seats == 2 and any(band.stat == FIELD for band in bands_of(plan, sweep_plan)))


def has_derived_figures(plan: Plan) -> bool:
    return any(
        scores_picks(plan, sweep_plan) or any(band.stat == SHARE for band in bands_of(plan, sweep_plan))
        for sweep_plan in plan.sweep_plans
    )


class _Change(NamedTuple):
    """What one step did to all the members of one derived family."""

    step: KnobStep
    pair: CellPair
    family: str
    keys: Sequence[str]
    base: np.ndarray
    delta: Scores
    flipped: int


class DerivedEffects:
    """Reads one run of steps. `bases` gives, by sweep and place, the number of each unchanged cell in it."""

    def __init__(
        self,
        plan: Plan,
        knobs: Sequence[Knob],
        run: Run,
        bases: Mapping[str, Mapping[int, int]],
        pairs: Pairs,
        rows: Mapping[int | None, list[DiffRow]],
    ) -> None:
        self._plan, self._knobs, self._run, self._bases, self._rows = plan, knobs, run, bases, rows
        self._changes: list[_Change] = []
        self.worst_picks: dict[str, str] = {}  # By sweep, this is the score that is furthest from its band.
        for sweep_plan in plan.sweep_plans:
            if own := [(step, pair) for step, pair in pairs if step.spot.sweep == sweep_plan.sweep.name]:
                self._changes += self._of_shares(sweep_plan, own)
                self._changes += self._of_scores(sweep_plan, own) if scores_picks(plan, sweep_plan) else []

    def added_to(self, effects: Effects, alpha: float) -> Effects:
        """Return the effects with the derived rows among them. Those share the error `alpha`."""
        merged = {(step.spot, step.new): (step, list(rows)) for step, rows in effects}
        for change in self._changes:
            _, rows = merged.setdefault((change.step.spot, change.step.new), (change.step, []))
            rows += _rows(change, alpha / len(self._changes) / len(change.keys))
        return list(merged.values())

    def _of_shares(self, sweep_plan: SweepPlan, pairs: Pairs) -> Iterator[_Change]:
        sweep = self._run.manifest.sweep_of(pairs[0][1]["head_cell"] or 0)
        keys_of = defaultdict(list)
        for band in with_members([b for b in bands_of(self._plan, sweep_plan) if b.stat == SHARE], sweep):
            if band.metric in sweep.metrics and (member := member_of(band.metric, sweep.fields)):
                keys_of[member.family].append(member.key)
        for family, keys in keys_of.items():
            sheet = ShareSheet(self._run, sweep, family, keys)
            for step, pair in pairs:
                base, head = sheet.shares(pair["base_cell"] or 0), sheet.shares(pair["head_cell"] or 0)
                flips = most_flipped(self._rows[pair["head_cell"]], [family])
                yield _Change(step, pair, share_family(family), keys, base.value, head.minus(base), flips)

    def _of_scores(self, sweep_plan: SweepPlan, pairs: Pairs) -> Iterator[_Change]:
        name, sides, bases = sweep_plan.sweep.name, sweep_plan.sweep.matchup or (), self._bases
        sweep = self._run.manifest.sweep_of(pairs[0][1]["head_cell"] or 0)
        sheet = ScoreSheet(self._run, sweep.cells, sides)
        failed = {failure.cell for failure in self._run.manifest.failures}
        cell_bands, misses = [cell.bands for cell in self._plan.cells_of(sweep_plan.sweep)], {}
        for number, roster in enumerate(rosters_in(sides, sweep_plan.sweep_cells, sweep_plan.cells)):
            base = roster.renumbered([bases[name][place] for place in roster.played])
            if roster.gap or not failed.isdisjoint(base.played) or unplayable(sheet, base):
                continue
            picks = [f"{pick} ({side})" if side else pick for side, pick in roster.picks]
            scores, shares = sheet.field(base).value, sheet.seat_shares(base).value
            for pick, score, band in zip(picks, scores.tolist(), roster.bands(cell_bands)):
                if band and not band.accepted and (miss := _miss(score, band)) > 0:
                    misses[miss] = Member(FIELD_SCORE, pick).name
            pair = CellPair(sweep=name, labels=roster.labels, base_cell=base.played[0], head_cell=None)
            for step, heads in self._whole_steps(name, roster, pairs):
                head = roster.renumbered([heads.get(place, bases[name][place]) for place in roster.played])
                whole = step._replace(spot=Spot(name, len(sweep_plan.cells) + number, step.spot.knob))
                flips = sum(most_flipped(self._rows[cell], OUTCOMES) for cell in heads.values())
                of_picks, of_seats = sheet.changes(base, head)
                if picks:
                    yield _Change(whole, pair, FIELD_SCORE, picks, scores, of_picks, flips)
                yield _Change(whole, pair, SEAT_SHARE, sides, shares, of_seats, flips)
        if misses:
            self.worst_picks[name] = misses[max(misses)]

    def _whole_steps(
        self, sweep: str, roster: Field, pairs: Pairs
    ) -> Iterator[tuple[KnobStep, dict[int, int]]]:
        """Yield each step that was played alike in all the cells that its knob feeds, with those cells."""
        places = set(roster.played)
        alike: dict[tuple[str, float, float], list[tuple[KnobStep, CellPair]]] = defaultdict(list)
        for step, pair in pairs:
            if step.spot.cell in places:
                alike[step.spot.knob, step.old, step.new].append((step, pair))
        fed = {knob.name: sum((sweep, place) in knob.slots for place in places) for knob in self._knobs}
        for (knob, _, _), played in alike.items():
            if len(played) == fed[knob]:
                yield played[0][0], {step.spot.cell: pair["head_cell"] or 0 for step, pair in played}


def _miss(score: float, band: Band) -> float:
    return max(0 if band.low is None else band.low - score, 0 if band.high is None else score - band.high)


def _rows(change: _Change, alpha: float) -> Iterator[DiffRow]:
    lows, highs = change.delta.change_interval(alpha)
    verdicts = judge_change(lows, highs, _ROUNDING, not change.flipped).tolist()
    figures = change.base, change.base + change.delta.value, change.delta.value, lows, highs
    counts = {"n": change.delta.games, "planned_trials": change.delta.games, "flipped": change.flipped}
    common = {**change.pair, **counts, "dropped": 0, "paired": True, "rate": True, "margin": 0.0}
    for key, verdict, *numbers in zip(change.keys, verdicts, *map(floats_or_none, figures)):
        row = dict(zip(("base", "head", "delta", "low", "high"), numbers))
        named = {"metric": Member(change.family, key).name, "family": change.family, "key": key}
        if row["delta"] is not None:
            yield cast(DiffRow, common | row | named | {"verdict": CHANGES[verdict], "shape": None})
