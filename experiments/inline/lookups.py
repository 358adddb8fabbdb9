"""Finds what code may reach without naming it, as through `globals()`, `eval` or `__subclasses__`."""

import dis
import re
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any

from steelyard.experiments.inline.source_text import with_nested

_NAMES_OF_IPYTHON = {"In", "Out", "exit", "quit", "get_ipython", "open"}


def names_in(code: CodeType) -> set[str]:
    """Return the globals and attributes that code names, also in a text for `getattr` or for pandas."""
    names = {name for each in with_nested(code) for name in each.co_names}
    return names | (words_in(texts_of(code)) if "getattr" in names else names_for_pandas(code))


def names_for_pandas(code: CodeType) -> set[str]:
    """Return the names that the code hands to pandas, as in `units.query("hp > @LEAST")`."""
    if not any({"query", "eval"}.intersection(each.co_names) for each in with_nested(code)):
        return set()
    return {name for text in texts_of(code) for name in re.findall(r"@(\w+)", text)}


def texts_of(code: CodeType) -> list[str]:
    return [value for each in with_nested(code) for value in each.co_consts if isinstance(value, str)]


def words_in(values: Iterable[Any]) -> set[str]:
    """Return the words of those values that are text."""
    return {word for value in values if isinstance(value, str) for word in re.findall(r"\w+", value)}


def opens_any_global(code: CodeType) -> bool:
    """Tell whether the code may read a global whose name it puts together, or takes from a table."""
    steps = (step for each in with_nested(code) for step in dis.get_instructions(each))
    return any(step.opname == "LOAD_GLOBAL" and step.argval in ("globals", "eval", "exec") for step in steps)


def public_globals(names: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the globals that the user made, in the order of their names."""
    for name in sorted(names):
        if name.isidentifier() and not name.startswith("_") and name not in _NAMES_OF_IPYTHON:
            yield name, names[name]


def subclasses_of(classes: Iterable[type]) -> list[type]:
    """Return all that derives from the classes, with each class's children in the order of their making."""
    found: dict[type, None] = {}
    for cls in classes:
        children: list[type] = type.__subclasses__(cls)
        found |= dict.fromkeys([*children, *subclasses_of(children)])
    return list(found)
