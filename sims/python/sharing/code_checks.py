"""Reads a game's bytecode, to see whether its objects can be shared, and whether guards can be relied on."""

from __future__ import annotations

import dataclasses
import dis
import sys
from abc import ABC
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from types import FunctionType, ModuleType
from typing import Any, Generic, NamedTuple

from steelyard.sims.python.call_graph import call_graph, can_change, is_game_code, is_game_module, with_nested
from steelyard.sims.python.classes import class_values
from steelyard.sims.python.compatibility import is_function

_CONSTRUCTORS = ("__init__", "__post_init__", "__attrs_post_init__", "model_post_init")
_CHANGES_CONTAINER = {
    *("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE"),
    *("append", "extend", "insert", "pop", "popitem", "remove", "clear", "sort", "reverse", "shuffle"),
    *("update", "setdefault", "add", "discard"),
}
_OUTLIVES_CALL = {"STORE_GLOBAL", "DELETE_GLOBAL", "global id", "global hash"}
_GOES_ROUND_CLASS = {"__setattr__", "__delattr__", "__dict__", "global vars"}
_GOES_ROUND_CONTAINER = {"global type", "heapify", "heappush", "heappop", "heappushpop", "heapreplace"}


@cache
def can_share(cls: Any) -> bool:
    """Return whether an instance is all in its attributes, and making it anew would change nothing else."""
    plain_bases = all(base in (Generic, ABC) or is_game_code(base) for base in cls.__mro__[:-1])
    if cls.__new__ is not object.__new__ or not plain_bases or hasattr(cls, "__del__"):
        return False
    return _constructs_quietly(cls, ())


def _constructs_quietly(cls: Any, callers: tuple[type, ...]) -> bool:
    """Return whether a constructor writes to nothing but its instance, and takes in no outside object."""
    graphs = [call_graph(function) for function in _constructor_methods(cls)]
    words = {word for graph in graphs for function in graph.functions for word in _words(function)}
    outer = [reference.value for graph in graphs for reference in graph.references]
    outer += [value for name, value in class_values(cls).items() if name in words]

    def is_harmless(value: Any) -> bool:
        if isinstance(value, (dict, list, set)):
            return words.isdisjoint(_CHANGES_CONTAINER) and _holds_constants(value)
        if isinstance(value, type) and (value is cls or dataclasses.is_dataclass(value)):
            return value in (cls, *callers) or _constructs_quietly(value, (cls, *callers))
        return not can_change(value)

    return words.isdisjoint(_OUTLIVES_CALL) and all(map(is_harmless, outer))


def _holds_constants(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_holds_constants, value.items()))
    return all(map(_holds_constants, value)) if type(value) in (list, set, tuple) else not can_change(value)


def _constructor_methods(cls: type) -> list[FunctionType]:
    """Return the constructors that a class's author wrote, and the methods that they name."""
    methods = [pair for owner in cls.__mro__ if is_game_code(owner) for pair in _methods_of(owner)]
    found = [function for name, function in methods if name in _CONSTRUCTORS and not _is_generated(function)]
    for function in found:
        named = set(_words(function))
        found += [each for name, each in methods if name in named and each not in found]
    return found


def _is_generated(function: FunctionType) -> bool:
    """Return whether `dataclasses` wrote a method. It compiles each within a function of this name."""
    code = function.__code__
    return code.co_filename == "<string>" and "__create_fn__" in getattr(code, "co_qualname", "__create_fn__")


def _methods_of(cls: type) -> Iterator[tuple[str, FunctionType]]:
    for name, member in vars(cls).items():
        inner = (getattr(member, part, None) for part in ("__func__", "__wrapped__", "func", "fget", "fset"))
        yield from ((name, each) for each in (member, *inner) if is_function(each))


def _words(function: FunctionType) -> Iterator[str]:
    """Yield a function's operations and the names that they use. A global is also given as "global NAME"."""
    for code in with_nested(function.__code__):
        steps = [step for step in dis.get_instructions(code) if step.opname not in ("PRECALL", "PUSH_NULL")]
        for i, step in enumerate(steps):
            yield step.opname
            if step.opcode in dis.hasname and not _is_unpacked(steps[i : i + 8]):
                yield step.argval
                if step.opname == "LOAD_GLOBAL":
                    yield f"global {step.argval}"


def _is_unpacked(steps: list[dis.Instruction]) -> bool:
    """Return whether the steps begin with `**vars(x)` or `**x.__dict__`, which only read."""
    place = 0
    if steps[0].argval == "vars":
        calls = (i for i, step in enumerate(steps) if not step.opname.startswith("LOAD_"))
        place = next(calls, len(steps))
    elif steps[0].argval != "__dict__":
        return False
    return any(step.opname in ("DICT_MERGE", "DICT_UPDATE") for step in steps[place + 1 : place + 2])


class Bypasses(NamedTuple):
    """Says which guards a game's code might write past, or be misled by."""

    classes: bool
    containers: bool


def find_bypasses(game: object) -> Bypasses:
    """Search the game's modules. A constructor may do as it likes, since its instance is not shared yet."""
    words: set[str] = set()
    for name, function in _functions_around(game):
        if name not in (*_CONSTRUCTORS, "__setattr__", "__delattr__") and not _is_generated(function):
            words.update(_words(function))
    return Bypasses(not words.isdisjoint(_GOES_ROUND_CLASS), not words.isdisjoint(_GOES_ROUND_CONTAINER))


def caches_on_instance(cls: type) -> bool:
    """Return whether a class has a `cached_property`, which writes past any guard."""
    return any(isinstance(each, cached_property) for owner in cls.__mro__ for each in vars(owner).values())


def _functions_around(game: object) -> Iterator[tuple[str, FunctionType]]:
    """Yield the functions and methods of the game's module, and of its own modules that this refers to."""
    seen: set[int] = set()
    waiting: list[Any] = [game, type(game), getattr(game, "func", None), getattr(game, "__self__", None)]
    while waiting:
        thing = waiting.pop()
        if id(thing) in seen or not _is_games_own(thing):
            continue
        seen.add(id(thing))
        if is_function(thing):
            yield thing.__name__, thing
            waiting += [getattr(thing, "__wrapped__", None), *_scope_once(thing.__globals__, seen)]
        elif isinstance(thing, type):
            waiting += [*thing.__bases__, *(method for _, method in _methods_of(thing))]
        else:
            waiting += _scope_once(vars(thing), seen)


def _scope_once(scope: dict[str, Any], seen: set[int]) -> Iterable[Any]:
    is_new = id(scope) not in seen
    seen.add(id(scope))
    return list(scope.values()) if is_new else ()


def _is_games_own(thing: Any) -> bool:
    """Return whether this is a function, class or module of the game, and not of an installed library."""
    if not (is_function(thing) or isinstance(thing, (type, ModuleType))):
        return False
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return is_game_module(name) and "site-packages" not in file and "dist-packages" not in file
