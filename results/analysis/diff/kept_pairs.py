"""Paired sums, kept in the head run's folder so that a diff scans the games only once."""

import contextlib
import hashlib
import io
import zipfile
import zlib

import numpy as np

from steelyard.core.errors import SteelyardError
from steelyard.results.analysis.diff.pairing import Paired, pair_cells
from steelyard.results.runs.run import Run

_LAYOUT = 1  # raise it when the sums change their meaning


def kept_pairs(base: Run, head: Run, pairs: np.ndarray, metrics: list[str]) -> Paired:
    """The file is named by both runs' parts, so it cannot go stale. Losing it only means a new scan."""
    parts = [
        sorted((part.name, part.size, part.crc32) for part in run.manifest.parts) for run in (base, head)
    ]
    digest = hashlib.sha256(repr((_LAYOUT, parts, metrics)).encode() + pairs.tobytes()).hexdigest()
    name = f"diffs/{base.id}-{digest[:16]}.npz"
    with contextlib.suppress(OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        return Paired(metrics, **np.load(io.BytesIO(head.folder.read(name)), allow_pickle=False))
    paired = pair_cells(base, head, pairs, metrics)
    with contextlib.suppress(OSError, SteelyardError):
        if not paired.identical.all() and head.folder.exists("run.json"):
            buffer = io.BytesIO()
            np.savez(buffer, **{key: value for key, value in vars(paired).items() if key != "metrics"})
            head.folder.write(name, buffer.getvalue())
    return paired
