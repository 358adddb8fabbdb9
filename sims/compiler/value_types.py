"""Describes the types that a game's values have when Python plays it.

Numba's own types cannot serve for this. They take a NumPy bool for a Python bool, although the two add up
differently, and they call a variable a float even if it holds an int at times.

A `Type` is the set of all the forms that a value may take. A form is a plain class, such as `int` or
`np.int32`, or an instance of one of the classes below.
"""

import enum
import inspect
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import Any

import numpy as np

from steelyard.sims.dice import Dice
from steelyard.sims.python.classes import is_named_tuple
from steelyard.sims.python.param_tree import Leaf, ParamGroup
from steelyard.sims.rng import Rng

Type = frozenset[Any]

NOTHING: Type = frozenset()  # No value ever has this type, so code that uses one is never reached.
BOOLS: Type = frozenset({bool, np.bool_})
SMALL_INTEGERS: Type = frozenset({np.int8, np.int16, np.int32, np.uint8, np.uint16, np.uint32})
INTEGERS: Type = SMALL_INTEGERS | {int, np.int64}
WHOLES: Type = BOOLS | INTEGERS
FLOATS: Type = frozenset({float, np.float64})
NUMBERS: Type = WHOLES | FLOATS

_PARAMETER_FORMS = {"int": int, "float": float, "bool": bool, "text": str, "dice": Dice}
_WORDS = {NoneType: "None", str: "text", enum.Enum: "an Enum", Rng: "rng", Dice: "dice", int: "an int"}
_HARMLESS_METHODS = ("__repr__", "__str__", "__getnewargs__", "__replace__", "__annotate_func__")


@dataclass(frozen=True)
class TupleOf:
    """A tuple of a known length. `cls` is its class if it is a NamedTuple."""

    items: tuple[Type, ...]
    cls: Any = None

    @cached_property
    def item(self) -> Type:
        return join(*self.items)


@dataclass(frozen=True)
class SequenceOf:
    """A sequence of any length that a game only reads, such as a tuple parameter."""

    item: Type


@dataclass(frozen=True)
class IteratorOf:
    """What `zip`, `enumerate` or `reversed` returns."""

    item: Type


@dataclass(eq=False)
class ListOf:
    """The lists that one place in a game makes. `item` widens as more is found to be stored in them."""

    item: Type = NOTHING


@dataclass(frozen=True)
class ArrayOf:
    """A NumPy array. One that is a global is not writable, since compiled code has a frozen copy."""

    dtype: type
    ndim: int = 1
    writable: bool = True

    @property
    def item(self) -> Type:
        return only(self.dtype if self.ndim == 1 else ArrayOf(self.dtype, self.ndim - 1, self.writable))


@dataclass(frozen=True)
class WrittenDict:
    """A dict that is written out with constant keys. No operation takes it, so a game can only return it."""


@dataclass(frozen=True)
class Known:
    """One particular function, class or module."""

    value: Any


@dataclass(frozen=True)
class Unsupported:
    """A value that compiled code cannot hold."""

    words: str


def only(form: Any) -> Type:
    return frozenset({form})


def join(*types: Type) -> Type:
    """Return the type of a value that may have any of `types`. Tuples of one shape merge item by item."""
    forms = NOTHING.union(*types)
    tuples = [form for form in forms if isinstance(form, TupleOf)]
    if len(tuples) < 2:
        return forms
    merged: dict[tuple[Any, int], TupleOf] = {}
    for form in tuples:
        other = merged.get((form.cls, len(form.items)), form)
        merged[form.cls, len(form.items)] = TupleOf(tuple(map(join, form.items, other.items)), form.cls)
    return forms.difference(tuples).union(merged.values())


def item_type(container: Type) -> Type:
    """Return the type of the values that a loop over `container` meets."""
    plain = {range: only(int), str: only(str)}
    return join(*(plain.get(form) or getattr(form, "item", NOTHING) for form in container - NUMBERS))


