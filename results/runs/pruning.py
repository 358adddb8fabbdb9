"""Removes the trials of a run, and keeps the rest.

`run.json` says that the trials are gone before any of them goes, and no reader then looks for them. So a run
is readable at every moment, and what an interrupted pruning leaves is removed by the next.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime

from steelyard.core.errors import InputError
from steelyard.results.runs.run import Run
from steelyard.results.storage.folder import Folder, StoredFile
from steelyard.results.storage.lease import Lease, holders

_REMOVED = ("trials", "tallies.parquet")


def may_be_pruned(newest_first: Sequence[Run], keep: int | None, older_than: float | None) -> list[Run]:
    """Return, oldest first, the runs with trials that are neither being played nor kept by a limit."""
    now, newer, found = datetime.now(UTC), Counter[object](), []
    for run in newest_first:
        manifest = run.manifest
        if manifest.pruned or not manifest.parts or holders(run.folder):
            continue
        # The many runs of a search are counted apart, so that they do not push out those of the spec itself.
        spec = manifest.spec, manifest.name, manifest.as_written
        days = (now - datetime.fromisoformat(manifest.created)).total_seconds() / 86_400
        if newer[spec] >= (keep or 0) and (older_than is None or days > older_than):
            found.append(run)
        newer[spec] += 1
    return found[::-1]


def prune_run(folder: Folder, prepare: Callable[[Run], None]) -> bool:
    """Remove a run's trials. Return False, and change nothing, if it is being played or has been deleted.

    `prepare` is called while the trials can still be read.
    """
    try:
        with Lease(folder):
            run = Run(folder)
            if not run.manifest.pruned:
                prepare(run)
                run.manifest.pruned = True
                folder.write("run.json", run.manifest.to_bytes())
            for name in _REMOVED:
                folder.remove(name)
    except InputError:
        return False
    return True


class Room:
    """Counts the bytes of some files. Hard links take their room once, until the last of them goes."""

    def __init__(self, files: Iterable[StoredFile]) -> None:
        files = list(files)
        self._links = Counter(file.identity for file in files)
        self.taken = sum({file.identity: file.size for file in files}.values())

    def release(self, files: Iterable[StoredFile]) -> int:
        """Count these files as removed, and return the bytes that this frees."""
        before = self.taken
        for file in files:
            self._links[file.identity] -= 1
            if not self._links[file.identity]:
                self.taken -= file.size
        return before - self.taken


def prunable_files(store_files: Iterable[StoredFile]) -> dict[str, list[StoredFile]]:
    """Return, by the id of each run, its files that pruning removes."""
    found: dict[str, list[StoredFile]] = {}
    for file in store_files:
        match file.name.split("/"):
            case ["runs", run, name, *_] if name in _REMOVED:
                found.setdefault(run, []).append(file)
    return found
