"""The job before a sweep's first shard: it compiles, cross-checks, and measures what a trial costs."""

import contextlib
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from steelyard.core.columns import Columns, entry_count, length
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import Failure
from steelyard.sims.backends.base import Backend, CellInputs
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.base import SweepJob
from steelyard.workers.jobs.cross_check import CrossCheck, Mismatch

WARMED_CELLS = 12
_MEASURE_SECONDS = 0.002  # for one cell
_TOTAL_SECONDS = 0.2  # for all the measuring
_SLOW_SECONDS = 0.05  # A few trials that take this long are measure enough.
_LEAST_COST = 1e-4  # of an interpreted trial, with the call that plays it
_CHECK_SECONDS = 0.05  # for the cross-checks after the first; the shards make most of them


@dataclass
class WarmUpResult:
    """What a warm-up found out about a sweep."""

    reason: str | None = None  # why it is not compiled: empty if it is, None if no cell got that far
    costs: dict[int, float] = field(default_factory=dict)  # seconds a trial, by cell
    interpreted_cost: float | None = None  # of a compiled model; None if it could not be cross-checked
    bytes_per_row: float = 0.0
    entries_per_row: float = 0.0  # of all families, in the cell that has most
    mismatch: Failure | None = None


@dataclass(frozen=True)
class WarmUp(SweepJob):
    """Warms up on a few of a sweep's cells. With `weigh` it also measures how much disk a trial takes."""

    cells: Mapping[int, str]
    weigh: bool = False

    def run(self, loader: GameLoader) -> WarmUpResult:
        result, spent = WarmUpResult(), 0.0
        played: dict[int, Columns] = {}
        for cell, params in self.cells.items():
            inputs = loader.inputs(self.sweep, self.seed, cell, params)
            with contextlib.suppress(TrialError):  # The shards will meet it again, and report it.
                backend, result.reason = self.backend(loader, inputs)
                # This sets up what later trials share. The interpreter does so at its second sight of a cell.
                for _ in range(2 if result.reason and not self.model.command else 1):
                    backend.play(inputs, 0, 1, loader.clock)
                began = time.perf_counter()
                result.costs[cell], played[cell] = self._measure(loader, backend, inputs)
                spent += time.perf_counter() - began
            if spent > _TOTAL_SECONDS * (5 if self.weigh else 1):
                break
        result.entries_per_row = max(
            (entry_count(each) / length(each) for each in played.values()), default=0
        )
        if self.weigh and played:
            result.bytes_per_row = sum(map(_bytes_per_row, played.values())) / len(played)
        if result.reason == "":
            self._cross_check(loader, played, result)
        return result

    def _measure(self, loader: GameLoader, backend: Backend, inputs: CellInputs) -> tuple[float, Columns]:
        """Return the seconds that a trial takes, and the trials that were played to find out.

        A call costs something however few trials it plays, as with an outside engine or a large table. So
        the count grows until that cost no longer matters.
        """
        enough = _MEASURE_SECONDS * 25
        if not self.model.command:
            enough = _MEASURE_SECONDS * (5 if self.weigh else 1)
        count, before = 1, math.inf
        while True:
            began = time.perf_counter()
            columns = backend.play(inputs, 0, count, loader.clock)
            seconds = time.perf_counter() - began
            is_enough = seconds > (enough if count >= 16 else _SLOW_SECONDS) and seconds > 2 * before
            if count >= self.sweep.trials or is_enough or seconds > _TOTAL_SECONDS:
                return seconds / count, columns
            count, before = min(count * 4, self.sweep.trials), seconds

    def _cross_check(self, loader: GameLoader, played: dict[int, Columns], result: WarmUpResult) -> None:
        """Check the first trial of some cells, and so learn what an interpreted trial costs."""
        check = CrossCheck(
            loader, self.sweep, lambda cell: loader.inputs(self.sweep, self.seed, cell, self.cells[cell])
        )
        began = time.process_time()
        for done, cell in enumerate(sorted(played, key=result.costs.__getitem__), 1):
            try:
                if not check.first_trial(cell, played[cell]):
                    return
            except Mismatch as mismatch:
                result.mismatch = mismatch.failure
                return
            seconds = time.process_time() - began  # On Windows this clock is coarse, and may not have moved.
            result.interpreted_cost = max(seconds / done, _LEAST_COST)
            if seconds > _CHECK_SECONDS:
                return


def spread(items: list[int], count: int) -> list[int]:
    """Return a few of `items`, with both ends first, since that is where extreme values lie."""
    places = [0, len(items) - 1, *(len(items) * i // count for i in range(1, count))]
    return [items[place] for place in list(dict.fromkeys(places))[:count]]


def _bytes_per_row(columns: Columns) -> float:
    """Return the bytes that one more stored trial adds, without what a file costs however short it is."""
    from steelyard.results.format.parts import PartWriter, TrialBlock

    sizes, count = [], length(columns)
    for rows in (1, count):
        writer = PartWriter(None, "")
        writer.add(TrialBlock([0], 0, rows, {name: column[:rows] for name, column in columns.items()}))
        sizes.append(writer.finish()[0].part.size)
    return max(0.05, (sizes[1] - sizes[0]) / (count - 1)) if count > 1 else 2.0 * len(columns)
