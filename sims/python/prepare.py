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
class _Made:
    names: list[str]
    depends: dict[str, Any]  # the values that `prepare` read
    result: Any
    mark: int | None  # of `result` as it was made; None if it is not watched
    frozen: bytes | None = None


class Preparation:
    """With `watch` it can tell whether a game has changed a result, which would leak into later trials."""

    def __init__(self, prepare: Callable[[Any], Any], watch: bool, kept: int) -> None:
        self.copies = False
        self._prepare, self._watch = prepare, watch
        self._kept: deque[_Made] = deque(maxlen=kept)
        self._last: _Made | None = None

    def result(self, build: Callable[[], Any], values: dict[str, Any]) -> Any:
        """`build` gives the parameters as the game takes them, and `values` is the same by dotted name."""
        made = self._last = self._find(values) or self._make(build(), values)
        if not self.copies or made.mark is None:
            return made.result
        made.frozen = made.frozen or pickle.dumps(made.result, 5)
        return pickle.loads(made.frozen)

    def spoilt(self) -> bool:
        made = self._last
        if not self.copies and made and made.mark is not None and made.mark != _mark(made.result):
            self._kept.clear()
            self.copies = True
        return self.copies

    def _find(self, values: dict[str, Any]) -> _Made | None:
        names = list(values)
        same = (made for made in self._kept if made.names == names)
        return next((m for m in same if all(_equal(values[n], v) for n, v in m.depends.items())), None)

    def _make(self, params: Any, values: dict[str, Any]) -> _Made:
        fields, result = self._observe(params, {name.partition(".")[0] for name in values})
        depends = {name: value for name, value in values.items() if name.partition(".")[0] in fields}
        self._kept.appendleft(_Made(list(values), depends, result, _mark(result) if self._watch else None))
        return self._kept[0]

    def _observe(self, params: Any, every: set[str]) -> tuple[set[str], Any]:
        """In doubt (it used a method, kept the parameters or refused the stand-in) it depends on them all."""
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
    """To a model without declared types, 1, 1.0 and True may differ."""
    return a is b or (type(a) is type(b) and a == b)


class _Checksum:
    value = 0

    def write(self, data: Any) -> None:
        self.value = zlib.crc32(data, self.value)


def _mark(result: Any) -> int | None:
    """A checksum of its contents. None for what cannot be pickled, such as an open database."""
    checksum = _Checksum()
    try:
        pickle.dump(result, checksum, 5, buffer_callback=lambda buffer: checksum.write(buffer.raw()))
    except Exception:
        return None
    return checksum.value
