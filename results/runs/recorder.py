"""The one writer of a run's records. Whoever makes one must hold the run's lease.

Parts are written first and listed afterwards, and `run.json` is written last. So after a crash every
listed part is whole, and `recover` finds the ones that were written but not yet listed.
"""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from typing import Protocol

import numpy as np
import pyarrow as pa

from steelyard.core.columns import Columns
from steelyard.core.metrics import Family
from steelyard.results.format.arrow import text_codes, texts_to_arrow, to_arrow, to_numpy
from steelyard.results.format.bands import Band, encode_bands
from steelyard.results.format.manifest import (
    FORMAT,
    SHORT_KEY,
    Failure,
    Manifest,
    ModelRecord,
    Part,
    SweepRecord,
    Witness,
)
from steelyard.results.format.parts import WrittenPart, describe_file, is_intact
from steelyard.results.format.summary import summarize
from steelyard.results.format.tallies import Tallies, join, with_zeros
from steelyard.results.runs.field_ledger import FieldLedger
from steelyard.results.runs.run import Run, UnreadableRun
from steelyard.results.runs.run_tallies import RunTallies, Stretch
from steelyard.results.storage.folder import Folder

_LOG_BYTES = 1 << 20
_MOST_SHORT_KEYS = 1000
_TALLIES_A_TABLE = 1 << 17
_SAVE_SECONDS = 1.0
_SAVE_SHARE = (0.02, 0.2)  # of the time that may go into saving progress: in the long run, and at first
_Ranges = tuple[tuple[int, int], ...]  # (start, stop) in rising order, with a gap between any two


class NewCell(Protocol):
    """What a run keeps of each of its cells."""

    @property
    def labels_json(self) -> str: ...
    @property
    def params_json(self) -> str: ...
    @property
    def bands(self) -> tuple[Band, ...]: ...
    @property
    def key(self) -> str: ...


def cells_table(sweeps: Sequence[SweepRecord], cells: Sequence[NewCell]) -> pa.Table:
    """Return the contents of `cells.parquet`."""
    owners = np.repeat(np.arange(len(sweeps)), [sweep.size for sweep in sweeps])
    bands_json = cache(encode_bands)
    columns = {
        "sweep": texts_to_arrow([sweep.name for sweep in sweeps], owners),
        "model": texts_to_arrow([sweep.model.name for sweep in sweeps], owners),
        "cell": to_arrow(np.arange(len(owners), dtype=np.int32)),
        "labels": texts_to_arrow(cell.labels_json for cell in cells),
        "params": texts_to_arrow(cell.params_json for cell in cells),
        "bands": texts_to_arrow(bands_json(cell.bands) for cell in cells),
        "key": texts_to_arrow(cell.key for cell in cells),
    }
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def create_run(folder: Folder, manifest: Manifest, snapshot_zip: bytes, cells: pa.Table) -> "Recorder":
    """Write all that `resume` needs, and return the run's recorder. The run is then in the store."""
    if len(cells) <= _MOST_SHORT_KEYS:
        manifest.short_keys = " ".join(key[:SHORT_KEY] for key in cells["key"].to_pylist())
    if manifest.packs:
        manifest.format = FORMAT
    manifest.created = datetime.now(UTC).isoformat()
    run = Run(folder, manifest)
    run.cells = cells
    folder.write("snapshot.zip", snapshot_zip)
    folder.write_table("cells.parquet", cells)
    recorder = Recorder(run)
    recorder.save("running")
    return recorder


