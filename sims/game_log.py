"""Provides `log`, which costs nothing in a sweep and is printed in a replay."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_lines: list[str] | None = None


def log(message: str | Callable[..., str], *values: object) -> None:
    """Add a line to the replay: `log("{} hits for {}", name, damage)`.

    In place of the text, give a function that draws something: `log(draw_board, board)`. It is called
    with the values in replays only, and is never compiled, so it may use all of Python.
    """
    if _lines is None:
        return
    if callable(message):
        text = message(*values)
    else:
        text = str(message).format(*values) if values else message
    _lines.extend(str(text).splitlines() or [""])


@contextmanager
def recording() -> Iterator[list[str]]:
    """Collect the lines logged inside the block."""
    global _lines
    _lines = []
    try:
        yield _lines
    finally:
        _lines = None
