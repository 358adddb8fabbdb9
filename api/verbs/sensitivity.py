"""Measure what one step of each knob does to each metric."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner

if TYPE_CHECKING:
    from steelyard.results.analysis.tuning import Sensitivity


def sensitivity(
    spec: str | os.PathLike[str],
    *,
    trials: int | None = None,
    seed: int | None = None,
    python: str | os.PathLike[str] | None = None,
    set: Mapping[str, Any] | Iterable[str] | None = None,
    workers: int | None = None,
    engine: str = "auto",
    address: str | None = None,
    store: StoreLike = None,
    progress: Progress | None = None,
) -> "Sensitivity":
    """Play a step of each knob. The arguments are the flags of `steelyard sensitivity`."""
    with Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner:
        # These imports are slow, so they wait until the first child is booting.
        from steelyard.experiments.experiment import Experiment
        from steelyard.verbs.search.knob_steps import measure_steps

        return measure_steps(runner, Experiment.load(spec, set=set, trials=trials, seed=seed, python=python))
