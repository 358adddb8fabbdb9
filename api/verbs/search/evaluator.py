"""Judges the candidates of a tuning search against every band, with as few games as will do.

A cell is played once for each setting of the knobs that feed it, however many candidates share that setting.
Play goes by levels: a few games first, and more only where a verdict is still open.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from steelyard.experiments.changes.knobs import Knob, Number, Params, with_value
from steelyard.experiments.experiment import Variant
from steelyard.experiments.planning.matchup import rosters_in
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.results.analysis.matchups.analysis import field_rows, unplayable
from steelyard.results.analysis.matchups.roster import NO_CELL, Roster
from steelyard.results.analysis.matchups.scores import ScoreSheet
from steelyard.results.format.bands import FIELD, Band
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha
from steelyard.verbs.gates import require_complete
from steelyard.verbs.search.variants import Variants

Candidate = tuple[Number, ...]  # a value for each knob
_FEWEST_GAMES = 250
_MOST_EXTRA_GAMES = 8_000_000  # in one run, where its cells get more than the spec gives them
_UNKNOWN_MISS = 1000.0


class Demand(NamedTuple):
    """One band, on one cell or on one pick of a matchup."""

    sweep: str
    labels: dict[str, Any]
    band: Band
    rate: bool


class Reading(NamedTuple):
    value: float | None
    low: float | None
    high: float | None
    n: int
    verdict: str


@dataclass(frozen=True, eq=False)
class Group:
    """Cells that are played together: one with bands, or all those of a matchup."""

    sweep_plan: SweepPlan
    cells: list[int]  # places in the sweep
    demands: list[Demand]
    knobs: list[int]  # the places of those that feed it
    roster: Roster | None = None
    picks: Sequence[int] = ()  # the roster's, one for each demand


Setting = tuple[Group, Candidate]  # with the values of the group's own knobs
_FAILED = Reading(None, None, None, 0, "failed")


class Evaluator:
    def __init__(self, variants: Variants, knobs: Sequence[Knob]) -> None:
        self._variants, self.knobs = variants, knobs
        self.groups = [
            group for sweep_plan in variants.plan.sweep_plans for group in self._groups(sweep_plan)
        ]
        self.demands = [demand for group in self.groups for demand in group.demands]
        most = max(sweep_plan.sweep.trials for sweep_plan in variants.plan.sweep_plans)
        self._shares = [s for s in (1 / 512, 1 / 64, 1 / 8) if most * s >= _FEWEST_GAMES] + [1, 4, 16]
        self.full, self.extra = self._shares.index(1), len(self._shares) - 1  # levels
        self.tried: dict[Candidate, None] = {}  # those that the models accept
        self.refuted: set[Candidate] = set()  # by fresh seeds
        self.failed_run: Run | None = None
        self._impossible: set[Candidate] = set()
        self._played: dict[Setting, tuple[int, list[Reading]]] = {}

    def add(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Take a first look at each, and give those that are possible."""
        wanted = list(dict.fromkeys(candidates))
        new = [c for c in wanted if c not in self.tried and c not in self._impossible]
        self._impossible |= self._refused(new)
        new = [c for c in new if c not in self._impossible]
        self._play([s for c in new for s in self._settings(c) if s not in self._played], 0)
        self.tried |= dict.fromkeys(new)
        return [c for c in wanted if c in self.tried]

    def settle(self, candidates: Sequence[Candidate], level: int) -> None:
        """Play on until each is inside, outside, or has had the games of `level`."""
        for step in range(1, level + 1):
            self._play([s for c in candidates for s in self._open(c, step)], step)

    def settle_shared(self, candidate: Candidate) -> None:
        """Decide each band of a candidate, whatever the others say: many candidates will share its cells."""
        for step in range(1, self.extra + 1):
            self._play([s for s in self._settings(candidate) if self._wants(s, step)], step)

    def is_open(self, candidate: Candidate) -> bool:
        return bool(self._open(candidate, self.full))

    def readings(self, candidate: Candidate) -> list[Reading]:
        """One for each demand."""
        return [reading for setting in self._settings(candidate) for reading in self._played[setting][1]]

    def verdict(self, candidate: Candidate) -> str:
        if candidate not in self.tried:
            return "impossible"
        verdict = overall(self.readings(candidate))
        return "unconfirmed" if verdict == "inside" and candidate in self.refuted else verdict

    def miss(self, candidate: Candidate) -> float:
        """How far outside the bands it is. Once its games are spent, the whole interval has to be inside."""
        total = 1e-9 * (candidate in self.refuted)
        for setting in self._settings(candidate):
            level, readings = self._played[setting]
            for demand, reading in zip(setting[0].demands, readings):
                spent = level >= self.full and reading.verdict == "undecided"
                total += _miss(demand, reading.value, reading.value)
                total += 1e-9 + _miss(demand, reading.low, reading.high) / 10 if spent else 0
        return total

    def read_confirmation(self, run: Run) -> list[Reading]:
        """From a run of the whole experiment."""
        cells = [
            (group, [group.sweep_plan.sweep.first + cell for cell in group.cells]) for group in self.groups
        ]
        return [reading for readings in _read(run, cells) for reading in readings]

    def _groups(self, sweep_plan: SweepPlan) -> Iterator[Group]:
        sweep = sweep_plan.sweep
        planned = self._variants.plan.cells_of(sweep)

        def feeding(cells: list[int]) -> list[int]:
            return [i for i, k in enumerate(self.knobs) if any((sweep.name, c) in k.slots for c in cells)]

        for place, cell in enumerate(planned):
            held = [b for b in cell.bands if b.stat != FIELD and not b.accepted]
            demands = [
                Demand(sweep.name, cell.labels, b, sweep.metrics.get(b.metric) == "bool") for b in held
            ]
            if demands:
                yield Group(sweep_plan, [place], demands, feeding([place]))
        bands = [json.dumps(cell.bands) for cell in planned]
        for roster in (
            rosters_in(sweep.matchup, sweep_plan.sweep_cells, sweep_plan.cells) if sweep.matchup else ()
        ):
            picks = {
                i: Demand(sweep.name, roster.labels | {side or "pick": name}, band, True)
                for i, ((side, name), band) in enumerate(zip(roster.picks, roster.bands(bands)))
                if band and not band.accepted
            }
            if picks:
                yield Group(
                    sweep_plan, roster.played, [*picks.values()], feeding(roster.played), roster, [*picks]
                )

    def _settings(self, candidate: Candidate) -> list[Setting]:
        return [(group, tuple(candidate[i] for i in group.knobs)) for group in self.groups]

    def _open(self, candidate: Candidate, level: int) -> list[Setting]:
        if self.verdict(candidate) != "undecided":
            return []
        return [setting for setting in self._settings(candidate) if self._wants(setting, level)]

    def _wants(self, setting: Setting, level: int) -> bool:
        reached, readings = self._played[setting]
        return reached < level and overall(readings) == "undecided"

    def _altered(
        self, sweep_plan: SweepPlan, cell: int, values: Iterable[tuple[int, Number]]
    ) -> tuple[str, Params]:
        params, moved = sweep_plan.cells[cell].params, []
        for i, value in values:
            if slots := self.knobs[i].slots.get((sweep_plan.sweep.name, cell)):
                params = with_value(sweep_plan, params, slots, value)
                moved.append(f"{self.knobs[i].name} = {value}")
        return ", ".join(moved), params

    def _refused(self, candidates: Sequence[Candidate]) -> set[Candidate]:
        """Cells without a band count too, since the answer must leave the whole spec playable."""
        found: set[Candidate] = set()
        for name, sweep_plan in self._variants.sweep_plans.items():
            askers: dict[tuple[int, tuple[tuple[int, Number], ...]], list[Candidate]] = defaultdict(list)
            for cell in range(len(sweep_plan.cells) if sweep_plan.info.checked else 0):
                feeding = [i for i, knob in enumerate(self.knobs) if (name, cell) in knob.slots]
                for candidate in candidates if feeding else ():
                    askers[cell, tuple((i, candidate[i]) for i in feeding)].append(candidate)
            refused = self._variants.refused(
                sweep_plan, [self._altered(sweep_plan, *key)[1] for key in askers]
            )
            found.update(c for place, group in enumerate(askers.values()) if place in refused for c in group)
        return found

    def _play(self, settings: Sequence[Setting], level: int) -> None:
        cells: dict[str, list[Variant]] = defaultdict(list)
        numbers: dict[tuple[str, int, str], int] = {}
        places: dict[Setting, list[int]] = {setting: [] for setting in settings}
        for (group, values), mine in places.items():
            sweep = group.sweep_plan.sweep
            for cell in group.cells:
                change, params = self._altered(group.sweep_plan, cell, zip(group.knobs, values))
                if (key := (sweep.name, cell, change)) not in numbers:
                    numbers[key] = len(cells[sweep.name])
                    planned = self._variants.plan.cells[sweep.first + cell]
                    cells[sweep.name].append(
                        Variant(planned.labels | {"change": change}, params, planned.bands)
                    )
                mine.append(numbers[key])
        if not cells:
            return
        manifest = self._variants.plan.manifest
        run = self._variants.play(
            cells,
            {
                sweep.name: _games(sweep.trials, self._shares[level], len(numbers))
                for sweep in manifest.sweeps
            },
            "tune",
            name=f"{manifest.name} search",
            confidence=1 - look_alpha(manifest.confidence, len(self._shares)),
        )
        if run.manifest.stopped or (len(run.manifest.failures) == run.manifest.size and not self._played):
            require_complete(run)
        self.failed_run = run if run.manifest.failures else self.failed_run
        first = {sweep.name: sweep.first for sweep in run.manifest.sweeps}
        played = [
            (g, [first[g.sweep_plan.sweep.name] + cell for cell in mine]) for (g, _), mine in places.items()
        ]
        self._played |= {setting: (level, readings) for setting, readings in zip(places, _read(run, played))}


