"""Find the smallest change to the [tune] knobs that puts every band inside."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from steelyard.core.errors import InputError
from steelyard.experiments.inline.arguments import SpecKeys, SpecLike
from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner

if TYPE_CHECKING:
    from steelyard.results.analysis.tuning import Tuning


def tune(
    spec: SpecLike,
    *,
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
) -> "Tuning":
    """Search for values of the spec's knobs, and confirm the answer on fresh seeds.

    The arguments are the flags of `steelyard tune`, and the result's attributes are its JSON.
    Bad input raises a ValueError. With no answer, `found` is false and nothing is written.
    """
    with Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner:
        # These imports are slow, so they wait until the first child is booting.
        from steelyard.experiments.experiment import Experiment
        from steelyard.verbs.search.tuner import Tuner

        experiment = Experiment.load(spec, set=set, trials=trials, seed=seed, python=python, keys=keys)
        if not experiment.spec.tune:
            raise InputError(
                f"{experiment.shown} has no knob to tune. Add one:\n"
                '  [tune]\n  "hero.hp" = { from = 20, to = 60, step = 1 }'
            )
        return Tuner(runner, experiment, write).tune()
