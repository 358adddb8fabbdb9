"""Free the room that old trials take in a store, and what is unused in this machine's cache."""

import contextlib
import math
import re
import time
from collections.abc import Sequence
from pathlib import Path

from steelyard.core import cache
from steelyard.core.errors import InputError, SteelyardError
from steelyard.experiments.sources.snapshot import cache_entry, digest_of
from steelyard.results.analysis.contrasts.baselines import contrasts_of
from steelyard.results.analysis.contrasts.row_lifts import row_lifts_of
from steelyard.results.reports.prune import Pruned, PrunedRun
from steelyard.results.reports.run import run_report
from steelyard.results.runs.pruning import Room, may_be_pruned, prunable_files, prune_run
from steelyard.results.runs.run import Run
from steelyard.results.storage.local import LocalFolder
from steelyard.results.store import open_store
from steelyard.verbs.run import StoreLike

_CACHE_DAYS = 30
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


def prune(
    *,
    keep: int | None = None,
    older_than: float | None = None,
    max_size: str | None = None,
    dry_run: bool = False,
    store: StoreLike = None,
) -> Pruned:
    """Remove the trials of the runs that every given limit allows. With no limit, no run is pruned."""
    if keep is not None and keep < 0:
        raise InputError(f"--keep {keep}: give the number of runs to keep of each spec, 0 or more.")
    if older_than is not None and not 0 <= older_than < math.inf:
        raise InputError(f"--older-than {older_than:g}: give a number of days, 0 or more.")
    most_bytes = None if max_size is None else _parse_size(max_size)
    has_limit = (keep, older_than, max_size) != (None, None, None)
    store = open_store(store)
    runs, files = store.runs(), store.files()
    room, prunable = Room(files), prunable_files(files)
    before = room.taken

    unused = set(store.unused_packs())
    room.release(file for file in files if file.name in unused)
    for name in () if dry_run else unused:
        store.folder.remove(name)
    half_pruned = [run for run in runs if run.manifest.pruned and run.id in prunable]
    for run in half_pruned:
        if dry_run or prune_run(run.folder, _keep_analyses):
            room.release(prunable[run.id])

    pruned = []
    for run in may_be_pruned(runs, keep, older_than) if has_limit else ():
        if most_bytes is not None and room.taken <= most_bytes:
            break
        if dry_run or prune_run(run.folder, _keep_analyses):
            run.manifest.pruned = True
            pruned.append(PrunedRun.of(run, room.release(prunable.get(run.id, ()))))
    if runs and not dry_run:
        store.refresh_views()
    cache_freed = _prune_cache(runs, dry_run=dry_run)
    return Pruned(pruned, before - room.taken, room.taken, cache_freed, dry_run, has_limit, most_bytes)


def _parse_size(text: str) -> int:
    if not (size := _SIZE.fullmatch(text)):
        raise InputError(f'--max-size "{text}": write a size such as 500MB or 2GB.')
    power = " kmgt".index((size[2] or " ").lower())
    return round(float(size[1]) * (1024 if size[3] else 1000) ** power)


def _keep_analyses(run: Run) -> None:
    """Work out what the run's report takes from its trials, which its folder then keeps."""
    with contextlib.suppress(SteelyardError):  # A damaged run has nothing more to lose.
        run_report(run).blocks()
        contrasts_of(run)  # A report of many sweeps leaves these two out.
        row_lifts_of(run)


def _prune_cache(runs: Sequence[Run], *, dry_run: bool) -> int:
    """Remove the snapshots that only pruned runs have, and what has long been unused. Return the bytes."""
    homes = [(cache_entry(digest_of(run.manifest.files)), run.manifest.pruned) for run in runs]
    spent = {home for home, is_pruned in homes if is_pruned}
    spent -= {home for home, is_pruned in homes if not is_pruned}

    def is_stale(entry: Path, last_use: float) -> bool:
        return entry in spent or time.time() - last_use > _CACHE_DAYS * 86_400

    entries = list(cache.unused_entries(is_stale))
    files = [file for entry in entries for file in LocalFolder(entry.as_posix()).files()]
    kept = [
        file
        for home in cache_entry("").glob("*")
        if entries and home not in entries
        for file in LocalFolder(home.as_posix()).files()
    ]
    if not dry_run:
        for entry in entries:
            cache.remove_entry(entry)
        cache.empty_trash()
    return Room([*files, *kept]).release(files)
