"""Finds the plain functions that a model calls, and what in them is known not to compile."""

import dis
import enum
import inspect
import random
import sys
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from steelyard.sims.compiler.rewrite import rewritten
from steelyard.sims.python.classes import is_named_tuple


class Reach(NamedTuple):
    functions: dict[FunctionType, FunctionType]  # each as written -> the form to compile
    obstacle: str


@cache
def reach(model: FunctionType) -> Reach:
    functions: dict[FunctionType, FunctionType] = {}
    obstacles: list[str] = []

    def visit(function: FunctionType, callers: tuple[FunctionType, ...]) -> None:
        if function in callers:
            obstacles.append(f"{function.__name__} is recursive. Write it as a loop with a stack")
        if function in functions:
            return
        functions[function] = rewritten(function)
        for name, value in _outer_values(functions[function]):
            if obstacle := _obstacle(name, value):
                obstacles.append(f"{function.__name__} {obstacle}")
            elif isinstance(value, FunctionType) and _is_game_code(value):
                visit(value, (*callers, function))

    visit(model, ())
    return Reach(functions, next(iter(obstacles), ""))


def assigned_global(step: object, model: object) -> str:
    """A global that `step`, or what it calls, assigns and that `model` reads. Empty if there is none."""
    if not (isinstance(step, FunctionType) and isinstance(model, FunctionType)):
        return ""
    read = {name for function in reach(model).functions for name in function.__code__.co_names}
    assigned = (
        each.argval
        for function in reach(step).functions
        for each in dis.get_instructions(function)
        if each.opname == "STORE_GLOBAL"
    )
    return next((name for name in assigned if name in read), "")


def _is_game_code(thing: Any) -> bool:
    module = thing.__module__ or ""
    if module.startswith("steelyard."):
        return module.startswith("steelyard.sims.games.")
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:  # a game's file may be named like one of Python's own
        return not (getattr(sys.modules.get(top), "__file__", None) or sys.base_prefix).startswith(
            sys.base_prefix
        )
    return top not in ("numpy", "numba", "scipy")


def _obstacle(name: str, value: Any) -> str:
    # Numba would compile these against a generator of its own, which nobody seeds.
    owner = getattr(value, "__self__", value)
    home = owner.__name__ if inspect.ismodule(owner) else type(owner).__module__
    from_numpy = inspect.isroutine(value) and (value.__module__ or "").startswith("numpy.random")
    if home == "random" or home.startswith("numpy.random") or isinstance(owner, random.Random) or from_numpy:
        return f"uses {name}. Draw from rng instead"
    if isinstance(value, dict | list | set):
        return f"uses the global {type(value).__name__} {name}. Make it a tuple or a parameter"
    plain_class = isinstance(value, type) and not issubclass(value, BaseException | enum.Enum)
    if plain_class and _is_game_code(value) and not is_named_tuple(value):
        return f"uses the class {name}. Use NamedTuples, arrays and functions"
    return ""


def _outer_values(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The globals, modules' attributes and closed-over values that `function` names."""
    scope = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        scope[name] = cell.cell_contents
    for code in _with_nested(function.__code__):
        name, value = "", None
        for step in dis.get_instructions(code):
            closed_over = step.opname == "LOAD_DEREF" and step.argval in function.__code__.co_freevars
            if (step.opname == "LOAD_GLOBAL" or closed_over) and step.argval in scope:
                name, value = step.argval, scope[step.argval]
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and inspect.ismodule(value):
                name, value = f"{name}.{step.argval}", getattr(value, step.argval, None)
            else:
                value = value if step.opname in ("EXTENDED_ARG", "PUSH_NULL") else None
                continue
            yield name, value


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)
