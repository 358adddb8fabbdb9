"""Reads users' classes as they are written: which fields they have, and how to make an instance."""

from __future__ import annotations

import ast
import dataclasses
import enum
import inspect
import os
import sys
import types
import typing
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from steelyard.sims.dice import Dice
from steelyard.sims.python.compatibility import is_class, is_function

MISSING: Any = inspect.Parameter.empty


def is_named_tuple(cls: Any) -> bool:
    return is_class(cls) and issubclass(cls, tuple) and hasattr(cls, "_fields")


def is_typed_dict(cls: Any) -> bool:
    return is_class(cls) and issubclass(cls, dict) and hasattr(cls, "__total__")


def is_group(cls: Any) -> bool:
    """Return whether `cls` is one of the game's own classes, whose fields are parameters."""
    if not is_class(cls) or cls in (Dice, MISSING) or issubclass(cls, (PurePath, enum.Enum)):
        return False
    package = cls.__module__.partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or os.__file__
    standard = package in sys.stdlib_module_names and file.startswith(os.path.dirname(os.__file__))
    return is_named_tuple(cls) or dataclasses.is_dataclass(cls) or not (standard or package == "numpy")


def hints_of(thing: Any) -> dict[str, Any]:
    """Return the annotations of a class or function, except those that only a type checker can resolve."""
    try:
        return typing.get_type_hints(thing, include_extras=True)
    except (NameError, AttributeError, TypeError):
        pass
    hints: dict[str, Any] = {}
    for owner in reversed(getattr(thing, "__mro__", [thing])):
        scope = vars(sys.modules[owner.__module__])
        for name, written in _own_annotations(owner).items():
            try:
                one = types.SimpleNamespace(__annotations__={name: _without_bars(written)})
                hints |= typing.get_type_hints(
                    one, scope, {**vars(owner), "_Union": typing.Union}, include_extras=True
                )
            except (NameError, AttributeError, TypeError):
                continue
    return hints


def _own_annotations(owner: Any) -> dict[str, Any]:
    if sys.version_info >= (3, 10):
        return inspect.get_annotations(owner)
    return vars(owner).get("__annotations__", {}) if isinstance(owner, type) else owner.__annotations__


class _BarsToUnions(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if not isinstance(node.op, ast.BitOr):
            return node
        sides = ast.Tuple([self.visit(node.left), self.visit(node.right)], ast.Load())
        return ast.Subscript(ast.Name("_Union", ast.Load()), sides, ast.Load())


def _without_bars(annotation: Any) -> Any:
    """Write a postponed `int | None` as `_Union[int, None]`, which Python 3.9 can evaluate too."""
    text = getattr(annotation, "__forward_arg__", annotation)
    if not isinstance(text, str) or "|" not in text:
        return annotation
    return ast.unparse(_BarsToUnions().visit(ast.parse(text, mode="eval")))


def declared_fields(cls: Any) -> dict[str, tuple[Any, Any]]:
    """Return the annotation and the default of each field, by name. Either may be MISSING."""
    hints = hints_of(cls)
    if is_typed_dict(cls):
        defaults = dict.fromkeys(hints, MISSING)
    elif dataclasses.is_dataclass(cls):
        defaults = {field.name: _dataclass_default(field) for field in dataclasses.fields(cls) if field.init}
    elif hasattr(cls, "__pydantic_fields__"):
        defaults = {
            name: MISSING if field.is_required() else field.get_default(call_default_factory=True)
            for name, field in cls.__pydantic_fields__.items()
        }
    elif _has_no_constructor(cls):
        defaults = dict.fromkeys((name for name in hints if name[0] != "_"), MISSING) | class_values(cls)
    else:
        hints |= hints_of(cls.__init__) if is_function(cls.__init__) else {}
        defaults = {
            name: argument.default
            for name, argument in inspect.signature(cls).parameters.items()
            if argument.kind in (argument.POSITIONAL_OR_KEYWORD, argument.KEYWORD_ONLY)
        }
    return {name: (hints.get(name, MISSING), default) for name, default in defaults.items()}


def class_values(cls: type) -> dict[str, Any]:
    """Return the public class attributes, without methods and properties."""
    found = {name: value for owner in reversed(cls.__mro__) for name, value in vars(owner).items()}
    return {
        name: value
        for name, value in found.items()
        if name[0] != "_" and not (callable(value) or hasattr(value, "__get__"))
    }


def constructor(cls: type) -> Callable[..., Any]:
    """Return a function that makes an instance from its fields as keyword arguments."""

    def fill(**fields: Any) -> Any:
        instance = cls()
        vars(instance).update(fields)
        return instance

    return fill if _has_no_constructor(cls) else cls


def _has_no_constructor(cls: Any) -> bool:
    return cls.__init__ is object.__init__ and cls.__new__ is object.__new__


def _dataclass_default(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return MISSING if field.default is dataclasses.MISSING else field.default
