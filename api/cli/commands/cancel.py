import sys

from steelyard.cli import options as o


def cancel(run: o.RunName = "latest", store: o.StorePath = None) -> None:
    """Stop a run, and keep what it has finished."""
    from steelyard.core.errors import SteelyardError
    from steelyard.results.store import open_store
    from steelyard.verbs import cancel as verbs

    stopped = verbs.cancel(open_store(store).run(run))
    if stopped.status == "running":
        raise SteelyardError(f"Run {stopped.id} was asked to stop, and has not yet. See: steelyard runs")
    kept = sum(part.rows for part in stopped.manifest.parts)
    said = f"Cancelled run {stopped.id}. It keeps {kept:,} games. Go on with: steelyard resume {stopped.id}"
    print(f"Run {stopped.id} finished first." if stopped.status == "complete" else said, file=sys.stderr)
