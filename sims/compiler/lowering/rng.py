"""Implements `Rng` and `Dice` in compiled code.

A compiled Rng is a pointer to the trial's streams and the place of one of them. The memory holds the number
of streams in use, then for each its key, its state and its next two draws. Drawing ahead gives the same
numbers sooner: a game mostly waits on branches that hang on the dice, and these then need no multiply first.
"""

import inspect
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.extending import (
    intrinsic,
    make_attribute_wrapper,
    models,
    overload,
    overload_method,
    register_jitable,
    register_model,
    typeof_impl,
)

from steelyard.sims import rng as plain
from steelyard.sims.dice import Dice
from steelyard.sims.rng import BAD_BOUND, MAX_STREAMS, TOO_MANY_STREAMS, Rng

U = np.uint64
GAMMA, STREAM_GAMMA = U(plain.GAMMA), U(plain.STREAM_GAMMA)
KEY, STATE, NEXT, AFTER, STREAM_WORDS = range(5)
MEMORY_WORDS = 1 + STREAM_WORDS * MAX_STREAMS


def _struct(name: str, **members: Any) -> tuple[Any, Any]:
    """Return a Numba type that is a plain struct, and a compiled function that makes one from a tuple."""
    numba_type = type(f"{name}Type", (types.Type,), {"__module__": __name__})
    globals()[numba_type.__name__] = numba_type  # Numba's cache pickles types by name.
    instance = numba_type(name)
    register_model(numba_type)(lambda dmm, kind: models.StructModel(dmm, kind, list(members.items())))
    for member in members:
        make_attribute_wrapper(numba_type, member, member)

    @intrinsic
    def make(typing: Any, values: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            struct = cgutils.create_struct_proxy(instance)(context, builder)
            for i, (member, kind) in enumerate(members.items()):
                value = builder.extract_value(arguments[0], i)
                setattr(struct, member, context.cast(builder, value, values[i], kind))
            return struct._getvalue()

        return instance(values), build

    return instance, make


rng_type, make_rng = _struct("Rng", memory=types.CPointer(types.uint64), place=types.int64)
dice_type, make_dice = _struct("Dice", count=types.int64, sides=types.int64, bonus=types.int64)


@intrinsic
def pointer_to(typing: Any, array: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), build


@intrinsic
def stream_memory(typing: Any) -> Any:
    """Allocate the streams on the stack, so that a game with one stream can keep it in a register."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(ir.IntType(64), MEMORY_WORDS)

    return types.CPointer(types.uint64)(), build


@intrinsic
def _rarely(typing: Any, condition: Any) -> Any:
    """Return the condition, and tell the optimiser to keep its branch out of the hot path."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = ir.IntType(1)
        expect = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(bit, [bit, bit]), "llvm.expect.i1"
        )
        return builder.call(expect, [arguments[0], bit(0)])

    return types.boolean(types.boolean), build


@intrinsic
def _high_half(typing: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(arguments[0], wide), builder.zext(arguments[1], wide))
        return builder.trunc(builder.lshr(product, ir.Constant(wide, 64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), build


@register_jitable(forceinline=True)
def _mix(z: Any) -> Any:
    z = (z ^ z >> U(30)) * U(0xBF58476D1CE4E5B9)
    z = (z ^ z >> U(27)) * U(0x94D049BB133111EB)
    return z ^ z >> U(31)


@register_jitable(forceinline=True)
def _open(memory: Any, place: int, key: Any) -> Any:
    memory[place + KEY] = key
    memory[place + NEXT] = _mix(key + GAMMA)
    memory[place + AFTER] = _mix(key + GAMMA + GAMMA)
    memory[place + STATE] = key + GAMMA + GAMMA
    return make_rng((memory, place))


@register_jitable(forceinline=True)
def start_trial(memory: Any, seed_key: Any, trial: int) -> Any:
    memory[0] = U(1)
    return _open(memory, 1, _mix(seed_key + U(trial + 1) * GAMMA))


@register_jitable(forceinline=True)
def _next(rng: Any) -> Any:
    memory, place = rng.memory, rng.place
    draw, state = memory[place + NEXT], memory[place + STATE] + GAMMA
    memory[place + NEXT] = memory[place + AFTER]
    memory[place + AFTER] = _mix(state)
    memory[place + STATE] = state
    return draw


def _below(self: Any, n: int) -> Any:
    if _rarely(n <= 0):
        raise ValueError(BAD_BOUND)
    bound = U(n)
    draw = _next(self)
    if _rarely(draw * bound < bound):
        while draw * bound < (U(0) - bound) % bound:
            draw = _next(self)
    return np.int64(_high_half(draw, bound))


def _random(self: Any) -> Any:
    return np.int64(_next(self) >> U(11)) * 2.0**-53


def _stream(self: Any, k: int) -> Any:
    memory = self.memory
    key = _mix(_mix(memory[self.place + KEY]) + U(k + 1) * STREAM_GAMMA)
    used = np.int64(memory[0])
    for i in range(1, used):
        if memory[1 + i * STREAM_WORDS + KEY] == key:
            return make_rng((memory, 1 + i * STREAM_WORDS))
    if used >= MAX_STREAMS:
        raise ValueError(TOO_MANY_STREAMS)
    memory[0] = U(used + 1)
    return _open(memory, 1 + used * STREAM_WORDS, key)


def _add_method(owner: Any, name: str, body: Any, *, inline: bool = False, whole: bool = False) -> None:
    """Compile `body` as a method. With `whole` it refuses floats, as Python does, and cuts none short."""

    def choose(*arguments: Any, **named: Any) -> Any:
        given = (*arguments[1:], *named.values())
        return (
            None if whole and not all(isinstance(a, types.Integer | types.Boolean) for a in given) else body
        )

    choose.__signature__ = inspect.signature(body)  # type: ignore[attr-defined]
    overload_method(type(owner), name, strict=False, jit_options={"forceinline": inline})(choose)


_add_method(rng_type, "below", _below, inline=True, whole=True)
_add_method(rng_type, "random", _random, inline=True)
_add_method(rng_type, "stream", _stream, whole=True)
_add_method(rng_type, "between", Rng.between, inline=True)
_add_method(rng_type, "chance", Rng.chance, inline=True)
for _name in ("dice", "normal", "weighted", "shuffle"):
    _add_method(rng_type, _name, getattr(Rng, _name))
_add_method(dice_type, "roll", Dice.roll)


@overload(plain._has_rows, strict=False)
def _has_rows(items: Any) -> Any:
    answer = isinstance(items, types.Array) and items.ndim > 1
    return lambda items: answer


typeof_impl.register(Dice)(lambda value, context: dice_type)


@lower_constant(type(dice_type))
def _dice_constant(context: Any, builder: Any, kind: Any, dice: Dice) -> Any:
    members = (dice.count, dice.sides, dice.bonus)
    return ir.Constant.literal_struct([context.get_constant(types.int64, member) for member in members])
