"""Reads a parameter class, and builds its instances from plain values."""

from __future__ import annotations

import enum
import math
import types
import typing
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal

from steelyard.sims.declarations import Assumption, Range
from steelyard.sims.dice import Dice
from steelyard.sims.params import OWN_DEFAULT, Kind, Param, coerce
from steelyard.sims.python.classes import MISSING, constructor, declared_fields, is_group, is_named_tuple
from steelyard.sims.python.compatibility import is_class
from steelyard.sims.python.untyped_values import plain_default, restorer

_UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))  # Python 3.9 has only the first.
_SCALARS: dict[Any, Kind] = {bool: "bool", int: "int", float: "float", str: "text", Dice: "dice"}


class Paths:
    """Turns paths into the names that stand for them in plain values, and back."""

    def name(self, path: PurePath) -> str:
        return path.as_posix()

    def locate(self, name: str) -> Path:
        return Path(name)


@dataclass(frozen=True)
class Leaf:
    """Describes one parameter, and converts between its plain values and what the game is given."""

    param: Param
    make: Callable[[Any], Any] | None = None  # It converts a plain value. None means that none is needed.
    plain: Callable[[Any], Any] = lambda value: value  # It converts a default to a plain value.
    row: ParamGroup | None = None  # Only a table has a row.
    item: Leaf | None = None  # Only a list has an item.
    cls: type | None = None  # This is the Enum of a choice, or the container of a list or a table.
    default: Any = MISSING  # This is the default as the game wrote it.

    @property
    def mutable(self) -> bool:
        """Return whether a game could change the value that it is given."""
        inner = self.row or self.item
        return self.param.kind == "any" or self.cls is list or (inner is not None and inner.mutable)

    @property
    def may_refuse(self) -> bool:
        """Return whether `make` may raise for a value that the parameter accepts."""
        inner = self.row or self.item
        return self.param.kind == "any" or (inner is not None and inner.may_refuse)


@dataclass(frozen=True)
class ParamGroup:
    """Describes a parameter class, whose fields are parameters or further such classes."""

    cls: type
    fields: dict[str, Leaf | ParamGroup]
    optional: bool = False  # The game takes None in place of an instance.

    def leaves(self) -> Iterator[Leaf]:
        for node in self.fields.values():
            yield from node.leaves() if isinstance(node, ParamGroup) else [node]

    @cached_property
    def mutable(self) -> bool:
        """Return whether a game could change an instance, or anything in it."""
        return not self._is_plain_tuple or any(node.mutable for node in self.fields.values())

    @property
    def may_refuse(self) -> bool:
        """Return whether `build` may raise, as it does when the class's own constructor rejects a value."""
        return not self._is_plain_tuple or any(node.may_refuse for node in self.fields.values())

    @property
    def _is_plain_tuple(self) -> bool:
        """Return whether it is a NamedTuple itself. A subclass may have attributes and a constructor."""
        return is_named_tuple(self.cls) and tuple in self.cls.__bases__

    def source(self, names: dict[str, Any], write_leaf: Callable[[Leaf], str]) -> str:
        """Return an expression that builds this group, and add the objects that it uses to `names`."""
        arguments = (
            f"{name}={node.source(names, write_leaf) if isinstance(node, ParamGroup) else write_leaf(node)}"
            for name, node in self.fields.items()
        )
        built = f"{refer(names, constructor(self.cls))}({', '.join(arguments)})"
        if not self.optional:
            return built
        is_absent = " and ".join(f"{write_leaf(leaf)} is None" for leaf in _never_none(self))
        return f"(None if {is_absent} else {built})"

    @cached_property
    def build(self) -> Callable[[Sequence[Any]], Any]:
        """Return a function that builds an instance from plain values, given in the order of `leaves`.

        The function is generated for speed, since it may run for every trial.
        """
        names: dict[str, Any] = {}
        places = {leaf.param.name: place for place, leaf in enumerate(self.leaves())}

        def write_leaf(leaf: Leaf) -> str:
            value = f"v[{places[leaf.param.name]}]"
            if leaf.make is None:
                return value
            return f"(None if {value} is None else {refer(names, leaf.make)}({value}))"

        return eval(f"lambda v: {self.source(names, write_leaf)}", names)


