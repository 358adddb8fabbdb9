"""Plays altered copies of an experiment's cells, many to a run."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from steelyard.experiments.changes.knobs import Params
from steelyard.experiments.experiment import Experiment, Variant
from steelyard.experiments.planning.plan import Plan, SweepPlan
from steelyard.results.runs.run import Run
from steelyard.workers.jobs.describe import CheckCells
from steelyard.workers.runner import Runner


class Variants:
    """A planned experiment whose cells can be checked and played with other parameters."""

    def __init__(self, runner: Runner, experiment: Experiment) -> None:
        self.runner, self.experiment = runner, experiment
        self._planner = runner.planner(experiment.source)
        self.plan = self._latest_plan = self._planner.plan(experiment)
        self.sweep_plans = {sweep_plan.sweep.name: sweep_plan for sweep_plan in self.plan.sweep_plans}

    def refused(self, sweep_plan: SweepPlan, cells: Sequence[Params]) -> set[int]:
        """Return the places of the cells that the model's `check` calls impossible."""
        if not sweep_plan.info.checked:
            return set()
        texts = [json.dumps(params, default=str) for params in cells]

        def check_all(plan: Plan) -> set[int]:
            self._latest_plan = plan
            sweep = next(each for each in plan.manifest.sweeps if each.name == sweep_plan.sweep.name)
            found, start = set(), 0
            while start < len(texts) and (refusal := self._planner.ask(CheckCells(sweep, 0, texts[start:]))):
                found.add(start + refusal.place)
                start += refusal.place + 1
            return found

        return self._planner.with_plan(self.experiment, check_all, planned=self._latest_plan)

    def play(
        self,
        cells: Mapping[str, Sequence[Variant]],
        trials: Mapping[str, int],
        purpose: str,
        seed: int | None = None,
        **spec_keys: Any,
    ) -> Run:
        """Play the given cells in one run, in the order given.

        `cells` and `trials` are keyed by the sweep's name, and `spec_keys` replace keys of the spec.
        Without `seed`, the cells meet the experiment's own dice.
        """
        spec = self.experiment.spec
        sweeps = [
            each.model_copy(update={"trials": trials[name]})
            for each, name in zip(spec.sweep, self.sweep_plans)
        ]
        spec = spec.model_copy(update={"sweep": sweeps, "margin": {}, **spec_keys})
        seed = self.experiment.seed if seed is None else seed
        altered = replace(self.experiment, spec=spec, trials=None, seed=seed, variants=cells)
        return self.runner.run(altered, purpose)


def fresh_seeds(seed: int) -> Iterator[int]:
    """Yield seeds that follow from `seed`, and whose dice have nothing to do with its own."""
    for attempt in itertools.count():
        fresh = int.from_bytes(hashlib.sha256(f"{seed} {attempt}".encode()).digest()[:4]) >> 1
        if fresh != seed:
            yield fresh
