"""Lets one NamedTuple class hold 0 in one place and 0.5 or None in another, as it may in Python."""

from functools import cache
from itertools import product
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_cast
from numba.core.typeconv import Conversion


@cache
def install() -> None:
    """Patch Numba's two NamedTuple types, for this process, so that their fields unify one by one."""
    tuple_types = (types.NamedTuple, types.NamedUniTuple)
    for tuple_type in tuple_types:
        tuple_type.unify = _unify
        tuple_type.can_convert_to = _can_convert_to
    for narrow, wide in product(tuple_types, repeat=2):
        lower_cast(narrow, wide)(_widen)


def _alike(one: Any, other: Any) -> bool:
    return isinstance(other, types.BaseNamedTuple) and other.instance_class is one.instance_class


def _unify(self: Any, typing: Any, other: Any) -> Any:
    if not _alike(self, other):
        return None
    fields = [typing.unify_pairs(mine, theirs) for mine, theirs in zip(self, other)]
    return None if None in fields else types.BaseTuple.from_types(fields, self.instance_class)


def _can_convert_to(self: Any, typing: Any, other: Any) -> Any:
    return Conversion.safe if _unify(self, typing, other) == other else None


def _widen(context: Any, builder: Any, narrow: Any, wide: Any, value: Any) -> Any:
    fields = zip(cgutils.unpack_tuple(builder, value, len(narrow)), narrow, wide)
    return context.make_tuple(builder, wide, [context.cast(builder, *field) for field in fields])
