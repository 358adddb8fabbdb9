"""Lists a function's bytecode in a form that is much the same in every Python."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from itertools import dropwhile
from types import FunctionType
from typing import NamedTuple

from steelyard.sims.python.call_graph import with_nested

_BOOKKEEPING = ("PRECALL", "PUSH_NULL", "EXTENDED_ARG", "NOP")
_SAME_AS = {
    **dict.fromkeys(("LOAD_METHOD", "LOOKUP_METHOD"), "LOAD_ATTR"),
    **dict.fromkeys(("CALL_FUNCTION", "CALL_METHOD"), "CALL"),
    **dict.fromkeys(("LOAD_DEREF", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW"), "LOAD_FAST"),
}


class Step(NamedTuple):
    operation: str
    name: str  # This is the variable or the attribute that it uses, or "".


Steps = list[Step]


def steps_of(function: FunctionType) -> Iterator[Steps]:
    """Yield the steps of a function, and those of each function or class that is defined within it."""
    for code in with_nested(function.__code__):
        yield [_step(each) for each in dis.get_instructions(code) if each.opname not in _BOOKKEEPING]


def _step(instruction: dis.Instruction) -> Step:
    operation = _SAME_AS.get(instruction.opname, instruction.opname)
    if operation == "BINARY_OP" and instruction.argrepr == "[]":
        operation = "BINARY_SUBSCR"
    is_named = instruction.opcode in dis.hasname or operation == "LOAD_FAST"
    return Step(operation, instruction.argval if is_named else "")


def after_attributes(steps: Steps) -> Steps:
    """Leave out the attributes that the steps begin by reading, as in `.stats.hp`."""
    return list(dropwhile(lambda step: step.operation == "LOAD_ATTR", steps))
