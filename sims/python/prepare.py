"""Runs a model's `prepare` once for all the cells that agree on the parameters it reads."""

from __future__ import annotations

import pickle
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from steelyard.sims.python.attribute_reads import attributes_read
from steelyard.sims.python.call_graph import call_graph, can_change


@dataclass
class _Prepared:
    """Holds one result of `prepare`."""

    key: bytes | str  # Cells with the same key share the result.
    result: Any
    checksum: int | None  # It is taken when the result is new, and is None if the result is not watched.
    pickled: bytes | None = None


class Preparation:
    """Runs `prepare`, and keeps its last `capacity` results for other cells.

    With `watch` it can tell whether a game has changed a result, which would leak into later trials.
    """

    def __init__(self, prepare: Callable[[Any], Any], watch: bool, capacity: int) -> None:
        self.copies = False
        self._prepare, self._watch = prepare, watch
        self._attributes = attributes_read(prepare)
        # Once another cell has been prepared, a result that relies on something shared is out of date.
        self._kept: deque[_Prepared] = deque(maxlen=1 if watch and _may_share_state(prepare) else capacity)
        self._last: _Prepared | None = None

    def result(self, build: Callable[[], Any], values: dict[str, Any]) -> Any:
        """Return what `prepare` gives for a cell.

        `build` returns the cell's parameters as the game takes them, and `values` has them by dotted name.
        """
        params = build()
        key = self._key(params) or repr(values)
        found = next((prepared for prepared in self._kept if prepared.key == key), None)
        prepared = self._last = found or self._run(params, key)
        if not self.copies or prepared.checksum is None:
            return prepared.result
        prepared.pickled = prepared.pickled or pickle.dumps(prepared.result, 5)
        return pickle.loads(prepared.pickled)

    def detect_change(self) -> bool:
        """Return whether a game has changed a result. Once one has, `result` hands out copies."""
        last = self._last
        if not self.copies and last and last.checksum is not None and last.checksum != _checksum(last.result):
            self._kept.clear()
            self.copies = True
        return self.copies

    def _key(self, params: Any) -> bytes | None:
        """Return all that `prepare` can see of the parameters, or None if that may be everything.

        It takes the attributes themselves, since a constructor or a property may compute one from others.
        """
        if self._attributes is None:
            return None
        try:
            return pickle.dumps([getattr(params, name) for name in sorted(self._attributes)], 5)
        except Exception:
            return None

    def _run(self, params: Any, key: bytes | str) -> _Prepared:
        if self._kept.maxlen == 1:
            self._kept.clear()  # If `prepare` fails halfway, it may have spoilt the last result.
        result = self._prepare(params)
        self._kept.appendleft(_Prepared(key, result, _checksum(result) if self._watch else None))
        return self._kept[0]


def _may_share_state(prepare: Callable[[Any], Any]) -> bool:
    """Return whether `prepare` can reach an object that outlives the call, and that it could change."""
    graph = call_graph(prepare)
    return not graph.functions or any(can_change(reference.value) for reference in graph.references)


class _Checksum:
    value = 0

    def write(self, data: Any) -> None:
        self.value = zlib.crc32(data, self.value)


def _checksum(result: Any) -> int | None:
    """Return a checksum of `result`, or None if it cannot be pickled, as an open database cannot."""
    checksum = _Checksum()
    try:
        pickle.dump(result, checksum, 5, buffer_callback=lambda buffer: checksum.write(buffer.raw()))
    except Exception:
        return None
    return checksum.value
