"""Defines what the generated trial loop calls to borrow parameters, keep the clock and store metrics."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from steelyard.core.metrics import KNOWN_KINDS, MetricKind
from steelyard.sims.clock import TRIAL

_NUMBA_TYPES = {
    MetricKind.BOOL: types.Boolean,
    MetricKind.INT: types.Integer,
    MetricKind.FLOAT: types.Float | types.NoneType,
}


@intrinsic
def borrow(typing: Any, words: Any, start: Any, count: Any) -> Any:
    """Return a read-only slice that owns nothing, so that passing it around counts no references."""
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
    """Write the trial to the clock. The write is atomic, or the optimiser would move it out of the loop."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = builder.gep(arguments[0], [context.get_constant(types.intp, TRIAL)])
        builder.store_atomic(arguments[1], word, "monotonic", 8)
        return context.get_dummy_value()

    return types.none(clock, types.int64), build


def _kind_code(numba_type: Any) -> int:
    """Return the place in KNOWN_KINDS of the kind of metric that has this type."""
    bare = numba_type.type if isinstance(numba_type, types.Optional) else numba_type
    for kind, family in _NUMBA_TYPES.items():
        if isinstance(bare, family):
            return KNOWN_KINDS.index(kind)
    raise TypingError(f"a metric is of the type {bare}, which is no number, text or flat list")


@intrinsic
def store(typing: Any, out: Any, count: Any, i: Any, kinds: Any, result: Any) -> Any:
    """Write metric j of `result` to out[j * count + i], and the code of its kind to kinds[j].

    A float is written as its bits.
    """
    codes = [_kind_code(field) for field in result]

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.get_value_type(types.int64)
        for j, (field, code) in enumerate(zip(result, codes)):
            value = builder.extract_value(arguments[4], j)
            is_float = KNOWN_KINDS[code] is MetricKind.FLOAT
            target = types.float64 if is_float else types.int64
            missing = (MetricKind.FLOAT if is_float else MetricKind.INT).traits.missing
            maybe = context.cast(builder, value, field, types.Optional(target))
            maybe = context.make_helper(builder, types.Optional(target), maybe)
            absent = context.get_constant(target, missing)
            is_present = cgutils.as_bool_bit(builder, maybe.valid)
            number = builder.select(is_present, maybe.data, absent)
            if isinstance(getattr(field, "type", field), types.Integer):
                is_marker = builder.icmp_signed("==", maybe.data, absent)
                with cgutils.if_unlikely(builder, builder.and_(is_marker, is_present)):
                    context.call_conv.return_user_exc(builder, OverflowError, ("a metric is -2**63",))
            place = builder.add(builder.mul(arguments[1], whole(j)), arguments[2])
            builder.store(builder.bitcast(number, whole), builder.gep(arguments[0], [place]))
            builder.store(whole(code), builder.gep(arguments[3], [whole(j)]))
        return context.get_dummy_value()

    return types.none(out, types.int64, types.int64, kinds, result), build
