"""Gets a shard's parts into the store, from a machine that may or may not reach it."""

import contextlib
import time
from dataclasses import replace

from steelyard.results.format.parts import WrittenPart
from steelyard.results.storage.folder import Folder

_RETRY_SECONDS = 60.0
_failed_at: dict[str, float] = {}  # by run, since asking a server that is out of reach is slow


def deliver(written: WrittenPart, run: Folder, lease: str) -> WrittenPart:
    """Write a part where the driver's lease can be seen. Otherwise it keeps its bytes, to go with the reply.

    So a node's own folder of the same name gets nothing, and neither does a run whose driver has gone.
    """
    assert written.data is not None
    # Row groups depend on timing. With the checksum in the name, a node that was given up for dead
    # cannot come back and replace a listed part by other bytes.
    name = f"{written.part.name.removesuffix('.parquet')}-{written.part.crc32:08x}.parquet"
    stored = _try_writing(run.impatient(), name, written.data, lease)
    return replace(written, part=replace(written.part, name=name), data=None if stored else written.data)


def _try_writing(run: Folder, name: str, data: bytes, lease: str) -> bool:
    if time.monotonic() < _failed_at.get(run.location, -_RETRY_SECONDS) + _RETRY_SECONDS:
        return False
    with contextlib.suppress(OSError):
        if run.exists(lease):
            run.write(name, data)
            return True
    if run.remote:
        _failed_at[run.location] = time.monotonic()
    return False
