"""Writes the code for one listed operation, with the guards that the types of its operands call for.

In compiled code a number is a bool, an int64 or a float64: the widest that it may be in Python. So an int
may be held as a float, or a NumPy int8 as an int64. A guard raises where that could change a result.
"""

import builtins
import itertools
import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from steelyard.sims.compiler.operations import OPERATIONS, Operation
from steelyard.sims.compiler.value_types import (
    BOOLS,
    FLOATS,
    NOTHING,
    NUMBERS,
    SMALL_INTEGERS,
    WHOLES,
    ArrayOf,
    TupleOf,
    Type,
    examples,
    join,
    type_of,
)

_MODULES = {"math": math, "np": np}
_LISTED: dict[str, list[Operation]] = defaultdict(list)
for _operation in OPERATIONS:
    for _name in _operation.names.split(", "):
        _LISTED[_name].append(_operation)


class Value(NamedTuple):
    """An expression of a game: its type in Python, and the code that computes it when compiled."""

    type: Type
    code: str
    low_bits: str = ""  # This code gives the low 64 bits without minding an overflow, as a hash needs.


NO_VALUE = Value(NOTHING, "None")


@cache
def function_name(function: Any) -> str:
    """Return the name under which a function is listed, or "" if it is not."""
    for name in _LISTED:
        module, _, bare = name.rpartition(".")
        if getattr(_MODULES.get(module, builtins), bare, None) is function:
            return name
    return ""


def find_operation(name: str, types: Sequence[Type]) -> Operation | None:
    for operation in _LISTED.get(name, ()):
        patterns = operation.operands
        if len(patterns) == len(types) and all(all(map(*pair)) for pair in zip(patterns, types)):
            return operation
    return None


def as_written(name: str, codes: Sequence[str]) -> str:
    """Return the plain Python for an operation on these operands."""
    if name.startswith("unary "):
        return f"({name[-1]}{codes[0]})"
    if name in ("[]", "[]="):
        return f"{codes[0]}[{codes[1]}]" + "".join(f" = {code}" for code in codes[2:])
    if name.startswith("."):
        return codes[0] + name.replace("()", f"({', '.join(codes[1:])})")
    if name == "is" or not name[0].isalpha():
        return f"({codes[0]} {name} {codes[1]})"
    return f"{name}({', '.join(codes)})"


@cache
def shown_type(name: str, types: tuple[Type, ...]) -> Type | None:
    """Return the type that Python gives for examples of the operands, or None if it is unsafe to compile."""
    operation = eval(f"lambda *x: {as_written(name, [f'x[{i}]' for i in range(len(types))])}", dict(_MODULES))
    try:
        with warnings.catch_warnings(action="ignore"):
            result = join(*(type_of(operation(*each)) for each in itertools.product(*map(examples, types))))
    except Exception:
        return None
    arrays = {(form.dtype, form.ndim) for form in result if isinstance(form, ArrayOf)}
    adds_bools = name == "+" and np.bool_ in result  # NumPy's True + True is True.
    return None if adds_bools or len(arrays) > 1 else result


def widened(value: Value, *, bools: bool = False) -> Value:
    """Make a small NumPy integer an int64, and with `bools` a bool too."""
    if value.type <= WHOLES and (value.type & SMALL_INTEGERS or (bools and value.type <= BOOLS)):
        return Value(value.type, f"as_whole({value.code})")
    return value


def guarded_operands(operands: Sequence[Value], result: Type) -> list[Value]:
    """Guard the operands of an operation on numbers."""
    if len(operands) == 1 and not (result & WHOLES and operands[0].type & FLOATS):
        return [_fitting(operands[0], result)]
    meets_float = any(each & FLOATS for each in (result, *(operand.type for operand in operands)))
    # Beside a float, Python itself turns an int into one. But it compares them, and divides ints, exactly.
    converted = result <= FLOATS and any(operand.type <= FLOATS for operand in operands)
    return [_fitting(_exact(each) if meets_float and not converted else each, result) for each in operands]


def guarded_result(value: Value) -> Value:
    return _fitting(_exact(value) if value.type & FLOATS else value, value.type)


def _exact(value: Value) -> Value:
    """Guard a number that may be whole against passing 2**53, from where on a float skips some."""
    is_small = len(value.code) < 16 and value.code.isdecimal()
    is_large = value.type & {int, np.int64} and not is_small
    return Value(value.type, f"exact({value.code})") if is_large else value


def _fitting(value: Value, result: Type) -> Value:
    """Guard a number that has to fit into each small NumPy integer that `result` may be."""
    limits = [np.iinfo(form) for form in result & SMALL_INTEGERS]
    if not limits:
        return value
    low, high = max(limit.min for limit in limits), min(limit.max for limit in limits)
    return Value(value.type, f"fitting({value.code}, {low}, {high})")


def for_array(value: Value, dtypes: Type) -> Value | None:
    """Return a value ready to be stored in an array of one of `dtypes`, or None if that is not safe."""
    if not value.type <= NUMBERS:
        # It is copied, since NumPy reads all of an overlapping slice before it writes any.
        safe = all(np.can_cast(form.dtype, dtype) for form in value.type for dtype in dtypes)
        return Value(value.type, f"{value.code}.copy()") if safe else None
    if dtypes <= BOOLS and not value.type <= BOOLS:
        return Value(value.type, f"({value.code} != 0)")
    if value.type & FLOATS and dtypes & WHOLES:
        if dtypes - WHOLES or dtypes & BOOLS:
            return None
        value = Value(value.type, f"truncate({_exact(value).code})")
    return _fitting(value, dtypes)


def for_list(value: Value, item: Type) -> Value:
    """Convert a value to the type of a list's items. Numba would cut it down to that of the first one."""
    pattern = _pattern(item)
    return value if pattern == "None" else Value(value.type, f"like({value.code}, {pattern})")


def _pattern(of: Type) -> str:
    if of and of <= NUMBERS:
        return "0.0" if of & FLOATS else "False" if of <= BOOLS else "0"
    if len(of) == 1 and isinstance(form := next(iter(of)), TupleOf) and form.items:
        return f"({', '.join(map(_pattern, form.items))},)"
    return "None"


def can_be_listed(item: Type) -> bool:
    """Return whether one compiled list can hold all the values of this type."""
    if len(item) == 1 and isinstance(form := next(iter(item)), TupleOf):
        return all(map(can_be_listed, form.items))
    return item <= NUMBERS or not (item & {*NUMBERS, type(None)} or any(isinstance(f, TupleOf) for f in item))
