"""Makes compiled arithmetic raise where it would otherwise play on with another number than Python's.

The cross-check sees only a few trials, and an overflow or a negative root tends to come in a rare one.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import cgutils
from numba.cpython import numbers
from numba.extending import lower_builtin, overload, type_callable

from steelyard.sims.compiler import python_semantics

# Overflow raises only in these modules, since Numba's own routines and the generator need to wrap around.
CHECKED_MODULES: set[str] = set()
_TOO_LARGE = "a whole number passes 64 bits. Use a float for it"
_NO_RESULT = "math domain error"


def _raise_if(context: Any, builder: Any, wrong: Any, error: type[Exception], message: str) -> None:
    with cgutils.if_unlikely(builder, wrong):
        context.call_conv.return_user_exc(builder, error, (message,))


def _shift_with_overflow(builder: Any, value: Any, places: Any) -> tuple[Any, Any]:
    too_far = builder.icmp_unsigned(">", places, places.type(63))
    places = builder.select(too_far, places.type(0), places)
    shifted = builder.shl(value, places)
    # `1 << 63` passes: it is the last square of a bitboard.
    lost = builder.and_(
        builder.icmp_signed("!=", builder.ashr(shifted, places), value),
        builder.icmp_signed("!=", value, value.type(1)),
    )
    return shifted, builder.or_(too_far, lost)


def _with_overflow(instruction: str) -> Callable[..., tuple[Any, Any]]:
    def build(builder: Any, a: Any, b: Any) -> tuple[Any, Any]:
        pair = getattr(builder, f"{instruction}_with_overflow")(a, b)
        return builder.extract_value(pair, 0), builder.extract_value(pair, 1)

    return build


def _check_operator(name: str, unchecked: Any, checked: Callable[..., tuple[Any, Any]]) -> None:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if getattr(context.fndesc, "modname", None) not in CHECKED_MODULES:
            return unchecked(context, builder, signature, arguments)
        result, overflow = checked(builder, *arguments)
        _raise_if(context, builder, overflow, OverflowError, _TOO_LARGE)
        return result

    for each in (name, f"i{name}"):  # The more specific signature wins over Numba's own.
        lower_builtin(getattr(operator, each), types.int64, types.int64)(build)


@cache
def install() -> None:
    """Replace Numba's int64 operators, for this process, with ones that raise in CHECKED_MODULES."""
    _check_operator("add", numbers.int_add_impl, _with_overflow("sadd"))
    _check_operator("sub", numbers.int_sub_impl, _with_overflow("ssub"))
    _check_operator("mul", numbers.int_mul_impl, _with_overflow("smul"))
    _check_operator("lshift", numbers.int_shl_impl, _shift_with_overflow)


for _wrapping in python_semantics.WRAPPING.values():
    overload(_wrapping, strict=False, jit_options={"forceinline": True})(
        (lambda function: lambda a, b: function)(_wrapping)
    )


def _is_tuple_parameter(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1 and not kind.mutable


type_callable(python_semantics.truth)(
    lambda context: lambda value: types.boolean if _is_tuple_parameter(value) else value
)


@lower_builtin(python_semantics.truth, types.Any)
def _truth(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    [kind], [value] = signature.args, arguments
    if _is_tuple_parameter(kind):
        return cgutils.is_true(builder, context.make_array(kind)(context, builder, value).nitems)
    context.nrt.incref(builder, kind, value)
    return value


def _check_argument(
    guard: Any, is_wrong: Callable[[Any, Any], Any], error: type[Exception], message: str
) -> None:
    """Compile `guard` to return its argument, or to raise if `is_wrong` holds for it as a float."""
    type_callable(guard)(lambda context: lambda value: value)

    @lower_builtin(guard, types.Any)
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        [kind], [value] = signature.args, arguments
        if isinstance(kind, types.Float) or (isinstance(kind, types.Integer) and error is ValueError):
            number = context.cast(builder, value, kind, types.float64)
            _raise_if(context, builder, is_wrong(builder, number), error, message)
        context.nrt.incref(builder, kind, value)
        return value


_check_argument(
    python_semantics.not_negative, lambda b, x: b.fcmp_ordered("<", x, x.type(0)), ValueError, _NO_RESULT
)
_check_argument(
    python_semantics.positive, lambda b, x: b.fcmp_ordered("<=", x, x.type(0)), ValueError, _NO_RESULT
)
_check_argument(
    python_semantics.fitting,
    lambda b, x: b.or_(
        b.fcmp_unordered(">=", x, x.type(2.0**63)), b.fcmp_ordered("<", x, x.type(-(2.0**63)))
    ),
    OverflowError,
    _TOO_LARGE,
)


@overload(python_semantics.power, strict=False)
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
