"""Checks that many shared objects are as they were, with no Python call for each."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, repeat
from operator import is_
from typing import Any


class Batch:
    """Remembers what containers of one kind hold now, or instances that all have the attributes `names`."""

    def __init__(self, kind: type, names: Sequence[str], objects: Sequence[Any]) -> None:
        self.kind, self._names, self._objects = kind, names, objects
        self._shapes, self._values = self._read()

    def is_intact(self) -> bool:
        try:
            shapes, values = self._read()
        except AttributeError:
            return False
        return shapes == self._shapes and are_same(values, self._values)

    def _read(self) -> tuple[list[Any], list[Any]]:
        """Return each object's class or length, and all that the objects hold."""
        objects = self._objects
        if self.kind not in (list, dict, set):
            columns = (map(getattr, objects, repeat(name)) for name in self._names)
            return list(map(type, objects)), list(chain.from_iterable(columns))
        parts = chain(objects, map(dict.values, objects) if self.kind is dict else ())
        return list(map(len, objects)), list(chain.from_iterable(parts))


def are_same(these: Sequence[Any], those: Sequence[Any]) -> bool:
    """Return whether two lists hold the very same objects."""
    return len(these) == len(those) and all(map(is_, these, those))
