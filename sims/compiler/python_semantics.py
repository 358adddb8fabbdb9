"""What a rewritten game calls. These are the plain meanings; the native modules give the compiled ones."""

import ast
import math
from typing import Any


def power(base: Any, exponent: Any) -> Any:
    """`**`. Numba multiplies out a float's whole power, which differs from Python in the last bits."""
    return base**exponent


def not_negative(value: Any) -> Any:
    return value


def positive(value: Any) -> Any:
    return value


def fitting(value: Any) -> Any:
    """A number about to become a whole one of 64 bits."""
    return value


def truth(value: Any) -> Any:
    """A condition. A tuple parameter is an array when compiled, and has to count as true unless empty."""
    return value


def wrapping_add(a: Any, b: Any) -> Any:
    return a + b


def wrapping_subtract(a: Any, b: Any) -> Any:
    return a - b


def wrapping_multiply(a: Any, b: Any) -> Any:
    return a * b


def wrapping_shift(a: Any, b: Any) -> Any:
    return a << b


# For arithmetic of which only the low bits are kept, as in a hash: there an overflow changes nothing.
WRAPPING = {
    ast.Add: wrapping_add,
    ast.Sub: wrapping_subtract,
    ast.Mult: wrapping_multiply,
    ast.LShift: wrapping_shift,
}
# A function of one argument, and what the argument must be.
GUARDS = (
    (math.sqrt, not_negative),
    *((function, positive) for function in (math.log, math.log2, math.log10)),
    *((function, fitting) for function in (int, round, math.floor, math.ceil, math.trunc)),
)
BY_NAME = {
    f"_steelyard_{function.__name__}": function
    for function in (power, not_negative, positive, fitting, truth, *WRAPPING.values())
}
