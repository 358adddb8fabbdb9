"""Follows a spec's balance from commit to commit, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypedDict

from steelyard.results.analysis.diff.rows import DiffRow, EditRow
from steelyard.results.format.rows import BandEnds, Labels
from steelyard.results.runs.run import Run


@dataclass
class CommitResult:
    """The result of one commit. Its changes are measured against the last commit before it that could run."""

    commit: str
    date: str
    subject: str
    run: Run | None = None
    skipped: str = ""  # why it has no run
    edits: list[EditRow] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)  # how many cells have each verdict
    changes: list[DiffRow] = field(default_factory=list)  # the diff's changed rows, largest first

    def to_row(self) -> "CommitRow":
        return CommitRow(
            commit=self.commit,
            date=self.date,
            subject=self.subject,
            run=self.run.id if self.run else None,
            skipped=self.skipped or None,
            edits=self.edits,
            counts=self.counts,
            changes=self.changes,
            played=self.run.manifest.played if self.run else 0,
            reused=self.run.manifest.reused if self.run else 0,
            unrepeatable=self.run.unrepeatable if self.run else {},
        )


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
    unrepeatable: dict[str, str]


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
    planned_trials: int
    warning: str | None


def stored_history(runs: Iterable[Run], name: str) -> list[Run]:
    """Return the complete runs of the spec called `name`, oldest first. Of alike runs only the last stays."""
    latest = {}
    for run in sorted(runs, key=lambda run: run.manifest.created):
        manifest = run.manifest
        if manifest.name == name and manifest.as_written:
            if run.status == "complete":
                latest[repr((manifest.commit, manifest.files, manifest.seed, manifest.overrides))] = run
    return sorted(latest.values(), key=lambda run: run.manifest.created)


def history_rows(runs: Iterable[Run]) -> list[HistoryRow]:
    """Return the summary rows of each run in turn."""
    return [
        HistoryRow(
            step=step,
            run=run.id,
            commit=run.manifest.commit,
            dirty=run.manifest.dirty,
            sweep=row["sweep"],
            labels=row["labels"],
            metric=row["metric"],
            kind=row["kind"],
            stat=row["stat"],
            n=row["n"],
            value=row["value"],
            low=row["low"],
            high=row["high"],
            band=row["band"],
            verdict=row["verdict"],
            planned_trials=row["planned_trials"],
            warning=row["warning"],
        )
        for step, run in enumerate(runs)
        for row in run.rows()
    ]
