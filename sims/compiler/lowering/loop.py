"""What the generated trial loop calls, and the places where Numba is made to behave as Python does."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array

from steelyard.sims.compiler.python_semantics import power
from steelyard.sims.game_log import log

KIND_CODES = ("bool", "int", "float")
_ABSENT = np.iinfo(np.int64).min


@intrinsic
def borrow(typing: Any, words: Any, start: Any, count: Any) -> Any:
    """A read-only slice that owns nothing, so that passing it around counts no references."""
    view = types.Array(words.dtype, 1, "C", readonly=True)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(words)(context, builder, arguments[0])
        part = context.make_array(view)(context, builder)
        size = context.get_constant(types.intp, 8)
        data = builder.gep(whole.data, [arguments[1]])
        populate_array(part, data=data, shape=[arguments[2]], strides=[size], itemsize=size, meminfo=None)
        return part._getvalue()

    return view(words, types.intp, types.intp), build


@intrinsic
def tick(typing: Any, clock: Any, trial: Any) -> Any:
    """Tell the watchdog the trial in hand. Atomic, or the optimiser would move it out of the loop."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store_atomic(arguments[1], arguments[0], "monotonic", 8)
        return context.get_dummy_value()

    return types.none(clock, types.int64), build


def _kind(kind: Any) -> int:
    kind = kind.type if isinstance(kind, types.Optional) else kind
    for code, family in enumerate((types.Boolean, types.Integer, types.Float | types.NoneType)):
        if isinstance(kind, family):
            return code
    raise TypingError(f"a metric is of the type {kind}, not a bool or a number")


@intrinsic
def store(typing: Any, out: Any, count: Any, i: Any, kinds: Any, result: Any) -> Any:
    """Write metric j of `result` to out[j * count + i], a float as its bits, and its kind to kinds[j]."""
    codes = [_kind(field) for field in result]

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.get_value_type(types.int64)
        for j, (field, code) in enumerate(zip(result, codes)):
            value = builder.extract_value(arguments[4], j)
            target = types.float64 if KIND_CODES[code] == "float" else types.int64
            maybe = context.cast(builder, value, field, types.Optional(target))
            maybe = context.make_helper(builder, types.Optional(target), maybe)
            absent = context.get_constant(target, np.nan if target == types.float64 else _ABSENT)
            number = builder.select(cgutils.as_bool_bit(builder, maybe.valid), maybe.data, absent)
            place = builder.add(builder.mul(arguments[1], whole(j)), arguments[2])
            builder.store(builder.bitcast(number, whole), builder.gep(arguments[0], [place]))
            builder.store(whole(code), builder.gep(arguments[3], [whole(j)]))
        return context.get_dummy_value()

    return types.none(out, types.int64, types.int64, kinds, result), build


@overload(log, strict=False)
def _no_log(message: Any, *values: Any) -> Any:
    return lambda message, *values: None


@overload(power, strict=False)
def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, types.Float) and isinstance(exponent, types.Integer):
        return lambda base, exponent: base ** float(exponent)
    if isinstance(base, types.Integer) and isinstance(exponent, types.Integer):
        return _whole_power
    if isinstance(base, types.Integer | types.Float) and isinstance(exponent, types.Float):
        return _real_power
    return lambda base, exponent: base**exponent


def _real_power(base: float, exponent: float) -> float:
    if base < 0 and exponent % 1 > 0:
        raise ValueError("a negative number to a fractional power is not a real number")
    return base**exponent


def _whole_power(base: int, exponent: int) -> int:
    if exponent < 0 or abs(float(base)) ** float(exponent) >= 2.0**63:
        raise OverflowError("a whole power is a fraction or passes 64 bits. Make its base a float")
    return base**exponent
