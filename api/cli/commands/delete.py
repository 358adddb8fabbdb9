import sys

from steelyard.cli.options import RunName, StorePath


def delete(run: RunName, store: StorePath = None) -> None:
    """Remove a run. Runs that reused its trials keep theirs."""
    from steelyard.results.store import open_store

    print(f"Deleted run {open_store(store).delete(run)}.", file=sys.stderr)
