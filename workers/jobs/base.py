"""The fields that jobs have in common. `protocol.Job` says what a job is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from steelyard.results.format.manifest import ModelRecord, SweepRecord

if TYPE_CHECKING:
    from steelyard.sims.backends.base import Backend, CellInputs
    from steelyard.workers.child.loader import GameLoader


@dataclass(frozen=True)
class ModelJob:
    """A job about a model alone, with no spec."""

    model: ModelRecord

    @property
    def timeout(self) -> float:
        return SweepRecord.timeout


@dataclass(frozen=True)
class SweepJob:
    """A job that plays trials of one sweep. Its cells come as the JSON of their parameters."""

    sweep: SweepRecord
    seed: int

    @property
    def model(self) -> ModelRecord:
        return self.sweep.model

    @property
    def timeout(self) -> float:
        return self.sweep.timeout

    def backend(self, loader: "GameLoader", inputs: "CellInputs") -> tuple["Backend", str]:
        """Return the fastest backend that the sweep may use, and why it is not compiled."""
        if self.sweep.mismatch:
            return loader.plain_backend(self.model), self.sweep.reason
        return loader.backend(self.model, inputs)
