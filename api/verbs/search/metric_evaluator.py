"""Plays chosen cells of one sweep for `best` and `calibrate`, and reads one metric of their games."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from steelyard.core.errors import InputError, suggest
from steelyard.core.members import EVERY, member_of
from steelyard.core.metrics import MetricKind
from steelyard.experiments.experiment import Variant
from steelyard.experiments.planning.bands import check_band
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.experiments.spec import BandSpec
from steelyard.results.analysis.cell_means import read_means
from steelyard.results.analysis.diff.moments import moments
from steelyard.results.analysis.overview import problems, unrepeatable_warnings
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.run import Run
from steelyard.results.stats.cell_means import CellMeans
from steelyard.verbs.gates import require_complete
from steelyard.verbs.search.variants import Variants


class MetricEvaluator:
    """Plays each request as one stored run, and keeps the runs."""

    def __init__(self, variants: Variants, sweep_plan: SweepPlan, metric: str, purpose: str) -> None:
        self._variants, self._sweep, self._purpose = variants, sweep_plan.sweep, purpose
        self.metric = metric
        self.runs: list[Run] = []

    @property
    def played(self) -> int:
        return sum(run.manifest.played for run in self.runs)

    @property
    def failed_runs(self) -> list[Run]:
        return [run for run in self.runs if run.manifest.failures]

    def play(self, cells: Sequence[Variant], trials: int, seed: int, suffix: str = " search") -> CellMeans:
        """Play the cells. Failed cells have no mean, and end the work only if the whole first run fails."""
        name = self._variants.plan.manifest.name + suffix
        all_trials = dict.fromkeys(self._variants.sweep_plans, trials)
        run = self._variants.play({self._sweep.name: cells}, all_trials, self._purpose, seed=seed, name=name)
        if run.manifest.stopped or (len(run.manifest.failures) == len(cells) and not self.runs):
            require_complete(run)
        self.runs.append(run)
        return read_means(run, self.metric)

    def unproduced(self) -> str:
        """Say so if the metric is a member of a family that no game has given so far."""
        seen = dict.fromkeys(name for run in self.runs for name in run.manifest.sweeps[0].metrics)
        if self.metric in seen:
            return ""
        return f'No game produced "{self.metric}". {suggest(self.metric, seen)}'

    def warnings(self, longest: Run) -> Iterator[str]:
        """Yield what the runs showed to be wrong with the game. The answer rests most on `longest`."""
        found = moments(longest, np.arange(longest.manifest.size), [self.metric])
        if (found.carried_by_few & ~found.rate).any():
            yield (
                f"Warning: a few games carry the mean of {self.metric}. Rarer values may not have come up "
                "yet: play more trials."
            )
        yield from dict.fromkeys(text for run in self.runs for text in unrepeatable_warnings(run.manifest))
        for run in self.failed_runs[:1]:
            yield f"Cells whose games failed were ruled out. {problems(run)[0]}"


def check_metric(sweep: SweepRecord, metric: str) -> MetricKind:
    """Return the kind of a metric, or raise ValueError with the cure if it is not one number a game."""
    member = member_of(metric, sweep.fields)
    if (member and member.key == EVERY) or metric in sweep.families:
        family = member.family if member else metric
        example = "NAME" if sweep.families[family].shape.is_named else "0"
        raise ValueError(f'{family} holds many metrics. Name one, as "{family}[{example}]"')
    check_band(BandSpec.model_validate({"metric": metric, "low": 0.0}), sweep.fields)
    return sweep.kind_of(metric) or MetricKind.UNKNOWN


def choose_sweep(variants: Variants, name: str | None, suited: Sequence[str]) -> SweepPlan:
    """Return the sweep that `--sweep` names, or else the only one, or else the only one that is `suited`."""
    sweep_plans, spec = variants.sweep_plans, variants.experiment.shown
    if name is None:
        names = suited or list(sweep_plans)
        if len(names) > 1:
            raise InputError(f"{spec} has several sweeps. Name one with --sweep. {suggest('', names)}")
        name = names[0]
    if name not in sweep_plans:
        raise InputError(f'{spec} has no sweep "{name}". {suggest(name, sweep_plans)}')
    return sweep_plans[name]


def finite(number: float) -> float | None:
    """Return a figure as JSON holds it."""
    return float(number) if math.isfinite(number) else None
