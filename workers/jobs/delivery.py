"""Plays a shard on a machine that may or may not reach the store. This runs in a child."""

import contextlib
import time
import zlib
from dataclasses import replace

from steelyard.results.format.manifest import ModelRecord
from steelyard.results.storage.folder import Folder
from steelyard.workers.child.loader import GameLoader
from steelyard.workers.jobs.shard import Shard, ShardResult, play_shard

_RETRY_SECONDS = 60.0
_failed_at: dict[str, float] = {}  # by run, since asking a server that is out of reach is slow


class _Courier(Folder):
    """Writes a part only where the driver's lease can be seen, and otherwise holds on to it.

    So a node's own folder of the same name gets nothing, and neither does a run whose driver has gone.
    """

    def __init__(self, run: Folder, lease: str) -> None:
        super().__init__(run.location)
        self.run, self.lease = run.impatient(), lease
        self.parts: dict[str, tuple[str, bytes | None]] = {}  # name -> (name as stored, bytes if not written)

    def write(self, name: str, data: bytes) -> None:
        # Row groups depend on timing. With the checksum in the name, a node that was given up for dead
        # cannot come back and replace a listed part by other bytes.
        stored = f"{name.removesuffix('.parquet')}-{zlib.crc32(data):08x}.parquet"
        self.parts[name] = stored, None if self._deliver(stored, data) else data

    def _deliver(self, name: str, data: bytes) -> bool:
        if time.monotonic() < _failed_at.get(self.location, -_RETRY_SECONDS) + _RETRY_SECONDS:
            return False
        with contextlib.suppress(OSError):
            if self.run.exists(self.lease):
                self.run.write(name, data)
                return True
        if self.run.remote:
            _failed_at[self.location] = time.monotonic()
        return False


def play_and_deliver(loader: GameLoader, model: ModelRecord, shard: Shard, lease: str) -> ShardResult:
    """Parts that could not be written go back with the reply."""
    assert shard.destination
    courier = _Courier(shard.destination, lease)
    played = play_shard(loader, model, replace(shard, destination=courier))
    for made in played.made:
        made.part.name, made.data = courier.parts[made.part.name]
    return played
