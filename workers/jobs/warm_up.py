"""The job before a sweep's first shard: compile, cross-check, and measure what a trial costs."""

import contextlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from steelyard.core.columns import Columns, first_difference, row_at
from steelyard.core.errors import TrialError
from steelyard.results.format.manifest import Failure, ModelRecord, SweepRecord
from steelyard.sims.backends.base import Backend, CellInputs
from steelyard.sims.backends.interpreted import InterpretedBackend
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.cross_check import Mismatch, cross_check

_MEASURE_SECONDS = 0.002  # for one cell
_TOTAL_SECONDS = 0.2  # for all the measuring, and again for all the cross-checks after the first
_SLOW_SECONDS = 0.05  # a few trials that take this long are measure enough
_CHECKED_TRIALS = 3
_UNREPEATABLE = (
    ". Warning: a trial ended differently when played again, so the results depend on more than the seed, "
    "perhaps on a global that games change. Find it with `steelyard doctor`"
)


@dataclass
class WarmUpResult:
    reason: str | None = None  # why it is not compiled: empty if it is, None if no cell got that far
    costs: dict[int, float] = field(default_factory=dict)  # seconds a trial, by cell
    interpreted_cost: float | None = None  # of a compiled model; None if it could not be cross-checked
    bytes_per_row: float = 0.0
    mismatch: Failure | None = None


def warm_up(
    loader: GameLoader,
    model: ModelRecord,
    sweep: SweepRecord,
    seed: int,
    cells: Mapping[int, str],
    weigh: bool,
) -> WarmUpResult:
    """`cells` is a few of the sweep's. With `weigh` it also measures how much disk a trial takes."""
    result, played, spent = WarmUpResult(), dict[int, Columns](), 0.0
    repeats = True
    for cell, params in cells.items():
        inputs = loader.inputs(sweep, seed, cell, params)
        with contextlib.suppress(TrialError):  # the shards will meet it again, and report it
            backend, result.reason = loader.backend(model, inputs)
            first = backend.play(inputs, 0, 1, loader.clock)  # sets up what later trials share
            began = time.perf_counter()
            result.costs[cell], played[cell] = _measure(loader, backend, inputs, sweep.trials, weigh)
            spent += time.perf_counter() - began
            repeats &= not first_difference(row_at(first, 0), row_at(played[cell], 0))
        if spent > _TOTAL_SECONDS * (5 if weigh else 1):
            break
    if weigh and played:
        result.bytes_per_row = sum(map(_bytes_per_row, played.values())) / len(played)
    if result.reason and not repeats and not model.command:
        result.reason += _UNREPEATABLE
    if result.reason == "":
        _cross_check(loader, model, sweep, seed, {cell: cells[cell] for cell in played}, played, result)
    return result


def _measure(
    loader: GameLoader, backend: Backend, inputs: CellInputs, most: int, thorough: bool
) -> tuple[float, Columns]:
    """A call costs something however few trials it plays: most of all, a request to an outside engine."""
    enough = _MEASURE_SECONDS * (25 if not isinstance(backend, InterpretedBackend) else 5 if thorough else 1)
    count = 1
    while True:
        began = time.perf_counter()
        columns = backend.play(inputs, 0, count, loader.clock)
        seconds = time.perf_counter() - began
        if count >= most or seconds > (enough if count >= 16 else _SLOW_SECONDS):
            return seconds / count, columns
        count = min(count * 4, most)


def _cross_check(
    loader: GameLoader,
    model: ModelRecord,
    sweep: SweepRecord,
    seed: int,
    cells: Mapping[int, str],
    played: dict[int, Columns],
    result: WarmUpResult,
) -> None:
    slow, began = InterpretedBackend(loader.load(model)), time.perf_counter()
    for trial in range(_CHECKED_TRIALS):
        for cell in sorted(cells, key=result.costs.__getitem__):
            if trial >= len(next(iter(played[cell].values()))):
                continue
            inputs, since = loader.inputs(sweep, seed, cell, cells[cell]), time.perf_counter()
            try:
                if not cross_check(slow, inputs, trial, row_at(played[cell], trial), loader.clock):
                    return
            except Mismatch as error:
                result.mismatch = Failure(cell, trial, str(error))
                return
            result.interpreted_cost = max(result.interpreted_cost or 0, time.perf_counter() - since)
            if time.perf_counter() - began > _TOTAL_SECONDS:
                return


def _bytes_per_row(columns: Columns) -> float:
    """Without what a file costs however few rows it has."""
    from steelyard.results.format.parts import PartWriter, TrialBlock

    sizes, count = [], len(next(iter(columns.values())))
    for rows in (1, count):
        writer = PartWriter(None, "")
        writer.add(TrialBlock([0], 0, rows, {name: column[:rows] for name, column in columns.items()}))
        sizes.append(writer.finish()[0].part.size)
    return max(0.05, (sizes[1] - sizes[0]) / (count - 1)) if count > 1 else 2.0 * len(columns)


WARMED_CELLS = 12


def spread(items: list[int], count: int) -> list[int]:
    """A few of `items`: both ends first, since that is where extreme values lie."""
    places = [0, len(items) - 1, *(len(items) * i // count for i in range(1, count))]
    return [items[place] for place in list(dict.fromkeys(places))[:count]]
