"""Lines up the stored trials of two runs by position, without reading their `cell` and `trial` columns."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from steelyard.core.columns import Columns, ranges
from steelyard.core.errors import SteelyardError
from steelyard.results.format.manifest import Part
from steelyard.results.format.parts import is_intact, read_fields
from steelyard.results.runs.run import Run

_TILE_ROWS = 1 << 20
_CELL = 1 << 32  # above any trial number, so that cell * _CELL + trial orders games


class Stretch(NamedTuple):
    """Holds games of both runs side by side: `lengths[i]` games of pair `pairs[i]`, pair after pair."""

    pairs: np.ndarray
    lengths: np.ndarray
    base: Columns
    head: Columns


class _Index:
    """Knows where the trials of some cells lie. A segment is one cell's share of one row group."""

    def __init__(self, run: Run, cells: np.ndarray) -> None:
        self.run = run
        self.groups: list[tuple[Part, pq.FileMetaData, int]] = []
        wanted = np.zeros(run.manifest.size, bool)
        wanted[cells] = True
        segments = [np.zeros((4, 0), np.int64)]
        for part in sorted(run.manifest.parts, key=lambda part: (part.spans[0][0], part.start)):
            if any(wanted[first:stop].any() for first, stop in part.spans):
                segments += self._segments(part)
        table = np.concatenate(segments, axis=1)
        self.start, self.stop, self.group, self.offset = table[:, np.argsort(table[0])]

    def _segments(self, part: Part) -> Iterator[np.ndarray]:
        if not is_intact(self.run.folder, part):
            raise SteelyardError(self.run.lost_message([part]))
        with self.run.folder.open(part.name) as source:
            footer = pq.read_metadata(source)
        cells, row = np.array(part.cells, np.int64), 0
        for number in range(footer.num_row_groups):
            rows = footer.row_group(number).num_rows
            place, skipped = divmod(row, part.count)
            held = cells[place : place + max(1, rows // part.count)]
            start, count = held * _CELL + part.start + skipped, rows // len(held)
            group = np.full(len(held), len(self.groups))
            yield np.stack([start, start + count, group, np.arange(len(held)) * count])
            self.groups.append((part, footer, number))
            row += rows

    def read(self, group: int, metrics: Sequence[str]) -> Columns:
        part, footer, number = self.groups[group]
        fields = self.run.manifest.sweep_of(part.spans[0][0]).fields
        try:
            with self.run.folder.open(part.name) as source:
                file = pq.ParquetFile(source, metadata=footer, pre_buffer=False)
                return read_fields(file, number, part, metrics, fields)
        except (OSError, ValueError) as error:
            raise SteelyardError(self.run.lost_message([part])) from error


class Alignment:
    """Splits the games that both cells of each pair have into tiles, each small enough to read at once."""

    def __init__(self, base: Run, head: Run, base_cells: np.ndarray, head_cells: np.ndarray) -> None:
        with ThreadPoolExecutor(2) as pool:  # most of the work is checking every part's checksum
            self._base, self._head = one, other = list(
                pool.map(_Index, (base, head), (base_cells, head_cells))
            )
        pair, mine = _overlaps(other, head_cells * _CELL, (head_cells + 1) * _CELL)
        shift = (base_cells - head_cells)[pair] * _CELL
        owner, theirs = _overlaps(one, other.start[mine] + shift, other.stop[mine] + shift)
        pair, mine, shift = pair[owner], mine[owner], shift[owner]
        start = np.maximum(one.start[theirs], other.start[mine] + shift)
        length = np.minimum(one.stop[theirs], other.stop[mine] + shift) - start
        base_row = one.offset[theirs] + start - one.start[theirs]
        head_row = other.offset[mine] + start - shift - other.start[mine]
        sizes = np.array([footer.row_group(n).num_rows for _, footer, n in other.groups], np.int64)
        tile = (np.cumsum(sizes) // _TILE_ROWS)[other.group[mine]]
        pieces = np.stack([one.group[theirs], other.group[mine], pair, length, base_row, head_row])
        order = np.lexsort((other.group[mine], one.group[theirs], tile))
        self.tiles = _split(pieces[:, order], tile[order])

    def read(self, tile: np.ndarray, metrics: Sequence[str]) -> Iterator[Stretch]:
        """Yield a tile's games, with the whole family of each member. No stretch has a pair twice."""
        held: dict[int, Columns] = {}
        last_use = dict(zip(tile[1].tolist(), tile[0].tolist()))
        for sharing in _split(tile, tile[0]):
            base = self._base.read(sharing[0, 0], metrics)
            for pieces in _split(sharing, sharing[1]):
                group = int(pieces[1, 0])
                head = held.pop(group, None) or self._head.read(group, metrics)
                if last_use[group] != pieces[0, 0]:
                    held[group] = head
                for few in _split(pieces, (np.cumsum(pieces[3]) - 1) // _TILE_ROWS):
                    yield Stretch(
                        few[2], few[3], _gather(base, few[4], few[3]), _gather(head, few[5], few[3])
                    )


def _overlaps(index: _Index, start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find each (range, segment) that has games in common."""
    first = np.searchsorted(index.stop, start, "right")
    counts = np.searchsorted(index.start, stop) - first
    return np.repeat(np.arange(len(start)), counts), ranges(first, counts)


def _split(pieces: np.ndarray, by: np.ndarray) -> list[np.ndarray]:
    return np.split(pieces, np.flatnonzero(np.diff(by)) + 1, axis=1) if len(by) else []


def _gather(columns: Columns, starts: np.ndarray, lengths: np.ndarray) -> Columns:
    adjacent = (starts[1:] == starts[:-1] + lengths[:-1]).all()
    rows = slice(starts[0], starts[-1] + lengths[-1]) if adjacent else ranges(starts, lengths)
    return {name: column[rows] for name, column in columns.items()}
