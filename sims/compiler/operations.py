"""Lists the operations that a compiled game may use, by the types of their operands.

A game is compiled only if all that it does is listed here. Each entry gives Python's result or raises, and a
trial that raises is played again by the interpreter. To extend the list, add an entry, and add its use to the
programs that tests/support/random_programs.py generates.

A name is an operator, a function, a `.method()` or an `.attribute`, whose owner is the first operand. The
first entry that fits is used. Code may call what arithmetic.py and containers.py in `lowering/` define.
"""

import enum
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from steelyard.sims.compiler import stand_ins
from steelyard.sims.compiler.value_types import (
    BOOLS,
    FLOATS,
    INTEGERS,
    NUMBERS,
    WHOLES,
    ArrayOf,
    IteratorOf,
    Known,
    ListOf,
    SequenceOf,
    TupleOf,
    Type,
    item_type,
    join,
    only,
)
from steelyard.sims.dice import Dice
from steelyard.sims.rng import Rng

Pattern = Callable[[Any], bool]  # It must hold for every form that the operand may take.
Code = str | Callable[..., Any]  # This is a template for the operands, or a stand-in that is given them.


class Operation(NamedTuple):
    names: str  # Commas separate them.
    operands: tuple[Pattern, ...]
    code: Code | None = None  # By default it is compiled as it is written. `{name}` is the bare name.
    checked: Code | None = None  # This takes the place of `code`, except in the built-in games.
    result: Callable[..., Type | None] | None = None  # By default Python shows it. None refuses the operands.
    stores: int | None = None  # This operand is put into the first one, or else into the result.


def one_of(*forms: Any) -> Pattern:
    return lambda form: form in forms


def either(*patterns: Pattern) -> Pattern:
    return lambda form: any(pattern(form) for pattern in patterns)


def a(cls: type) -> Pattern:
    return lambda form: isinstance(form, cls)


def array(*dtypes: Any, flat: bool = False, writable: bool = False) -> Pattern:
    return lambda form: (
        isinstance(form, ArrayOf)
        and form.dtype in (dtypes or NUMBERS)
        and (form.ndim == 1 or not flat)
        and (form.writable or not writable)
    )


def holding(container: Pattern, item: Pattern) -> Pattern:
    return lambda form: container(form) and all(map(item, item_type(only(form))))


def gives(*forms: Any) -> Callable[..., Type]:
    return lambda *operands: frozenset(forms)


def _first(first: Type, *others: Type) -> Type:
    return first


def _item(container: Type, *others: Type) -> Type:
    return item_type(container)


def _iterator(container: Type) -> Type:
    return only(IteratorOf(item_type(container)))


def _zipped(*containers: Type) -> Type:
    return only(IteratorOf(only(TupleOf(tuple(map(item_type, containers))))))


def _numbered(container: Type, *start: Type) -> Type:
    return _zipped(only(range), container)


def _reshaped(arrays: Type, first: Type, *others: Type) -> Type:
    lengths = {len(form.items) if isinstance(form, TupleOf) else 1 + len(others) for form in first}
    return frozenset(ArrayOf(each.dtype, ndim, each.writable) for each in arrays for ndim in lengths)


def _overwritten(old: Type, new: Type) -> Type | None:
    return NONE() if len({(each.dtype, each.ndim) for each in old | new}) == 1 else None


def _compared_tuples(one: Type, other: Type) -> Type | None:
    """Allow tuples of one length, if no place pits a whole number against a float."""
    both = join(*(only(TupleOf(form.items)) for form in one | other))
    if len(both) > 1:
        return None
    for item in next(iter(both)).items:
        nested = all(map(TUPLE, item)) and _compared_tuples(item, item)
        if item and not (item <= WHOLES or item <= FLOATS or nested):
            return None
    return BOOLS


def _of_one_form(one: Type, other: Type) -> Type | None:
    return only(bool) if len(one | other) == 1 else None


def ENUM(form: Any) -> bool:
    return isinstance(form, enum.EnumType)


def ANY(form: Any) -> bool:
    return True


