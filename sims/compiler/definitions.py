"""Reads a function's source, and brings it into the few forms that the translator knows.

`log` lines are dropped. A comprehension becomes a call to a function of its own, and so does a sort key.
"""

import ast
import builtins
import copy
import enum
import inspect
import linecache
import operator
from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from types import CodeType, FunctionType
from typing import Any

from steelyard.sims.compiler import stand_ins
from steelyard.sims.game_log import log
from steelyard.sims.python.classes import MISSING

_CHANGE_NOTHING = (abs, bool, float, format, int, len, repr, round, str)
_FOLDED: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}
# Each is the body of the function that replaces a comprehension: its start, its step and its end.
_AS_LIST = ("_list = []", "_list.append(_item)", "return _list")
_AS_ANY = ("pass", "if _item: return True", "return False")
_AS_ALL = ("pass", "if not _item: return False", "return True")


@dataclass(eq=False)
class Definition:
    """A function's syntax tree, and the outer values that it can name."""

    tree: ast.FunctionDef
    file: str
    scope: Mapping[str, Any]
    defaults: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        given = self.tree.args
        self.arguments = [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]
        self.locals = set(self.arguments).union(*map(_assigned_names, self.tree.body))

    def constant(self, node: ast.expr) -> Any:
        """Return the value of an expression if it is known before the game begins, or else MISSING."""
        match node:
            case ast.Constant():
                return node.value
            case ast.Name() if node.id not in self.locals:
                return self.scope.get(node.id, MISSING)
            case ast.Attribute():
                owner = self.constant(node.value)
                if inspect.ismodule(owner) or isinstance(owner, enum.EnumType | enum.Enum):
                    return getattr(owner, node.attr, MISSING)
            case ast.Call(args=[ast.Constant("inf" | "+inf" | "-inf" | "nan" as text)], keywords=[]):
                return float(text) if self.constant(node.func) is float else MISSING
            case ast.UnaryOp(op=ast.USub()) if type(number := self.constant(node.operand)) in (int, float):
                return -number
            case ast.BinOp() if type(node.op) in _FOLDED and type(right := self.constant(node.right)) is int:
                is_affordable = 0 <= right <= 1024 or not isinstance(node.op, ast.Pow | ast.LShift)
                if is_affordable and type(left := self.constant(node.left)) is int:
                    return _FOLDED[type(node.op)](left, right)
        return MISSING


@cache
def definition_of(function: FunctionType) -> Definition | None:
    """Return the function in the translator's forms, or None if it has no `def` that can be read."""
    definition = _read(function)
    if definition:
        _LogRemover(definition).generic_visit(definition.tree)
        _Simplifier(definition).simplify()
    return definition


def without_logs(function: FunctionType) -> FunctionType:
    """Return a copy of `function` that names nothing which only its `log` lines use, for reading only."""
    code = function.__code__
    if function.__closure__ or not (definition := _read(function)):
        return function
    tree = ast.Module([_LogRemover(definition).visit(definition.tree)], [])
    compiled = compile(ast.fix_missing_locations(tree), code.co_filename, "exec", dont_inherit=True)
    new = next(
        each for each in compiled.co_consts if isinstance(each, CodeType) and each.co_name == code.co_name
    )
    return FunctionType(new, function.__globals__)


def _read(function: FunctionType) -> Definition | None:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    if not lines or code.co_name == "<lambda>":
        return None
    opening = "if True:\n" if lines[0][0].isspace() else ""
    blank = "\n" * (code.co_firstlineno - 1 - opening.count("\n"))
    try:
        module = ast.parse(blank + opening + "".join(inspect.getblock(lines)))
    except SyntaxError:
        return None
    tree = next((node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)), None)
    if tree is None or tree.name != code.co_name:
        return None
    closed_over = {
        name: cell.cell_contents for name, cell in zip(code.co_freevars, function.__closure__ or ())
    }
    positional = code.co_varnames[: code.co_argcount]
    defaults = dict(zip(reversed(positional), reversed(function.__defaults__ or ())))
    scope = ChainMap(closed_over, function.__globals__, vars(builtins))
    return Definition(tree, code.co_filename, scope, defaults | (function.__kwdefaults__ or {}))


