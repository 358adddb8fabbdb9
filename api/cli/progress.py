"""Shows progress on stderr: one line that redraws itself in a terminal, and a line now and then in a log."""

import sys
import time
from typing import TYPE_CHECKING, Self

from steelyard.workers.progress import Progress, Status

if TYPE_CHECKING:
    from rich.live import Live

# Short work shows nothing. These are the seconds that pass before each kind of line first appears.
_FIRST_DRAWING, _FIRST_LOG_LINE, _FIRST_MILESTONE = 1.0, 2.0, 3.0
# A log gets a line after 2, 12 and 72 seconds, and then every two minutes.
_LOG_SLOWDOWN, _LONGEST_LOG_INTERVAL = 6, 120.0


class StderrProgress(Progress):
    """The command line's progress. Use it in a `with` block, whose end clears the redrawn line."""

    def __init__(self, *, milestones: bool = True) -> None:
        super().__init__()
        self._milestones = milestones
        self._began = time.monotonic()
        self._next_log_line = _FIRST_LOG_LINE
        self._live: Live | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._clear()

    def say(self, text: str) -> None:
        self._clear()
        super().say(text)

    def milestone(self, text: str) -> None:
        if self._milestones and self._seconds() > _FIRST_MILESTONE:
            self.say(text)

    def update(self, status: Status) -> None:
        seconds = self._seconds()
        if sys.stderr.isatty():
            if seconds > _FIRST_DRAWING:
                self._draw(status.sentence)
        elif seconds > self._next_log_line:
            self._next_log_line = min(seconds * _LOG_SLOWDOWN, seconds + _LONGEST_LOG_INTERVAL)
            self.say(status.sentence)

    def _seconds(self) -> float:
        return time.monotonic() - self._began

    def _draw(self, line: str) -> None:
        """Redraw the line. Rich loads only here, so a short or piped run never waits for it."""
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        if self._live is None:
            console = Console(stderr=True)
            self._live = Live(
                console=console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        self._live.update(Text(line, no_wrap=True, overflow="ellipsis"), refresh=True)

    def _clear(self) -> None:
        if self._live is not None:
            self._live.stop()
            self._live = None
