"""Lets translated code use `:=`, whose value Numba would lose.

Numba takes each assignment for the last use of its value, and drops the temporary that holds it. It makes an
exception where a method of its own says so, and that method is widened here to the names that `:=` assigns.
"""

from functools import cache

from numba.core.interpreter import Interpreter

from steelyard.sims.compiler.frames import KEPT


@cache
def install() -> None:
    """Patch Numba's reader of bytecode, for this process."""
    original = Interpreter._var_used_in_binop
    Interpreter._var_used_in_binop = lambda self, name, value: (
        name.startswith(KEPT) or original(self, name, value)
    )
