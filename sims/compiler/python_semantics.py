"""Defines what a rewritten game calls, in plain Python. `lowering/arithmetic.py` has the compiled forms."""

import ast
import math
from typing import Any


def power(base: Any, exponent: Any) -> Any:
    """Stand in for `**`, since Numba multiplies out a float's whole power, which changes the last bits."""
    return base**exponent


def not_negative(value: Any) -> Any:
    return value


def positive(value: Any) -> Any:
    return value


def fitting(value: Any) -> Any:
    """Mark a number that is about to become a whole one, and so has to fit in 64 bits."""
    return value


def truth(value: Any) -> Any:
    """Mark a condition. A tuple parameter is an array when compiled, and must be true unless empty."""
    return value


def wrapping_add(a: Any, b: Any) -> Any:
    return a + b


def wrapping_subtract(a: Any, b: Any) -> Any:
    return a - b


def wrapping_multiply(a: Any, b: Any) -> Any:
    return a * b


def wrapping_shift(a: Any, b: Any) -> Any:
    return a << b


# These serve arithmetic that keeps only the low bits, as a hash does, where an overflow changes nothing.
WRAPPING = {
    ast.Add: wrapping_add,
    ast.Sub: wrapping_subtract,
    ast.Mult: wrapping_multiply,
    ast.LShift: wrapping_shift,
}
# Each pair is a function of one argument, and the guard that checks that argument.
GUARDS = (
    (math.sqrt, not_negative),
    *((function, positive) for function in (math.log, math.log2, math.log10)),
    *((function, fitting) for function in (int, round, math.floor, math.ceil, math.trunc)),
)
BY_NAME = {
    f"_steelyard_{function.__name__}": function
    for function in (power, not_negative, positive, fitting, truth, *WRAPPING.values())
}