def _assigned_names(node: ast.AST) -> set[str]:
    """Return the names that `node` assigns, without those that belong to a comprehension."""
    if isinstance(node, ast.Name):
        return set() if isinstance(node.ctx, ast.Load) else {node.id}
    if isinstance(node, ast.comprehension):
        return set()
    own = {node.name} if isinstance(node, ast.FunctionDef | ast.ClassDef) else set()
    return own.union(*map(_assigned_names, ast.iter_child_nodes(node)))


def _free_names(node: ast.AST) -> set[str]:
    """Return the names that an expression reads from the function around it."""
    if isinstance(node, ast.Name):
        return {node.id}
    names = set[str]().union(*map(_free_names, ast.iter_child_nodes(node)))
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        own = set[str]().union(*(_free_names(loop.target) for loop in node.generators))
        return names - own | _free_names(node.generators[0].iter)
    return names - {each.arg for each in node.args.args} if isinstance(node, ast.Lambda) else names


def has_effects(nodes: Iterable[ast.AST]) -> bool:
    """Return whether evaluating these might change anything, so that their order and number matter."""
    return any(isinstance(part, ast.Call | ast.NamedExpr) for node in nodes for part in ast.walk(node))


class _LogRemover(ast.NodeTransformer):
    def __init__(self, definition: Definition) -> None:
        self._definition = definition

    def visit_Expr(self, node: ast.Expr) -> Any:
        """Of a `log` line, keep only the values that call something, since a call may change the game."""
        call = node.value
        if not (isinstance(call, ast.Call) and self._definition.constant(call.func) is log):
            return node
        statements: list[ast.stmt] = [ast.Expr(value) for each in call.args for value in self._kept(each)]
        return [ast.copy_location(statement, node) for statement in statements or [ast.Pass()]]

    def _kept(self, node: ast.expr) -> list[ast.expr]:
        if isinstance(node, ast.Lambda) or not has_effects([node]):
            return []
        if isinstance(node, ast.Call) and not node.keywords:
            called = self._definition.constant(node.func)
            if any(called is function for function in _CHANGE_NOTHING):
                return [kept for argument in node.args for kept in self._kept(argument)]
        if isinstance(node, ast.JoinedStr | ast.FormattedValue | ast.Starred | ast.BinOp | ast.Subscript):
            parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
            return [kept for part in parts for kept in self._kept(part)]
        return [node]


