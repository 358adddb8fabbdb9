"""Smooths over what differs in a game's own Python, which may be as old as 3.9, and may lack NumPy."""

from __future__ import annotations

import importlib.machinery
import sys
import typing
from collections.abc import Callable, Sequence
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import TypeGuard

IS_PYPY = sys.implementation.name == "pypy"


def is_class(hint: object) -> bool:
    """Return whether an annotation is a class. Before Python 3.11, `list[int]` passes for one."""
    return isinstance(hint, type) and typing.get_origin(hint) is None


def is_function(value: object) -> TypeGuard[FunctionType]:
    """Return whether this is a function written in Python. On PyPy, built-in methods have the same type."""
    return isinstance(value, FunctionType) and isinstance(value.__code__, CodeType)


def is_numpy(value: object, name: str, module: str = "numpy") -> bool:
    """Return whether `value` is of NumPy's class of this name. Nothing is, until NumPy has been imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def when_imported(name: str, react: Callable[[ModuleType], None]) -> None:
    """Call `react` with a module: now if it is loaded, or else as soon as anything imports it."""
    if name in sys.modules:
        react(sys.modules[name])
        return

    def find_spec(wanted: str, path: Sequence[str] | None = None, target: object = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if wanted == name else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_react(module: ModuleType) -> None:
                execute(module)
                react(module)

            spec.loader.exec_module = execute_and_react
        return spec

    sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