class Recorder:
    """Gathers a run's parts, failures and log, and saves them. Nothing else changes a stored manifest."""

    def __init__(self, run: Run) -> None:
        self.run, self.manifest = run, run.manifest
        self.failures: dict[int, Failure] = {}
        self._tallies: dict[str, Tallies] = {}  # by part; those with families are too large to keep
        self._by_cell = RunTallies(self.manifest.size)
        self._ledger = FieldLedger(run)
        self._reused: set[str] = set()  # the names of the parts that this attempt did not play
        self._covered: list[_Ranges] = [()] * self.manifest.size  # the trials that each cell has
        self._log, self._log_saved = bytearray(), 0
        self._clock = self._born = time.monotonic()
        self._next_save = self._clock + _SAVE_SECONDS
        self._before_handover = b""

    def add(self, written: WrittenPart, *, reused: bool = False) -> None:
        """List a part, and write it first if its maker could not."""
        part = written.part
        if written.data is not None:
            self.run.folder.write(part.name, written.data)
        if any(isinstance(kind, Family) for kind in part.kinds.values()):
            self.manifest.format = FORMAT
        else:
            self._tallies[part.name] = written.tallies
        if np.isinf(written.tallies.most).any():
            self.manifest.format = FORMAT
        self._by_cell.add(written.tallies)
        self.manifest.parts.append(part)
        widened = cache(partial(_with_range, (part.start, part.start + part.count)))  # Alike cells share one.
        for cell in part.cells:
            self._covered[cell] = widened(self._covered[cell])
        if reused:
            self.manifest.reused += part.rows
            self._reused.add(part.name)
        else:
            self.manifest.played += part.rows
        for failure in self._ledger.add(part, written.tallies, self.failures):
            self.fail(failure)

    def fail(self, failure: Failure) -> None:
        """Record a failure. A cell keeps that of its earliest trial, whichever was met first."""
        if failure.cell not in self.failures or failure.trial < self.failures[failure.cell].trial:
            self.failures[failure.cell] = failure

    def log(self, output: bytes) -> None:
        self._log += output[: _LOG_BYTES - len(self._log)]

    def note_engine(self, name: str) -> None:
        self.manifest.engine = name

    def note_backend(self, sweep: SweepRecord, why_not_compiled: str) -> None:
        sweep.compiled, sweep.reason = not why_not_compiled, why_not_compiled

    def note_touched(self, model: ModelRecord, names: list[str]) -> None:
        """Record what a game looked for after its key was made. No other run can then trust that key."""
        for sweep in self.manifest.sweeps:
            if sweep.model.code == model.code:
                sweep.model.touched = sorted({*sweep.model.touched, *names})
        self.forbid_reuse()

    def note_lacking(self, files: list[str]) -> None:
        """Record the files that the snapshot lacks and the project may have."""
        self.manifest.lacks = files

    def note_witnesses(self, witnesses: Sequence[Witness]) -> None:
        """Record how these trials end in this run, unless that is known already."""
        known = {(witness.key, witness.trial) for witness in self.manifest.witnesses}
        self.manifest.witnesses += [each for each in witnesses if (each.key, each.trial) not in known]

    def note_not_reused(self, reasons: Sequence[str]) -> None:
        self.manifest.not_reused = list(dict.fromkeys([*self.manifest.not_reused, *reasons]))

    def note_unrepeatable(self, model: str, evidence: str) -> None:
        """Mark each sweep of the model with this key as one whose games do not repeat."""
        for sweep in self.manifest.sweeps:
            if sweep.model.key == model:
                sweep.unrepeatable = evidence

    def drop_compiled(self, model: str, evidence: str) -> None:
        """Mark the model with this key as one that must be interpreted, and drop all that it has played."""
        manifest, cells = self.manifest, set[int]()
        for sweep in manifest.sweeps:
            if sweep.model.key == model:
                sweep.mismatch = evidence
                self.note_backend(sweep, f"its compiled play was seen to differ from Python's: {evidence}")
                cells.update(sweep.cells)
        dropped = [part for part in manifest.parts if part.spans[0][0] in cells]
        manifest.parts = [part for part in manifest.parts if part.spans[0][0] not in cells]
        manifest.reused -= sum(part.rows for part in dropped if part.name in self._reused)
        manifest.played -= sum(part.rows for part in dropped if part.name not in self._reused)
        manifest.witnesses = [witness for witness in manifest.witnesses if witness.model != model]
        for cell in cells:
            self._covered[cell] = ()
            self.failures.pop(cell, None)
        for stretch in self._by_cell.stretches:
            stretch.drop(cells)
        self.save("running")
        for part in dropped:
            self._tallies.pop(part.name, None)
            self._reused.discard(part.name)
            self.run.folder.remove(part.name)

    def forbid_reuse(self) -> None:
        self.manifest.reusable = False

    def reach(self, cell: int) -> int:
        """Return one past the last trial that the cell has."""
        return max((stop for _, stop in self._covered[cell]), default=0)

    def gaps(self, cell: int, goal: int) -> list[tuple[int, int]]:
        """Return the (start, stop) ranges of trials below `goal` that the cell lacks."""
        gaps, reached = [], 0
        for start, stop in self._covered[cell]:
            if reached < min(start, goal):
                gaps.append((reached, min(start, goal)))
            reached = max(reached, stop)
        return [*gaps, (reached, goal)] if reached < goal else gaps

    def summary(self) -> pa.Table:
        self._take_stock()
        return pa.concat_tables(self._sum_up(stretch, exact=True)[0] for stretch in self._by_cell.stretches)

    @property
    def histograms(self) -> Tallies:
        """The tallies of all cells, with the zeros of the members that the last summary had."""
        return with_zeros(
            join([stretch.merged() for stretch in self._by_cell.stretches]), self.manifest.sweeps
        )

    def _take_stock(self) -> None:
        """Bring the manifest's members and failures up to date, since they decide the summary's rows."""
        self._ledger.list_members(self._by_cell, list(self.failures))
        if any(sweep.families for sweep in self.manifest.sweeps):
            self.manifest.format = FORMAT
        self.manifest.failures = [self.failures[cell] for cell in sorted(self.failures)]

    def _sum_up(self, stretch: Stretch, *, exact: bool) -> tuple[pa.Table, Tallies]:
        """Return the summary of some cells, and their histograms with the zeros of members."""
        histograms = with_zeros(stretch.merged(), self.manifest.sweeps)
        scan = self._scan if exact else None
        return summarize(self.manifest, stretch.cells, self.run.cells["bands"], histograms, scan), histograms

    def verdicts_of(self, sweep: SweepRecord) -> dict[str, int]:
        """Count the verdicts of one sweep, as it stands now."""
        self._take_stock()
        verdicts = Counter[str]()
        for stretch in self._by_cell.holding(sweep.cells):
            summary, _ = self._sum_up(stretch, exact=False)
            first, stop = np.searchsorted(to_numpy(summary["cell"]), [sweep.first, sweep.cells.stop]).tolist()
            verdicts.update(_verdicts(summary.slice(first, stop - first)))
        return dict(verdicts)

    def save_if_due(self) -> None:
        began = time.monotonic()
        if began >= self._next_save:
            self.save("running")
            now = time.monotonic()
            rare, often = ((now - began) / share for share in _SAVE_SHARE)
            # One slow save, such as the first with its imports, must not leave readers waiting for minutes.
            self._next_save = now + max(_SAVE_SECONDS, often, min(rare, (now - self._born) / 2))

    def save(self, status: str) -> None:
        folder, manifest = self.run.folder, self.manifest
        self._take_stock()
        verdicts = Counter[str]()
        with (
            folder.table_writer("histograms.parquet") as add_histograms,
            folder.table_writer("summary.parquet") as add_summary,
        ):
            for stretch in self._by_cell.stretches:
                summary, histograms = self._sum_up(stretch, exact=status != "running")
                verdicts.update(_verdicts(summary))
                add_summary(summary)
                add_histograms(histograms.to_table())
        manifest.verdicts = dict(verdicts)
        if status != "running":
            with folder.table_writer("tallies.parquet") as add_tallies:
                for table in _tables_of(self._tallies):
                    add_tallies(table)
        if len(self._log) > self._log_saved:
            folder.write("log.txt", bytes(self._log))
            self._log_saved = len(self._log)
        manifest.seconds = round(manifest.seconds + time.monotonic() - self._clock, 3)
        manifest.status, self._clock = status, time.monotonic()
        folder.write("run.json", manifest.to_bytes())

    def finish(self) -> None:
        """Save a run in which every cell has its trials or has failed."""
        self.remove_strays()
        for failure in self._ledger.unrepeated_text(self._by_cell, self.failures):
            self.fail(failure)
        self.save("incomplete" if self.failures else "complete")

    def stop(self, why: str) -> None:
        """Save a run that was cut short, without waiting for a store that is out of reach."""
        self.manifest.stopped = why
        self.run.folder = self.run.folder.impatient()
        self.save("incomplete")

    def save_handed_over(self) -> None:
        """Save that a driver on the cluster is to play the run. Its results stay as they are."""
        self._before_handover = self.manifest.to_bytes()
        self.manifest.status, self.manifest.engine = "running", "ray"
        self.run.folder.write("run.json", self.manifest.to_bytes())

    def undo_handed_over(self) -> None:
        """Put the manifest back as it was, since the cluster has refused the run."""
        self.run.folder.write("run.json", self._before_handover)

    def recover(self) -> list[Part]:
        """Take up what an earlier attempt left behind, and return the listed parts that are lost."""
        folder, manifest = self.run.folder, self.manifest
        with contextlib.suppress(FileNotFoundError):
            self.log(folder.read("log.txt"))
        listed = [] if manifest.pruned else manifest.parts
        manifest.parts, manifest.stopped, manifest.pruned = [], "", False
        manifest.played = manifest.reused = 0
        stored, lost = stored_tallies(self.run), []
        for part in listed:
            if not is_intact(folder, part):
                lost.append(part)
                folder.remove(part.name)
            else:
                written = (
                    WrittenPart(part, stored[part.name], None)
                    if part.name in stored
                    else describe_file(folder, part.name)
                )
                self.add(written, reused=True)
        for name in self._strays():
            with contextlib.suppress(OSError, ValueError):
                if name.endswith(".parquet") and self._is_usable(
                    (written := describe_file(folder, name)).part
                ):
                    self.add(written, reused=True)
        self.remove_strays()
        return lost

    def remove_strays(self) -> None:
        """Remove the unfinished files, and the parts of a worker that was given up for dead."""
        for name in self._strays():
            self.run.folder.remove(name)

    def _strays(self) -> list[str]:
        names = (f"trials/{name}" for name in sorted((self.run.folder / "trials").sizes()))
        listed = {part.name for part in self.manifest.parts}
        return [name for name in names if name not in listed]

    def _is_usable(self, part: Part) -> bool:
        if self.manifest.sweep_of(part.spans[0][0]).mismatch:  # A compiled shard may have left it.
            return False
        stop = part.start + part.count
        return all(b <= part.start or a >= stop for cell in part.cells for a, b in self._covered[cell])

    def _scan(self, cell: int, fields: list[str]) -> Iterator[Columns]:
        return (block.columns for block in self.run.blocks(cell, fields))