NUMBER, WHOLE, INTEGER = one_of(*NUMBERS), one_of(*WHOLES), one_of(*INTEGERS)
FLOAT, BOOL = one_of(*FLOATS), one_of(*BOOLS)
INDEX = one_of(*INTEGERS, bool)  # A NumPy bool is no index.
NOT_BOOL = either(INTEGER, FLOAT)
WIDE_INTEGER = one_of(int, np.int64)
TEXT, RANGE, SLICE, RNG, DICE = one_of(str), one_of(range), one_of(slice), one_of(Rng), one_of(Dice)
TUPLE, LIST, SEQUENCE = a(TupleOf), a(ListOf), a(SequenceOf)
ARRAY, FLAT_ARRAY, WRITABLE_ARRAY = array(), array(flat=True), array(writable=True)
WIDE_ARRAY, WHOLE_ARRAY = array(np.int64, np.float64), array(*WHOLES)
FLAT_FLOATS, MASK = array(np.float64, flat=True), array(np.bool_, flat=True)
ELEMENTWISE = either(NUMBER, WIDE_ARRAY, array(np.bool_))
BITWISE = either(WIDE_INTEGER, BOOL, array(np.int64, np.bool_))
PYTHON_SEQUENCE = either(TUPLE, LIST, SEQUENCE)
INDEXED = either(PYTHON_SEQUENCE, FLAT_ARRAY)
ITERABLE = either(PYTHON_SEQUENCE, ARRAY, RANGE, a(IteratorOf))
SHAPE = either(INTEGER, holding(TUPLE, INTEGER))
ARRAY_INDEX = either(INTEGER, SLICE, holding(TUPLE, either(INTEGER, SLICE)))
DTYPE = one_of(*map(Known, NUMBERS))
COMPARISONS = "<, <=, >, >=, ==, !="
NONE = gives(type(None))

# From Python 3.12 on, `sum` adds Python's own floats more precisely than a loop does.
_ADDED_PLAINLY = NUMBER if sys.version_info < (3, 12) else one_of(*NUMBERS - {float})

_NUMBERS = (
    Operation("+", (WHOLE, WHOLE), checked="add({0}, {1})"),
    Operation("-", (WHOLE, WHOLE), checked="subtract({0}, {1})"),
    Operation("*", (WHOLE, WHOLE), checked="multiply({0}, {1})"),
    Operation("//", (WHOLE, WHOLE), checked="floor_divide({0}, {1})"),
    Operation("<<", (WHOLE, WHOLE), checked="shift_left({0}, {1})"),
    Operation(">>", (WHOLE, WHOLE), checked="shift_right({0}, {1})"),
    Operation("&, |, ^", (WHOLE, WHOLE)),
    Operation(f"+, -, *, /, //, %, {COMPARISONS}", (NUMBER, NUMBER)),
    Operation("**, pow", (INTEGER, INTEGER), "whole_power({0}, {1})"),
    # NumPy has a formula of its own for a Python float with one of its integers, so that pair is not listed.
    Operation("**, pow", (one_of(int, *FLOATS), one_of(int, *FLOATS)), "real_power({0}, {1})"),
    Operation("**, pow", (one_of(np.float64), NOT_BOOL), "real_power({0}, {1})"),
    Operation("**, pow", (NOT_BOOL, one_of(np.float64)), "real_power({0}, {1})"),
    Operation("unary -", (INDEX,), checked="subtract(0, {0})"),
    Operation("unary -, unary +", (either(INDEX, FLOAT),)),
    Operation("unary ~", (INTEGER,)),
    Operation("unary ~", (one_of(np.bool_),), "(not {0})"),
    Operation("abs", (INDEX,), checked="whole_abs({0})"),
    Operation("abs", (either(INDEX, FLOAT),)),
    Operation("divmod", (NUMBER, NUMBER), stand_ins.quotient_and_remainder),
    Operation("min, max", (INTEGER, INTEGER), result=join),
    Operation("min", (ANY, ANY), stand_ins.smaller),
    Operation("max", (ANY, ANY), stand_ins.larger),
    Operation("int, np.int64, np.int32, np.int16, np.int8", (NUMBER,), "as_whole({0})", "truncate({0})"),
    Operation("np.uint32, np.uint16, np.uint8", (WHOLE,), "as_whole({0})"),
    Operation("float, np.float64", (NUMBER,), "as_float({0})"),
    Operation("round, math.floor, math.ceil", (one_of(int, bool),), "as_whole({0})"),
    Operation("round", (FLOAT,), "truncate(np.rint({0}))"),
    Operation("round", (NOT_BOOL,), "truncate(np.rint(as_float(exact({0}))))"),
    Operation("math.floor, math.ceil", (FLOAT,), checked="truncate(np.{name}({0}))"),
    Operation("math.floor, math.ceil", (NOT_BOOL,), checked="truncate(np.{name}(as_float(exact({0}))))"),
    Operation("math.trunc", (one_of(int, *FLOATS),), "truncate({0})"),
    Operation("round", (one_of(np.float64), INTEGER), "round_as_numpy({0}, {1})"),
    Operation("round", (one_of(float), INTEGER), "round_as_python({0}, {1})"),
    Operation("round", (INTEGER, INTEGER), "round_whole({0}, {1})"),
    Operation("round", (one_of(int, float), INTEGER), "round_as_python({0}, {1})"),
    Operation("round", (NOT_BOOL, INTEGER), "round_as_both({0}, {1})"),
    Operation("math.sqrt, math.fabs", (NUMBER,), checked="finite(math.{name}(as_float({0})))"),
    Operation(
        "math.exp, math.log, math.log2, math.log10, math.sin, math.cos, math.tan, math.atan, math.tanh",
        (NUMBER,),
        checked="finite(c_{name}({0}))",
    ),
    Operation("math.log", (NUMBER, NUMBER), stand_ins.log_to_base),
    Operation("math.pow", (NUMBER, NUMBER), "real_power({0}, {1})"),
    Operation("math.isnan, math.isinf, math.isfinite", (NUMBER,), "math.{name}(as_float({0}))"),
    Operation("np.floor, np.ceil, np.rint, np.sqrt, np.abs, np.isnan", (either(FLOAT, array(np.float64)),)),
)

