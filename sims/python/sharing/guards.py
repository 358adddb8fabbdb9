"""Notices when a game writes to a shared object, so that only those objects have to be put back.

A *kind* is `list`, `dict`, `set` or one of the game's classes. Shared objects are of a subclass that passes
for their kind and reports its writes, so the game's other objects run at full speed. Where a subclass would
be noticed, a class reports through a `__setattr__` that is added to it. The state here serves the one set of
shared objects that is in use.
"""

from __future__ import annotations

import dataclasses
import heapq
from abc import ABCMeta
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, Generic

identity = object.__hash__  # Unlike `id`, it raises no audit event, which would call the read tracker.
set_class = vars(object)["__class__"].__set__
ANYTHING = ""  # It stands for an attribute's name, when a write may have changed more than one value.

watched: set[int] = set()  # the identities of the shared objects that are guarded
written: set[tuple[int, str]] = set()  # the identities and attributes that the trial in hand has written to
calls: dict[type, int] = defaultdict(int)  # how often each kind's guard has run, for any object

CONTAINER_WRITES: dict[type, list[str]] = {
    list: "__setitem__ __delitem__ __iadd__ __imul__".split()
    + "append extend insert pop remove clear sort reverse".split(),
    dict: "__setitem__ __delitem__ __ior__ pop popitem clear update setdefault".split(),
    set: "__ior__ __iand__ __isub__ __ixor__ add discard pop remove clear update".split()
    + [f"{operation}_update" for operation in ("difference", "intersection", "symmetric_difference")],
}
_HEAP_WRITES = [getattr(heapq, f"heap{name}") for name in ("ify", "push", "pop", "pushpop", "replace")]
_undo: dict[type, list[Callable[[], object]]] = {}  # what takes away each guard that was added in place


def _reporting(kind: type, method: Callable[..., Any]) -> Callable[..., Any]:
    def report(self: Any, /, *arguments: Any, **named: Any) -> Any:
        calls[kind] += 1
        if identity(self) in watched:
            written.add((identity(self), ANYTHING))
        return method(self, *arguments, **named)

    return report


def _reporting_setter(kind: type, assign: Callable[[Any, str, Any], None]) -> Callable[..., None]:
    is_exact = assign is object.__setattr__  # Any other may write to more than the attribute that is named.

    def report(self: Any, name: str, value: Any) -> None:
        calls[kind] += 1
        if identity(self) in watched:
            written.add((identity(self), name if is_exact else ANYTHING))
        if name == "__class__":
            set_class(self, value)
        else:
            assign(self, name, value)

    return report


def _subclass(kind: Any, members: dict[str, Any]) -> type:
    """Return a subclass that gives `kind` as its name and as its instances' `__class__`."""
    members |= {name: getattr(kind, name) for name in ("__module__", "__qualname__", "__doc__")}
    members |= {"__slots__": (), "__class__": kind}  # A property would slow a dataclass's `==`.
    subclass: Any = type(kind)(kind.__name__, (kind,), members)
    del subclass.__slots__  # Whoever asks for these means those of the kind.
    return subclass


def _guarded_container(kind: Any) -> type:
    """Return a subclass that reports its writes. Its copies are plain."""

    def reduce(self: Any, protocol: int) -> tuple[Any, ...]:
        if kind is set:
            return set, (list(self),)
        return (list, (), None, iter(self)) if kind is list else (dict, (), None, None, iter(self.items()))

    members = {name: _reporting(kind, getattr(kind, name)) for name in CONTAINER_WRITES[kind]}
    members["__reduce_ex__"] = reduce
    if kind is set:
        members["__repr__"] = lambda self: "{" + ", ".join(map(repr, self)) + "}" if self else "set()"
    else:
        members["__copy__"] = kind.copy
    return _subclass(kind, members)


GUARDED_CONTAINERS: dict[type, type] = {kind: _guarded_container(kind) for kind in CONTAINER_WRITES}


def can_subclass(cls: type) -> bool:
    """Return whether a subclass can be made without running any of the game's code, or a library's."""
    hooks = (owner for owner in cls.__mro__[:-1] if "__init_subclass__" in vars(owner))
    return type(cls) in (type, ABCMeta) and all(owner is Generic for owner in hooks)


@cache
def guarded_subclass(cls: Any) -> type:
    """Return a subclass that reports its writes, and each use of its `__dict__`. Its copies are plain."""

    def reduce(self: Any, protocol: int) -> tuple[Any, ...]:
        make, arguments, *rest = cls.__reduce_ex__(self, protocol)
        return (make, tuple(cls if each is subclass else each for each in arguments), *rest)

    def refuse(self: Any, name: str, value: Any) -> None:
        raise dataclasses.FrozenInstanceError(f"cannot assign to field {name!r}")

    inherited = {name: member for owner in reversed(cls.__mro__) for name, member in vars(owner).items()}
    members: dict[str, Any] = {
        name: staticmethod(getattr(cls, name))  # These are to be given the class itself.
        for name, member in inherited.items()
        if isinstance(member, classmethod) and not name.startswith("__")
    }
    # A frozen dataclass would let its subclass have new attributes.
    is_frozen = getattr(vars(cls).get("__dataclass_params__"), "frozen", False)
    members["__setattr__"] = refuse if is_frozen else _reporting_setter(cls, cls.__setattr__)
    members["__delattr__"] = _reporting(cls, cls.__delattr__)
    members["__reduce_ex__"] = reduce
    if attributes := inherited.get("__dict__"):
        members["__dict__"] = property(_reporting(cls, attributes.__get__), attributes.__set__)
    subclass = _subclass(cls, members)
    return subclass


def guard_class(cls: Any) -> None:
    """Make a class itself report writes. This lasts, since changing a class discards optimised code."""
    if cls not in _undo:
        _undo[cls] = []
        _replace(cls, "__setattr__", _reporting_setter(cls, _next_in_line(cls, "__setattr__")))
        _replace(cls, "__delattr__", _reporting(cls, _next_in_line(cls, "__delattr__")))


def _replace(cls: type, name: str, guard: Callable[..., Any]) -> None:
    own = vars(cls).get(name)
    _undo[cls].append(lambda: type.__setattr__(cls, name, own) if own else type.__delattr__(cls, name))
    type.__setattr__(cls, name, guard)


def _next_in_line(cls: Any, name: str) -> Callable[..., Any]:
    """Return what would have run without the guard. For a subclass's instance that may be a sibling's."""
    own = vars(cls).get(name)
    return own or (lambda self, *arguments: getattr(super(cls, self), name)(*arguments))


def guard_heaps(scopes: Iterable[dict[str, Any]]) -> None:
    """Make `heapq` report, also under its names in these scopes. It never calls a list's methods."""
    undo = _undo.setdefault(list, [])
    uses = [
        (scope, name, value)
        for scope in scopes
        for name, value in scope.items()
        if value is heapq or any(value is write for write in _HEAP_WRITES)
    ]
    if any(value is heapq for _, _, value in uses):
        uses += [(vars(heapq), write.__name__, write) for write in _HEAP_WRITES]
    for scope, name, value in uses:
        if value is not heapq and scope[name] is value:
            scope[name] = _reporting(list, value)
            undo.append(partial(scope.__setitem__, name, value))


def release(kind: type) -> None:
    """Take away whatever was added to a class, or to `heapq` for lists."""
    for undo in _undo.pop(kind, ()):
        undo()
