"""The types of what Python's verbs take as a spec. This module loads nothing slow."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

FROM_PYTHON = "_from_python_"  # The name of each file that is made from an argument starts with this.

# This is a spec's path or a shipped spec's name, a dict shaped like a spec, or a model's function.
SpecLike = str | os.PathLike[str] | Mapping[str, Any] | Callable[..., Any]
_Keys = Mapping[str, Any]


class SpecKeys(TypedDict, total=False):
    """The keys of a spec that are also keyword arguments. Those of a sweep hold for every sweep."""

    name: str
    tables: _Keys
    vary: _Keys
    cells: Sequence[_Keys]
    exclude: Sequence[_Keys]
    sample: int
    matchup: Sequence[str]
    baseline: _Keys
    band: _Keys | Sequence[_Keys]
    until: Literal["decided"]
    precision: float | str
    timeout: float
    confidence: float | str
    tune: _Keys
    calibrate: _Keys


def is_from_python(name: str) -> bool:
    """Tell whether a snapshot's file was made from an argument, and so is no file of the project."""
    return name.rpartition("/")[2].startswith(FROM_PYTHON)