class _Simplifier(ast.NodeTransformer):
    """Replaces comprehensions and sort keys by calls. What it cannot replace is left for the translator."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition

    def simplify(self) -> None:
        ast.fix_missing_locations(self.generic_visit(self._definition.tree))

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        return self._as_call(node, _AS_LIST)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        called = self._definition.constant(node.func)
        takes_items = any(called is function for function in (sum, min, max, sorted, list))
        if node.args and isinstance(first := node.args[0], ast.GeneratorExp):
            if (called is any or called is all) and len(node.args) == 1 and not node.keywords:
                return self._as_call(first, _AS_ANY if called is any else _AS_ALL)
            if takes_items and not has_effects([*node.args[1:], *self._reverse(node)]):
                node.args[0] = ast.copy_location(ast.ListComp(first.elt, first.generators), first)
        if node.keywords and {each.arg for each in node.keywords} <= {"key", "reverse", "default"}:
            node = ast.fix_missing_locations(ast.copy_location(self._without_key(node, called), node))
        return self.generic_visit(node)

    def _reverse(self, node: ast.Call) -> list[ast.expr]:
        return [each.value for each in node.keywords if each.arg == "reverse"]

    def _without_key(self, node: ast.Call, called: Any) -> ast.Call:
        key = next((each.value for each in node.keywords if each.arg == "key"), None)
        reverse = self._reverse(node) or [ast.Constant(False)]
        if (called is min or called is max) and len(node.args) == 1 and not self._reverse(node):
            return self._extreme(node, key, is_min=called is min)
        if (key and has_effects(reverse)) or any(each.arg == "default" for each in node.keywords):
            return node
        if isinstance(node.func, ast.Attribute) and node.func.attr == "sort" and not node.args:
            items = node.func.value
            if key is None:
                return _call(stand_ins.sort, items, *reverse)
            if not has_effects([items]) and (keys := _keys(key, copy.deepcopy(items), with_items=False)):
                return _call(stand_ins.sort_by_keys, items, keys, *reverse)
        elif called is sorted and len(node.args) == 1:
            if key is None:
                return _call(stand_ins.sorted_list, *node.args, *reverse)
            if pairs := _keys(key, *node.args, with_items=True):
                return _call(stand_ins.sorted_by_key, pairs, *reverse)
        return node

    def _extreme(self, node: ast.Call, key: ast.expr | None, *, is_min: bool) -> ast.Call:
        """Replace `min` or `max` of one iterable that has a key, a default or both."""
        items, default = node.args[0], [each.value for each in node.keywords if each.arg == "default"]
        keys = [key] if key else []
        # Python computes the default before it walks a generator or calls the key.
        is_fixed = all(_is_name_or_constant(each) for each in default)
        key_acts = bool(key) and (has_effects(keys) or not isinstance(key, ast.Lambda))
        if has_effects(default) or (not is_fixed and (key_acts or has_effects([items]))):
            return node
        name = "smallest" if is_min else "largest"
        if key is None:
            return _call(getattr(stand_ins, f"{name}_or"), items, *default)
        # Python takes turns between a generator and the key, which matters if both draw.
        in_order = not (key_acts and isinstance(items, ast.ListComp) and has_effects([items]))
        if in_order and (pairs := _keys(key, items, with_items=True)):
            return _call(getattr(stand_ins, f"{name}_by_key{'_or' if default else ''}"), pairs, *default)
        return node

    def _as_call(self, node: ast.ListComp | ast.GeneratorExp, form: tuple[str, str, str]) -> ast.expr:
        """Make a function of a comprehension. It takes the first iterable and the variables that it reads."""
        if any(isinstance(part, ast.NamedExpr) for part in ast.walk(node)):
            return node
        outer, first = self._definition, node.generators[0].iter
        node.generators[0].iter = ast.Name("_iterable", ast.Load())
        names = sorted((_free_names(node) - {"_iterable"}) & outer.locals)
        start, step, end = form
        source = f"def comprehension(_iterable, {', '.join(names)}):\n {start}\n {step}\n {end}"
        tree: Any = ast.parse(source).body[0]
        for part in ast.walk(tree):
            ast.copy_location(part, node)
        body = _Substitution(node.elt).visit(tree.body[1])
        for loop in reversed(node.generators):
            for condition in reversed(loop.ifs):
                body = ast.copy_location(ast.If(condition, [body], []), condition)
            body = ast.copy_location(ast.For(loop.target, loop.iter, [body], []), node)
        tree.body[1] = body
        inner = Definition(tree, outer.file, outer.scope)
        _Simplifier(inner).simplify()
        arguments = [self.visit(first), *(ast.Name(name, ast.Load()) for name in names)]
        return ast.copy_location(_call(inner, *arguments), node)


class _Substitution(ast.NodeTransformer):
    """Puts an expression in the place of the name `_item`."""

    def __init__(self, item: ast.expr) -> None:
        self._item = item

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._item if node.id == "_item" else node


def _is_name_or_constant(node: ast.expr) -> bool:
    """Return whether nothing that a game does meanwhile could change the value of this expression."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Name | ast.Constant)


def _call(function: Any, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Constant(function), list(arguments), [])


def _keys(key: ast.expr, items: ast.expr, *, with_items: bool) -> ast.ListComp | None:
    """Return a comprehension of the key of each item, or of pairs of the key and the item."""
    if isinstance(key, ast.Lambda) and len(key.args.args) == 1 and not key.args.kwonlyargs:
        name, value = key.args.args[0].arg, key.body
    elif isinstance(key, ast.Name | ast.Attribute) and not has_effects([key]):
        name, value = "_each", ast.Call(key, [ast.Name("_each", ast.Load())], [])
    else:
        return None
    element = ast.Tuple([value, ast.Name(name, ast.Load())], ast.Load()) if with_items else value
    return ast.ListComp(element, [ast.comprehension(ast.Name(name, ast.Store()), items, [], 0)])
