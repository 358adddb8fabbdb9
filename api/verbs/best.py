"""Find the cell of a sweep with the highest mean, without playing every cell in full."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from steelyard.experiments.inline.arguments import SpecKeys, SpecLike
from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner

if TYPE_CHECKING:
    from steelyard.results.analysis.best import Best


def best(
    spec: SpecLike,
    *,
    metric: str | None = None,
    lowest: bool = False,
    sweep: str | None = None,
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
) -> "Best":
    """Race a sweep's cells, and measure the winner on a fresh seed.

    The arguments are the flags of `steelyard best`, and the result's attributes are its JSON.
    Bad input raises a ValueError. Cells whose games fail are ruled out, and `status` is then `incomplete`.
    """
    with Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner:
        # These imports are slow, so they wait until the first child is booting.
        from steelyard.experiments.experiment import Experiment
        from steelyard.verbs.search.best_cell import BestSearch

        experiment = Experiment.load(spec, set=set, trials=trials, seed=seed, python=python, keys=keys)
        return BestSearch(runner, experiment, metric, sweep, lowest).find()
