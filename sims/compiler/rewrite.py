"""Rewrites a game's function for compiling, without its `log` lines and with Python's arithmetic."""

import ast
import builtins
import inspect
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from steelyard.sims.compiler.python_semantics import BY_NAME, GUARDS, WRAPPING, power, truth
from steelyard.sims.declarations import is_built_in
from steelyard.sims.game_log import log


def rewritten(function: FunctionType) -> FunctionType:
    """Return a copy of `function` to compile, or the function itself if it is a closure or has no source."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename))
    if not source or function.__closure__ or code.co_name == "<lambda>":
        return function
    lines = "".join(inspect.getblock(source.splitlines(keepends=True)[code.co_firstlineno - 1 :]))
    try:
        tree = ast.parse("\n" * (code.co_firstlineno - 1) + lines)
    except SyntaxError:  # The definition is indented.
        return function
    tree = ast.fix_missing_locations(_Rewriter(function).visit(tree))
    for new in _definitions(compile(tree, code.co_filename, "exec", dont_inherit=True)):
        if new.co_name == code.co_name:
            copy = FunctionType(new, {**function.__globals__, **BY_NAME}, None, function.__defaults__)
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
        local = function.__code__.co_varnames + function.__code__.co_cellvars
        self._checked = not is_built_in(function)
        outer = vars(builtins) | function.__globals__
        self._scope = {name: value for name, value in outer.items() if name not in local}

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
        literal = not any(isinstance(part, ast.Name) for part in ast.walk(node))
        if literal and (whole := self._constant(node)) and abs(whole) < 2**63:  # An example is 2**63 - 1.
            return ast.copy_location(ast.Constant(whole), node)
        low_bits_only = self._checked and self._keeps_low_bits(node)
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow):
            negated = isinstance(node.right, ast.UnaryOp) and isinstance(node.right.op, ast.USub)
            return _call(power, node, _as_float(node.left) if negated else node.left, node.right)
        if low_bits_only:
            node.left = _wrapping(node.left)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if not (isinstance(node.op, ast.Pow) and isinstance(node.target, ast.Name)):
            return node
        value = _call(power, node, ast.Name(node.target.id, ast.Load()), node.value)
        return ast.copy_location(ast.Assign([node.target], value), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        called = _resolve(node.func, self._scope)
        guard = next((guard for function, guard in GUARDS if function is called and self._checked), None)
        if guard and len(node.args) == 1 and not node.keywords and not isinstance(node.args[0], ast.Starred):
            node.args = [_call(guard, node, *node.args)]
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not):
            node.operand = self._condition(node.operand)
        return node

    def _visit_test(self, node: Any) -> Any:
        self.generic_visit(node)
        node.test = self._condition(node.test)
        return node

    visit_If = visit_IfExp = visit_While = visit_Assert = _visit_test

    def _condition(self, node: ast.expr) -> ast.expr:
        """Wrap a condition in `truth`, but not a global: Numba drops the branch that a constant rules out."""
        if isinstance(node, ast.BoolOp):
            node.values = [self._condition(value) for value in node.values]
        root = node
        while isinstance(root, ast.Attribute | ast.Subscript):
            root = root.value
        local = isinstance(root, ast.Name) and root.id not in self._scope
        return _call(truth, node, node) if local and self._checked else node

    def _keeps_low_bits(self, node: ast.BinOp) -> bool:
        """Return whether `node` is `... & MASK` or `... % 2**k`."""
        if not isinstance(node.op, ast.BitAnd | ast.Mod) or (number := self._constant(node.right)) is None:
            return False
        return 0 <= number < 2**63 and (isinstance(node.op, ast.BitAnd) or number.bit_count() == 1)

    def _constant(self, node: ast.expr) -> int | None:
        if isinstance(node, ast.BinOp):
            a, b = self._constant(node.left), self._constant(node.right)
            if a is None or b is None or not 0 <= b < 64:
                return None
            return {ast.Pow: a**b, ast.LShift: a << b, ast.Sub: a - b}.get(type(node.op))
        value = node.value if isinstance(node, ast.Constant) else _resolve(node, self._scope)
        return value if type(value) is int else None


def _call(function: Any, place: ast.AST, *arguments: ast.expr) -> ast.Call:
    name = next(name for name, each in BY_NAME.items() if each is function)
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), place)


def _as_float(node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.BinOp(node, ast.Mult(), ast.Constant(1.0)), node)


def _wrapping(node: ast.expr) -> ast.expr:
    if not isinstance(node, ast.BinOp):
        return node
    if isinstance(node.op, ast.BitXor | ast.BitOr):
        node.left, node.right = _wrapping(node.left), _wrapping(node.right)
    if type(node.op) not in WRAPPING:
        return node
    right = node.right if isinstance(node.op, ast.LShift) else _wrapping(node.right)
    return _call(WRAPPING[type(node.op)], node, _wrapping(node.left), right)
