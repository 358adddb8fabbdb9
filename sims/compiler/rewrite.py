"""The form in which a game's function is compiled: without its `log` lines, and with Python's powers."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from steelyard.sims.narration import log

POWER = "_steelyard_power"


def power(base: Any, exponent: Any) -> Any:
    """`**`. Numba multiplies out a float's whole power, which differs from Python in the last bits."""
    return base**exponent


def rewritten(function: FunctionType) -> FunctionType:
    """A copy of `function` to compile. Without its source, or if closures would differ, itself."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename))
    if not source or function.__closure__ or code.co_name == "<lambda>":
        return function
    lines = "".join(inspect.getblock(source.splitlines(keepends=True)[code.co_firstlineno - 1 :]))
    try:
        tree = ast.parse("\n" * (code.co_firstlineno - 1) + lines)
    except SyntaxError:  # an indented definition
        return function
    tree = ast.fix_missing_locations(_Rewriter(function).visit(tree))
    for new in _definitions(compile(tree, code.co_filename, "exec", dont_inherit=True)):
        if new.co_name == code.co_name:
            copy = FunctionType(new, {**function.__globals__, POWER: power}, None, function.__defaults__)
            copy.__kwdefaults__ = function.__kwdefaults__
            return copy
    return function


def _definitions(code: CodeType) -> Iterator[CodeType]:
    return (constant for constant in code.co_consts if isinstance(constant, CodeType))


def is_log_call(node: ast.AST, scope: dict[str, Any]) -> bool:
    return isinstance(node, ast.Call) and _resolve(node.func, scope) is log


def _resolve(node: ast.expr, scope: dict[str, Any]) -> object:
    if isinstance(node, ast.Attribute):
        owner = _resolve(node.value, scope)
        return vars(owner).get(node.attr) if inspect.ismodule(owner) else None
    return scope.get(node.id) if isinstance(node, ast.Name) else None


class _Rewriter(ast.NodeTransformer):
    def __init__(self, function: FunctionType) -> None:
        local = function.__code__.co_varnames
        self._scope = {name: value for name, value in function.__globals__.items() if name not in local}

    def visit_Expr(self, node: ast.Expr) -> Any:
        """Of a `log` line, keep only the values that call something, since a call may change the game."""
        if not (isinstance(node.value, ast.Call) and is_log_call(node.value, self._scope)):
            return self.generic_visit(node)
        values: list[ast.expr] = []
        for argument in node.value.args:
            parts = argument.values if isinstance(argument, ast.JoinedStr) else [argument]
            values += [
                part.value if isinstance(part, ast.FormattedValue | ast.Starred) else part for part in parts
            ]
        kept = [v for v in values if any(isinstance(n, ast.Call | ast.NamedExpr) for n in ast.walk(v))]
        statements: list[ast.stmt] = [ast.Expr(self.visit(value)) for value in kept]
        return [ast.copy_location(statement, node) for statement in statements or [ast.Pass()]]

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Pow):
            return node
        return ast.copy_location(ast.Call(ast.Name(POWER, ast.Load()), [node.left, node.right], []), node)
