"""Infers the type of each expression of a game, and writes the code that computes it when compiled."""

import ast
from collections.abc import Hashable, Sequence
from enum import Enum
from types import FunctionType, NoneType
from typing import TYPE_CHECKING, Any

from steelyard.sims.compiler import stand_ins, values
from steelyard.sims.compiler.definitions import Definition, definition_of, has_effects
from steelyard.sims.compiler.family_words import FixedDict
from steelyard.sims.compiler.lowering.text import text_hash
from steelyard.sims.compiler.operations import ARGUMENT_NAMES
from steelyard.sims.compiler.value_types import (
    BOOLS,
    NOTHING,
    NUMBERS,
    Known,
    ListOf,
    TupleOf,
    Type,
    Unsupported,
    WrittenDict,
    in_words,
    is_plain_named_tuple,
    item_type,
    join,
    only,
)
from steelyard.sims.compiler.values import NO_VALUE, Value
from steelyard.sims.python.call_graph import is_game_code
from steelyard.sims.python.classes import MISSING
from steelyard.sims.python.result_fields import key_of

if TYPE_CHECKING:
    from steelyard.sims.compiler.frames import Frame

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "is",
    ast.IsNot: "is",
    ast.In: "in",
    ast.NotIn: "in",
}
_SYNTAX_WORDS: dict[type, str] = {
    ast.Set: "a set",
    ast.SetComp: "a set",
    ast.DictComp: "a dict",
    ast.GeneratorExp: "a generator expression",
    ast.Yield: "a generator",
    ast.YieldFrom: "a generator",
    ast.Lambda: "a lambda",
    ast.JoinedStr: "an f-string",
    ast.Starred: "unpacking with *",
}
_INT, _BOOL, _NONE = only(int), only(bool), only(NoneType)


