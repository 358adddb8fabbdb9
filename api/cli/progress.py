"""Progress on stderr: one line that redraws itself in a terminal, and a line now and then in a log."""

import shutil
import sys
import time

from steelyard.core.wording import duration
from steelyard.workers.progress import Progress, Status

_QUIET_SECONDS = 1.0  # short work shows nothing
_LOG_SECONDS = 5.0


class Display(Progress):
    """Use it in a `with` block."""

    def __init__(self) -> None:
        super().__init__()
        self._began = self._logged = time.monotonic()
        self._drawn = 0
        self._logged -= _LOG_SECONDS - 2 * _QUIET_SECONDS

    def __enter__(self) -> "Display":
        return self

    def __exit__(self, *error: object) -> None:
        self._draw("")

    def say(self, text: str) -> None:
        self._draw("")
        super().say(text)

    def milestone(self, text: str) -> None:
        if time.monotonic() - self._began > 3 * _QUIET_SECONDS:
            self.say(text)

    def update(self, status: Status) -> None:
        now = time.monotonic()
        words = [f"{status.doing}: {status.done:,} of {status.total:,} games"]
        if status.speed:
            words.append(f"{float(f'{status.speed:.3g}'):,.{int(status.speed < 10)}f} games/s")
        if status.seconds_left is not None:
            words.append(f"{duration(status.seconds_left)} left")
        if sys.stderr.isatty() and now - self._began > _QUIET_SECONDS:
            self._draw(", ".join(words)[: shutil.get_terminal_size().columns - 1])
        elif not sys.stderr.isatty() and now - self._logged > _LOG_SECONDS:
            self._logged = now
            self.say(", ".join(words))

    def _draw(self, line: str) -> None:
        if line or self._drawn:
            print(f"\r{line:{self._drawn}}\r", end="", file=sys.stderr, flush=True)
        self._drawn = len(line)
