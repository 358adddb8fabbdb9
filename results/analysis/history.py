"""Balance over time, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypedDict

from steelyard.results.analysis.diff.rows import DiffRow, EditRow
from steelyard.results.format.rows import BandEnds, Labels
from steelyard.results.runs.run import Run


@dataclass
class CommitResult:
    """One commit. What changed is against the last commit before it that could run."""

    commit: str
    date: str
    subject: str
    run: Run | None = None
    skipped: str = ""  # why it has no run
    edits: list[Any] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)  # cells by verdict
    changes: list[Any] = field(default_factory=list)  # the diff's changed rows, largest first

    def to_row(self) -> Any:
        run, manifest = (self.run.id, self.run.manifest) if self.run else (None, None)
        games = {name: getattr(manifest, name, 0) for name in ("played", "reused")}
        return vars(self) | {"run": run, "skipped": self.skipped or None} | games


class CommitRow(TypedDict):
    """A `CommitResult` as the JSON of `history` and `bisect` has it."""

    commit: str
    date: str
    subject: str
    run: str | None
    skipped: str | None
    edits: list[EditRow]
    counts: dict[str, int]
    changes: list[DiffRow]
    played: int
    reused: int


class HistoryRow(TypedDict):
    """Part of a summary row, with the run that it comes from."""

    step: int  # the run's place in the history
    run: str
    commit: str | None
    dirty: bool
    sweep: str
    labels: Labels
    metric: str
    kind: str
    stat: str
    n: int
    value: float | None
    low: float | None
    high: float | None
    band: BandEnds | None
    verdict: str | None


def stored_history(runs: Iterable[Run], name: str) -> list[Run]:
    """The complete runs of the spec called `name`, in the order played. Of alike runs only the last stays."""
    latest = {}
    for run in sorted(runs, key=lambda run: run.manifest.created):
        manifest = run.manifest
        if manifest.name == name and manifest.as_written:
            if run.status == "complete":
                latest[repr((manifest.commit, manifest.files, manifest.seed, manifest.overrides))] = run
    return sorted(latest.values(), key=lambda run: run.manifest.created)


def history_rows(runs: Iterable[Run]) -> list[Any]:
    """Each run's summary rows, with its place in the order (`step`), its id and its commit."""
    kept = ("sweep", "labels", "metric", "kind", "stat", "n", "value", "low", "high", "band", "verdict")
    return [
        {"step": step, "run": run.id, "commit": run.manifest.commit, "dirty": run.manifest.dirty}
        | {name: row[name] for name in kept}
        for step, run in enumerate(runs)
        for row in run.rows()
    ]
