"""Measure what one step of each knob does to each metric."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner


def sensitivity(
    spec: str | os.PathLike[str],
    *,
    trials: int | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | Iterable[str] | None = None,
    workers: int | None = None,
    engine: str = "auto",
    address: str | None = None,
    store: StoreLike = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """The arguments are the command's flags. `findings.sensitivity` describes the result."""
    with Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner:
        from steelyard.experiments.experiment import Experiment
        from steelyard.verbs.sensitivity_steps import measure_steps

        return measure_steps(runner, Experiment.load(spec, set=set, trials=trials, seed=seed))