class Expressions:
    """Translates the expressions of one frame. Each `_Name` method takes the syntax of that name."""

    def __init__(self, frame: "Frame") -> None:
        self._frame, self._program = frame, frame.program
        self._constant = frame.definition.constant

    def value(self, node: ast.expr) -> Value:
        if (constant := self._constant(node)) is not MISSING:
            value = self._program.constant(constant)
        elif translate := getattr(self, f"_{type(node).__name__}", None):
            value = translate(node)
        else:
            return self._frame.refuse(node, _SYNTAX_WORDS.get(type(node), "this kind of expression"))
        for form in value.type:
            if isinstance(form, Unsupported):
                return self._frame.refuse(node, form.words)
        return value

    def condition(self, node: ast.expr) -> str:
        """Return code that gives the truth of an expression as a bool."""
        if isinstance(node, ast.BoolOp):
            word = " and " if isinstance(node.op, ast.And) else " or "
            return f"({word.join(map(self.condition, node.values))})"
        value = self.value(node)
        if value.type == _NONE:
            return f"(not is_none({value.code}))"
        if NoneType not in value.type:
            return self.apply("bool", [value], node).code
        first, again = self._frame.keep(value)
        return f"(not is_none({first.code}) and {self.apply('bool', [again], node).code})"

    def apply(self, name: str, operands: Sequence[Value], node: ast.AST) -> Value:
        """Translate one operation if it is listed, and note an obstacle if it is not."""
        if not all(operand.type for operand in operands):  # It is never reached, but its operands may be.
            return Value(NOTHING, values.as_written(name, [operand.code for operand in operands]))
        operands = [_present(operand) for operand in operands]
        types = tuple(operand.type for operand in operands)
        if operation := values.find_operation(name, types):
            code = (self._program.checked and operation.checked) or operation.code
            if isinstance(code, FunctionType):
                return self.call(code, operands, {}, node)
            result = operation.result(*types) if operation.result else values.shown_type(name, types)
            if result is not None and operation.stores is not None:
                operands = self._storing(operands, operation.stores, result)
            if result is not None and operands:
                return self._write(name, code, operands, result, guarded=not operation.result)
        described = f" on {' and '.join(map(in_words, types))}" if types else ""
        return self._frame.refuse(node, name.removeprefix("unary ") + described)

    def _write(self, name: str, code: Any, operands: Sequence[Value], result: Type, guarded: bool) -> Value:
        keeps_bools = name in ("bool", "unary ~") or (name in ("&", "|", "^") and result <= BOOLS)
        of_numbers = result <= NUMBERS and all(operand.type <= NUMBERS for operand in operands)
        operands = [
            values.widened(operand, bools=not keeps_bools and (of_numbers or _is_index(name, place)))
            for place, operand in enumerate(operands)
        ]
        guarded = guarded and of_numbers and self._program.checked and name != "bool"
        if guarded:
            operands = values.guarded_operands(operands, result)
        codes = [operand.code for operand in operands]
        text = code.format(*codes, name=name.rpartition(".")[2]) if code else values.as_written(name, codes)
        return values.guarded_result(Value(result, text)) if guarded else Value(result, text)

    def _storing(self, operands: list[Value], place: int, result: Type) -> list[Value]:
        """Return the operands with the one at `place` ready for its container, or none if that fails."""
        containers, value = operands[0].type if result == _NONE else result, operands[place]
        stored: Value | None = value
        if all(isinstance(form, ListOf) for form in containers):
            stored = self._for_lists(containers, value)
        elif self._program.checked:
            stored = values.for_array(value, frozenset(form.dtype for form in containers))
        return [*operands[:place], stored, *operands[place + 1 :]] if stored else []

    def _for_lists(self, lists: Type, value: Value) -> Value | None:
        item = join(item_type(lists), value.type)
        for each in lists:
            each.item = self._program.widen(each.item, item)
        return values.for_list(value, item) if values.can_be_listed(item) else None

    def call(self, function: Any, operands: Sequence[Value], named: dict[str, Value], node: ast.AST) -> Value:
        """Translate a call to a game's function or a stand-in."""
        definition = function if isinstance(function, Definition) else definition_of(function)
        if definition is None:
            return self._frame.refuse(node, "a lambda, or a function whose source is missing")
        arguments = self._bind(definition.arguments, definition.defaults, operands, named)
        given = definition.tree.args
        too_many = len(operands) > len(given.posonlyargs + given.args)
        misnamed = any(each.arg in named for each in given.posonlyargs)
        if given.vararg or given.kwarg:
            return self._frame.refuse(node, "a function with *args or **kwargs")
        if arguments is None or too_many or misnamed:
            return self._frame.refuse(node, "a call whose arguments do not fit the function")
        callee = self._frame.callee(node, definition)
        if callee is None:
            return self._frame.refuse(node, "a call that is recursive, or one of too many")
        result = callee.translate({name: value.type for name, value in arguments.items()})
        return Value(result, f"{callee.name}({_argument_code(arguments, len(operands), 'v_')})")

    def _bind(
        self, names: Sequence[str], defaults: Any, operands: Sequence[Value], named: dict[str, Value]
    ) -> dict[str, Value] | None:
        """Return every argument by name, in the order of evaluation, or None if Python would refuse them."""
        if len(operands) > len(names) or not set(named) <= set(names[len(operands) :]):
            return None
        arguments = dict(zip(names, operands)) | named
        for name in names:
            if name not in arguments:
                if name not in defaults:
                    return None
                arguments[name] = self._program.constant(defaults[name])
        return arguments

    def _Name(self, node: ast.Name) -> Value:
        if node.id not in self._frame.definition.locals:
            return self._frame.refuse(node, "a name that is not defined")
        return self._frame.read(node.id)

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        if _may_be_skipped(node, self._frame.definition.tree):
            return self._frame.refuse(node, "a := that may be skipped")
        value = self.value(node.value)
        return Value(value.type, self._frame.assign_within(node.target.id, value))

    def _Tuple(self, node: ast.Tuple) -> Value:
        return _as_tuple(self._operands(node.elts))

    def _List(self, node: ast.List) -> Value:
        lists = only(self._frame.list_made_at(node))
        items = [self._for_lists(lists, item) for item in self._operands(node.elts)]
        if not all(items):
            return self._frame.refuse(node, f"a list that holds {in_words(item_type(lists))}")
        return Value(lists, f"[{', '.join(item.code for item in items if item)}]")

    def _Dict(self, node: ast.Dict) -> Value:
        keys = [self._constant(key) if key else MISSING for key in node.keys]
        texts = [key_of(key) for key in keys if isinstance(key, str | int | Enum)]
        amounts = [self.value(each) for each in node.values]
        are_distinct = len(set(texts)) == len(keys) and len(set(keys)) == len(keys)
        if not (keys and are_distinct and all(amount.type <= NUMBERS for amount in amounts)):
            return self._frame.refuse(node, "a dict")
        hashes = tuple(map(text_hash, texts))
        code = f"{self._program.refer(FixedDict)}({hashes}, {_as_tuple(amounts).code})"
        return Value(only(WrittenDict()), code)

    def _Slice(self, node: ast.Slice) -> Value:
        ends = (node.lower, node.upper, node.step)
        codes = [self.apply("slice", [self.value(end)], node).code if end else "None" for end in ends]
        return Value(only(slice), f"slice({', '.join(codes if node.step else codes[:2])})")

    def _Subscript(self, node: ast.Subscript) -> Value:
        container = self.value(node.value)
        place = self._fixed_place(node.slice)
        if place is not None and _are_tuples(container := _present(container)):
            return self.item_of_tuple(container, place, node)
        return self.apply("[]", [container, self.value(node.slice)], node)

    def _fixed_place(self, node: ast.expr) -> int | slice | None:
        if not isinstance(node, ast.Slice):
            return int(place) if isinstance(place := self._constant(node), int) else None
        ends = [self._constant(end) if end else None for end in (node.lower, node.upper, node.step)]
        return slice(*ends) if all(end is None or type(end) is int for end in ends) else None

    def item_of_tuple(self, container: Value, place: int | slice, node: ast.AST) -> Value:
        try:
            found = [form.items[place] for form in container.type]
        except (IndexError, ValueError):
            return self._frame.refuse(node, "a place that the tuple does not have")
        if isinstance(place, int):
            return Value(join(*found), f"{container.code}[{place}]")
        sliced = join(*(only(TupleOf(items)) for items in found))
        return Value(sliced, f"{container.code}[{place.start}:{place.stop}:{place.step}]")

    def _Attribute(self, node: ast.Attribute) -> Value:
        owner = _present(self.value(node.value))
        if _are_tuples(owner) and all(node.attr in getattr(form.cls, "_fields", ()) for form in owner.type):
            fields = (form.items[form.cls._fields.index(node.attr)] for form in owner.type)
            return Value(join(*fields), f"{owner.code}.{node.attr}")
        return self.apply(f".{node.attr}", [owner], node)

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return Value(_BOOL, f"(not {self.condition(node.operand)})")
        return self.apply(f"unary {SYMBOLS[type(node.op)]}", [self.value(node.operand)], node)

    def _BinOp(self, node: ast.BinOp) -> Value:
        symbol, left, right = SYMBOLS[type(node.op)], self.value(node.left), self.value(node.right)
        of_ints = left.type == right.type == _INT
        is_negated = isinstance(node.right, ast.UnaryOp) and isinstance(node.right.op, ast.USub)
        if symbol == "**" and of_ints and is_negated:  # Python gives a float, unless the power is 0.
            left = Value(frozenset({int, float}), f"as_float({left.code})")
        if of_ints and left.low_bits and self._keeps_low_bits(symbol, node.right):
            left = Value(_INT, left.low_bits)
        value = self.apply(symbol, [left, right], node)
        if of_ints and symbol in ("+", "-", "*", "^", "|"):
            codes = [each.low_bits or each.code for each in (left, right)]
            return value._replace(low_bits=values.as_written(symbol, codes))
        if of_ints and symbol == "<<" and self._constant(node.right) in range(64):
            return value._replace(low_bits=f"({left.low_bits or left.code} << {right.code})")
        return value

    def _keeps_low_bits(self, symbol: str, right: ast.expr) -> bool:
        """Return whether the operation is `& MASK` or `% 2**k`, which no overflow before it can change."""
        number = self._constant(right)
        is_mask = type(number) is int and number >= 0
        return is_mask and (symbol == "&" or (symbol == "%" and number.bit_count() == 1))

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        operands = [self.value(each) for each in node.values]
        result = join(*(operand.type for operand in operands))
        if not result <= NUMBERS:
            return self._frame.refuse(node, f"`and` or `or` whose value is {in_words(result)}")
        word = " and " if isinstance(node.op, ast.And) else " or "
        return Value(result, f"({word.join(operand.code for operand in operands)})")

    def _IfExp(self, node: ast.IfExp) -> Value:
        condition, yes, no = self.condition(node.test), self.value(node.body), self.value(node.orelse)
        return Value(join(yes.type, no.type), f"({yes.code} if {condition} else {no.code})")

    def _Compare(self, node: ast.Compare) -> Value:
        left, links = self.value(node.left), list[Value]()
        for op, operand in zip(node.ops, node.comparators):
            if isinstance(op, ast.In | ast.NotIn) and isinstance(operand, ast.Set | ast.List):
                operand = ast.copy_location(ast.Tuple(operand.elts, ast.Load()), operand)
            right = again = self.value(operand)
            if len(links) + 1 < len(node.ops):
                right, again = self._frame.keep(right)
            link = self._compare(SYMBOLS[type(op)], left, right, node)
            links.append(
                Value(_BOOL, f"(not {link.code})") if isinstance(op, ast.IsNot | ast.NotIn) else link
            )
            left = again
        result = join(*(link.type for link in links))
        if len(links) > 1 and not result <= BOOLS:
            return self._frame.refuse(node, "a chain of comparisons of arrays")
        return Value(result, f"({' and '.join(link.code for link in links)})")

    def _compare(self, symbol: str, left: Value, right: Value, node: ast.AST) -> Value:
        if (
            symbol in ("is", "==")
            and right.code == "None"
            and (symbol == "is" or left.type <= NUMBERS | _NONE)
        ):
            return Value(_BOOL, f"is_none({left.code})")
        return self.apply(symbol, [left, right], node)

    def _Call(self, node: ast.Call) -> Value:
        called = self._constant(node.func)
        name, operands = "", []
        if called is MISSING and isinstance(node.func, ast.Attribute):
            name, operands = f".{node.func.attr}()", [self.value(node.func.value)]
        elif called is MISSING:
            forms = list(self.value(node.func).type)
            if not forms:
                return NO_VALUE
            if len(forms) > 1 or not isinstance(forms[0], Known) or has_effects([node.func]):
                return self._frame.refuse(node, "a call to a function that is chosen during the game")
            called = forms[0].value
        operands += self._operands(node.args)
        named = {each.arg or "**": self.value(each.value) for each in node.keywords}
        if _is_translated(called):
            return self.call(called, operands, named, node)
        if is_plain_named_tuple(called):
            return self._construct(called, operands, named, node)
        return self._call_listed(name or _function_name(called), operands, named, node)

    def _call_listed(
        self, name: str, operands: list[Value], named: dict[str, Value], node: ast.Call
    ) -> Value:
        if list(named) != list(ARGUMENT_NAMES.get(name, ())[len(operands) :][: len(named)]):
            name = f"{name.removesuffix('()')}({', '.join(named)})"
        operands += named.values()
        while name in ("min", "max") and len(operands) > 2:
            operands[:2] = [self.apply(name, operands[:2], node)]
        return self.apply(name, operands, node)

    def _construct(self, cls: Any, operands: list[Value], named: dict[str, Value], node: ast.AST) -> Value:
        arguments = self._bind(cls._fields, cls._field_defaults, operands, named)
        if arguments is None:
            return self._frame.refuse(node, "a call whose arguments do not fit the class")
        form = TupleOf(tuple(arguments[name].type for name in cls._fields), cls)
        return Value(
            only(form), f"{self._program.refer(cls)}({_argument_code(arguments, len(operands), '')})"
        )

    def _operands(self, nodes: Sequence[ast.expr]) -> list[Value]:
        """Translate the items of a call or a display, and spread out each `*tuple` among them."""
        operands = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                operands.append(self.value(node))
                continue
            whole = _present(self.value(node.value))
            if not (_are_tuples(whole) and len(whole.type) == 1 and (items := next(iter(whole.type)).items)):
                operands.append(self._frame.refuse(node, "unpacking with *") if whole.type else NO_VALUE)
                continue
            first, again = self._frame.keep(whole)
            operands += [self.item_of_tuple(again if i else first, i, node) for i in range(len(items))]
        return operands


