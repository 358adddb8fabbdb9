"""Defines the arithmetic and the guards that translated games call.

Each gives Python's result or raises, and a trial that raises is played again by the interpreter.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

_TOO_LARGE = "a whole number passes 64 bits. Use a float for it"
_INEXACT = "a whole number past 2**53 meets floats. Start such a variable as 0.0, or convert it with float()"
_NOT_FINITE = "a power or a math function has no finite result"
_EXACT_LIMIT = 2**53
_POWERS_OF_TEN = tuple(float(10**n) for n in range(23))  # These are all that a float holds exactly.
_WHOLE = types.Integer | types.Boolean

inlined = register_jitable(forceinline=True)


def _raise_if(context: Any, builder: Any, wrong: Any, error: type[Exception], message: str) -> None:
    with cgutils.if_unlikely(builder, wrong):
        context.call_conv.return_user_exc(builder, error, (message,))


def _on_wholes(build: Callable[..., Any]) -> Any:
    """Make an operation on two int64. It refuses floats, which Numba would otherwise cut short."""

    def typed(typing: Any, a: Any, b: Any) -> Any:
        if isinstance(a, _WHOLE) and isinstance(b, _WHOLE):
            signature = types.int64(types.int64, types.int64)
            return signature, lambda context, builder, _, arguments: build(context, builder, *arguments)
        return None

    return intrinsic(typed)


def _with_overflow(instruction: str) -> Any:
    def build(context: Any, builder: Any, a: Any, b: Any) -> Any:
        pair = getattr(builder, f"{instruction}_with_overflow")(a, b)
        _raise_if(context, builder, builder.extract_value(pair, 1), OverflowError, _TOO_LARGE)
        return builder.extract_value(pair, 0)

    return _on_wholes(build)


add, subtract, multiply = map(_with_overflow, ("sadd", "ssub", "smul"))


def _places(context: Any, builder: Any, places: Any) -> Any:
    """Limit the length of a shift to 63, beyond which the processor's result is undefined."""
    _raise_if(context, builder, cgutils.is_neg_int(builder, places), ValueError, "a shift is negative")
    return builder.select(builder.icmp_signed(">", places, places.type(63)), places.type(63), places)


@_on_wholes
def shift_left(context: Any, builder: Any, value: Any, places: Any) -> Any:
    limited = _places(context, builder, places)
    shifted = builder.shl(value, limited)
    lost = builder.icmp_signed("!=", builder.ashr(shifted, limited), value)
    too_far = builder.and_(builder.icmp_signed("!=", limited, places), cgutils.is_true(builder, value))
    _raise_if(context, builder, builder.or_(lost, too_far), OverflowError, _TOO_LARGE)
    return shifted


@_on_wholes
def shift_right(context: Any, builder: Any, value: Any, places: Any) -> Any:
    return builder.ashr(value, _places(context, builder, places))


@inlined
def floor_divide(a: int, b: int) -> int:
    return subtract(0, a) if b == -1 else a // b


@inlined
def whole_abs(value: int) -> int:
    return subtract(0, value) if value < 0 else value


@register_jitable
def whole_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("a whole number has a negative power. Make it a float")
    result = 1
    while exponent:
        if exponent & 1:
            result = multiply(result, base)
        exponent >>= 1
        if exponent:
            base = multiply(base, base)
    return result


def _conversion(target: Any) -> Any:
    def typed(typing: Any, value: Any) -> Any:
        return target(value), lambda context, builder, _, given: context.cast(builder, *given, value, target)

    return intrinsic(typed)


as_whole, as_float = _conversion(types.int64), _conversion(types.float64)


def truncate(value: Any) -> Any:
    """Do as `int` does."""


@overload(truncate, strict=False, jit_options={"forceinline": True})
def _truncate(value: Any) -> Any:
    def of_float(value: float) -> int:
        if not -(2.0**63) <= value < 2.0**63:
            raise OverflowError(_TOO_LARGE)
        return as_whole(value)

    return of_float if isinstance(value, types.Float) else lambda value: as_whole(value)


@inlined
def exact(value: Any) -> Any:
    if (value >= _EXACT_LIMIT and value != np.inf) or value <= -_EXACT_LIMIT:  # No int stands for "never".
        raise OverflowError(_INEXACT)
    return value


@inlined
def fitting(value: Any, low: int, high: int) -> Any:
    if value < low or value > high:
        raise OverflowError("a number does not fit a small NumPy type. Use int64")
    return value


@inlined
def finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(_NOT_FINITE)
    return value


def _call_c(builder: Any, name: str, arguments: Any) -> Any:
    """Call the C library, as Python does. The optimiser would put a quicker formula in its place."""
    kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * len(arguments))
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    function.attributes.add("nobuiltin")
    return builder.call(function, arguments)


def _from_c(name: str) -> Any:
    def typed(typing: Any, value: Any) -> Any:
        return types.float64(types.float64), lambda context, builder, _, given: _call_c(builder, name, given)

    return intrinsic(typed)


c_exp, c_log, c_log2, c_log10 = map(_from_c, ("exp", "log", "log2", "log10"))
c_sin, c_cos, c_tan, c_atan, c_tanh = map(_from_c, ("sin", "cos", "tan", "atan", "tanh"))


@intrinsic
def _c_pow(typing: Any, base: Any, exponent: Any) -> Any:
    signature = types.float64(types.float64, types.float64)
    return signature, lambda context, builder, _, given: _call_c(builder, "pow", given)


@inlined
def real_power(base: Any, exponent: Any) -> float:
    return finite(_c_pow(as_float(base), as_float(exponent)))


@intrinsic
def _multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c, rounded only once."""
    return types.float64(*[types.float64] * 3), lambda context, builder, _, given: builder.fma(*given)


@inlined
def _power_of_ten(digits: int) -> float:
    if not 0 <= digits < len(_POWERS_OF_TEN):
        raise ValueError("round() is given fewer than 0 digits, or more than 22")
    return _POWERS_OF_TEN[digits]


@register_jitable
def round_as_python(value: float, digits: int) -> float:
    """Round the float's exact value. Scaling it first can make a tie of what is none."""
    scale = _power_of_ten(digits)
    scaled = value * scale
    if not abs(scaled) < 2.0**52:
        if abs(scaled) < 2.0**55:
            raise ValueError("round() is asked for nearly all the digits of a float")
        return as_float(value)
    nearest, error = np.rint(scaled), _multiply_add(value, scale, -scaled)
    if abs(scaled - nearest) == 0.5 and error != 0:
        nearest = scaled + math.copysign(0.5, error)
    return nearest / scale


@inlined
def round_as_numpy(value: float, digits: int) -> float:
    scale = _power_of_ten(digits)
    return finite(np.rint(value * scale) / scale)


@inlined
def round_as_both(value: float, digits: int) -> float:
    rounded = round_as_python(value, digits)
    if rounded != round_as_numpy(value, digits):
        raise ValueError(
            "round() is given a float or a NumPy float, which round differently. Use float() on it"
        )
    return rounded


@inlined
def round_whole(value: int, digits: int) -> int:
    _power_of_ten(digits)
    return value
