"""Follows the types of a function's variables through its statements, and writes the lines to compile."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import TYPE_CHECKING, NamedTuple

from steelyard.sims.compiler.expressions import SYMBOLS, Expressions
from steelyard.sims.compiler.value_types import (
    NOTHING,
    ArrayOf,
    IteratorOf,
    ListOf,
    TupleOf,
    Type,
    in_words,
    join,
    only,
)
from steelyard.sims.compiler.values import Value
from steelyard.sims.python.classes import MISSING

if TYPE_CHECKING:
    from steelyard.sims.compiler.frames import Frame

Variables = dict[str, Type] | None  # It is None at a place that is never reached.
_RAISE = 'raise RuntimeError("the game raises an error")'  # The interpreter then finds out which.


class Line(NamedTuple):
    number: int  # This is the line of the game that it comes from.
    depth: int
    code: str


@dataclass
class _Loop:
    """The variables at each `break` of a loop, and at each `continue`."""

    breaks: list[Variables] = field(default_factory=list)
    continues: list[Variables] = field(default_factory=list)


class Statements:
    """Translates the body of one frame. Each `_Name` method takes the syntax of that name."""

    def __init__(self, frame: "Frame") -> None:
        self.lines: list[Line] = []
        self.result = NOTHING
        self._frame, self._expressions = frame, Expressions(frame)
        self._loops: list[_Loop] = []
        self._depth = self._number = 0

    def function(self, tree: ast.FunctionDef) -> None:
        self._block(tree.body)
        if self._frame.variables is not None:
            self.result = join(self.result, only(NoneType))

    def _block(self, body: Sequence[ast.stmt]) -> None:
        self._depth, before = self._depth + 1, len(self.lines)
        self._statements(body)
        if len(self.lines) == before:
            self._write("pass")
        self._depth -= 1

    def _statements(self, body: Sequence[ast.stmt]) -> None:
        for node in body:
            if self._frame.variables is None:
                return
            self._number = node.lineno
            if translate := getattr(self, f"_{type(node).__name__}", None):
                translate(node)
            elif isinstance(node, ast.FunctionDef):
                self._frame.refuse(node, "an inner function")
            else:
                self._frame.refuse(node, f"the statement `{ast.unparse(node).split()[0].rstrip(':')}`")
                self._search_blocks(node)

    def _search_blocks(self, node: ast.stmt) -> None:
        """Walk the blocks of a refused statement, such as `try`, so that their obstacles are named too."""
        frame = self._frame
        for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for name in ("body", "orelse", "finalbody"):
                before = _copy(frame.variables)
                self._statements(() if isinstance(node, ast.ClassDef) else getattr(part, name, ()))
                frame.variables = _merge(before, frame.variables)

    def _write(self, code: str) -> None:
        self.lines.append(Line(self._number, self._depth, code))

    def _Pass(self, node: ast.Pass) -> None:
        pass

    def _Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self._write(self._expressions.value(node.value).code)

    def _Return(self, node: ast.Return) -> None:
        value = self._expressions.value(node.value or ast.Constant(None))
        self.result = join(self.result, value.type)
        self._write(f"return {value.code}")
        self._frame.variables = None

    def _Raise(self, node: ast.Raise) -> None:
        self._write(_RAISE)
        self._frame.variables = None

    def _Assert(self, node: ast.Assert) -> None:
        if __debug__:
            self._write(f"if not {self._expressions.condition(node.test)}: {_RAISE}")

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                operands = [self._expressions.value(each) for each in (target.value, target.slice)]
                self._write(self._expressions.apply(".pop()", operands, node).code)
            else:
                self._frame.refuse(node, "the statement `del`")

    def _Assign(self, node: ast.Assign) -> None:
        value = self._expressions.value(node.value)
        if len(node.targets) > 1:
            value = self._kept(value)
        for target in node.targets:
            self._assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self._assign(node.target, self._expressions.value(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        expressions, target, symbol = self._expressions, node.target, SYMBOLS[type(node.op)]
        place: list[Value] = []
        if isinstance(target, ast.Subscript):
            assigns = any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))
            for part in (target.value, target.slice):  # A copy of an array's variable counts a reference.
                value = expressions.value(part)
                place.append(value if isinstance(part, ast.Name) and not assigns else self._kept(value))
        old = expressions.apply("[]", place, target) if place else expressions.value(target)
        if any(isinstance(form, ListOf | ArrayOf) for form in old.type):
            self._change_in_place(self._kept(old), symbol, node, place)
            return
        new = expressions.apply(symbol, [old, expressions.value(node.value)], node)
        if place:
            self._write(expressions.apply("[]=", [*place, new], node).code)
        else:
            self._assign(target, new)

    def _change_in_place(self, old: Value, symbol: str, node: ast.AugAssign, place: list[Value]) -> None:
        """Translate `+=` and its like on a list or an array, which others may hold too."""
        expressions = self._expressions
        operand = expressions.value(node.value)
        if symbol == "+" and all(isinstance(form, ListOf) for form in old.type):
            self._write(expressions.apply(".extend()", [old, operand], node).code)
        else:
            self._write(
                expressions.apply(
                    "in place", [old, expressions.apply(symbol, [old, operand], node)], node
                ).code
            )
        if place or not isinstance(
            node.target, ast.Name
        ):  # Python then stores it back, which a tuple refuses.
            self._write(expressions.apply("[]=", [*place, old], node).code)

    def _kept(self, value: Value) -> Value:
        """Compute a value now, for use later in the same statement."""
        if value.code.isdecimal():
            return value
        name = self._frame.temporary()
        self._write(f"{name} = {value.code}")
        return Value(value.type, name)

    def _assign(self, target: ast.expr, value: Value) -> None:
        frame, expressions = self._frame, self._expressions
        if isinstance(target, ast.Name):
            assert frame.variables is not None
            if any(isinstance(form, IteratorOf) for form in value.type):
                frame.refuse(target, "a variable that holds an iterator")
            frame.variables[target.id] = value.type
            self._write(f"v_{target.id} = {value.code}")
            if target.id in frame.may_be_unassigned:
                self._write(f"has_{target.id} = True")
        elif isinstance(target, ast.Subscript):
            value = self._kept(value)  # Python computes it before the place.
            place = [expressions.value(target.value), expressions.value(target.slice)]
            self._write(expressions.apply("[]=", [*place, value], target).code)
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target, value)
        else:
            words = "unpacking with *" if isinstance(target, ast.Starred) else "setting an attribute"
            frame.refuse(target, words)

    def _unpack(self, target: ast.Tuple | ast.List, value: Value) -> None:
        count, whole = len(target.elts), self._expressions.apply("unpack", [value], target)
        tuples = [form for form in whole.type if isinstance(form, TupleOf)]
        if any(len(form.items) != count for form in tuples):
            tuples, whole = (
                [],
                self._frame.refuse(target, f"unpacking {in_words(whole.type)} of another length"),
            )
        names = [self._frame.temporary() for _ in target.elts]
        self._write(f"{', '.join(names)}, = {whole.code}")
        others = [form.item for form in whole.type.difference(tuples)]
        for place, (each, name) in enumerate(zip(target.elts, names)):
            self._assign(each, Value(join(*others, *(form.items[place] for form in tuples)), name))

    def _If(self, node: ast.If) -> None:
        frame = self._frame
        if (known := self._truth(node.test)) is not None:
            self._statements(node.body if known else node.orelse)
            return
        self._write(f"if {self._expressions.condition(node.test)}:")
        before = _copy(frame.variables)
        self._block(node.body)
        after_body, frame.variables = frame.variables, before
        self._otherwise(node.orelse)
        frame.variables = _merge(after_body, frame.variables)

    def _truth(self, node: ast.expr) -> bool | None:
        """Return the truth of a constant, such as a global `DEBUG`, or None for any other expression."""
        constant = self._frame.definition.constant(node)
        return bool(constant) if constant is not MISSING and type(constant) in (bool, int, NoneType) else None

    def _otherwise(self, body: Sequence[ast.stmt]) -> None:
        if body:
            self._write("else:")
            self._block(body)

    def _While(self, node: ast.While) -> None:
        self._enter_loop(node)
        endless = self._truth(node.test)
        self._write(f"while {'True' if endless else self._expressions.condition(node.test)}:")
        self._finish_loop(node, None if endless else _copy(self._frame.variables))

    def _For(self, node: ast.For) -> None:
        item = self._expressions.apply("for", [self._expressions.value(node.iter)], node.iter)
        self._enter_loop(node)
        at_end, name = _copy(self._frame.variables), self._frame.temporary()
        self._write(f"for {name} in {item.code}:")
        self._depth += 1
        self._assign(node.target, Value(item.type, name))
        self._depth -= 1
        self._finish_loop(node, at_end)

    def _enter_loop(self, node: ast.stmt) -> None:
        """Begin a loop with all that earlier walks found at the ends of its turns."""
        self._frame.variables = _merge(self._frame.variables, self._frame.loop_starts.get(node))
        self._frame.loop_starts[node] = dict(self._frame.variables or {})

    def _finish_loop(self, node: ast.While | ast.For, at_end: Variables) -> None:
        frame, loop = self._frame, _Loop()
        self._loops.append(loop)
        self._block(node.body)
        self._loops.pop()
        start = frame.loop_starts[node]
        for name, found in (_merge(frame.variables, *loop.continues) or {}).items():
            if found is not start[name]:
                start[name] = frame.program.widen(start[name], found)
        frame.variables = at_end
        self._otherwise(node.orelse)
        frame.variables = _merge(frame.variables, *loop.breaks)

    def _Break(self, node: ast.Break) -> None:
        self._leave("break", self._loops[-1].breaks)

    def _Continue(self, node: ast.Continue) -> None:
        self._leave("continue", self._loops[-1].continues)

    def _leave(self, word: str, exits: list[Variables]) -> None:
        self._write(word)
        exits.append(self._frame.variables)
        self._frame.variables = None


def _copy(variables: Variables) -> Variables:
    return None if variables is None else dict(variables)


def _merge(*paths: Variables) -> Variables:
    """Return the variables at a place where these paths meet."""
    reached = [path for path in paths if path is not None]
    if not reached:
        return None
    merged = dict(reached[0])
    for path in reached[1:]:
        merged.update(
            (name, join(merged[name], found)) for name, found in path.items() if found is not merged[name]
        )
    return merged
