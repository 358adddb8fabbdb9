"""Searches a game's code for ways in which it might write past a guard, or be misled by one."""

from __future__ import annotations

import sys
import types
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from steelyard.sims.python.call_graph import is_game_module
from steelyard.sims.python.compatibility import is_function
from steelyard.sims.python.sharing.bytecode import Step, Steps, after_attributes, steps_of
from steelyard.sims.python.sharing.constructors import CONSTRUCTORS, is_generated, methods_of
from steelyard.sims.python.sharing.guards import CONTAINER_WRITES

_SETTERS = ("__setattr__", "__delattr__")
_CONTAINERS = {kind.__name__: [*writes, "__init__"] for kind, writes in CONTAINER_WRITES.items()}
_PLAIN_MEMBERS = (
    *(FunctionType, property, classmethod, staticmethod),
    *(types.MemberDescriptorType, types.GetSetDescriptorType),
)


class Bypasses(NamedTuple):
    """Says what a game's code does that a guard has to allow for."""

    setters: bool  # It calls `object.__setattr__`, which no guard of an instance sees.
    attribute_dicts: bool  # It may write to a `__dict__`, which only a subclass sees.
    types: bool  # It could tell an instance of a subclass from one of the class.
    containers: bool  # It could tell a subclass of `list`, `dict` or `set`, or write past one.
    scopes: list[dict[str, Any]]  # These are the globals of its modules.


def find_bypasses(game: object) -> Bypasses:
    found: set[str] = set()
    functions = [pair for pair in _functions_around(game) if not is_generated(pair[1])]
    for name, function in functions:
        # A constructor's instance is not shared yet, and a setter runs behind the guard.
        is_free = name in (*CONSTRUCTORS, *_SETTERS) and function.__code__.co_argcount > 0
        own = Step("LOAD_FAST", function.__code__.co_varnames[0] if is_free else "")
        for steps in steps_of(function):
            for i, step in enumerate(steps):
                if step.name and step.operation != "LOAD_FAST":
                    found.update(_bypasses_at(steps[i - 1], step, steps[i + 1 : i + 12], own))
    scopes = {id(function.__globals__): function.__globals__ for _, function in functions}
    return Bypasses(
        "setters" in found, "dicts" in found, "types" in found, "containers" in found, list(scopes.values())
    )


def _bypasses_at(before: Step, step: Step, after: Steps, own: Step) -> Iterator[str]:
    """Yield what one step may get past. The step `own` loads an instance that is free to be written to."""
    if step.name in _SETTERS and after[:1] != [own] and not (own.name and before.operation == "CALL"):
        yield "setters"  # The call that is let pass is `super()`.
    elif step.name == "__dict__" and before != own and not _unpacks(after):
        yield "dicts"
    elif step == ("LOAD_GLOBAL", "vars") and after[:1] != [own] and not _unpacks(_after_call(after)):
        yield "dicts"
    elif step.name == "__subclasses__":
        yield "types"
    elif step == ("LOAD_GLOBAL", "type") and [s.name for s in _after_call(after)[:1]] != ["__name__"]:
        yield "types"
        if after[:2] != [("LOAD_FAST", "self"), ("CALL", "")] and not _compares_to_class(_after_call(after)):
            yield "containers"
    elif step.operation == "IMPORT_NAME" and step.name == "heapq":  # Only global names can be guarded.
        yield "containers"
    elif before.operation == "LOAD_GLOBAL" and step.name in _CONTAINERS.get(before.name, ()):
        yield "containers"


def _after_call(steps: Steps) -> Steps:
    """Return what follows a call whose one argument is a variable or its attribute, or else nothing."""
    rest = after_attributes(steps[1:])
    is_plain = bool(rest) and steps[0].operation == "LOAD_FAST" and rest[0].operation == "CALL"
    return rest[1:] if is_plain else []


def _unpacks(steps: Steps) -> bool:
    """Return whether the steps begin with `**`, which only reads."""
    return bool(steps) and steps[0].operation in ("DICT_MERGE", "DICT_UPDATE")


def _compares_to_class(steps: Steps) -> bool:
    """Return whether the steps begin like `is Poison`, with a class that is no container."""
    operations = [step.operation for step in steps[:2]]
    compares = operations in (["LOAD_GLOBAL", "IS_OP"], ["LOAD_GLOBAL", "COMPARE_OP"])
    return compares and steps[0].name not in _CONTAINERS


def caches_on_instance(cls: type) -> bool:
    """Return whether a class has a descriptor such as `cached_property`, which may write to `__dict__`."""
    owners = (owner for owner in cls.__mro__ if _is_games_own(owner.__module__))
    members = (member for owner in owners for name, member in vars(owner).items() if name[:2] != "__")
    return any(
        hasattr(type(member), "__get__") and not (callable(member) or isinstance(member, _PLAIN_MEMBERS))
        for member in members
    )


def _functions_around(game: object) -> Iterator[tuple[str, FunctionType]]:
    """Yield the game's own functions that its module leads to, also through containers and closures."""
    seen: dict[int, Any] = {}
    waiting: list[Any] = [game, getattr(game, "func", None), getattr(game, "__self__", None)]
    while waiting:
        thing = waiting.pop()
        if type(thing) in (int, float, str, bool) or id(thing) in seen:
            continue
        seen[id(thing)] = thing
        if type(thing) in (dict, list, tuple):
            waiting += thing.values() if type(thing) is dict else thing
        elif is_function(thing):
            waiting.append(getattr(thing, "__wrapped__", None))
            if _is_games_own(thing.__globals__.get("__name__")):
                yield thing.__name__, thing
                waiting += [thing.__globals__, *_closed_over(thing)]
        elif isinstance(thing, ModuleType):
            waiting += [vars(thing)] if _is_games_own(thing.__name__) else []
        elif not isinstance(thing, type):
            waiting.append(type(thing))
        elif _is_games_own(thing.__module__):
            waiting += [*thing.__bases__, *(method for _, method in methods_of(thing))]


def _closed_over(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            yield cell.cell_contents


def _is_games_own(module: str | None) -> bool:
    """Return whether this is a module of the game, and not of an installed library."""
    if not module:
        return False
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return is_game_module(module) and "site-packages" not in file and "dist-packages" not in file