_CONDITIONS = (
    Operation("bool", (BOOL,), "{0}"),
    Operation("bool", (NUMBER,), "({0} != 0)"),
    Operation("bool", (either(PYTHON_SEQUENCE, RANGE),), "(len({0}) != 0)", result=gives(bool)),
    Operation("bool", (TEXT,), "({0} != '')"),
    Operation("==, !=", (TEXT, TEXT)),
    Operation("==, !=", (ENUM, ENUM), result=_of_one_form),
    Operation("is", (ENUM, ENUM), "({0} == {1})", result=_of_one_form),  # Numba's `is` fails on text values.
    Operation(COMPARISONS, (TUPLE, TUPLE), "(without_nan({0}) {name} {1})", result=_compared_tuples),
    Operation("in", (ANY, either(INDEXED, RANGE)), stand_ins.is_in),
)

_SEQUENCES = (
    Operation("len", (either(PYTHON_SEQUENCE, ARRAY, RANGE, TEXT),), result=gives(int)),
    Operation("for", (either(ITERABLE, TEXT),), "{0}", result=_item),
    Operation("unpack", (either(PYTHON_SEQUENCE, ARRAY),), "{0}", result=_first),
    Operation("[]", (either(PYTHON_SEQUENCE, TEXT), INDEX), result=_item),
    Operation("[]", (either(LIST, SEQUENCE), SLICE), result=_first),
    Operation(
        "slice", (either(INDEX, one_of(type(None))),), "{0}", result=_first
    ),  # It is one end of a slice.
    Operation("ord", (TEXT,)),
    Operation("range", (INDEX,), result=gives(range)),
    Operation("range", (INDEX, INDEX), checked="range(exact({0}), exact({1}))", result=gives(range)),
    Operation(
        "range", (INDEX,) * 3, checked="range(exact({0}), exact({1}), exact({2}))", result=gives(range)
    ),
    Operation("enumerate", (either(ITERABLE, TEXT),), result=_numbered),
    Operation("enumerate", (ITERABLE, INDEX), checked="enumerate({0}, exact({1}))", result=_numbered),
    *(Operation("zip", (ITERABLE,) * count, result=_zipped) for count in (2, 3, 4)),
    Operation("reversed", (either(SEQUENCE, ARRAY),), "{0}[::-1]", result=_iterator),
    Operation("reversed", (RANGE,), "backward({0})", result=_iterator),
    Operation("min", (INDEXED,), stand_ins.smallest),
    Operation("max", (INDEXED,), stand_ins.largest),
    Operation("sum", (holding(ITERABLE, _ADDED_PLAINLY),), stand_ins.total),
    Operation("sum", (holding(ITERABLE, _ADDED_PLAINLY), _ADDED_PLAINLY), stand_ins.total),
    Operation("sum", (holding(PYTHON_SEQUENCE, one_of(float)),), stand_ins.compensated_total),
    Operation("any", (ITERABLE,), stand_ins.any_true),
    Operation("all", (ITERABLE,), stand_ins.all_true),
    Operation("list", (ITERABLE,), stand_ins.as_list),
    Operation("sorted", (ITERABLE,), stand_ins.sorted_list),
    Operation(".count()", (PYTHON_SEQUENCE, ANY), stand_ins.count),
    Operation(".index()", (PYTHON_SEQUENCE, ANY), stand_ins.index),
)