def _with_range(new: tuple[int, int], ranges: _Ranges) -> _Ranges:
    joined: list[tuple[int, int]] = []
    for start, stop in sorted([*ranges, new]):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], stop)
        else:
            joined.append((start, stop))
    return tuple(joined)


def _tables_of(by_part: Mapping[str, Tallies]) -> Iterator[pa.Table]:
    """Yield the contents of `tallies.parquet`, some parts at a time."""
    groups, size = [list[str]()], 0
    for name, tallies in by_part.items():
        if size > _TALLIES_A_TABLE:
            groups, size = [*groups, []], 0
        groups[-1].append(name)
        size += len(tallies)
    for names in groups:
        owners = np.repeat(np.arange(len(names)), [len(by_part[name]) for name in names])
        table = join([by_part[name] for name in names]).to_table()
        yield table.append_column("part", texts_to_arrow(names, owners))


def _verdicts(summary: pa.Table) -> dict[str, int]:
    """Count the verdicts of the rows that have been played."""
    verdicts, codes = text_codes(summary["verdict"])
    if "undecided" in verdicts:
        codes = codes[(to_numpy(summary["n"]) > 0) | (codes != verdicts.index("undecided"))]
    return {verdicts[code]: n for code, n in Counter(codes.tolist()).items() if code >= 0}


def stored_tallies(run: Run) -> dict[str, Tallies]:
    """Return each part's tallies, as far as the run saved them. The rest can be made again."""
    try:
        table = run.table("tallies")
    except UnreadableRun:
        return {}
    names, codes = text_codes(table["part"])
    starts = [*np.flatnonzero(np.diff(codes, prepend=-1)).tolist(), len(codes)]
    return {name: Tallies.from_table(table.slice(a, b - a)) for name, a, b in zip(names, starts, starts[1:])}
