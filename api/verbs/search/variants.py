"""Plays altered copies of an experiment's cells, many to a run."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from steelyard.experiments.experiment import Experiment, Variant
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.results.runs.run import Run
from steelyard.workers.preflight.planner import Grown
from steelyard.workers.protocol import Job
from steelyard.workers.runner import Runner


class Variants:
    def __init__(self, runner: Runner, experiment: Experiment) -> None:
        self.runner, self.experiment = runner, experiment
        self._planner = runner.planner(experiment.source)
        self.plan = self._planner.plan(experiment)
        self.sweep_plans = {sweep_plan.sweep.name: sweep_plan for sweep_plan in self.plan.sweep_plans}

    def refused(self, sweep_plan: SweepPlan, cells: Sequence[dict[str, Any]]) -> set[int]:
        """The places of the cells that the model's `check` calls impossible."""
        texts, found, start = [json.dumps(params, default=str) for params in cells], set(), 0
        while sweep_plan.info.checked and start < len(texts):
            with contextlib.suppress(Grown):
                job = Job(
                    "steelyard.workers.jobs.describe:check_cells",
                    sweep_plan.sweep.model,
                    (sweep_plan.sweep, texts[start:]),
                )
                if not (refusal := self._planner.ask(job)):
                    break
                found.add(start + refusal[0])
                start += refusal[0] + 1
                continue
            sweep_plan = self._plan_again(sweep_plan)
        return found

    def play(
        self,
        cells: Mapping[str, Sequence[Variant]],
        trials: Mapping[str, int],
        purpose: str,
        **spec_keys: Any,
    ) -> Run:
        """Both are by sweep. In the run, each sweep's cells keep the order given."""
        spec = self.experiment.spec
        sweeps = [
            each.model_copy(update={"trials": trials[name]})
            for each, name in zip(spec.sweep, self.sweep_plans)
        ]
        spec = spec.model_copy(update={"sweep": sweeps, "margin": {}, **spec_keys})
        return self.runner.run(replace(self.experiment, spec=spec, trials=None, variants=cells), purpose)

    def _plan_again(self, sweep_plan: SweepPlan) -> SweepPlan:
        """The model's `check` read a file that its snapshot lacked."""
        sweep_plans = self._planner.plan(self.experiment).sweep_plans
        return next(each for each in sweep_plans if each.sweep.name == sweep_plan.sweep.name)
