import sys

from steelyard.cli.options import RunName, StorePath


def cancel(run: RunName = "latest", store: StorePath = None) -> None:
    """Stop a run, and keep what it has finished."""
    from steelyard.core.errors import SteelyardError
    from steelyard.verbs import cancel as verbs

    stopped = verbs.cancel(run, store=store)
    if stopped.status == "running":
        raise SteelyardError(f"Run {stopped.id} was asked to stop, and has not yet. See: steelyard runs")
    if stopped.status == "complete":
        print(f"Run {stopped.id} finished first.", file=sys.stderr)
        return
    kept = sum(part.rows for part in stopped.manifest.parts)
    print(
        f"Cancelled run {stopped.id}. It keeps {kept:,} games. Go on with: steelyard resume {stopped.id}",
        file=sys.stderr,
    )
