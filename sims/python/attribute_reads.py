"""Finds from a function's source which attributes of an argument it can read."""

from __future__ import annotations

import ast
import linecache
import warnings
from types import FunctionType

from steelyard.sims.python.compatibility import is_function

_SEE_ALL_LOCALS = {"locals", "vars", "eval", "exec", "currentframe", "_getframe"}


def attributes_read(function: object, place: int = 0, callers: tuple[object, ...] = ()) -> set[str] | None:
    """Return the attributes that a function can read of its argument number `place`.

    It follows the argument into plain functions. Any other use of it could see everything, and gives None.
    """
    if not is_function(function) or function in callers:
        return None
    definition = _definition_of(function)
    if definition is None or place >= function.__code__.co_argcount:
        return None
    argument = function.__code__.co_varnames[place]
    parents = {child: node for node in ast.walk(definition) for child in ast.iter_child_nodes(node)}
    if _SEE_ALL_LOCALS & {getattr(node, "id", None) or getattr(node, "attr", None) for node in parents}:
        return None
    attributes: set[str] = set()
    for use in (node for node in parents if isinstance(node, ast.Name) and node.id == argument):
        user, read = parents[use], None
        if isinstance(user, ast.Attribute) and isinstance(user.ctx, ast.Load):
            read = {user.attr}
        elif isinstance(user, ast.Call) and isinstance(user.func, ast.Name):
            if use in user.args and _is_plain(user.args):
                callee = _global_named(function, user.func.id)
                read = attributes_read(callee, user.args.index(use), (*callers, function))
        if read is None:
            return None
        attributes |= read
    return attributes


def _is_plain(arguments: list[ast.expr]) -> bool:
    return not any(isinstance(argument, ast.Starred) for argument in arguments)


def _global_named(function: FunctionType, name: str) -> object:
    """Return the global of this name, or None if the function or one within it has a local that hides it."""
    codes = [function.__code__]
    for code in codes:
        if name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            return None
        codes += [constant for constant in code.co_consts if isinstance(constant, type(code))]
    return function.__globals__.get(name)


def _definition_of(function: FunctionType) -> ast.AST | None:
    """Return the function's syntax tree, or None if there is no source or its line holds two lambdas."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except (SyntaxError, ValueError):
        return None
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, (ast.FunctionDef, ast.Lambda))
        if getattr(node, "name", "<lambda>") == code.co_name
        if min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) == code.co_firstlineno
    ]
    return found[0] if len(found) == 1 else None
