"""The job that plays a run's trials and stores them, on either engine."""

import contextlib
import time
from dataclasses import dataclass, field

from steelyard.core.columns import Columns, concatenate, entry_count
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import Failure
from steelyard.results.format.parts import BLOCK_ENTRIES, BLOCK_ROWS, PartWriter, TrialBlock, WrittenPart
from steelyard.results.storage.folder import Folder
from steelyard.sims.backends.base import Backend, CellInputs
from steelyard.sims.python.outcomes import learn_kinds
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.base import SweepJob
from steelyard.workers.jobs.cross_check import CrossCheck, Mismatch
from steelyard.workers.jobs.delivery import deliver

_FIRST_BLOCK = 256


@dataclass
class ShardResult:
    """What a shard got done. The rest of it is still to play."""

    parts: list[WrittenPart] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    mismatch: Failure | None = None
    why_slow: str = ""  # why the interpreter played many trials of a compiled model
    seconds: float = 0.0


@dataclass(frozen=True)
class Shard(SweepJob):
    """Trials `start` up to `stop` of each cell: a slice of one large cell, or many small cells.

    It is safe to play twice, since the same trials give the same rows.
    """

    cells: dict[int, str]
    start: int
    stop: int
    seconds: float  # After this long it hands back what is left, for others to share.
    interpreted_cost: (
        float | None
    )  # the seconds of a trial, if the model is compiled and can be cross-checked
    run_folder: Folder
    lease: str | None  # the driver's lease file, if this process might not reach the run's folder

    @property
    def rows(self) -> int:
        return len(self.cells) * (self.stop - self.start)

    def run(self, loader: GameLoader) -> ShardResult:
        return _ShardInPlay(loader, self).play()


class _ShardInPlay:
    """The state of one shard while it is played."""

    def __init__(self, loader: GameLoader, shard: Shard) -> None:
        self.loader, self.shard = loader, shard
        self.writer = PartWriter(None if shard.lease else shard.run_folder, shard.sweep.folder)
        self.result = ShardResult()
        self.began = time.perf_counter()
        self.checked_until = 0.0  # The play up to this time has had its cross-check.
        self.kinds = shard.sweep.fields  # It grows, so that the shard's blocks agree on each field's shape.

    def play(self) -> ShardResult:
        shard = self.shard
        try:
            if len(shard.cells) == 1:
                self._play_one_cell(*shard.cells)
            else:
                self._play_many_cells()
        except _SnapshotOutdated:
            self.writer.discard()
        except Mismatch as mismatch:
            self.result.mismatch = mismatch.failure
            self.writer.discard()
        self.result.parts = self.writer.finish()
        if shard.lease:
            self.result.parts = [deliver(part, shard.run_folder, shard.lease) for part in self.result.parts]
        self.result.seconds = self._elapsed()
        return self.result

    def _play_one_cell(self, cell: int) -> None:
        shard = self.shard
        start, size = shard.start, _FIRST_BLOCK
        with contextlib.suppress(_CellFailed):
            while start < shard.stop and (start == shard.start or self._elapsed() < shard.seconds):
                count = min(size, shard.stop - start)
                columns = self._play_trials(cell, start, count)
                self._keep(TrialBlock([cell], start, count, columns))
                start += count
                affordable = (start - shard.start) / self._elapsed() * shard.seconds
                fitting = BLOCK_ENTRIES * count // max(1, entry_count(columns))
                size = max(1, min(BLOCK_ROWS, size * 32, int(affordable), fitting))

    def _play_many_cells(self) -> None:
        start, count = self.shard.start, self.shard.stop - self.shard.start
        block: dict[int, Columns] = {}
        entries = 0
        for cell in self.shard.cells:
            with contextlib.suppress(_CellFailed):
                block[cell] = self._play_trials(cell, start, count)
                entries += entry_count(block[cell])
            if block and ((len(block) + 1) * count > BLOCK_ROWS or entries > BLOCK_ENTRIES):
                self._keep(TrialBlock(list(block), start, count, concatenate(list(block.values()))))
                block, entries = {}, 0
            if self._elapsed() > self.shard.seconds:
                break
        if block:
            self._keep(TrialBlock(list(block), start, count, concatenate(list(block.values()))))

    def _play_trials(self, cell: int, start: int, count: int) -> Columns:
        inputs = self._inputs(cell)
        try:
            backend = self._backend(inputs)
            columns = backend.play(inputs, start, count, self.loader.clock)
        except TrialError as error:
            self._stop_if_outdated()
            self.result.failures.append(Failure(cell, max(start, error.trial), str(error)))
            raise _CellFailed from None
        self.result.why_slow = getattr(backend, "why_slow", "")
        self.kinds = learn_kinds(self.kinds, columns)
        return columns

    def _backend(self, inputs: CellInputs) -> Backend:
        before = time.perf_counter()
        backend = self.shard.backend(self.loader, inputs)[0]
        self.began += time.perf_counter() - before  # Loading is no part of what a trial costs.
        return backend

    def _inputs(self, cell: int) -> CellInputs:
        inputs = self.loader.inputs(self.shard.sweep, self.shard.seed, cell, self.shard.cells[cell])
        return inputs._replace(kinds=self.kinds)

    def _keep(self, block: TrialBlock) -> None:
        self._stop_if_outdated()
        self.writer.add(block)
        if cost := self.shard.interpreted_cost:
            check = CrossCheck(self.loader, self.shard.sweep, self._inputs)
            check.sample(block, self._elapsed() - self.checked_until, cost)
            self.checked_until = self._elapsed()

    def _stop_if_outdated(self) -> None:
        if self.loader.unknown_reads(self.shard.model):
            raise _SnapshotOutdated

    def _elapsed(self) -> float:
        return max(time.perf_counter() - self.began, 1e-9)


class _CellFailed(Exception):
    """A trial of the cell failed, so the shard plays no more of that cell."""


class _SnapshotOutdated(Exception):
    """A game looked for a file that the driver has not heard of, and so may have played without it."""
