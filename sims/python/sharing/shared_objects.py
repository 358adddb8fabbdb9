"""Holds the objects that trials share, and puts back whatever a trial has changed in them."""

from __future__ import annotations

import copy
import datetime
import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from pathlib import PurePath
from types import FunctionType, MemberDescriptorType
from typing import Any

from steelyard.sims.dice import Dice
from steelyard.sims.python.compatibility import IS_PYPY, is_numpy
from steelyard.sims.python.sharing import guards
from steelyard.sims.python.sharing.batch import Batch, are_same
from steelyard.sims.python.sharing.constructors import can_share

_SCALARS = frozenset((type(None), bool, int, float, str))
_CONSTANTS = (Enum, PurePath, Dice, Decimal, Fraction, datetime.date, datetime.timedelta, re.Pattern, type)
_DICTS = (dict, defaultdict, Counter, OrderedDict)
_ABSENT = object()
_FEW_CONTAINERS, _FEW_ENTRIES = 8, 200  # So few are put back faster than a guard would repay.


class NotShareable(Exception):
    """An object could change in a way that cannot be put back, or has to be made anew for each trial."""


class _Saved:
    """Holds one shared object, and its contents as they were before any trial."""

    def __init__(self, live: Any, kind: type, contents: Any) -> None:
        self.live, self.kind, self.contents = live, kind, contents

    def restore(self) -> None:
        self.kind.clear(self.live)  # type: ignore[attr-defined]
        self.kind.update(self.live, self.contents)  # type: ignore[attr-defined]

    def restore_attribute(self, name: str) -> None:
        self.restore()


class _SavedList(_Saved):
    def restore(self) -> None:
        list.__init__(self.live, self.contents)


class _SavedArray(_Saved):
    def restore(self) -> None:
        self.live.flags.writeable = True
        self.live.resize(self.contents.shape, refcheck=False)
        self.live[...] = self.contents


class _SavedInstance(_Saved):
    """Never asks for `__dict__` unless it must: CPython then reads attributes several times slower."""

    def __init__(self, live: Any, kind: type, contents: Any) -> None:
        super().__init__(live, kind, contents)
        self._class = type(live)

    def restore_attribute(self, name: str) -> None:
        if name in self.contents:
            object.__setattr__(self.live, name, self.contents[name])
        else:
            self.restore()

    def restore(self) -> None:
        live, slots = self.live, _slots_of(self.kind)
        if type(live) is not self._class:
            guards.set_class(live, self._class)
        attributes = self.contents.copy()
        for name, slot in slots.items():
            slot.__set__(live, attributes.pop(name, _ABSENT))
            if name not in self.contents:
                slot.__delete__(live)
        holder = _dict_holder(self.kind)
        if holder and not IS_PYPY:
            holder.__set__(live, attributes)
        elif holder:  # PyPy's speed is lost for good on an object that is given a dict.
            holder.__get__(live).clear()
            holder.__get__(live).update(attributes)


class SharedObjects:
    """Makes the shared copies. Only one instance can be in use at a time, since the guards serve one.

    `guard_for` gives the class for a kind's shared objects: a subclass that reports writes, the kind
    itself if it is to report them, or None. Objects that do not report are put back after each trial.
    """

    def __init__(self, guard_for: Callable[[type], type | None]) -> None:
        self._guard_for = cache(guard_for)
        self._sizes: dict[type, tuple[int, int]] = {}
        self._guarded: dict[int, _Saved] = {}
        self._unguarded: list[_Saved] = []
        self._batches: list[Batch] = []
        guards.watched.clear()
        guards.written.clear()

    def adopt(self, value: Any) -> Any:
        """Return a copy of `value` for all trials to share, or raise NotShareable."""
        copier = _Copier(self._guard_for)
        try:
            shared = copier.copy(value)
        except Exception:  # A game's objects may do anything when they are looked at, and still play well.
            raise NotShareable from None
        alike: dict[tuple[type, tuple[str, ...]], list[Any]] = defaultdict(list)
        for saved in copier.saved:
            if type(saved.live) is self._guard_for(saved.kind):
                self._guarded[guards.identity(saved.live)] = saved
                names = tuple(saved.contents) if isinstance(saved, _SavedInstance) else ()
                alike[saved.kind, names].append(saved.live)
                objects, entries = self._sizes.get(saved.kind, (0, 0))
                self._sizes[saved.kind] = objects + 1, entries + len(saved.contents)
            else:
                self._unguarded.append(saved)
        self._batches += [Batch(kind, names, objects) for (kind, names), objects in alike.items()]
        guards.watched.update(self._guarded)
        for kind in self._sizes:
            if self._guard_for(kind) is kind:
                guards.guard_class(kind)
        return shared

    def restore(self) -> None:
        """Undo all that the last trial changed."""
        for saved in self._unguarded:
            saved.restore()
        while guards.written:
            key, name = guards.written.pop()
            self._guarded[key].restore_attribute(name)

    def changed_kinds(self) -> set[type]:
        """Return the kinds in which something has changed that their guards did not report."""
        self.restore()
        return {batch.kind for batch in self._batches if not batch.is_intact()}

    def guarded_sizes(self) -> dict[type, tuple[int, int]]:
        """Return for each guarded kind how many objects it has, and how many entries these have."""
        return self._sizes


