"""Adds what a game prints, or sends to `logging`, to its replay, in order with its `log` lines."""

import io
import logging
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from steelyard.sims.game_log import log

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


class _Printed(io.RawIOBase):
    """Passes each finished line on to `log`."""

    unfinished = b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        *lines, self.unfinished = (self.unfinished + bytes(data)).split(b"\n")
        for line in lines:
            log(line.decode(errors="replace"))
        return len(data)


class _Logged(logging.Handler):
    """Passes each message on to `log`, but for the chatter of libraries."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING or not record.pathname.startswith(_LIBRARY_FOLDERS):
            try:
                log(self.format(record))
            except Exception:  # As in any handler, a faulty message must not stop the game.
                self.handleError(record)


@contextmanager
def narration(lines: list[str]) -> Iterator[None]:
    """Send the block's output to `log`. A last line without an end goes straight to `lines`."""
    printed, handler, root = _Printed(), _Logged(), logging.getLogger()
    stream = io.TextIOWrapper(printed, "utf-8", "backslashreplace", write_through=True)  # type: ignore[type-var]
    named = (each for each in root.manager.loggerDict.values() if isinstance(each, logging.Logger))
    with ExitStack() as stack, redirect_stdout(stream), redirect_stderr(stream):
        for logger in [root, *(each for each in named if not each.propagate)]:
            logger.addHandler(handler)
            stack.callback(logger.removeHandler, handler)
        stack.callback(root.setLevel, root.level)
        root.setLevel(logging.DEBUG)
        try:
            yield
        finally:
            lines.extend(printed.unfinished.decode(errors="replace").splitlines())