def refer(names: dict[str, Any], thing: object) -> str:
    """Add `thing` to `names` under a fresh name, and return that name for generated code to use."""
    name = f"ref{len(names)}"
    names[name] = thing
    return name


def unwrap(hint: Any) -> tuple[Any, list[Any], bool]:
    """Return an annotation's bare type, its `Annotated` marks, and whether it admits None."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        bare, marks, optional = unwrap(arguments[0])
        return bare, [*marks, *arguments[1:]], optional
    if origin in _UNIONS:
        members = [member for member in arguments if member is not type(None)]
        either = float if set(members) == {int, float} else Any
        bare, marks, _ = unwrap(members[0] if len(members) == 1 else either)
        return bare, marks, len(members) < len(arguments)
    if type(hint).__name__ == "TypeAliasType":
        return unwrap(hint.__value__)
    return hint, [], False


def read_group(cls: type, paths: Paths, prefix: str = "", instance: Any = MISSING) -> ParamGroup:
    """Read a parameter class. `instance`, if given, supplies the defaults."""
    if prefix.count(".") > 16:
        raise ValueError(f"the parameter class {cls.__name__} contains itself")
    fields: dict[str, Leaf | ParamGroup] = {}
    for name, (hint, default) in declared_fields(cls).items():
        default = _field_of(instance, name, default)
        if hint is MISSING:
            hint = Any if default is MISSING or default is None else type(default)
        if is_group(bare := unwrap(hint)[0]):
            group = read_group(bare, paths, f"{prefix}{name}.", default)
            if (unwrap(hint)[2] or default is None) and _never_none(group):
                group = replace(_within_optional(group, prefix + name), optional=True)
            fields[name] = group
            continue
        leaf = _read_leaf(prefix + name, hint, paths)
        if leaf.param.kind == "any" and default is not MISSING:
            leaf = replace(leaf, make=restorer(bare, default), plain=plain_default)
        try:
            if default is MISSING:
                param = replace(leaf.param, required=True)
            elif default is None:
                param = replace(leaf.param, optional=True)
            elif isinstance(default, float) and not math.isfinite(default) and not leaf.make:
                param = replace(leaf.param, default=OWN_DEFAULT)
                leaf = replace(leaf, make=restorer(bare, default))
            else:
                param = replace(leaf.param, default=coerce(leaf.param, leaf.plain(default)))
        except ValueError as error:
            raise ValueError(f"the default of {prefix}{name}: {error}") from None
        fields[name] = replace(leaf, param=param, default=default)
    return ParamGroup(cls, fields)


def _never_none(group: ParamGroup) -> list[Leaf]:
    """Return the fields that no instance leaves None. Where they all are, there is no instance."""
    return [leaf for leaf in group.leaves() if not leaf.param.optional and leaf.param.kind != "any"]


def _within_optional(group: ParamGroup, name: str) -> ParamGroup:
    """Note in each of a group's parameters that the group of this name, which holds it, may be None."""

    def noted(node: Leaf | ParamGroup) -> Leaf | ParamGroup:
        if isinstance(node, ParamGroup):
            return _within_optional(node, name)
        return replace(node, param=replace(node.param, optional_groups=(name, *node.param.optional_groups)))

    return replace(group, fields={field: noted(node) for field, node in group.fields.items()})


def _field_of(instance: Any, name: str, default: Any) -> Any:
    if instance is MISSING or instance is None:
        return default
    return instance.get(name, default) if isinstance(instance, dict) else getattr(instance, name, default)


