"""Cuts short interpreted play that takes too long, and keeps its process alive."""

import _thread
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def within(seconds: float, work: Callable[[], T]) -> T | None:
    """Return the result of `work`, or None if it had to be interrupted. Call this in the main thread."""
    alarm = threading.Timer(seconds, _thread.interrupt_main)
    try:
        alarm.start()
        try:
            return work()
        finally:
            alarm.cancel()
            alarm.join()
    except KeyboardInterrupt:
        return None
