"""Notices when a game writes to a shared object, so that only those objects have to be put back.

A *kind* is `list`, `dict` or one of the game's classes. Shared lists and dicts are of a subclass that reports
its writes. A class reports them through a `__setattr__` that is added to it. The state here serves the one
set of shared objects that is in use.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

identity = object.__hash__  # Unlike `id`, it raises no audit event, which would call the read tracker.

watched: set[int] = set()  # the identities of the shared objects that are guarded
written: set[int] = set()  # those that the trial in hand has written to
calls: dict[type, int] = defaultdict(int)  # how often each kind's guard has run, for any object

_LIST_WRITES = "__setitem__ __delitem__ __iadd__ __imul__ append extend insert pop remove clear sort reverse"
_DICT_WRITES = "__setitem__ __delitem__ __ior__ pop popitem clear update setdefault"
_CLASS_WRITES = ("__setattr__", "__delattr__")
_replaced: dict[type, dict[str, Any]] = {}  # what each guarded class itself had under those names, or None


def _reporting(kind: type, method: Callable[..., Any]) -> Callable[..., Any]:
    def report(self: Any, /, *arguments: Any, **named: Any) -> Any:
        calls[kind] += 1
        if identity(self) in watched:
            written.add(identity(self))
        return method(self, *arguments, **named)

    return report


def _guarded_container(kind: Any, writes: str) -> type:
    """Return a subclass that reports its writes. It has the same name, and its copies are plain."""

    def reduce(self: Any, protocol: int) -> tuple[Any, ...]:
        return (list, (), None, iter(self)) if kind is list else (dict, (), None, None, iter(self.items()))

    methods = {name: _reporting(kind, getattr(kind, name)) for name in writes.split()}
    plain = {"__slots__": (), "__copy__": kind.copy, "__reduce_ex__": reduce}
    return type(kind.__name__, (kind,), methods | plain)


GUARDED_CONTAINERS: dict[type, type] = {
    list: _guarded_container(list, _LIST_WRITES),
    dict: _guarded_container(dict, _DICT_WRITES),
}


def guard_class(cls: type) -> None:
    """Make a class report writes. This lasts, since each change of a class throws away optimised code."""
    if cls not in _replaced:
        _replaced[cls] = {name: vars(cls).get(name) for name in _CLASS_WRITES}
        for name in _CLASS_WRITES:
            type.__setattr__(cls, name, _reporting(cls, _next_in_line(cls, name)))


def _next_in_line(cls: Any, name: str) -> Callable[..., Any]:
    """Return what would have run without the guard. For a subclass's instance that may be a sibling's."""
    own = vars(cls).get(name)
    return own or (lambda self, *arguments: getattr(super(cls, self), name)(*arguments))


def release_class(cls: type) -> None:
    """Take a class's guard away, if it has one."""
    for name, own in _replaced.pop(cls, {}).items():
        if own is None:
            type.__delattr__(cls, name)
        else:
            type.__setattr__(cls, name, own)
