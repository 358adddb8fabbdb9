"""Jobs that ask a model about itself, or replay it. They run in a child."""

import contextlib
import time
from collections.abc import Sequence

from steelyard.core.columns import KINDS, is_missing
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import ModelRecord, SweepRecord
from steelyard.sims.backends.base import CellInputs
from steelyard.sims.backends.interpreted import explain
from steelyard.sims.params import ModelInfo
from steelyard.workers.child.loader import GameLoader


def describe(loader: GameLoader, model: ModelRecord) -> ModelInfo:
    return loader.load(model).info


def check_cells(
    loader: GameLoader, model: ModelRecord, sweep: SweepRecord, cells: Sequence[str]
) -> tuple[int, str] | None:
    """The place of the first cell that the model refuses, and why."""
    loaded = loader.load(model)
    for place, params in enumerate(cells):
        inputs = loader.inputs(sweep, 0, place, params)
        try:
            loaded.check(inputs.names, inputs.values)
        except Exception as error:
            return place, str(error) if isinstance(error, ValueError) else explain(error)
    return None


def learn_metrics(
    loader: GameLoader, model: ModelRecord, sweep: SweepRecord, seed: int, cells: Sequence[str]
) -> dict[str, str]:
    """Play a little, to see metrics that a model does not declare. Failures are left to the run."""
    backend, kinds, began = loader.plain_backend(model), dict[str, str](), time.monotonic()
    for count in (1, min(sweep.trials, 32)):
        for place, params in enumerate(cells):
            if kinds and time.monotonic() - began > 0.3 / count:
                return kinds
            with contextlib.suppress(TrialError):
                for name, column in backend.play(
                    loader.inputs(sweep, seed, place, params), 0, count, loader.clock
                ).items():
                    kinds[name] = kinds.get(name) or ("" if is_missing(column).all() else KINDS[column.dtype])
        if not kinds:
            break
    return kinds


def try_compiling(loader: GameLoader, model: ModelRecord) -> str:
    """Why the model does not compile with its defaults; empty if it does."""
    info = loader.load(model).info
    if missing := [param.name for param in info.params if param.required]:
        return f"only a run can tell, since {missing[0]} has no default"
    inputs = CellInputs([p.name for p in info.params], [p.default for p in info.params], 0, info.metrics)
    try:
        kinds = info.metrics or dict.fromkeys(
            loader.plain_backend(model).play(inputs, 0, 1, loader.clock), ""
        )
        return loader.backend(model, inputs._replace(kinds=kinds))[1]
    except TrialError as error:
        return f"with its defaults it raises {error}"
