"""Tells from the stack whether a game is behind a read, or a library that minds its own business."""

from __future__ import annotations

import os
import site
import sys
from functools import cache
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from steelyard.core.code_hash import is_our_code
from steelyard.core.files import cache_folder

IMPORT_SYSTEM = "<frozen importlib"
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/", "/usr/lib/", "/lib/", "/System/")
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


class Request(NamedTuple):
    """Says how a game is behind a call."""

    frame: FrameType | None  # This is the game's nearest frame. A thread that it started may have none.
    while_importing: bool  # The call comes from a library that is being imported.


class Callers:
    """Knows which code is the game's: its snapshot's, its own package's, and all that is not installed."""

    def __init__(self, home: str, package: str) -> None:
        self._home, self._package = home, package
        self._not_the_games = (
            *_SYSTEM,
            sys.base_prefix + os.sep + "lib",
            os.path.join(sys.base_prefix, "share", "locale"),
            *site.getsitepackages(),
            site.getusersitepackages(),
            os.path.dirname(os.__file__),
            f"{cache_folder()}{os.sep}",
        )
        self.is_games_file = cache(self._is_games_file)

    def is_game(self, frame: FrameType | None) -> bool:
        if frame is None:
            return False
        return self.is_games_file(frame.f_code.co_filename) or package_of(frame) == self._package

    def request(self, frame: FrameType | None) -> Request | None:
        """Return how the game is behind what this frame does, or None if it is not."""
        while_importing, is_games_thread = False, frame is not None
        while frame:
            file = frame.f_code.co_filename
            if self.is_game(frame):
                return Request(frame, while_importing)
            while_importing |= file.startswith(IMPORT_SYSTEM)
            is_games_thread &= not _is_steelyards_work(file)
            frame = frame.f_back
        return Request(None, while_importing) if is_games_thread else None

    def asked_by_game(self, frame: FrameType | None) -> bool:
        """Return whether the game is behind this, and not a library setting itself up as it is imported."""
        request = self.request(frame)
        return request is not None and not request.while_importing

    def _is_games_file(self, path: str) -> bool:
        if path.startswith(self._home):
            return True
        if not os.path.isabs(path) or path.startswith(self._not_the_games):
            return False
        return _LIBRARY_FOLDERS.isdisjoint(path.split(os.sep)) and not is_our_code(Path(path))


@cache
def _is_steelyards_work(file: str) -> bool:
    """Return whether a file is Steelyard's, but for the tracker, which stands between a game and `os`."""
    return is_our_code(Path(file)) and Path(file).stem != "read_tracker"


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def first_outside(frame: FrameType | None, *files: str) -> FrameType | None:
    """Return the nearest frame whose file's name starts with none of `files`."""
    while frame and frame.f_code.co_filename.startswith(files):
        frame = frame.f_back
    return frame
