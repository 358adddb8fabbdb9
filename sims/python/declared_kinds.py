"""Reads the kinds of a result's fields from its annotations."""

from __future__ import annotations

import dataclasses
import typing
from collections import Counter
from collections.abc import Collection, Mapping
from enum import Enum
from typing import Any, Literal

from steelyard.core.metrics import CATEGORY, ITEMS, Family, FieldKind, MetricKind, Shape
from steelyard.sims.python.classes import declared_fields, hints_of, is_group, is_typed_dict
from steelyard.sims.python.compatibility import is_class
from steelyard.sims.python.param_tree import unwrap
from steelyard.sims.python.result_fields import DEEPEST, check_names, is_nested


def declared_kinds(cls: Any) -> dict[str, FieldKind]:
    """Return the kind of each field. If any lacks a declared type, return none: play will show them."""
    if not is_group(cls):
        return {}
    kinds = _kinds_within(cls, "", 1)
    check_names(list(kinds))
    # Another class is read by its constructor, whose lists and text may only be what its metrics come from.
    has_own_fields = is_nested(cls) or is_typed_dict(cls)
    if not has_own_fields and any("." in name or isinstance(kind, Family) for name, kind in kinds.items()):
        return {}
    return kinds if all(kinds.values()) else {}


def _kinds_within(cls: type, prefix: str, depth: int) -> dict[str, FieldKind]:
    kinds: dict[str, FieldKind] = {}
    for name, hint in _field_hints(cls).items():
        bare = unwrap(hint)[0]
        if depth < DEEPEST and is_class(bare) and is_nested(bare):
            kinds |= _kinds_within(bare, f"{prefix}{name}.", depth + 1)
        else:
            kinds[prefix + name] = _kind_of_hint(bare)
    return kinds


def _field_hints(cls: type) -> dict[str, Any]:
    if dataclasses.is_dataclass(cls):  # A result's fields include those that its constructor does not take.
        hints = hints_of(cls)
        return {field.name: hints.get(field.name) for field in dataclasses.fields(cls)}
    return {name: hint for name, (hint, _) in declared_fields(cls).items()}


def _kind_of_hint(hint: Any) -> FieldKind:
    """Return the kind that a bare annotation declares, which is UNKNOWN if it leaves that open."""
    if is_text(hint):
        # An IntEnum is a number, and only play shows that a field holds one.
        return MetricKind.UNKNOWN if is_class(hint) and issubclass(hint, int) else CATEGORY
    container = typing.get_origin(hint)
    inner = [unwrap(each)[0] for each in typing.get_args(hint) if each is not Ellipsis]
    if not (isinstance(container, type) and issubclass(container, Collection) and inner):
        return MetricKind.of_python_type(hint)
    if issubclass(container, Mapping):
        kind = MetricKind.INT if container is Counter else MetricKind.of_python_type(inner[-1])
        return Family(Shape.BREAKDOWN, kind) if kind else kind
    if all(map(is_text, inner)):
        return ITEMS
    kind = MetricKind.of_python_type(inner[0]) if len(set(inner)) == 1 else MetricKind.UNKNOWN
    return Family(Shape.SERIES, kind) if kind else kind


def is_text(hint: Any) -> bool:
    """Return whether a bare annotation declares text, an Enum, or a choice of texts."""
    if typing.get_origin(hint) is Literal:
        return all(choice is None or isinstance(choice, str) for choice in typing.get_args(hint))
    return is_class(hint) and issubclass(hint, (str, Enum))
