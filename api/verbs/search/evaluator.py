"""Measures the candidates of a search against every target, with as few games as will do.

A group of cells is played once for each set of values of the knobs that feed it, however many candidates
share those values. Play goes by levels: a few games first, and more only where a verdict is still open.
A few games say nothing of a mean with rare large values, so a sweep that has one starts with many.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from steelyard.core.members import EVERY, Member, split_name
from steelyard.core.metrics import SHARE
from steelyard.experiments.changes.knobs import Knob, Number, Params, with_value
from steelyard.experiments.experiment import Variant
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.results.analysis.diff.moments import leans
from steelyard.results.analysis.tuning import BandReading
from steelyard.results.format.bands import Band, with_members
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.run import Run
from steelyard.results.stats.intervals import look_alpha
from steelyard.results.stats.means import GAMES_TO_TRUST_A_MEAN
from steelyard.verbs.gates import require_complete
from steelyard.verbs.search.objective import Candidate, Readings, overall
from steelyard.verbs.search.readings import read_groups
from steelyard.verbs.search.target_groups import TargetGroup, find_groups, knobs_feeding
from steelyard.verbs.search.variants import Variants

_FEWEST_GAMES = 250
_MOST_EXTRA_GAMES = 8_000_000  # This limits a run whose cells get more games than the spec gives them.
_TIE_BREAK = 1e-9  # This ranks a doubtful candidate behind one that misses nothing.

_KnobValues = tuple[tuple[int, Number], ...]  # Each pair is a knob's place and its value.


class _Setting(NamedTuple):
    """A group of targets with a value for each knob that feeds it. Candidates share their equal settings."""

    group: TargetGroup
    values: tuple[Number, ...]


class _Measurement(NamedTuple):
    """The highest level at which a setting was played, and what its targets read there."""

    level: int
    readings: list[BandReading]  # Each is of its target's worst metric.
    by_metric: list[Readings]


class Evaluator:
    """Plays candidates and remembers what they read.

    The level `full` has the spec's number of trials, and the last level, `extra`, has many more.
    """

    def __init__(self, variants: Variants, knobs: Sequence[Knob]) -> None:
        self._variants = variants
        self.knobs = knobs
        self.groups = find_groups(variants.plan, knobs)
        self.targets = [target for group in self.groups for target in group.targets]
        self.knobs_of = [frozenset(group.knobs) for group in self.groups for _ in group.targets]
        most = max(sweep.trials for sweep in variants.plan.manifest.sweeps)
        early_shares = [share for share in (1 / 512, 1 / 64, 1 / 8) if most * share >= _FEWEST_GAMES]
        self._shares = [*early_shares, 1, 4, 16]  # Each level plays this share of the spec's trials.
        self.full = len(early_shares)
        self.extra = len(self._shares) - 1
        self.tried: dict[Candidate, None] = {}  # This ordered set holds only those that the models accept.
        self.refuted: set[Candidate] = set()  # These seemed inside, but were not on fresh seeds.
        self.failed_run: Run | None = None
        self._impossible: set[Candidate] = set()
        self._with_rare_values: set[str] = set()  # These are the names of sweeps.
        self._played: dict[_Setting, _Measurement] = {}
        self._usual: set[tuple[str, str]] = set()  # These are the metrics of the first run, with their sweep.

    def add(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Take a first look at each candidate, and return those that are possible."""
        wanted = list(dict.fromkeys(candidates))
        new = [c for c in wanted if c not in self.tried and c not in self._impossible]
        self._impossible |= self._refused(new)
        new = [c for c in new if c not in self._impossible]
        if new and self.full and not self._played:
            self._find_rare_values([*self._settings(new[0]), *self._settings(new[-1])])
        if new and not self._played and any(_has_many(target.band) for target in self.targets):
            self._play(self._settings(new[0]), 0)  # Alone, it shows the usual members.
        self._play([setting for c in new for setting in self._settings(c) if setting not in self._played], 0)
        self.tried |= dict.fromkeys(new)
        return [c for c in wanted if c in self.tried]

    def settle(self, candidates: Sequence[Candidate], last_level: int) -> None:
        """Play on until each candidate is inside, is outside, or has had the games of `last_level`."""
        for level in range(1, last_level + 1):
            self._play([setting for c in candidates for setting in self._open_settings(c, level)], level)

    def settle_shared(self, candidate: Candidate) -> None:
        """Decide each band of a candidate, whatever the others say: many candidates will share its cells."""
        for level in range(1, self.extra + 1):
            self._play(
                [setting for setting in self._settings(candidate) if self._needs(setting, level)], level
            )

    def measure(self, candidates: Sequence[Candidate], level: int) -> None:
        """Give each candidate the games of a level, also where its verdicts need none."""
        settings = dict.fromkeys(setting for c in candidates for setting in self._settings(c))
        self._play([setting for setting in settings if self._played[setting].level < level], level)

    def is_open(self, candidate: Candidate) -> bool:
        """Tell whether a candidate is undecided, and has not yet had the spec's number of trials."""
        return bool(self._open_settings(candidate, self.full))

    def readings(self, candidate: Candidate) -> list[BandReading]:
        """Return a candidate's latest reading of each target."""
        return [
            reading for setting in self._settings(candidate) for reading in self._played[setting].readings
        ]

    def figures(self, candidate: Candidate) -> dict[tuple[int, str], BandReading]:
        """Return a candidate's latest reading of all that the bands judge, by target's place and metric."""
        each = (own for setting in self._settings(candidate) for own in self._played[setting].by_metric)
        return {(place, metric): own[metric] for place, own in enumerate(each) for metric in own}

    def verdict(self, candidate: Candidate) -> str:
        if candidate not in self.tried:
            return "impossible"
        verdict = overall(self.readings(candidate))
        return "unconfirmed" if verdict == "inside" and candidate in self.refuted else verdict

    def miss(self, candidate: Candidate) -> float:
        """Return how far outside the bands a candidate is. Once its games are spent, the intervals count."""
        total = _TIE_BREAK if candidate in self.refuted else 0.0
        for setting in self._settings(candidate):
            level, _, by_metric = self._played[setting]
            for target, readings in zip(setting.group.targets, by_metric):
                for reading in readings.values():
                    is_doubtful = level >= self.full and reading["verdict"] == "undecided"
                    total += target.miss_of(reading, is_doubtful) + _TIE_BREAK * is_doubtful
        return total

    def read_confirmation(self, run: Run) -> list[tuple[str, BandReading]]:
        """Read each target's worst metric, with its name, from an ordinary run of the whole experiment."""
        played = [
            (group, [group.sweep_plan.sweep.first + cell for cell in group.cells]) for group in self.groups
        ]
        found = [readings for each in read_groups(run, played) for readings in each]
        metrics = [target.worst(readings) for target, readings in zip(self.targets, found)]
        return [(metric, readings[metric]) for metric, readings in zip(metrics, found)]

    def _settings(self, candidate: Candidate) -> list[_Setting]:
        return [_Setting(group, tuple(candidate[knob] for knob in group.knobs)) for group in self.groups]

    def _open_settings(self, candidate: Candidate, level: int) -> list[_Setting]:
        if self.verdict(candidate) != "undecided":
            return []
        return [setting for setting in self._settings(candidate) if self._needs(setting, level)]

    def _needs(self, setting: _Setting, level: int) -> bool:
        latest = self._played[setting]
        return latest.level < level and overall(latest.readings) == "undecided"

    def _altered(self, sweep_plan: SweepPlan, cell: int, values: _KnobValues) -> tuple[str, Params]:
        """Return a label for the knobs' values in one cell, and the cell's parameters with those values."""
        params = sweep_plan.cells[cell].params
        moves = []
        for place, value in values:
            knob = self.knobs[place]
            if slots := knob.slots.get((sweep_plan.sweep.name, cell)):
                params = with_value(sweep_plan, params, slots, value)
                moves.append(f"{knob.name} = {value}")
        return ", ".join(moves), params

    def _refused(self, candidates: Sequence[Candidate]) -> set[Candidate]:
        """Return the candidates that a model's `check` refuses.

        Cells without a band count too, since the answer must leave the whole spec playable.
        """
        found: set[Candidate] = set()
        for name, sweep_plan in self._variants.sweep_plans.items():
            if not sweep_plan.info.checked:
                continue
            sharers: dict[tuple[int, _KnobValues], list[Candidate]] = defaultdict(list)
            for cell in range(len(sweep_plan.cells)):
                if feeding := knobs_feeding(self.knobs, name, [cell]):
                    for candidate in candidates:
                        sharers[cell, tuple((knob, candidate[knob]) for knob in feeding)].append(candidate)
            altered = [self._altered(sweep_plan, cell, values)[1] for cell, values in sharers]
            refused = self._variants.refused(sweep_plan, altered)
            for place, sharing in enumerate(sharers.values()):
                if place in refused:
                    found.update(sharing)
        return found

    def _find_rare_values(self, settings: Sequence[_Setting]) -> None:
        """Play a few settings at length, and note the sweeps in which rare values pull on a banded mean."""
        of_means = [
            setting for setting in settings if any(target.is_mean for target in setting.group.targets)
        ]
        if not of_means:
            return
        manifest = self._variants.plan.manifest
        trials = {sweep.name: min(sweep.trials, GAMES_TO_TRUST_A_MEAN) for sweep in manifest.sweeps}
        run = self._variants.play(self._lay_out(of_means)[0], trials, "tune", name=f"{manifest.name} search")
        if run.manifest.stopped:
            require_complete(run)
        for sweep in run.manifest.sweeps:
            bands = [t.band for t in self.targets if t.is_mean and t.sweep == sweep.name]
            # Any member of a breakdown can pull on a share.
            bands += [_on_every_member(band) for band in bands if band.stat == SHARE]
            metrics = list({band.metric for band in with_members(bands, sweep)})
            if np.any(leans(run, np.array(sweep.cells), metrics)):
                self._with_rare_values.add(sweep.name)

    def _play(self, settings: Sequence[_Setting], level: int) -> None:
        """Play all the settings in one run, and keep their readings."""
        if not settings:
            return
        variants, places = self._lay_out(settings)
        run = self._run(variants, level)
        first = {sweep.name: sweep.first for sweep in run.manifest.sweeps}
        played = [
            (setting.group, [first[setting.group.sweep_plan.sweep.name] + place for place in mine])
            for setting, mine in places.items()
        ]
        if not self._played:
            self._usual = {(sweep.name, metric) for sweep in run.manifest.sweeps for metric in sweep.metrics}
        for setting, found in zip(places, read_groups(run, played, self._usual)):
            worst = [own[target.worst(own)] for target, own in zip(setting.group.targets, found)]
            self._played[setting] = _Measurement(level, worst, found)

    def _lay_out(
        self, settings: Sequence[_Setting]
    ) -> tuple[dict[str, list[Variant]], dict[_Setting, list[int]]]:
        """Return the distinct cells to play in each sweep, and the places of each setting's cells in them."""
        variants: dict[str, list[Variant]] = defaultdict(list)
        place_of: dict[tuple[str, int, str], int] = {}
        places: dict[_Setting, list[int]] = {setting: [] for setting in settings}
        for (group, values), mine in places.items():
            sweep = group.sweep_plan.sweep
            for cell in group.cells:
                change, params = self._altered(group.sweep_plan, cell, tuple(zip(group.knobs, values)))
                key = (sweep.name, cell, change)
                if key not in place_of:
                    place_of[key] = len(variants[sweep.name])
                    planned = self._variants.plan.cells[sweep.first + cell]
                    labels = planned.labels | {"change": change}
                    variants[sweep.name].append(Variant(labels, params, planned.bands))
                mine.append(place_of[key])
        return variants, places

    def _run(self, variants: Mapping[str, Sequence[Variant]], level: int) -> Run:
        """Play the cells. Failed cells end the search only if every cell of its first run fails."""
        manifest = self._variants.plan.manifest
        size = sum(map(len, variants.values()))
        trials = {sweep.name: self._trials(sweep, level, size) for sweep in manifest.sweeps}
        confidence = 1 - look_alpha(manifest.confidence, len(self._shares))
        run = self._variants.play(
            variants, trials, "tune", name=f"{manifest.name} search", confidence=confidence
        )
        all_failed = len(run.manifest.failures) == run.manifest.size
        if run.manifest.stopped or (all_failed and not self._played):
            require_complete(run)
        if run.manifest.failures:
            self.failed_run = run
        return run

    def _trials(self, sweep: SweepRecord, level: int, cells: int) -> int:
        """Return the trials for each of a sweep's cells, in a run of that many cells."""
        fewest = GAMES_TO_TRUST_A_MEAN if sweep.name in self._with_rare_values else _FEWEST_GAMES
        most = max(sweep.trials, _MOST_EXTRA_GAMES // cells)
        return max(min(sweep.trials, fewest), min(int(sweep.trials * self._shares[level]), most))


def _on_every_member(band: Band) -> Band:
    member = split_name(band.metric)
    return band._replace(metric=Member(member.family, EVERY).name) if member else band


def _has_many(band: Band) -> bool:
    return band.metric.endswith(f"[{EVERY}]")