def type_of(value: Any, writable: bool = True) -> Type:
    """Return the type of a value that exists before the game begins, such as a global."""
    cls = type(value)
    if cls is int or isinstance(value, enum.IntEnum):
        return only(int if -(2**63) <= value < 2**63 else Unsupported("a whole number beyond 64 bits"))
    if cls in (bool, float, str, NoneType, Dice, Rng):
        return only(cls)
    if isinstance(value, enum.Enum) and not isinstance(value, int | str | float):
        return only(enum.Enum)
    if isinstance(value, enum.Enum) and isinstance(value, str) and cls.__eq__ is str.__eq__:
        return only(cls)  # Compiled code holds its text, so only its class tells it from other text.
    if cls is np.ndarray or isinstance(value, np.generic):
        return only(_numpy_form(value, writable))
    if cls is tuple or is_plain_named_tuple(cls):
        return only(TupleOf(tuple(type_of(item, writable) for item in value), None if cls is tuple else cls))
    if cls is list and writable:
        return only(SequenceOf(join(*map(type_of, value))))
    if inspect.isroutine(value) or inspect.ismodule(value) or isinstance(value, type | np.ufunc):
        return only(Known(value))
    return only(Unsupported(f"a {cls.__name__}"))


def _numpy_form(value: Any, writable: bool) -> Any:
    dtype = next((each for each in NUMBERS - {bool, int, float} if np.dtype(each) == value.dtype), None)
    if isinstance(value, np.generic):
        return dtype or Unsupported(f"a NumPy {value.dtype}")
    if dtype is None or value.ndim == 0:
        return Unsupported(f"a {value.ndim}-dimensional array of {value.dtype}")
    return ArrayOf(dtype, value.ndim, writable and value.flags.writeable)


def is_plain_named_tuple(cls: Any) -> bool:
    """Return whether it is a NamedTuple that redefines no field, no operator and not its constructor."""
    if not (isinstance(cls, type) and is_named_tuple(cls)):
        return False
    for each in cls.__mro__[: cls.__mro__.index(tuple)]:
        own = {name for name, value in vars(each).items() if name[:2] == "__" and inspect.isroutine(value)}
        if tuple in each.__bases__:
            own.discard("__new__")
        else:
            own.update(set(cls._fields) & set(vars(each)))  # type: ignore[attr-defined]
        if own.difference(_HARMLESS_METHODS, ["__class_getitem__"]):
            return False
    return True


def parameter_type(node: ParamGroup | Leaf) -> Type:
    """Return the type of a parameter, or of a whole class of them."""
    if isinstance(node, ParamGroup):
        if not is_plain_named_tuple(node.cls):
            return only(Unsupported(f"a {node.cls.__name__}, which redefines what a tuple does"))
        return only(TupleOf(tuple(map(parameter_type, node.fields.values())), node.cls))
    if inner := node.row or node.item:
        return only(SequenceOf(parameter_type(inner)))
    if node.param.kind == "choice":
        return only(type(node.param.choices[0]))
    return only(_PARAMETER_FORMS.get(node.param.kind) or Unsupported(f"a {node.param.kind}"))


def examples(of: Type) -> Iterable[Any]:
    """Yield a value of each form, on which Python itself can show what type an operation gives."""
    for form in of:
        if isinstance(form, TupleOf):
            yield from itertools.product(*map(examples, form.items))
        elif isinstance(form, ArrayOf):
            array: np.ndarray = np.ones((2,) * form.ndim, form.dtype)
            array.flags.writeable = form.writable
            yield array
        else:
            yield form.value if isinstance(form, Known) else slice(None) if form is slice else form(1)


def in_words(of: Type) -> str:
    return " or ".join(sorted(set(map(_form_in_words, of))))


def _form_in_words(form: Any) -> str:
    match form:
        case TupleOf():
            return f"a {form.cls.__name__}" if form.cls else "a tuple"
        case SequenceOf():
            return "a tuple parameter"
        case IteratorOf():
            return "an iterator"
        case ListOf():
            return "a list"
        case WrittenDict():
            return "a dict"
        case ArrayOf():
            shape = f"{form.ndim}-dimensional " if form.ndim > 1 else ""
            return f"a {'' if form.writable else 'read-only '}{shape}NumPy array of {np.dtype(form.dtype)}"
        case Known():
            return str(getattr(form.value, "__name__", form.value))
        case Unsupported():
            return form.words
    return _WORDS.get(form) or f"a {'NumPy ' if issubclass(form, np.generic) else ''}{form.__name__}"
