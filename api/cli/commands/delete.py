import sys

from steelyard.cli import options as o


def delete(run: o.RunName, store: o.StorePath = None) -> None:
    """Remove a run. Runs that reused its trials keep theirs."""
    from steelyard.results.store import open_store

    print(f"Deleted run {open_store(store).delete(run)}.", file=sys.stderr)
