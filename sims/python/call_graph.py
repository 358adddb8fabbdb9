"""Finds the plain functions that a model calls, and the outer values that they use."""

import dis
import inspect
import sys
from collections.abc import Callable, Iterator
from enum import Enum
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from steelyard.sims.python.classes import is_named_tuple
from steelyard.sims.python.compatibility import is_function

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy"}
_CONSTANTS = (int, float, str, bytes, range, type(None), Enum, PurePath, FunctionType)
_NUMPY_FUNCTIONS = ("ufunc", "_ArrayFunctionDispatcher")
_LOADS_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD", "LOOKUP_METHOD")  # The last is PyPy's.


class Reference(NamedTuple):
    """Records that a function uses a global, a module's attribute or a closed-over value."""

    function: FunctionType
    name: str
    value: Any
    recursive: bool  # The value is the function itself, or one of its callers.


class CallGraph(NamedTuple):
    functions: dict[FunctionType, FunctionType]  # Each function as written maps to the form that was read.
    references: list[Reference]  # They are in the order in which a depth-first walk meets them.


def call_graph(
    root: object, transform: Callable[[FunctionType], FunctionType] = lambda function: function
) -> CallGraph:
    """Walk the game's own functions from `root`, reading each in the form that `transform` gives it.

    The graph is empty if `root` is not a plain function.
    """
    graph = CallGraph({}, [])

    def visit(function: FunctionType, callers: tuple[FunctionType, ...]) -> None:
        graph.functions[function] = transform(function)
        stack = (*callers, function)
        for name, value in _outer_values(graph.functions[function]):
            followed = is_function(value) and is_game_code(value)
            graph.references.append(Reference(function, name, value, followed and value in stack))
            if followed and value not in graph.functions:
                visit(value, stack)

    if is_function(root):
        visit(root, ())
    return graph


def shared_global(writer: CallGraph, reader: CallGraph) -> str:
    """Return the name of a global that `writer` assigns and `reader` uses, or "" if there is none."""
    used = {name for function in reader.functions for name in function.__code__.co_names}
    assigned = (
        instruction.argval
        for function in writer.functions
        for instruction in dis.get_instructions(function)
        if instruction.opname == "STORE_GLOBAL"
    )
    return next((name for name in assigned if name in used), "")


def is_game_code(thing: Any) -> bool:
    """Return whether a function or class belongs to a game, as opposed to a library or Steelyard."""
    return is_game_module(thing.__module__ or "")


def is_game_module(module: str) -> bool:
    if module.startswith("steelyard."):
        return module.startswith("steelyard.sims.games.")
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:  # A game's file may be named like one of Python's own.
        file = getattr(sys.modules.get(top), "__file__", None) or sys.base_prefix
        return not file.startswith(sys.base_prefix)
    return top not in ("numpy", "numba", "scipy")


def can_change(value: Any) -> bool:
    """Return whether a value that a function refers to could be changed by a call of it."""
    if isinstance(value, (tuple, frozenset)):
        return any(map(can_change, value))
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] not in _LIBRARIES
    if isinstance(value, type):
        return is_game_code(value) and not (is_named_tuple(value) or issubclass(value, Enum))
    if isinstance(value, BuiltinFunctionType):  # It may be a method of a list, such as `append`.
        return can_change(value.__self__)
    return not (isinstance(value, _CONSTANTS) or type(value).__name__ in _NUMPY_FUNCTIONS)


def _outer_values(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Yield the globals, modules' attributes and closed-over values that `function` names."""
    scope = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        scope[name] = cell.cell_contents
    for code in with_nested(function.__code__):
        name, value = "", None
        for step in dis.get_instructions(code):
            closed_over = step.opname == "LOAD_DEREF" and step.argval in function.__code__.co_freevars
            if (step.opname == "LOAD_GLOBAL" or closed_over) and step.argval in scope:
                name, value = step.argval, scope[step.argval]
            elif step.opname in _LOADS_ATTRIBUTE and inspect.ismodule(value):
                name, value = f"{name}.{step.argval}", getattr(value, step.argval, None)
            else:
                value = value if step.opname in ("EXTENDED_ARG", "PUSH_NULL") else None
                continue
            yield name, value


def with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_nested(constant)
