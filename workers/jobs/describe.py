"""Jobs that ask a model about itself, so that a run can be planned."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from steelyard.core.errors import TrialError
from steelyard.core.metrics import FieldKind
from steelyard.sims.backends.base import CellInputs
from steelyard.sims.params import ModelInfo
from steelyard.sims.python.captured import CHANGED_GLOBALS
from steelyard.sims.python.outcomes import learn_kinds
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.base import ModelJob, SweepJob

_LEARNING_SECONDS = 0.3
_LEARNING_TRIALS = 32


class Describe(ModelJob):
    """Loads a model, and returns what it declares."""

    def run(self, loader: GameLoader) -> ModelInfo:
        info = loader.load(self.model).info
        return replace(info, session_globals=tuple(CHANGED_GLOBALS.get(self.model.module, ())))


class TryCompiling(ModelJob):
    """Returns why a model does not compile with its defaults, or an empty text if it does."""

    def run(self, loader: GameLoader) -> str:
        info = loader.load(self.model).info
        if missing := [param.name for param in info.params if param.required]:
            return f"only a run can tell, since {missing[0]} has no default"
        inputs = CellInputs([p.name for p in info.params], [p.default for p in info.params], 0, info.metrics)
        try:
            if not info.metrics:
                first_game = loader.plain_backend(self.model).play(inputs, 0, 1, loader.clock)
                inputs = inputs._replace(kinds=learn_kinds({}, first_game))
            return loader.backend(self.model, inputs)[1]
        except TrialError as error:
            return f"with its defaults it raises {error}"


class Refusal(NamedTuple):
    """A cell that the model's own `check` calls impossible."""

    place: int  # among the cells that were checked
    reason: str


@dataclass(frozen=True)
class CheckCells(SweepJob):
    """Returns the first cell that the model refuses, if there is one."""

    cells: Sequence[str]

    def run(self, loader: GameLoader) -> Refusal | None:
        loaded = loader.load(self.model)
        for place, params in enumerate(self.cells):
            inputs = loader.inputs(self.sweep, self.seed, place, params)
            if (reason := loaded.refusal(inputs.names, inputs.values)) is not None:
                return Refusal(place, reason)
        return None


@dataclass(frozen=True)
class LearnMetrics(SweepJob):
    """Plays a little, to see the metrics that a model does not declare. Failures are left to the run."""

    cells: Sequence[str]

    def run(self, loader: GameLoader) -> dict[str, FieldKind]:
        backend, began = loader.plain_backend(self.model), time.monotonic()
        kinds: dict[str, FieldKind] = {}
        for count in (1, min(self.sweep.trials, _LEARNING_TRIALS)):
            for place, params in enumerate(self.cells):
                if kinds and time.monotonic() - began > _LEARNING_SECONDS / count:
                    return kinds
                inputs = loader.inputs(self.sweep, self.seed, place, params)
                with contextlib.suppress(TrialError):
                    kinds = learn_kinds(kinds, backend.play(inputs, 0, count, loader.clock))
            if not kinds:
                break
        return kinds
