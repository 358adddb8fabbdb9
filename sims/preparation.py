"""Runs a model's `prepare` once for all the cells that agree on the parameters it reads."""

import weakref
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

_KEPT = 8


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


class Preparation:
    def __init__(self, prepare: Callable[[Any], Any], names: Sequence[str]) -> None:
        self._prepare = prepare
        self._fields = [name.partition(".")[0] for name in names]
        self._kept: deque[tuple[dict[int, Any], Any]] = deque(maxlen=_KEPT)

    def result(self, params: Any, values: Sequence[Any]) -> Any:
        for depends, result in self._kept:
            if all(values[place] == value for place, value in depends.items()):
                return result
        fields, result = self._observe(params)
        self._kept.appendleft(({i: values[i] for i, f in enumerate(self._fields) if f in fields}, result))
        return result

    def _observe(self, params: Any) -> tuple[set[str], Any]:
        """In doubt (it used a method, kept the parameters or refused the stand-in) it depends on them all."""
        every = set(self._fields)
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
