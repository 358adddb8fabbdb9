"""Writes and reads parts, which are the Parquet files that hold a run's trials."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from steelyard.core.columns import Columns, FamilyColumn, conform, fields_for, pick, ranges
from steelyard.core.metrics import FieldKind, MetricKind
from steelyard.results.format.arrow import to_arrow, to_numpy
from steelyard.results.format.fields import column_from_arrow, column_to_arrow, kind_of_type, parquet_leaves
from steelyard.results.format.manifest import Part, spans_of
from steelyard.results.format.tallies import Tallies, join, merge, tally
from steelyard.results.storage.folder import Folder

BLOCK_ROWS = 1 << 17  # the most rows in memory at a time, and in a row group
BLOCK_ENTRIES = 1 << 20  # about the most entries of families in memory at a time
_PART_BYTES = 16 << 20


@dataclass
class WrittenPart:
    """A part that has just been written. It carries its bytes if its writer could not reach the store."""

    part: Part
    tallies: Tallies
    data: bytes | None


@dataclass(frozen=True)
class TrialBlock:
    """Holds trials `start` to `start + count - 1` of each of its cells, cell after cell."""

    cells: Sequence[int]
    start: int
    count: int
    columns: Columns


class PartWriter:
    """Gathers blocks into parts. A part is named by its trials, so writing it twice does no harm."""

    def __init__(self, run: Folder | None, sweep_folder: str) -> None:
        self._run, self._sweep_folder = run, sweep_folder
        self._written: list[WrittenPart] = []
        self._nullable: set[str] = set()
        self._writer: pq.ParquetWriter | None = None

    def add(self, block: TrialBlock) -> None:
        arrays = _arrays(block)
        # A column without NULLs is quicker to write. Once it has had one, it stays open to them.
        self._nullable.update(name for name, array in arrays.items() if array.null_count)
        schema = pa.schema(
            [pa.field(name, array.type, name in self._nullable) for name, array in arrays.items()]
        )
        if self._writer and not (
            schema == self._schema and self._sink.tell() < _PART_BYTES and self._extend(block)
        ):
            self._close()
        if self._writer is None:
            self._schema: pa.Schema = schema
            self._cells, self._start, self._count = list(block.cells), block.start, block.count
            self._tallies: list[Tallies] = []
            self._sink: pa.BufferOutputStream = pa.BufferOutputStream()
            self._writer = _open_writer(self._sink, schema)
        table = pa.Table.from_arrays(list(arrays.values()), schema=schema)
        self._writer.write_table(table, row_group_size=len(table))
        self._tallies.append(tally(block.cells, block.columns))

    def finish(self) -> list[WrittenPart]:
        if self._writer:
            self._close()
        return self._written

    def discard(self) -> None:
        """Forget the blocks that are not yet in a part."""
        if self._writer:
            self._writer.close()
        self._writer = None

    def _extend(self, block: TrialBlock) -> bool:
        """Count the block into the open part, or return False if it does not follow on from that part."""
        if (
            len(self._cells) == 1
            and self._cells == list(block.cells)
            and block.start == self._start + self._count
        ):
            self._count += block.count
        elif (block.start, block.count) == (self._start, self._count):
            self._cells += block.cells
        else:
            return False
        return True

    def _close(self) -> None:
        assert self._writer
        self._writer.close()
        self._writer = None
        data = self._sink.getvalue().to_pybytes()
        file = f"c{self._cells[0]:07}x{len(self._cells)}-t{self._start:011}x{self._count}.parquet"
        name = f"trials/{self._sweep_folder}/{file}"
        part = Part(
            name,
            spans_of(self._cells),
            self._start,
            self._count,
            _kinds(self._schema),
            len(data),
            zlib.crc32(data),
        )
        if self._run:
            self._run.write(name, data)
        self._written.append(WrittenPart(part, merge(join(self._tallies)), None if self._run else data))


def _arrays(block: TrialBlock) -> dict[str, pa.Array]:
    trials = np.arange(block.start, block.start + block.count, dtype=np.int64)
    arrays = {
        "cell": to_arrow(np.repeat(np.array(block.cells, np.int32), block.count)),
        "trial": to_arrow(trials if len(block.cells) == 1 else np.tile(trials, len(block.cells))),
    }
    return arrays | {name: column_to_arrow(column) for name, column in block.columns.items()}


def _kinds(schema: pa.Schema) -> dict[str, FieldKind]:
    return {field.name: kind_of_type(field.type) for field in list(schema)[2:]}


def _open_writer(sink: pa.NativeFile, schema: pa.Schema) -> pq.ParquetWriter:
    # On such columns these encodings are several times smaller than Parquet's defaults, and faster.
    leaves: dict[str, MetricKind | None] = {"trial": MetricKind.INT}
    for name, kind in _kinds(schema).items():
        leaves |= parquet_leaves(name, kind)
    return pq.ParquetWriter(
        sink,
        schema,
        use_dictionary=[path for path, kind in leaves.items() if kind is None] or False,
        column_encoding={"cell": "PLAIN"}  # Its long runs of one value compress to nothing as they are.
        | {path: kind.traits.parquet_encoding for path, kind in leaves.items() if kind},
        compression="zstd",
        compression_level=1,
        write_statistics=["cell", "trial"],
        write_batch_size=16384,
        max_rows_per_page=BLOCK_ROWS,
        store_schema=False,
    )


def is_intact(run: Folder, part: Part) -> bool:
    try:
        return zlib.crc32(run.read(part.name)) == part.crc32
    except FileNotFoundError:
        return False


def read_blocks(
    run: Folder,
    part: Part,
    metrics: Sequence[str] | None = None,
    cell: int | None = None,
    fields: Mapping[str, FieldKind] | None = None,
) -> Iterator[TrialBlock]:
    """Yield a part's blocks as they were written, narrowed to `metrics` and to `cell` if they are given.

    `metrics` may name plain metrics, members and whole families. `fields` are those of the part's sweep.
    """
    cells, row = part.cells, 0
    with run.open(part.name) as source:
        file = pq.ParquetFile(source)
        for group in range(file.num_row_groups):
            rows = file.metadata.row_group(group).num_rows
            place, offset = divmod(row, part.count)
            held = cells[place : place + max(1, rows // part.count)]
            row += rows
            if cell is None or cell in held:
                columns = read_fields(file, group, part, metrics, fields or {})
                block = TrialBlock(held, part.start + offset, rows // len(held), columns)
                if cell is not None and len(held) > 1:
                    block = select(block, [held.index(cell)], [cell], 0, 2**63)
                yield block if metrics is None else replace(block, columns=pick(block.columns, metrics))


def read_fields(
    file: pq.ParquetFile,
    group: int,
    part: Part,
    metrics: Sequence[str] | None,
    fields: Mapping[str, FieldKind],
) -> Columns:
    """Read from one row group the fields that hold `metrics`. A member comes with its whole family."""
    names = list(part.kinds) if metrics is None else fields_for(metrics, part.kinds)
    table = file.read_row_group(group, names, use_threads=False)
    return conform({name: column_from_arrow(table[name], part.kinds[name]) for name in names}, fields)


def select(
    block: TrialBlock, places: Sequence[int], cells: Sequence[int], start: int, stop: int
) -> TrialBlock:
    """Take trials `start` up to `stop` of the block's cells at `places`, and renumber those as `cells`."""
    first = max(start, block.start)
    count = max(0, min(stop, block.start + block.count) - first)
    window = slice(first - block.start, first - block.start + count)
    columns: Columns = {}
    for name, column in block.columns.items():
        if isinstance(column, FamilyColumn):
            firsts = np.array(places) * block.count + window.start
            columns[name] = column[ranges(firsts, np.full(len(places), count))]
        else:
            columns[name] = column.reshape(len(block.cells), -1)[list(places), window].ravel()
    return TrialBlock(cells, first, count, columns)


def describe_file(run: Folder, name: str) -> WrittenPart:
    """Rebuild the record of a part that a killed run wrote but did not get to list."""
    data = run.read(name)
    table = pq.ParquetFile(pa.BufferReader(data)).read(["cell", "trial"])
    cell, trial = to_numpy(table["cell"]), to_numpy(table["trial"])
    count = int(trial.max() - trial[0]) + 1
    kinds = _kinds(pq.read_schema(pa.BufferReader(data)))
    part = Part(
        name, spans_of(cell[::count].tolist()), int(trial[0]), count, kinds, len(data), zlib.crc32(data)
    )
    return WrittenPart(
        part, merge(join([tally(block.cells, block.columns) for block in read_blocks(run, part)])), None
    )
