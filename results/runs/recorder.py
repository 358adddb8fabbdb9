"""The one writer of a run's records. Whoever makes one must hold the run's lease.

Parts are written first and listed afterwards, and `run.json` is written last. So after a crash every
listed part is whole, and `recover` finds the ones that were written but not yet listed.
"""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from steelyard.core.columns import as_floats
from steelyard.results.format.arrow import text_codes, texts_to_arrow, to_numpy
from steelyard.results.format.manifest import Failure, Part, SweepRecord
from steelyard.results.format.parts import WrittenPart, describe_file, is_intact
from steelyard.results.format.summary import summarize
from steelyard.results.format.tallies import KIND_NAMES, Tallies, join, merge
from steelyard.results.runs.run import Run, UnreadableRun

_LOG_BYTES = 1 << 20
_SAVE_SECONDS = 1.0
_SAVE_SHARE = (0.02, 0.2)  # of the time that may go into saving progress: in the long run, and at first


class Recorder:
    def __init__(self, run: Run) -> None:
        self.run, self.manifest = run, run.manifest
        self.failures: dict[int, Failure] = {}
        self._tallies: dict[str, Tallies] = {}  # by part
        self._merged, self._unmerged = join([]), list[Tallies]()
        self._covered: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._log, self._log_saved = bytearray(), 0
        self._clock = self._born = time.monotonic()
        self._next_save = self._clock + _SAVE_SECONDS

    def add(self, made: WrittenPart, *, reused: bool = False) -> None:
        part = made.part
        if made.data is not None:
            self.run.folder.write(part.name, made.data)
        self._tallies[part.name] = made.tallies
        self._unmerged.append(made.tallies)
        self.manifest.parts.append(part)
        for cell in part.cells:
            self._covered[cell].append((part.start, part.start + part.count))
        if reused:
            self.manifest.reused += part.rows
        else:
            self.manifest.played += part.rows
        known = self.manifest.sweep_of(part.spans[0][0]).metrics
        for code in set((made.tallies.metric * len(KIND_NAMES) + made.tallies.kind).tolist()):
            name, kind = made.tallies.metrics[code // len(KIND_NAMES)], KIND_NAMES[code % len(KIND_NAMES)]
            known[name] = max(known.get(name) or kind, kind, key=KIND_NAMES.index)

    def fail(self, failure: Failure) -> None:
        """A cell keeps its earliest failure, whichever was met first."""
        if failure.cell not in self.failures or failure.trial < self.failures[failure.cell].trial:
            self.failures[failure.cell] = failure

    def log(self, output: bytes) -> None:
        self._log += output[: _LOG_BYTES - len(self._log)]

    def reach(self, cell: int) -> int:
        """One past the last trial that the cell has."""
        return max((stop for _, stop in self._covered.get(cell, ())), default=0)

    def gaps(self, cell: int, goal: int) -> list[tuple[int, int]]:
        """The (start, stop) ranges of trials below `goal` that the cell lacks."""
        gaps, reached = [], 0
        for start, stop in sorted(self._covered.get(cell, ())):
            if reached < min(start, goal):
                gaps.append((reached, min(start, goal)))
            reached = max(reached, stop)
        return [*gaps, (reached, goal)] if reached < goal else gaps

    def summary(self, *, exact: bool = True) -> pa.Table:
        self._merged, self._unmerged = merge(join([self._merged, *self._unmerged])), []
        self.manifest.failures = [self.failures[cell] for cell in sorted(self.failures)]
        return summarize(self.manifest, self.run.cells["bands"], self._merged, self._scan if exact else None)

    def digest(self, sweep: SweepRecord) -> str:
        """One line on how a sweep stands."""
        summary = self.summary(exact=False)
        first, stop = np.searchsorted(to_numpy(summary["cell"]), [sweep.first, sweep.cells.stop]).tolist()
        counts = ", ".join(
            f"{n:,} {verdict}" for verdict, n in _verdicts(summary.slice(first, stop - first)).items()
        )
        return (
            f"{sweep.name}: {sweep.size:,} {'cell' if sweep.size == 1 else 'cells'} played. {counts}".rstrip()
        )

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
        summary = self.summary(exact=status != "running")
        manifest.verdicts = _verdicts(summary)
        folder.write_table("summary.parquet", summary)
        folder.write_table("histograms.parquet", self._merged.to_table())
        if status != "running":
            owners = np.repeat(np.arange(len(self._tallies)), [len(each) for each in self._tallies.values()])
            table = join(list(self._tallies.values())).to_table()
            folder.write_table(
                "tallies.parquet", table.append_column("part", texts_to_arrow(list(self._tallies), owners))
            )
        if len(self._log) > self._log_saved:
            folder.write("log.txt", bytes(self._log))
            self._log_saved = len(self._log)
        manifest.seconds = round(manifest.seconds + time.monotonic() - self._clock, 3)
        manifest.status, self._clock = status, time.monotonic()
        folder.write("run.json", manifest.to_bytes())

    def recover(self) -> list[Part]:
        """Take up what an earlier attempt left behind, and give the listed parts that are lost."""
        folder, manifest = self.run.folder, self.manifest
        with contextlib.suppress(FileNotFoundError):
            self.log(folder.read("log.txt"))
        listed, manifest.parts, manifest.stopped = manifest.parts, [], ""
        manifest.played = manifest.reused = 0
        stored, lost = stored_tallies(self.run), []
        for part in listed:
            if not is_intact(folder, part):
                lost.append(part)
                folder.remove(part.name)
            else:
                made = (
                    WrittenPart(part, stored[part.name], None)
                    if part.name in stored
                    else describe_file(folder, part.name)
                )
                self.add(made, reused=True)
        for name in self._strays():
            with contextlib.suppress(OSError, ValueError):
                if name.endswith(".parquet") and self._is_new((made := describe_file(folder, name)).part):
                    self.add(made, reused=True)
        self.tidy()
        return lost

    def tidy(self) -> None:
        """Remove files that are no part of the run: drafts, and the work of a worker given up for dead."""
        for name in self._strays():
            self.run.folder.remove(name)

    def _strays(self) -> list[str]:
        names = (f"trials/{name}" for name in sorted((self.run.folder / "trials").sizes()))
        return [name for name in names if name not in self._tallies]

    def _is_new(self, part: Part) -> bool:
        stop = part.start + part.count
        return all(
            b <= part.start or a >= stop for cell in part.cells for a, b in self._covered.get(cell, ())
        )

    def _scan(self, cell: int, metric: str) -> Iterator[np.ndarray]:
        return (as_floats(b.columns[metric]) for b in self.run.blocks(cell, [metric]) if metric in b.columns)


def _verdicts(summary: pa.Table) -> dict[str, int]:
    """Of the rows that have been played."""
    verdicts, codes = text_codes(summary["verdict"])
    if "undecided" in verdicts:
        codes = codes[(to_numpy(summary["n"]) > 0) | (codes != verdicts.index("undecided"))]
    return {verdicts[code]: n for code, n in Counter(codes.tolist()).items() if code >= 0}


def stored_tallies(run: Run) -> dict[str, Tallies]:
    """Each part's tallies, as far as the run saved them. The others can be made again from the parts."""
    try:
        table = run.table("tallies")
    except UnreadableRun:
        return {}
    names, codes = text_codes(table["part"])
    starts = [*np.flatnonzero(np.diff(codes, prepend=-1)).tolist(), len(codes)]
    return {name: Tallies.from_table(table.slice(a, b - a)) for name, a, b in zip(names, starts, starts[1:])}
