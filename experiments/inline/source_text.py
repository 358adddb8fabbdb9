"""Finds the text that a live function was made from, in a notebook's cell or in a file."""

import inspect
import linecache
import tokenize
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType


def source_of(code: CodeType) -> str:
    """Return the code's own lines, or no text if they are unknown or its file now says something else."""
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename)
    if not lines:
        return ""
    is_cell = linecache.cache[code.co_filename][1:2] == (None,)  # A cell has no date, and never changes.
    first = code.co_firstlineno if is_cell else _first_lines("".join(lines)).get(fingerprint(code))
    try:
        return "".join(inspect.getblock(lines[first - 1 :])) if first else ""
    except (SyntaxError, tokenize.TokenError):  # A lambda's line need not be a statement.
        return ""


def is_as_in_its_file(code: CodeType) -> bool:
    """Tell whether compiling the code's file, as it is now, would give this code."""
    linecache.checkcache(code.co_filename)
    return fingerprint(code) in _first_lines("".join(linecache.getlines(code.co_filename)))


def fingerprint(code: CodeType) -> object:
    """Return all that decides what the code does, wherever it stands."""
    constants = tuple(fingerprint(c) if isinstance(c, CodeType) else (type(c), c) for c in code.co_consts)
    return code.co_qualname, code.co_code, code.co_names, code.co_varnames, constants


def with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_nested(constant)


@lru_cache(maxsize=64)
def _first_lines(text: str) -> dict[object, int]:
    """Return the first line of each function in a module's text, by its fingerprint."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = compile(text, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return {}
    return {fingerprint(code): code.co_firstlineno for code in with_nested(module)}
