"""Builds the report of `prune`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from steelyard.core import wording
from steelyard.results.format.shown import Shown
from steelyard.results.reports.document import Block, Paragraph, Report, Table
from steelyard.results.runs.run import Run

_RUNS_LISTED = 20


class PrunedRun(NamedTuple):
    """A run that lost its trials. `freed` leaves out the bytes of those that a later run also has."""

    run: str
    name: str
    created: str
    trials: int
    freed: int

    @classmethod
    def of(cls, run: Run, freed: int) -> "PrunedRun":
        manifest = run.manifest
        return cls(run.id, manifest.name, manifest.created, sum(part.rows for part in manifest.parts), freed)


@dataclass
class Pruned(Shown):
    """What `prune` removed, or would remove. Sizes are in bytes."""

    runs: list[PrunedRun]
    freed: int
    size: int  # what the store still takes
    cache_freed: int
    dry_run: bool
    has_limit: bool
    max_size: int | None

    @property
    def pruned(self) -> list[dict[str, Any]]:
        """The runs, as the command's JSON lists them."""
        return [run._asdict() for run in self.runs]


def prune_report(pruned: Pruned) -> Report:
    rows = pruned.pruned
    sizes = {"freed": pruned.freed, "size": pruned.size, "cache_freed": pruned.cache_freed}
    data = {"pruned": rows, **sizes, "dry_run": pruned.dry_run}
    return Report("Prune", lambda: data, lambda: rows, lambda: _blocks(pruned))


def _blocks(pruned: Pruned) -> list[Block]:
    runs, size = wording.count(len(pruned.runs), "run"), wording.size(pruned.size)
    freed = f"{wording.size(pruned.freed)} of the store and {wording.size(pruned.cache_freed)} of the cache"
    answer = f"Pruned {runs}, and freed {freed}. The store now takes {size}."
    if pruned.dry_run:
        answer = f"This would prune {runs}, and free {freed}. The store would then take {size}."
    blocks: list[Block] = [Paragraph(answer)]
    if largest := sorted(pruned.runs, key=lambda run: -run.freed)[:_RUNS_LISTED]:
        blocks.append(Table(["run", "spec", "started", "games", "freed"], list(map(_line, largest))))
    if (more := len(pruned.runs) - _RUNS_LISTED) > 0:
        blocks.append(Paragraph(f"{more:,} more freed less; --format json lists them all.", "faint"))
    if pruned.max_size is not None and pruned.size > pruned.max_size:
        over = (
            "The store is still over --max-size. The rest is summaries, snapshots, and the trials of runs "
            "that are playing or that another limit keeps. Remove a whole run with: steelyard delete RUN"
        )
        blocks.append(Paragraph(over, "unsure"))
    if not pruned.has_limit:
        blocks.append(Paragraph("To remove old trials too, give a limit: steelyard prune --keep 10"))
    elif pruned.runs:
        blocks.append(
            Paragraph("A pruned run keeps its figures. For its trials: steelyard resume RUN", "faint")
        )
    return blocks


def _line(run: PrunedRun) -> list[str]:
    started = datetime.fromisoformat(run.created).astimezone()
    return [run.run, run.name, f"{started:%Y-%m-%d %H:%M}", f"{run.trials:,}", wording.size(run.freed)]
