"""Describes a model's parameters as plain data: what each accepts, and what a spec's value means for it.

A *plain value* is what JSON can hold. Dice are their notation, a path is its name in the snapshot, and a
table is a list of rows, each a dict by dotted column name.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal

from steelyard.core.errors import suggest
from steelyard.core.metrics import FieldKind
from steelyard.sims.dice import Dice

Kind = Literal["int", "float", "bool", "choice", "text", "dice", "path", "list", "table", "any"]
OWN_DEFAULT = "(default)"  # This stands for a default that JSON cannot hold.


@dataclass(frozen=True)
class Param:
    """Describes one parameter of a model."""

    name: str  # The name is dotted, as in "hero.hp".
    kind: Kind
    default: Any = None
    required: bool = False
    optional: bool = False  # None is a legal value.
    low: float | None = None
    high: float | None = None
    choices: tuple[Any, ...] = ()
    item: Param | None = None  # Only a list has an item.
    length: int | None = None  # Only a list of fixed length has this.
    columns: tuple[Param, ...] = ()  # Only a table has columns.
    doc: str = ""
    assumption: bool = False
    optional_groups: tuple[str, ...] = ()  # These groups hold it, and are None if all their values are.
    holds: Literal["", "names", "counts"] = ""  # A set of text holds names, and a dict[str, int] counts.

    @property
    def accepts(self) -> str:
        """Return in words what may be written for this parameter."""
        if self.kind == "choice":
            return "one of " + ", ".join(map(str, self.choices))
        if self.item:
            return f"a list, each {self.item.accepts}"
        words = _KIND_WORDS[self.kind]
        if self.low is not None and self.high is not None:
            return f"{words} from {self.low:,} to {self.high:,}"
        if self.low is not None:
            return f"{words} of at least {self.low:,}"
        return words if self.high is None else f"{words} of at most {self.high:,}"

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Param:
        """Rebuild a parameter from what `dataclasses.asdict` made of it."""
        param = cls(**data)
        return replace(
            param,
            choices=tuple(param.choices),
            optional_groups=tuple(param.optional_groups),
            item=data["item"] and cls.from_json(data["item"]),
            columns=tuple(map(cls.from_json, data["columns"])),
        )


_KIND_WORDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "text": "text",
    "dice": 'dice such as "2d6+3"',
    "path": "a file's path",
    "list": "a list",
    "table": 'a table, written { table = "name" }',
    "any": "any value",
}


@dataclass(frozen=True)
class ModelInfo:
    """Holds what a model declares. It is plain data, so planning never has to import game code."""

    params: tuple[Param, ...]
    metrics: Mapping[str, FieldKind] = field(default_factory=dict)  # It is empty if they are not declared.
    open: bool = False  # The model declares no parameters, so any name is accepted.
    checked: bool = False  # The model may refuse a cell before play.
    doc: str = ""
    reason: str = ""  # `read_model` notes here why the model cannot compile, if that is known without trying.
    session_globals: tuple[
        str, ...
    ] = ()  # These have the values of a Python session, and not of their files.


def coerce(param: Param, value: Any) -> Any:
    """Return the plain value that `value` means for `param`, or raise ValueError saying what is accepted."""
    kind = param.kind
    if value is None and (param.optional or param.optional_groups or kind == "any"):
        return None
    if kind in ("int", "float"):
        return _number(param, value)
    if kind == "choice":
        return _choice(param, value)
    if kind == "dice" and isinstance(value, (str, int)) and not isinstance(value, bool):
        return str(Dice(str(value)))
    if kind == "list" and isinstance(value, (list, tuple)) and param.item:
        if param.length not in (None, len(value)):
            raise ValueError(f"expected a list of {param.length} values, got {len(value)}")
        return [coerce(param.item, item) for item in value]
    if kind == "table" and isinstance(value, (list, tuple)) and all(isinstance(row, dict) for row in value):
        return [_row(param, flatten(row), number) for number, row in enumerate(value, 1)]
    if kind == "any":
        try:
            return json.loads(json.dumps(value, allow_nan=False))
        except (TypeError, ValueError):
            raise ValueError(f"{value} cannot be passed to a game. Put it in quotes") from None
    if isinstance(value, {"bool": bool, "text": str, "path": str}.get(kind, ())):
        return value
    raise _wrong(param, value)


def percent(text: str) -> float | None:
    """Return 0.3 for "30%", and None for text that is no percentage."""
    match = re.fullmatch(r"\s*([+-]?(?:\d+\.?\d*|\.\d+))\s*%\s*", text)
    return float(Decimal(match[1]) / 100) if match else None


def flatten(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn {"hero": {"hp": 1}} into {"hero.hp": 1}."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, dict) and value:
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def nest(flat: dict[str, Any]) -> dict[str, Any]:
    """Turn {"hero.hp": 1} into {"hero": {"hp": 1}}."""
    nested: dict[str, Any] = {}
    for name, value in flat.items():
        *groups, last = name.split(".")
        place = nested
        for group in groups:
            place = place.setdefault(group, {})
        place[last] = value
    return nested


def _wrong(param: Param, value: Any, cure: str = "") -> ValueError:
    shown = json.dumps(value, ensure_ascii=False, default=str)
    return ValueError(f"expected {param.accepts}, got {shown[:80]}{cure}")


def _number(param: Param, value: Any) -> int | float:
    number = value
    if isinstance(value, str):
        number = percent(value)
        if number is not None and param.kind == "int":
            raise _wrong(param, value, ". Write it without the percent sign, in the unit that the game uses")
        if number is None and re.fullmatch(r"[+-]?\d+(\.\d+)?", value):
            raise _wrong(param, value, ". Leave out the quotes")
    if isinstance(number, bool) or not isinstance(number, (int, float)):
        raise _wrong(param, value)
    if param.kind == "int" and not (abs(number) < 2**63 and number == int(number)):
        raise _wrong(param, value)
    low = -math.inf if param.low is None else param.low
    high = math.inf if param.high is None else param.high
    if not (low <= number <= high and abs(number) < 1.797e308):
        raise _wrong(param, value)
    return int(number) if param.kind == "int" else float(number)


def _choice(param: Param, value: Any) -> Any:
    for choice in param.choices:
        if value == choice and isinstance(value, bool) == isinstance(choice, bool):
            return choice
    hint = suggest(value, param.choices)
    raise _wrong(param, value, f". {hint}" if hint.startswith("Did") else "")


def _row(table: Param, row: dict[str, Any], number: int) -> dict[str, Any]:
    names = [column.name for column in table.columns]
    for name in row:
        if name not in names:
            raise ValueError(f'row {number} has an unknown column "{name}". {suggest(name, names)}')
    plain = {}
    for column in table.columns:
        if column.required and column.name not in row:
            raise ValueError(f'row {number} needs a value for "{column.name}"')
        try:
            plain[column.name] = coerce(column, row.get(column.name, column.default))
        except ValueError as error:
            raise ValueError(f"row {number}, column {column.name}: {error}") from None
    return plain
