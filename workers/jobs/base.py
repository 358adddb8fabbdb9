"""The fields that jobs have in common. `protocol.Job` says what a job is."""

from dataclasses import dataclass

from steelyard.results.format.manifest import ModelRecord, SweepRecord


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
