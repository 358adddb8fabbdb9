"""Runs a model's `prepare` once for all the cells that agree on the parameters it reads."""

import pickle
import weakref
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


class _Witness:
    """Stands in for the parameters, and notes which of their fields are read."""

    def __init__(self, params: Any, read: set[str]) -> None:
        self.__params = params
        self.__read = read

    def __getattr__(self, name: str) -> Any:
        self.__read.add(name)
        return getattr(self.__params, name)

    def __repr__(self) -> str:
        raise TypeError("a stand-in has no text")


@dataclass
class _Prepared:
    """Holds one result of `prepare`, with what decides whether another cell may share it."""

    names: list[str]
    values_read: dict[str, Any]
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
        self._kept: deque[_Prepared] = deque(maxlen=capacity)
        self._last: _Prepared | None = None

    def result(self, build: Callable[[], Any], values: dict[str, Any]) -> Any:
        """Return what `prepare` gives for a cell.

        `build` returns the cell's parameters as the game takes them, and `values` has them by dotted name.
        """
        prepared = self._last = self._find(values) or self._run(build(), values)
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

    def _find(self, values: dict[str, Any]) -> _Prepared | None:
        names = list(values)
        for prepared in self._kept:
            read = prepared.values_read.items()
            if prepared.names == names and all(_equal(values[name], value) for name, value in read):
                return prepared
        return None

    def _run(self, params: Any, values: dict[str, Any]) -> _Prepared:
        fields, result = self._observe(params, {name.partition(".")[0] for name in values})
        values_read = {name: value for name, value in values.items() if name.partition(".")[0] in fields}
        checksum = _checksum(result) if self._watch else None
        self._kept.appendleft(_Prepared(list(values), values_read, result, checksum))
        return self._kept[0]

    def _observe(self, params: Any, every: set[str]) -> tuple[set[str], Any]:
        """Run `prepare`, and return the fields that it read and its result.

        It counts as reading `every` field if it calls a method, keeps the parameters or refuses the stand-in.
        """
        read: set[str] = set()
        witness = _Witness(params, read)
        kept = weakref.ref(witness)
        try:
            result = self._prepare(witness)
        except (TypeError, AttributeError):
            return every, self._prepare(params)
        del witness
        if kept() is not None:
            return every, self._prepare(params)
        return (read if read <= every else every), result


def _equal(a: Any, b: Any) -> bool:
    """Compare types as well as values, since 1, 1.0 and True may differ to an untyped model."""
    return a is b or (type(a) is type(b) and a == b)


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