def _read_leaf(name: str, hint: Any, paths: Paths) -> Leaf:
    bare, marks, optional = unwrap(hint)
    low, high = next((mark for mark in marks if isinstance(mark, Range)), Range())
    param = Param(
        name,
        "any",
        optional=optional,
        low=low,
        high=high,
        doc=next((mark for mark in marks if isinstance(mark, str)), ""),
        assumption=any(mark is Assumption or isinstance(mark, Assumption) for mark in marks),
    )
    origin, arguments = typing.get_origin(bare), typing.get_args(bare)
    if bare is Dice:
        return Leaf(replace(param, kind="dice"), Dice, str)
    if origin is Literal:
        return Leaf(replace(param, kind="choice", choices=arguments))
    if origin in (tuple, list, Sequence) and len({a for a in arguments if a is not Ellipsis}) == 1:
        fixed = origin is tuple and Ellipsis not in arguments
        sized = replace(param, length=len(arguments) if fixed else None)
        return _read_sequence(sized, list if origin is list else tuple, arguments[0], paths)
    if is_class(bare):
        if bare in _SCALARS:
            return Leaf(replace(param, kind=_SCALARS[bare]))
        if issubclass(bare, PurePath):
            return Leaf(replace(param, kind="path"), paths.locate, lambda path: paths.name(Path(path)))
        if issubclass(bare, enum.Enum):
            return _read_enum(param, bare)
    return Leaf(replace(param, holds=_held_by(origin or bare, arguments)), restorer(bare, None))


def _held_by(container: Any, arguments: tuple[Any, ...]) -> Literal["", "names", "counts"]:
    """Say whether a set or a dict is declared to hold names, or how often each name is in a list."""
    is_by_name = all(
        each is str or (is_class(each) and issubclass(each, enum.Enum)) for each in arguments[:1]
    )
    if is_by_name and container in (set, frozenset, Set):
        return "names"
    is_counter = container is Counter or (
        container in (dict, defaultdict, Mapping) and arguments[1:] == (int,)
    )
    return "counts" if is_by_name and is_counter else ""


def _read_enum(param: Param, cls: type[enum.Enum]) -> Leaf:
    members = {m.value if isinstance(m.value, str) else m.name: m for m in cls}
    names = {member: name for name, member in members.items()}
    return Leaf(
        replace(param, kind="choice", choices=tuple(members)),
        members.__getitem__,
        lambda member: names.get(member, member),
        cls=cls,
    )


def _plain_row(group: ParamGroup, instance: Any) -> dict[str, Any]:
    """Return the plain values of an instance, whose defaults `group` was read with."""
    row: dict[str, Any] = {}
    for name, node in group.fields.items():
        if isinstance(node, Leaf):
            row[node.param.name] = node.param.default
        elif (part := _field_of(instance, name, MISSING)) is None and node.optional:
            row |= dict.fromkeys(leaf.param.name for leaf in node.leaves())
        else:
            row |= _plain_row(node, part)
    return row


def _read_sequence(param: Param, container: type, item_hint: Any, paths: Paths) -> Leaf:
    if is_group(cls := unwrap(item_hint)[0]):
        row = read_group(cls, paths)
        columns = tuple(leaf.param for leaf in row.leaves())
        return Leaf(
            replace(param, kind="table", columns=columns),
            lambda rows: container(row.build([each[column.name] for column in columns]) for each in rows),
            lambda rows: [_plain_row(read_group(cls, paths, "", each), each) for each in rows],
            row=row,
            cls=container,
        )
    item = _read_leaf(param.name, item_hint, paths)
    each = item.param
    if each.low is None and each.high is None:
        each = replace(each, low=param.low, high=param.high)
    make = item.make
    return Leaf(
        replace(param, kind="list", item=each),
        container if make is None else lambda values: container(map(make, values)),
        lambda values: values if isinstance(values, str) else [item.plain(value) for value in values],
        item=item,
        cls=container,
    )
