"""Compare two stored runs."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from steelyard.core.errors import InputError, is_gate_failure
from steelyard.experiments.changes.edits import find_edits
from steelyard.experiments.changes.stored import StoredExperiment
from steelyard.experiments.sources.git import git_hint
from steelyard.results.analysis.diff.diff import Diff, diff_runs
from steelyard.results.analysis.diff.rows import EditRow
from steelyard.results.runs.run import Run
from steelyard.results.store import Store, open_store
from steelyard.sims.params import percent
from steelyard.verbs.gates import Gate
from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner

__tracebackhide__ = is_gate_failure

Margins = Mapping[str, float | str] | Iterable[str] | str | None


def diff(
    base: str | Run,
    head: str | Run = "latest",
    *,
    margin: Margins = None,
    blame: bool = False,
    check: bool = False,
    strict: bool = False,
    workers: int | None = None,
    engine: str = "auto",
    address: str | None = None,
    store: StoreLike = None,
    progress: Progress | None = None,
) -> Diff:
    """Find what differs between two runs. Only `blame` runs their code."""
    opened, margins = open_store(store), parse_margins(margin)
    found = diff_runs(_find_run(opened, base), _find_run(opened, head), margins)
    found.edits = edits_between(found.base, found.head) + found.edits
    if blame:
        from steelyard.verbs.blame import assign_blame

        with Runner(opened, engine=engine, workers=workers, address=address, progress=progress) as runner:
            found.blame = assign_blame(runner, found)
    Gate(check, strict).check_diff(found)
    return found


def _find_run(store: Store, name: str | Run) -> Run:
    try:
        return store.run(name)
    except InputError as error:
        if isinstance(name, str) and git_hint(Path.cwd(), "rev-parse", "--verify", "--end-of-options", name):
            raise InputError(f"{error}\nFor a git ref, use: steelyard compare SPEC {name}") from None
        raise


def edits_between(base: Run, head: Run) -> list[EditRow]:
    """List the edits between two runs. If a snapshot is unreadable, the files' hashes tell what changed."""
    try:
        return [edit.to_row() for edit in find_edits(StoredExperiment(base), StoredExperiment(head))]
    except InputError:
        old, new = base.manifest.files, head.manifest.files
        return [
            {
                "kind": "file",
                "name": name,
                "base": old.get(name),
                "head": new.get(name),
                "text": f"{name} changed",
            }
            for name in sorted({*old, *new})
            if old.get(name) != new.get(name)
        ]


def parse_margins(written: Margins) -> dict[str, float]:
    """Read margins from a dict, or from texts such as "win=0.02" and "win=2%"."""
    if not isinstance(written, Mapping):
        texts = [written] if isinstance(written, str) else written or ()
        written = dict(text.partition("=")[::2] for text in texts)
    margins = {}
    for name, value in written.items():
        try:
            share = percent(str(value))
            number = float(value) if share is None else share
        except (TypeError, ValueError):
            number = math.nan
        if not 0 <= number < math.inf:
            raise InputError(
                f"--margin {name}={value}: write a metric and a number from 0 up, such as win=0.02 or win=2%."
            )
        margins[name.strip()] = number
    return margins