_LISTS = (
    Operation("[]=", (LIST, INDEX, ANY), result=NONE, stores=2),
    Operation(".append()", (LIST, ANY), result=NONE, stores=1),
    Operation(".insert()", (LIST, INDEX, ANY), result=NONE, stores=2),
    Operation(".pop()", (LIST,), result=_item),
    Operation(".pop()", (LIST, INDEX), result=_item),
    Operation(".clear(), .reverse()", (LIST,), result=NONE),
    Operation(".copy()", (LIST,), result=_first),
    Operation(".extend()", (LIST, INDEXED), stand_ins.extend),
    Operation(".remove()", (LIST, ANY), stand_ins.remove),
    Operation(".sort()", (LIST,), stand_ins.sort),
    Operation("+", (LIST, LIST), stand_ins.joined),
    Operation("*", (LIST, INTEGER), "({0} * exact({1}))", result=_first),
)

_ARRAYS = (
    Operation("np.zeros, np.ones, np.empty", (SHAPE,)),
    Operation("np.zeros, np.ones, np.empty", (SHAPE, DTYPE)),
    Operation("np.full", (SHAPE, either(WIDE_INTEGER, FLOAT, BOOL))),
    Operation("np.full", (SHAPE, NUMBER, DTYPE), stores=1),
    Operation("np.zeros_like, np.ones_like, np.empty_like, np.copy, .copy(), .flatten()", (ARRAY,)),
    Operation("np.arange", (WIDE_INTEGER,), checked="np.arange(exact({0}))"),
    Operation("np.arange", (WIDE_INTEGER, WIDE_INTEGER), checked="np.arange(exact({0}), exact({1}))"),
    Operation("np.array", (holding(INDEXED, FLOAT),), stand_ins.as_float_array),
    Operation("np.array", (holding(INDEXED, WIDE_INTEGER),), stand_ins.as_int_array),
    Operation("np.array", (holding(INDEXED, BOOL),), stand_ins.as_bool_array),
    Operation("np.array", (holding(INDEXED, NUMBER), DTYPE), stand_ins.as_array),
    Operation(".shape, .size, .ndim", (ARRAY,)),
    Operation(".dtype", (ARRAY,), result=lambda arrays: frozenset(Known(each.dtype) for each in arrays)),
    *(Operation(".reshape()", (ARRAY, *[SHAPE] * count), result=_reshaped) for count in (1, 2, 3)),
    Operation(".astype()", (ARRAY, one_of(Known(float), Known(np.float64)))),
    Operation(".astype()", (WHOLE_ARRAY, one_of(Known(int), Known(np.int64)))),
    Operation("[]", (ARRAY, ARRAY_INDEX)),
    Operation("[]", (FLAT_ARRAY, array(*INTEGERS, flat=True)), stand_ins.take),
    Operation("[]", (FLAT_ARRAY, MASK), stand_ins.take_where),
    Operation("[]=", (WRITABLE_ARRAY, ARRAY_INDEX, NUMBER), result=NONE, stores=2),
    Operation("[]=", (WRITABLE_ARRAY, ARRAY_INDEX, ARRAY), result=NONE, stores=2),
    Operation("[]=", (array(flat=True, writable=True), MASK, NUMBER), stand_ins.store_where),
    Operation("in place", (WRITABLE_ARRAY, ARRAY), "overwrite({0}, {1})", result=_overwritten),  # as by +=
    Operation(".fill()", (WRITABLE_ARRAY, NUMBER), result=NONE, stores=1),
    Operation("+, -, *, /, np.minimum, np.maximum", (WIDE_ARRAY, ELEMENTWISE)),
    Operation("+, -, *, /, np.minimum, np.maximum", (ELEMENTWISE, WIDE_ARRAY)),
    Operation(COMPARISONS, (ARRAY, either(FLOAT, ARRAY))),
    Operation(COMPARISONS, (FLOAT, ARRAY)),
    Operation(COMPARISONS, (ARRAY, NUMBER), checked="({0} {name} exact({1}))"),
    Operation(COMPARISONS, (NUMBER, ARRAY), checked="(exact({0}) {name} {1})"),
    Operation("&, |, ^", (BITWISE, BITWISE)),
    Operation("unary -, np.abs", (WIDE_ARRAY,)),
    Operation("unary ~", (array(np.int64, np.bool_),)),
    Operation("np.where", (array(np.bool_), *[either(WIDE_INTEGER, FLOAT, WIDE_ARRAY)] * 2)),
    Operation("np.sum, .sum()", (WHOLE_ARRAY,)),
    Operation("np.sum, .sum()", (FLAT_FLOATS,), "float_sum({0})"),
    Operation("np.mean, .mean()", (FLAT_FLOATS,), "float_mean({0})"),
    Operation("np.min, .min(), np.max, .max(), np.any, .any(), np.all, .all()", (ARRAY,)),
    Operation("np.argmin, .argmin(), np.argmax, .argmax(), np.flatnonzero", (FLAT_ARRAY,)),
    Operation("np.count_nonzero", (ARRAY,)),
    Operation("np.cumsum, .cumsum(), np.sort", (array(np.int64, np.float64, flat=True),)),
    Operation(".sort()", (array(np.int64, np.float64, flat=True, writable=True),)),
    Operation("np.argsort, .argsort()", (array(np.int64, np.float64, flat=True),), "argsort({0})"),
    Operation("np.argsort(kind), .argsort(kind)", (FLAT_ARRAY, TEXT), stand_ins.stable_argsort),
)

