"""Reads a class's constructors, to see whether one instance can stand for a new one in each trial."""

from __future__ import annotations

import logging
import re
from abc import ABC
from collections.abc import Iterator
from functools import cache
from types import FunctionType
from typing import Any, Generic

from steelyard.sims.python.call_graph import call_graph, can_change, is_game_code
from steelyard.sims.python.classes import class_values
from steelyard.sims.python.compatibility import is_function
from steelyard.sims.python.sharing.bytecode import Steps, after_attributes, steps_of

CONSTRUCTORS = ("__init__", "__post_init__", "__attrs_post_init__", "model_post_init")
_CHANGES_CONTAINER = {
    *("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE"),
    *("append", "extend", "insert", "pop", "popitem", "remove", "clear", "sort", "reverse", "shuffle"),
    *("update", "setdefault", "add", "discard"),
}
_OUTLIVES_CALL = {"STORE_GLOBAL", "DELETE_GLOBAL", "global id", "global hash"}
_READS_CONTAINER = ("get", "items", "keys", "values", "index", "count", "CONTAINS_OP", "GET_ITER")
_NO_STATE = (re.Pattern, logging.Logger)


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
    outer = [(reference.name, reference.value) for graph in graphs for reference in graph.references]
    outer += [(name, value) for name, value in class_values(cls).items() if name in words]

    def is_harmless(name: str, value: Any) -> bool:
        if isinstance(value, (dict, list, set)):
            items = value.values() if isinstance(value, dict) else value
            is_only_read = f"passed {name.rpartition('.')[2]}" not in words and not any(
                map(can_change, items)
            )
            return (is_only_read or words.isdisjoint(_CHANGES_CONTAINER)) and _holds_constants(value)
        if isinstance(value, type) and can_change(value):
            return value in (cls, *callers) or _constructs_quietly(value, (cls, *callers))
        return isinstance(value, _NO_STATE) or not can_change(value)

    return words.isdisjoint(_OUTLIVES_CALL) and all(is_harmless(name, value) for name, value in outer)


def _holds_constants(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_holds_constants, value.items()))
    return all(map(_holds_constants, value)) if type(value) in (list, set, tuple) else not can_change(value)


def _constructor_methods(cls: type) -> list[FunctionType]:
    """Return the constructors that a class's author wrote, and the methods that they name."""
    methods = [pair for owner in cls.__mro__ if is_game_code(owner) for pair in methods_of(owner)]
    found = [function for name, function in methods if name in CONSTRUCTORS and not is_generated(function)]
    for function in found:
        named = set(_words(function))
        found += [each for name, each in methods if name in named and each not in found]
    return found


def is_generated(function: FunctionType) -> bool:
    """Return whether `attrs` wrote a method, or `dataclasses`, which does so within `__create_fn__`."""
    code = function.__code__
    if code.co_filename.startswith("<attrs generated"):
        return True
    return code.co_filename == "<string>" and "__create_fn__" in getattr(code, "co_qualname", "__create_fn__")


def methods_of(cls: type) -> Iterator[tuple[str, FunctionType]]:
    for name, member in vars(cls).items():
        inner = (getattr(member, part, None) for part in ("__func__", "__wrapped__", "func", "fget", "fset"))
        yield from ((name, each) for each in (member, *inner) if is_function(each))


def _words(function: FunctionType) -> Iterator[str]:
    """Yield a function's operations and the names that they use.

    A global is also given as "global NAME", and a value that is not merely looked into as "passed NAME".
    """
    for steps in steps_of(function):
        for i, (operation, name) in enumerate(steps):
            yield operation
            if name and operation != "LOAD_FAST":
                yield name
                if operation == "LOAD_GLOBAL":
                    yield f"global {name}"
                if not _looks_into(steps[i + 1 : i + 8]):
                    yield f"passed {name}"


def _looks_into(steps: Steps) -> bool:
    """Return whether the steps only read from the container that was loaded just before them."""
    operations = [step.operation for step in steps[:1] + after_attributes(steps[1:])[:1]]
    is_subscript = operations in (["LOAD_FAST", "BINARY_SUBSCR"], ["LOAD_CONST", "BINARY_SUBSCR"])
    return is_subscript or any((step.name or step.operation) in _READS_CONTAINER for step in steps[:1])
