"""Defines what translated games call for optional values, tuples, lists and arrays."""

import ctypes
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from steelyard.sims.compiler.lowering.arithmetic import inlined

_BLOCK = 128  # NumPy adds up to this many floats in one go, and halves a longer array first.


def _converted(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
    result = context.cast(builder, value, kind, target)
    context.nrt.incref(builder, target, result)
    return result


@intrinsic
def is_none(typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not isinstance(value, types.Optional):
            return context.get_constant(types.boolean, isinstance(value, types.NoneType))
        return builder.not_(
            cgutils.as_bool_bit(builder, context.make_helper(builder, value, *arguments).valid)
        )

    return types.boolean(value), build


@intrinsic
def present(typing: Any, value: Any) -> Any:
    """Return a value that may be None, and raise if it is."""
    bare = value.type if isinstance(value, types.Optional) else value
    return bare(value), lambda context, builder, _, given: _converted(context, builder, given[0], value, bare)


@inlined
def assigned(has_value: bool, value: Any) -> Any:
    if not has_value:
        raise NameError("a variable may be read before it is assigned. Give it a first value")
    return value


def _shaped_like(kind: Any, pattern: Any) -> Any:
    if isinstance(pattern, types.BaseTuple) and isinstance(kind, types.BaseTuple):
        items = [_shaped_like(*pair) for pair in zip(kind, pattern)]
        return types.BaseTuple.from_types(items, getattr(kind, "instance_class", None))
    return types.unliteral(kind if isinstance(pattern, types.NoneType) else pattern)


@intrinsic
def like(typing: Any, value: Any, pattern: Any) -> Any:
    """Convert a number, or each number in a tuple, to the type of `pattern`. None leaves an item as it is."""
    target = _shaped_like(value, pattern)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _converted(context, builder, arguments[0], value, target)

    return target(value, pattern), build


@inlined
def without_nan(items: Any) -> Any:
    if items != items:
        raise ValueError("a tuple that holds NaN is compared")
    return items


@inlined
def backward(numbers: range) -> range:
    last = numbers.start + (len(numbers) - 1) * numbers.step
    return range(last, numbers.start - numbers.step, -numbers.step)


@register_jitable
def overwrite(old: np.ndarray, new: np.ndarray) -> None:
    if old.shape != new.shape:
        raise ValueError("an array is changed in place by one of another shape")
    old[:] = new


@register_jitable
def float_sum(array: np.ndarray) -> float:
    """Add in NumPy's order: eight running sums that are then added in pairs, and at last what is left."""
    size = len(array)
    if size > _BLOCK:
        result = np.empty(1)
        _ask_numpy("sum", array.copy(), result)
        return result[0]
    total, in_eights = 0.0, size - size % 8
    if in_eights:
        first = _lane(array, 0, in_eights) + _lane(array, 2, in_eights)
        total = first + (_lane(array, 4, in_eights) + _lane(array, 6, in_eights))
    for place in range(in_eights, size):
        total += array[place]
    return total


@inlined
def _lane(array: np.ndarray, start: int, stop: int) -> float:
    """Return the sum of two of the eight running sums."""
    one, other = array[start], array[start + 1]
    for place in range(start + 8, stop, 8):
        one += array[place]
        other += array[place + 1]
    return one + other


@inlined
def float_mean(array: np.ndarray) -> float:
    return float_sum(array) / len(array)


@register_jitable
def argsort(array: np.ndarray) -> np.ndarray:
    """Leave it to NumPy itself, whose order of ties depends on its version and on the processor."""
    order = np.empty(len(array), np.int64)
    _ask_numpy("argsort", array.copy(), order)
    return order


@intrinsic(prefer_literal=True)
def _ask_numpy(typing: Any, name: Any, array: Any, result: Any) -> Any:
    """Fill `result` with what NumPy's function `name` gives for `array`. Both are flat and contiguous."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        lock = python.gil_ensure()

        def text(value: str) -> Any:
            return python.string_from_string(context.insert_const_string(builder.module, value))

        objects = [text(name.literal_value)]
        for kind, value in zip((array, result), arguments[1:]):
            parts = context.make_array(kind)(context, builder, value)
            address = builder.ptrtoint(parts.data, cgutils.intp_t)
            objects += [text(str(kind.dtype)), *map(python.long_from_ssize_t, (address, parts.nitems))]
        module = python.import_module(context.insert_const_string(builder.module, __name__))
        answer = python.call_method(module, answer_from_numpy.__name__, objects)
        failed = cgutils.is_null(builder, answer)
        python.err_clear()
        for each in (*objects, module, answer):
            python.decref(each)
        python.gil_release(lock)
        with cgutils.if_unlikely(builder, failed):
            context.call_conv.return_user_exc(builder, RuntimeError, ("NumPy raised an error",))
        return context.get_dummy_value()

    return types.none(name, array, result), build


def answer_from_numpy(name: str, *arrays: Any) -> None:
    """Serve `_ask_numpy`, which gives each of its two arrays as a dtype, an address and a length."""
    _array_at(*arrays[3:])[:] = getattr(_array_at(*arrays[:3]), name)()


def _array_at(dtype: str, address: int, length: int) -> np.ndarray:
    return np.frombuffer(memoryview((ctypes.c_char * (8 * length)).from_address(address)), dtype)
