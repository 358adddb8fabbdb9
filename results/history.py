"""Balance over time, from runs that are already stored."""

from collections.abc import Iterable
from typing import Any

from steelyard.results.run import Run


def stored_history(runs: Iterable[Run], name: str) -> list[Run]:
    """The complete runs of the spec called `name`, in the order played. Of alike runs only the last stays."""
    latest = {}
    for run in sorted(runs, key=lambda run: run.manifest.created):
        manifest = run.manifest
        if manifest.name == name and manifest.purpose in ("run", "compare", "history", "bisect"):
            if run.status == "complete":
                latest[repr((manifest.commit, manifest.files, manifest.seed, manifest.overrides))] = run
    return sorted(latest.values(), key=lambda run: run.manifest.created)


def history_rows(runs: Iterable[Run]) -> list[dict[str, Any]]:
    """Each run's summary rows, with its place in the order (`step`), its id and its commit."""
    kept = ("sweep", "labels", "metric", "kind", "stat", "n", "value", "low", "high", "band", "verdict")
    return [
        {"step": step, "run": run.id, "commit": run.manifest.commit, "dirty": run.manifest.dirty}
        | {name: row[name] for name in kept}
        for step, run in enumerate(runs)
        for row in run.rows()
    ]
