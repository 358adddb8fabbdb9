"""Measure what one step of each knob does to each metric."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from steelyard.experiments.inline.arguments import SpecKeys, SpecLike
from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner

if TYPE_CHECKING:
    from steelyard.results.analysis.answers import KnobEffects


def sensitivity(
    spec: SpecLike,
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
    **keys: Unpack[SpecKeys],
) -> "KnobEffects":
    """Play a step of each knob. The arguments are the flags of `steelyard sensitivity`."""
    with Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner:
        # These imports are slow, so they wait until the first child is booting.
        from steelyard.experiments.experiment import Experiment
        from steelyard.results.analysis.answers import KnobEffects
        from steelyard.verbs.search.knob_steps import measure_steps

        experiment = Experiment.load(spec, set=set, trials=trials, seed=seed, python=python, keys=keys)
        return KnobEffects(measure_steps(runner, experiment))