def overall(readings: Iterable[Reading]) -> str:
    verdicts = {reading.verdict for reading in readings}
    if verdicts & {"below", "above", "failed"}:
        return "failed" if "failed" in verdicts else "outside"
    return "undecided" if "undecided" in verdicts else "inside"


def _games(trials: int, share: float, cells: int) -> int:
    return max(min(trials, _FEWEST_GAMES), min(int(trials * share), max(trials, _MOST_EXTRA_GAMES // cells)))


def _miss(demand: Demand, low: float | None, high: float | None) -> float:
    """In widths of the band. A band with one end goes by that end's size."""
    least, most = demand.band.low, demand.band.high
    if (low is None and least is not None) or (high is None and most is not None):
        return _UNKNOWN_MISS
    under = least - low if least is not None and low is not None else 0
    over = high - most if most is not None and high is not None else 0
    width = most - least if least is not None and most is not None else 0
    return min((max(under, 0) + max(over, 0)) / (width or abs(least or most or 1)), _UNKNOWN_MISS)


def _read(run: Run, played: Sequence[tuple[Group, list[int]]]) -> Iterator[list[Reading]]:
    """Each group comes with its cells' numbers in the run."""
    rows = {(row["cell"], row["metric"], row["stat"]): row for row in run.measures.to_pylist()}
    failed = {failure.cell for failure in run.manifest.failures}
    sheet = ScoreSheet(run, [cell for group, cells in played if group.roster for cell in cells])
    for group, cells in played:
        if not failed.isdisjoint(cells):
            yield [_FAILED] * len(group.demands)
        elif group.roster:
            alpha = look_alpha(run.manifest.confidence, len(run.manifest.sweep_of(cells[0]).looks))
            table = np.full(group.roster.cells.shape, NO_CELL)
            table[group.roster.cells != NO_CELL] = cells
            yield _read_field(sheet, replace(group.roster, cells=table), group, alpha)
        else:
            found = (rows.get((cells[0], d.band.metric, d.band.stat)) for d in group.demands)
            yield [Reading(*(row[name] for name in Reading._fields)) if row else _FAILED for row in found]


def _read_field(sheet: ScoreSheet, roster: Roster, group: Group, alpha: float) -> list[Reading]:
    if unplayable(sheet, roster):
        return [_FAILED] * len(group.demands)
    bands, field = {i: demand.band for i, demand in zip(group.picks, group.demands)}, sheet.field(roster)
    rows = field_rows(roster, field, [bands.get(i) for i in range(len(roster.picks))], alpha)
    return [Reading(r["score"], r["low"], r["high"], field.games, r["verdict"]) for r in rows if r["band"]]
