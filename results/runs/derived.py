"""Keeps what was worked out from a run in its folder, so that its trials are not scanned again.

Every cache has a version in its file's name. Raise it whenever the contents change their shape or meaning.
Losing a cache, or being unable to write one, only means that the work is done again. A pruned run has only
the caches that were made before it was pruned.
"""

import contextlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from steelyard.core.errors import SteelyardError
from steelyard.results.runs.run import Run

T = TypeVar("T")
Arrays = dict[str, Any]  # NumPy arrays by name


def read_json(run: Run, file: str) -> Any:
    """Return the contents of a JSON file in the run's folder, or None if it is missing or damaged."""
    try:
        return json.loads(run.folder.read(file))
    except (FileNotFoundError, ValueError):
        return None


def write_json(run: Run, file: str, data: Any) -> None:
    run.folder.write(file, json.dumps(data).encode())


def is_played_out(run: Run) -> bool:
    """Return whether every cell has all its trials or has failed, so that there is something to work out."""
    only_failures = run.manifest.status == "incomplete" and not run.manifest.stopped and not run.lost_parts
    return run.status == "complete" or only_failures


def forget_caches(run: Run) -> None:
    """Remove what was worked out from trials that the run no longer has."""
    for name in run.folder.names():
        if re.search(r"-v\d+\.(json|npz)$", name):
            run.folder.remove(name)


def cached_json(run: Run, name: str, version: int, work_out: Callable[[Run], T]) -> T:
    """Return `work_out(run)`, from the cache if it is there."""
    file = f"{name}-v{version}.json"
    data = read_json(run, file)
    if data is None:
        data = work_out(run)
        _keep(run, file, json.dumps(data).encode())
    return data


def cached_arrays(
    run: Run, name: str, version: int, work_out: Callable[[], Arrays], worth_keeping: Callable[[Arrays], bool]
) -> Arrays:
    """Return `work_out()`, from the cache if it is there."""
    file = f"{name}-v{version}.npz"
    with contextlib.suppress(OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        return dict(np.load(io.BytesIO(run.folder.read(file)), allow_pickle=False))
    arrays = work_out()
    if worth_keeping(arrays):
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        _keep(run, file, buffer.getvalue())
    return arrays


def _keep(run: Run, file: str, data: bytes) -> None:
    """Write a cache, unless the run may still change or has been deleted. A read-only store is no error."""
    with contextlib.suppress(OSError, SteelyardError):
        if run.status == "complete" and run.folder.exists("run.json"):
            run.folder.write(file, data)