class _Copier:
    """Copies a value in depth, with guarded containers, and saves the contents of all that could change."""

    def __init__(self, guard_for: Callable[[type], type | None]) -> None:
        self.saved: list[_Saved] = []
        self._guard_for = guard_for
        self._containers: Counter[type] = Counter()
        self._copies: dict[int, Any] = {}  # by the identity of the original

    def copy(self, value: Any) -> Any:
        cls: Any = type(value)
        if cls in _SCALARS or cls in (bytes, complex, range) or isinstance(value, _CONSTANTS):
            return value
        if cls is FunctionType and not value.__closure__:
            return value
        if id(value) in self._copies:
            return self._copies[id(value)]
        if isinstance(value, tuple) and not _dict_holder(cls) and (cls is tuple or hasattr(cls, "_fields")):
            return self._begin(value, tuple.__new__(cls, self._copy_all(value)))
        if cls in (set, frozenset):
            return self._copy_set(value)
        if cls is list:
            return self._copy_list(value)
        if cls in _DICTS:
            return self._copy_dict(value)
        if is_numpy(value, "ndarray") and cls.__name__ == "ndarray":
            return self._copy_array(value)
        if can_share(cls):
            return self._copy_instance(value)
        raise NotShareable

    def _begin(self, value: Any, live: Any) -> Any:
        self._copies[id(value)] = live
        return live

    def _copy_all(self, values: Any) -> list[Any]:
        return [value if type(value) in _SCALARS else self.copy(value) for value in values]

    def _empty(self, value: Any) -> Any:
        cls: Any = type(value)
        self._containers[cls] += 1
        is_costly = len(value) > _FEW_ENTRIES or self._containers[cls] > _FEW_CONTAINERS
        guarded = self._guard_for(cls) if is_costly else None
        return guarded() if guarded else copy.copy(value)

    def _save(self, saved: _Saved) -> Any:
        saved.restore()
        self.saved.append(saved)
        return saved.live

    def _copy_list(self, value: list[Any]) -> Any:
        live = self._begin(value, self._empty(value))
        return self._save(_SavedList(live, list, self._copy_all(value)))

    def _copy_dict(self, value: dict[Any, Any]) -> Any:
        live = self._begin(value, self._empty(value))
        contents = dict(zip(self._copy_all(value), self._copy_all(value.values())))
        return self._save(_Saved(live, type(value), contents))

    def _copy_set(self, value: Any) -> Any:
        """Share a set only if it is walked in the same order afterwards, since a game may depend on that."""
        order = list(value)
        if not are_same(order, self._copy_all(order)):
            raise NotShareable
        live = value if type(value) is frozenset else self._save(_Saved(self._empty(value), set, value))
        if list(live) != order:
            raise NotShareable
        return self._begin(value, live)

    def _copy_array(self, value: Any) -> Any:
        flags = value.flags
        if value.dtype.hasobject or not (flags.owndata and flags.writeable and flags.c_contiguous):
            raise NotShareable
        return self._begin(value, self._save(_SavedArray(value.copy(), type(value), value.copy())))

    def _copy_instance(self, value: Any) -> Any:
        cls: Any = type(value)
        live = self._begin(value, object.__new__(self._guard_for(cls) or cls))
        attributes = {name: getattr(value, name) for name in _slots_of(cls) if hasattr(value, name)}
        attributes.update(vars(value) if _dict_holder(cls) else ())
        if not _properties_of(cls).isdisjoint(attributes):  # Setting these would run the game's code.
            raise NotShareable
        contents = dict(zip(attributes, self._copy_all(attributes.values())))
        for name, item in contents.items():
            object.__setattr__(live, name, item)
        self.saved.append(_SavedInstance(live, cls, contents))
        return live


@cache
def _slots_of(cls: type) -> dict[str, Any]:
    members = (pair for owner in reversed(cls.__mro__[:-1]) for pair in vars(owner).items())
    return {name: member for name, member in members if isinstance(member, MemberDescriptorType)}


@cache
def _properties_of(cls: type) -> set[str]:
    members = (pair for owner in cls.__mro__ for pair in vars(owner).items())
    return {name for name, member in members if hasattr(type(member), "__set__")} - _slots_of(cls).keys()


@cache
def _dict_holder(cls: type) -> Any:
    """Return the descriptor that gives an instance's `__dict__`, or None if it has none."""
    return next((vars(owner)["__dict__"] for owner in cls.__mro__ if "__dict__" in vars(owner)), None)
