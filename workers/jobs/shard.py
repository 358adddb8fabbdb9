"""Shards, and the one function that plays them on either engine."""

import contextlib
import time
from dataclasses import dataclass, field

import numpy as np

from steelyard.core.columns import Columns, as_floats, concatenate, row_at
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import Failure, ModelRecord, SweepRecord
from steelyard.results.format.parts import BLOCK_ROWS, PartWriter, TrialBlock, WrittenPart
from steelyard.results.storage.folder import Folder
from steelyard.sims.backends.base import Backend, CellInputs
from steelyard.sims.backends.interpreted import InterpretedBackend
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.cross_check import Mismatch, cross_check

_FIRST_BLOCK = 256
_CHECK_SHARE = 0.01  # of a shard's time that may go into cross-checking its most extreme games


@dataclass
class Shard:
    """Trials `start` up to `stop` of each cell: a slice of one large cell, or many small cells."""

    sweep: SweepRecord
    seed: int
    cells: dict[int, str]  # number -> params, as JSON
    start: int
    stop: int
    seconds: float  # after this long it hands back what is left, for others to share
    interpreted_cost: float | None
    destination: Folder | None  # the run's folder; None sends the parts back with the reply


@dataclass
class ShardResult:
    """What a shard got done. The rest of it is still to play."""

    made: list[WrittenPart] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    mismatch: Failure | None = None
    seconds: float = 0.0


def play_shard(loader: GameLoader, model: ModelRecord, shard: Shard) -> ShardResult:
    """Safe to repeat: the same trials give the same rows under the same name."""
    return _Play(loader, model, shard).run()


class _Play:
    def __init__(self, loader: GameLoader, model: ModelRecord, shard: Shard) -> None:
        self.loader, self.model, self.shard = loader, model, shard
        self.writer = PartWriter(shard.destination, shard.sweep.folder)
        self.played = ShardResult()
        self.began = time.perf_counter()
        self.last: TrialBlock | None = None

    def run(self) -> ShardResult:
        try:
            self._one_cell(*self.shard.cells) if len(self.shard.cells) == 1 else self._many_cells()
            self._check_extremes()
        except _Outdated:
            self.writer.discard()
        self.played.made = self.writer.finish()
        self.played.seconds = self._elapsed()
        return self.played

    def _one_cell(self, cell: int) -> None:
        start, size = self.shard.start, _FIRST_BLOCK
        with contextlib.suppress(_Failed):
            while start < self.shard.stop and (
                start == self.shard.start or self._elapsed() < self.shard.seconds
            ):
                count = min(size, self.shard.stop - start)
                self._keep(TrialBlock([cell], start, count, self._play(cell, start, count)))
                start += count
                affordable = (start - self.shard.start) / self._elapsed() * self.shard.seconds
                size = max(1, min(BLOCK_ROWS, size * 32, int(affordable)))

    def _many_cells(self) -> None:
        start, count = self.shard.start, self.shard.stop - self.shard.start
        block: dict[int, Columns] = {}
        for cell in self.shard.cells:
            with contextlib.suppress(_Failed):
                block[cell] = self._play(cell, start, count)
            if block and (len(block) + 1) * count > BLOCK_ROWS:
                self._keep(TrialBlock(list(block), start, count, concatenate(list(block.values()))))
                block = {}
            if self._elapsed() > self.shard.seconds:
                break
        if block:
            self._keep(TrialBlock(list(block), start, count, concatenate(list(block.values()))))

    def _play(self, cell: int, start: int, count: int) -> Columns:
        inputs = self._inputs(cell)
        try:
            return self._backend(inputs).play(inputs, start, count, self.loader.clock)
        except TrialError as error:
            self._stop_if_outdated()
            self.played.failures.append(Failure(cell, max(start, error.trial), str(error)))
            raise _Failed from None

    def _backend(self, inputs: CellInputs) -> Backend:
        before = time.perf_counter()
        backend = self.loader.backend(self.model, inputs)[0]
        self.began += time.perf_counter() - before  # loading is no part of what a trial costs
        return backend

    def _inputs(self, cell: int) -> CellInputs:
        return self.loader.inputs(self.shard.sweep, self.shard.seed, cell, self.shard.cells[cell])

    def _keep(self, block: TrialBlock) -> None:
        self._stop_if_outdated()
        self.writer.add(block)
        self.last = block

    def _stop_if_outdated(self) -> None:
        """Games that looked for a file which the driver has not heard of may have played without it."""
        if self.loader.news(self.model):
            raise _Outdated

    def _check_extremes(self) -> None:
        """An overflow shows in rare, extreme games, which the first few trials are unlikely to be."""
        block, cost = self.last, self.shard.interpreted_cost
        if block is None or cost is None or (checks := int(self._elapsed() * _CHECK_SHARE / cost)) < 1:
            return
        numbers = [
            np.nan_to_num(as_floats(column)) for column in block.columns.values() if column.itemsize > 1
        ]
        rows = [int(pick(column)) for column in numbers for pick in (np.argmax, np.argmin)]
        for row in list(dict.fromkeys(rows))[:checks]:
            cell, trial = block.cells[row // block.count], block.start + row % block.count
            slow = InterpretedBackend(self.loader.load(self.model))
            try:
                cross_check(slow, self._inputs(cell), trial, row_at(block.columns, row), self.loader.clock)
            except Mismatch as error:
                self.played.mismatch = Failure(cell, trial, str(error))

    def _elapsed(self) -> float:
        return max(time.perf_counter() - self.began, 1e-9)


class _Failed(Exception):
    pass


class _Outdated(Exception):
    pass
