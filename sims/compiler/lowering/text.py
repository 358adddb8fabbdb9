"""Represents text parameters in compiled code by a 64-bit hash, so that `==` costs one instruction."""

import operator
from functools import lru_cache
from typing import Any

import numpy as np
from numba import types
from numba.core.imputils import lower_cast
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, models, overload, register_jitable, register_model

_OFFSET, _PRIME = 0xCBF29CE484222325, 0x100000001B3  # The hash is FNV-1a, over code points.
_STRINGS = types.StringLiteral | types.UnicodeType


@lru_cache(maxsize=4096)
def text_hash(text: str) -> int:
    value = _OFFSET
    for character in text:
        value = (value ^ ord(character)) * _PRIME % 2**64
    return value - 2**64 if value >= 2**63 else value


@register_jitable
def _runtime_hash(text: str) -> Any:
    value = np.uint64(_OFFSET)
    for character in text:
        value = (value ^ np.uint64(ord(character))) * np.uint64(_PRIME)
    return np.int64(value)


class TextType(types.Type):
    def can_convert_from(self, typing: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, _STRINGS) else None

    def unify(self, typing: Any, other: Any) -> Any:
        return self if isinstance(other, _STRINGS) else None


text_type = TextType("choice")
register_model(TextType)(
    lambda dmm, kind: models.PrimitiveModel(dmm, kind, dmm[types.int64].get_value_type())
)


@intrinsic
def as_text(typing: Any, value: Any) -> Any:
    return text_type(types.int64), lambda context, builder, signature, arguments: arguments[0]


@intrinsic(prefer_literal=True)
def hash_of(typing: Any, text: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(text, types.StringLiteral):
            return context.get_constant(types.int64, text_hash(text.literal_value))
        if isinstance(text, TextType):
            return arguments[0]
        return context.compile_internal(builder, lambda text: _runtime_hash(text), signature, arguments)

    return types.int64(text), build


@lower_cast(types.StringLiteral, TextType)
def _literal_to_text(context: Any, builder: Any, literal: Any, kind: Any, value: Any) -> Any:
    return context.get_constant(types.int64, text_hash(literal.literal_value))


@lower_cast(types.UnicodeType, TextType)
def _string_to_text(context: Any, builder: Any, string: Any, kind: Any, value: Any) -> Any:
    return context.compile_internal(builder, lambda text: _runtime_hash(text), types.int64(string), [value])


def _comparable(a: Any, b: Any) -> bool:
    texts = TextType | _STRINGS
    return text_type in (a, b) and isinstance(a, texts) and isinstance(b, texts)


@overload(operator.eq, prefer_literal=True, strict=False, jit_options={"forceinline": True})
def _equal(a: Any, b: Any) -> Any:
    return (lambda a, b: hash_of(a) == hash_of(b)) if _comparable(a, b) else None


@overload(operator.ne, prefer_literal=True, strict=False, jit_options={"forceinline": True})
def _unequal(a: Any, b: Any) -> Any:
    return (lambda a, b: hash_of(a) != hash_of(b)) if _comparable(a, b) else None
