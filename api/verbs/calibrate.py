"""Find the values of a few knobs under which what real players did is likeliest."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from steelyard.core.errors import InputError
from steelyard.experiments.inline.arguments import SpecKeys, SpecLike
from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner

if TYPE_CHECKING:
    from steelyard.results.analysis.calibration import Calibration


def calibrate(
    spec: SpecLike,
    *,
    sweep: str | None = None,
    trials: int | None = None,
    seed: int | None = None,
    python: str | os.PathLike[str] | None = None,
    set: Mapping[str, Any] | Iterable[str] | None = None,
    workers: int | None = None,
    engine: str = "auto",
    address: str | None = None,
    write: bool = False,
    store: StoreLike = None,
    progress: Progress | None = None,
    **keys: Unpack[SpecKeys],
) -> "Calibration":
    """Fit the knobs under [calibrate] to the observed cells, and forecast the others.

    The arguments are the flags of `steelyard calibrate`, and the result's attributes are its JSON.
    Bad input raises a ValueError. If no values explain the data, `fits` is false and nothing is written.
    """
    with Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner:
        # These imports are slow, so they wait until the first child is booting.
        from steelyard.experiments.experiment import Experiment
        from steelyard.verbs.search.calibration.calibrator import Calibrator

        experiment = Experiment.load(spec, set=set, trials=trials, seed=seed, python=python, keys=keys)
        if not experiment.spec.calibrate:
            raise InputError(
                f"{experiment.shown} has nothing to calibrate. Name a table of real results, and a knob:\n"
                '  [calibrate]\n  observed = "telemetry"\n  fit = { skill = { from = 0.0, to = 1.0 } }'
            )
        return Calibrator(runner, experiment, experiment.spec.calibrate, sweep, write).calibrate()
