"""What is left to play of one sweep, and how it is cut into shards."""

from collections import deque
from collections.abc import Container, Iterable

from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.parts import BLOCK_ENTRIES, BLOCK_ROWS
from steelyard.workers.jobs.warm_up import WarmUpResult

TrialRange = tuple[int, int, int]  # a cell, its first trial, and one past its last
_MOST_ROWS = 1 << 26
_MOST_CELLS = 4096
_UNMEASURED_COST = 1e-3


class Backlog:
    """The trials of one sweep that no shard has yet, and what a trial of each cell costs."""

    def __init__(self, sweep: SweepRecord) -> None:
        self.sweep = sweep
        self.rows = 0
        self.warm_up: WarmUpResult | None = None
        self.warming = False
        self.in_flight = 0
        self._wanted: deque[TrialRange] = deque()
        self._costs: dict[int, float] = {}
        self._seconds, self._measured = 0.0, 0.0
        self._narrowed: dict[tuple[int, int], int] = {}  # by first cell and trial, the most rows of a shard

    @property
    def cost(self) -> float:
        """The seconds that a trial has lately taken."""
        return self._seconds / self._measured if self._measured else _UNMEASURED_COST

    def cells(self) -> list[int]:
        return list(dict.fromkeys(cell for cell, _, _ in self._wanted))

    def add(self, wanted: Iterable[TrialRange], *, first: bool = False) -> None:
        ranges = list(wanted)
        self.rows += sum(stop - start for _, start, stop in ranges)
        if first:
            self._wanted.extendleft(reversed(ranges))
        else:
            self._wanted.extend(ranges)

    def start_from(self, result: WarmUpResult) -> None:
        """Take the first costs from the sweep's warm-up."""
        self.warm_up, self._costs = result, dict(result.costs)
        self._seconds, self._measured = sum(result.costs.values()), len(result.costs)

    def learn(self, cells: list[int], rows: int, seconds: float) -> None:
        """Update the costs with what a shard took."""
        if rows:
            self._seconds, self._measured = self._seconds * 0.8 + seconds, self._measured * 0.8 + rows
            if len(cells) == 1:
                self._costs[cells[0]] = seconds / rows

    def narrow(self, cells: list[int], start: int, stop: int) -> None:
        """Hand these trials out in two halves next time, to find the one that fills the memory."""
        half = len(cells) // 2 * (stop - start) or max(1, (stop - start) // 2)
        second = (cells[len(cells) // 2], start) if len(cells) > 1 else (cells[0], start + half)
        self._narrowed[cells[0], start] = half
        self._narrowed.setdefault(second, max(1, len(cells) * (stop - start) - half))

    def cut(
        self, seconds: float, most_rows: int | None, failed: Container[int]
    ) -> tuple[list[int], int, int] | None:
        """Take about `seconds` of play off the backlog, and return it as (cells, start, stop)."""
        while self._wanted and self._wanted[0][0] in failed:
            self._pop()
        if not self._wanted:
            return None
        cell, start, stop = self._pop()
        count, most_rows = (
            stop - start,
            min(most_rows or _MOST_ROWS, self._narrowed.get((cell, start), _MOST_ROWS)),
        )
        affordable = max(1, int(seconds / self._costs.get(cell, self.cost)))
        if count > min(most_rows, affordable * 1.25):
            size = min(most_rows, affordable)
            self.add([(cell, start + size, stop)], first=True)
            return [cell], start, start + size
        cells, spent = [cell], count * self._costs.get(cell, self.cost)
        # A shard of several cells plays each in one go, so each has to fit into a block.
        entries = count * self.warm_up.entries_per_row if self.warm_up else 0
        room = min(_MOST_CELLS, most_rows // count) if count <= BLOCK_ROWS and entries <= BLOCK_ENTRIES else 1
        while self._wanted and self._wanted[0][1:] == (start, stop) and len(cells) < room:
            spent += count * self._costs.get(self._wanted[0][0], self.cost)
            if spent > seconds:
                break
            if (cell := self._pop()[0]) not in failed:
                cells.append(cell)
        return cells, start, stop

    def _pop(self) -> TrialRange:
        cell, start, stop = self._wanted.popleft()
        self.rows -= stop - start
        return cell, start, stop
