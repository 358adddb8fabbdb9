"""Defines what a model may declare about itself and its parameters."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])


class Range(NamedTuple):
    """Limits a number, or each item of a list, with both ends included: `Annotated[int, Range(1, 999)]`."""

    low: float | None = None
    high: float | None = None


class Assumption:
    """Marks a stand-in for human skill: `Annotated[float, Assumption()]`. Sweep it; it is no measurement."""


class Options(NamedTuple):
    check: Callable[[Any], object] | None = None
    prepare: Callable[[Any], object] | None = None
    compile: bool = True


@overload
def model(function: F, /) -> F: ...
@overload
def model(
    *,
    check: Callable[[Any], object] | None = None,
    prepare: Callable[[Any], object] | None = None,
    compile: bool = True,
) -> Callable[[F], F]: ...
def model(function: Any = None, /, *, check: Any = None, prepare: Any = None, compile: bool = True) -> Any:
    """Attach options to a model. The function itself is returned, so it can still be called directly.

    `check(p)` raises ValueError on an impossible cell, before any work. `prepare(p)` does costly set-up;
    its result is the model's third argument, and is shared by all cells that agree on the parameters it read.
    """

    def attach(function: F) -> F:
        function.__dict__["steelyard_options"] = Options(check, prepare, compile)
        return function

    return attach if function is None else attach(function)


def is_built_in(function: object) -> bool:
    """Return whether it is part of a built-in game. Tests vouch for those, so they skip the slow checks."""
    return (getattr(function, "__module__", None) or "").startswith("steelyard.sims.games.")


def options_of(function: object) -> Options:
    return getattr(function, "steelyard_options", Options())
