"""Turns the results of games into columns of numbers.

`steelyard.core.metrics` gives the type of each kind of column, and its marker for "does not apply".
"""

import dataclasses
import math
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from steelyard.core.columns import Columns
from steelyard.core.errors import TrialError
from steelyard.core.metrics import MetricKind
from steelyard.sims.python.classes import class_values

RESERVED = ("run", "sweep", "cell", "trial")


def check_names(names: Sequence[object]) -> None:
    seen = set()
    for name in names:
        if not isinstance(name, str) or not name:
            raise ValueError(f"a metric is named {name!r}. Name metrics with text")
        if name.lower() in RESERVED:
            raise ValueError(f'a metric cannot be named "{name}": {", ".join(RESERVED)} are taken. Rename it')
        if name.lower() in seen:
            raise ValueError(f'two metrics are named "{name}", but for letter case. Rename one')
        seen.add(name.lower())


def as_metrics(result: Any) -> dict[str, Any]:
    """Copy a game's result into a dict, since the game may reuse the object. A bare bool is named `win`."""
    if isinstance(result, tuple) and hasattr(result, "_fields"):
        return dict(zip(result._fields, result))
    if isinstance(result, dict | Mapping):
        return dict(result)
    if dataclasses.is_dataclass(result):
        return {name: getattr(result, name) for name in result.__dataclass_fields__}
    if isinstance(result, bool | np.bool_):
        return {"win": result}
    if isinstance(result, Real):
        return {"value": result}
    if hasattr(result, "__dict__"):
        own = {name: value for name, value in vars(result).items() if not name.startswith("_")}
        return _class_defaults(result.__class__) | own
    if slots := getattr(result, "__slots__", None):
        return {name: getattr(result, name, None) for name in slots if not name.startswith("_")}
    raise TypeError(f"the model returned {result!r:.60}. Return a NamedTuple or a dict of metrics")


@cache
def _class_defaults(cls: type) -> dict[str, Any]:
    """Return the metrics that a class sets, such as `won = False`, which an instance may not set again."""
    return {name: v for name, v in class_values(cls).items() if isinstance(v, Real) and not name.isupper()}


def to_columns(games: Sequence[dict[str, Any]], kinds: Mapping[str, str], start: int) -> Columns:
    """Return the metrics of trials `start` onwards as columns. `kinds` holds the kinds known so far.

    Whole numbers widen to floats, but a rate never turns into a number: that raises TrialError.
    """
    names = dict.fromkeys(kinds)
    for i, game in enumerate(games):
        if game.keys() != names.keys() or not game:
            names.update(dict.fromkeys(game))
            try:
                check_names(list(names))
            except ValueError as error:
                raise TrialError(start + i, str(error)) from None
            if not game:
                raise TrialError(start + i, "the game gave no metrics")
    return {
        name: _column(name, [game.get(name) for game in games], MetricKind(kinds.get(name, "")), start)
        for name in names
    }


def _column(name: str, values: list[Any], known: MetricKind, start: int) -> np.ndarray:
    kind, types = known, set(map(type, values))
    if types == {bool} and kind in (MetricKind.UNKNOWN, MetricKind.BOOL):
        return np.array(values, MetricKind.BOOL.traits.dtype)
    whole = types == {int} and kind in (MetricKind.UNKNOWN, MetricKind.INT)
    if whole and min(values) > -(2**63) and max(values) < 2**63:
        return np.array(values, MetricKind.INT.traits.dtype)
    for i, value in enumerate(values):
        if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
            values[i] = None
            continue
        found = _kind_of(value)
        if found is None:
            cure = "Metrics are true or false, finite numbers, or None"
            if isinstance(value, str):
                cure += f". Turn it into a rate, such as {name} == {value!r:.60}"
            raise TrialError(start + i, f"the metric {name} is {value!r:.60}. {cure}")
        if known.is_rate and value in (0, 1):  # Compiled code allows this too, since its types unify.
            continue
        if known and not known.is_rate and found.is_rate:
            continue
        kind = kind or found
        if kind.is_rate != found.is_rate:
            was = "true or false" if kind.is_rate else "a number"
            raise TrialError(
                start + i, f"the metric {name} should be {was}, but is {value!r}. Keep to one type"
            )
        if found is MetricKind.FLOAT:
            kind = found
    absent = kind.traits.missing
    return np.array([absent if value is None else value for value in values], kind.traits.dtype)


def _kind_of(value: Any) -> MetricKind | None:
    """Return the kind of a metric's value, or None if no column can hold it."""
    if isinstance(value, bool | np.bool_):
        return MetricKind.BOOL
    if isinstance(value, int | Integral) and abs(int(value)) < 2**63:
        return MetricKind.INT
    number: Any = value
    finite = isinstance(value, float | Real) and abs(number) <= sys.float_info.max
    return MetricKind.FLOAT if finite else None
