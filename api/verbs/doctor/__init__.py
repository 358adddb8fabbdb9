"""Check a spec's models by playing a little."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.plan import Plan
from steelyard.verbs.doctor.play_checks import Checkup, examine
from steelyard.verbs.doctor.table_checks import table_findings, table_views
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.preflight.planner import GamePlanner

TIMEOUT_SECONDS = 10.0  # This applies where the spec sets no timeout.


def doctor(
    spec: str | os.PathLike[str],
    *,
    trials: int | None = None,
    seed: int | None = None,
    python: str | os.PathLike[str] | None = None,
    set: Mapping[str, Any] | Iterable[str] | None = None,
    ref: str | None = None,
) -> Checkup:
    """Look for faults, playing `trials` games in each sampled cell, or as many as the game's speed allows."""
    experiment = Experiment.load(spec, ref=ref, set=set, trials=trials, seed=seed, python=python)
    written = experiment.spec
    sweeps = [
        s.model_copy(update={"timeout": s.timeout or written.timeout or TIMEOUT_SECONDS})
        for s in written.sweep
    ]
    experiment = replace(experiment, spec=written.model_copy(update={"sweep": sweeps}))
    with contextlib.closing(LocalEngine(1)) as engine:
        planner = GamePlanner(engine, experiment.source, [])

        def check_all(plan: Plan) -> Checkup:
            checkup = examine(plan, planner, engine, trials, None if ref else experiment.source.root)
            checkup.findings += table_findings(plan)
            checkup.tables = table_views(plan)
            checkup.findings.sort(key=lambda finding: finding.level != "fault")
            return checkup

        return planner.with_plan(experiment, check_all)