_CHANCE = (
    Operation(".below(), .stream()", (RNG, INDEX)),
    Operation(".random(), .normal()", (RNG,)),
    Operation(".chance(), .normal()", (RNG, NUMBER)),
    Operation(".normal()", (RNG, NUMBER, NUMBER)),
    Operation(".between()", (RNG, INDEX, INDEX), checked=Rng.between),
    Operation(".dice()", (RNG, INDEX, INDEX), checked=Rng.dice),
    Operation(".weighted()", (RNG, holding(INDEXED, NUMBER)), result=gives(int)),
    Operation(".shuffle()", (RNG, either(LIST, array(flat=True, writable=True))), result=NONE),
    Operation(".roll()", (DICE, RNG), result=gives(int)),
    Operation(".count, .sides, .bonus", (DICE,)),
)

OPERATIONS = (*_NUMBERS, *_CONDITIONS, *_SEQUENCES, *_LISTS, *_ARRAYS, *_CHANCE)

# These arguments may be given by name, in this order. The owner of a method counts as its first.
ARGUMENT_NAMES = {
    **dict.fromkeys(("np.zeros", "np.ones", "np.empty"), ("shape", "dtype")),
    "np.full": ("shape", "fill_value", "dtype"),
    "np.array": ("object", "dtype"),
    "round": ("number", "ndigits"),
    "sum": ("iterable", "start"),
    "enumerate": ("iterable", "start"),
    ".below()": ("self", "n"),
    ".between()": ("self", "low", "high"),
    ".chance()": ("self", "p"),
    ".dice()": ("self", "count", "sides"),
    ".normal()": ("self", "mean", "sd"),
    ".weighted()": ("self", "weights"),
}

# The first pattern that is found in what an obstacle says selects its cure.
CURES = {
    r"beyond 64 bits": "Write it as a float, or keep to 63 bits",
    r"float32|float16|uint64": "Use int64 or float64",
    r"\bset\b": "Use a list, or an array of flags",
    r"\bdict\b": "Use a list or an array, and number its keys. A result may write one out, as {'ads': ads}",
    r"`try`": "Test for the case with `if`",
    r":=": "Assign it on a line of its own",
    r"`global`|`nonlocal`|read-only": "Leave globals as they are, and change a local copy",
    r"inner function|lambda": "Make it a plain function at the top level",
    r"generator|iterator": "Loop over it at once, or make it a list",
    r"^(is|is not) ": "Compare with ==",
    r"^(\*\*|pow) on .*NumPy u?int": "Turn the array's item into an int with int() first",
    r"NumPy bool|~ on a bool": "Turn the bool into a number with int() first",
    r"tuple parameter": "Copy it with list() first, or loop over its items",
    r"^np\.(exp|log|sin|cos|tan|power)": "Use the math module on each number",
    r"^np\.array": "Give it a flat list and a dtype",
    r"^reversed": "Loop over a copy, as in items[::-1]",
    r"text|f-string": "Only compare text, with == or `in` a tuple, or pass it to log()",
    r"int or|or an int": "Give the variable one type, with int() or float()",
    r"array": "Write it as a loop over the items",
    r"": "Write it with numbers, tuples, lists, arrays and plain functions",
}