def _present(value: Value) -> Value:
    """Take None out of a type that has other forms too. Compiled code raises if it meets it after all."""
    if NoneType in value.type and len(value.type) > 1:
        return Value(value.type - _NONE, f"present({value.code})")
    return value


def _may_be_skipped(part: ast.expr, function: ast.AST) -> bool:
    """Return whether `part` lies where `and`, `or`, `if` or a chain of comparisons may not evaluate it."""
    optional: list[ast.expr] = []
    for node in ast.walk(function):
        match node:
            case ast.BoolOp():
                optional += node.values[1:]
            case ast.IfExp():
                optional += [node.body, node.orelse]
            case ast.Compare():
                optional += node.comparators[1:]
    return any(part is each for node in optional for each in ast.walk(node))


def _are_tuples(value: Value) -> bool:
    return bool(value.type) and all(isinstance(form, TupleOf) for form in value.type)


def _as_tuple(items: Sequence[Value]) -> Value:
    form = TupleOf(tuple(item.type for item in items))
    return Value(only(form), f"({''.join(f'{item.code}, ' for item in items)})")


def _is_index(name: str, place: int) -> bool:
    """Return whether an operand that is a bool counts as a number, as opposed to being stored."""
    if name in ("[]", "[]=", ".insert()", ".pop()"):
        return place == 1
    return name in ("range", "slice", "enumerate", ".below()", ".stream()", ".between()", ".dice()")


def _argument_code(arguments: dict[str, Value], positional: int, prefix: str) -> str:
    return ", ".join(
        value.code if place < positional else f"{prefix}{name}={value.code}"
        for place, (name, value) in enumerate(arguments.items())
    )


def _is_translated(function: Any) -> bool:
    if isinstance(function, FunctionType):
        return is_game_code(function) or function.__module__ == stand_ins.__name__
    return isinstance(function, Definition)


def _function_name(function: Any) -> str:
    """Return a function's name on the list, or else one for a message, which no entry has."""
    listed = values.function_name(function) if isinstance(function, Hashable) else ""
    module = (getattr(function, "__module__", None) or "builtins").partition(".")[0]
    prefix = {"builtins": "", "numpy": "np."}.get(module, f"{module}.")
    return listed or f"{prefix}{getattr(function, '__name__', type(function).__name__)}()"
