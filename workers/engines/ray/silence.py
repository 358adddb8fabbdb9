"""Notices that another machine has stopped answering, while the call that waits for it is still blocked."""

import threading
import time
from collections.abc import Callable
from typing import Self

from steelyard.workers.progress import Progress

_WORRY_SECONDS = 15.0


class Silence:
    """Within a `with` block, tells the user when `heard` has long not been called, and when it is again.

    `describe` is given the seconds of silence, and returns what to say.
    """

    def __init__(self, progress: Progress, describe: Callable[[float], str]) -> None:
        self._progress, self._describe = progress, describe
        self._last_heard = time.monotonic()
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._listen, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()

    def heard(self) -> None:
        self._last_heard = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._last_heard

    def _listen(self) -> None:
        times_told = 0
        while not self._ended.wait(1):
            if self.seconds > _WORRY_SECONDS * (1 + 2 * times_told):
                times_told += 1
                self._progress.say(self._describe(self.seconds))
            elif times_told and self.seconds < _WORRY_SECONDS:
                times_told = 0
                self._progress.say("The connection is back.")
