"""Watches which environment variables a game reads, by itself or through a library.

A library also reads variables for its own sake, such as the terminal's width. Those differ between
machines without changing a game, so they are left out.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from steelyard.core.packages import origins
from steelyard.core.touched import ALL_VARIABLES, VARIABLE
from steelyard.core.variables import describes_machine
from steelyard.workers.child.callers import Callers, Request, first_outside, package_of

_MAPPING_CODE = (os.getenv.__code__.co_filename, Mapping.get.__code__.co_filename)
_NEVER_FOR_A_GAME = {"steelyard", "numpy", "numba", "llvmlite"}


class VariableTracker:
    """Adds to `touched` the variables that are read for the game."""

    def __init__(self, touched: set[str], callers: Callers) -> None:
        self._touched, self._callers = touched, callers
        self._copying: set[tuple[CodeType, int]] = set()  # These places go through all the variables.

    def install(self) -> None:
        cls: Any = type(os.environ)
        look_up, iterate = cls.__getitem__, cls.__iter__

        def watched_look_up(environment: Any, name: str) -> Any:
            if isinstance(name, (str, bytes)) and (reader := first_outside(sys._getframe(1), *_MAPPING_CODE)):
                self._note_look_up(os.fsdecode(name), reader)
            return look_up(environment, name)

        def watched_iterate(environment: Any) -> Any:
            if reader := first_outside(sys._getframe(1), *_MAPPING_CODE):
                self._note_copy(reader)
            return iterate(environment)

        cls.__getitem__, cls.__iter__ = watched_look_up, watched_iterate

    def _note_look_up(self, name: str, reader: FrameType) -> None:
        if VARIABLE + name in self._touched or (reader.f_code, reader.f_lasti) in self._copying:
            return
        if not (request := self._callers.request(reader)):
            return
        named_by_game = request.frame and (request.frame is reader or name in request.frame.f_code.co_consts)
        if named_by_game or (not _is_own_setting(name, reader) and _works_for_game(reader, request)):
            self._touched.add(VARIABLE + name)

    def _note_copy(self, reader: FrameType) -> None:
        """Note that the game may read any variable. The driver finds out from its files which it means."""
        self._copying.add((reader.f_code, reader.f_lasti))
        request = self._callers.request(reader)
        if request and request.frame is reader:
            self._touched.add(ALL_VARIABLES)
        elif (
            request and package_of(reader) not in sys.stdlib_module_names and _works_for_game(reader, request)
        ):
            names = (c for c in reader.f_code.co_consts if isinstance(c, str) and c.isidentifier())
            named = [name for name in names if name.isupper() and not _is_own_setting(name, reader)]
            self._touched.update([ALL_VARIABLES, *(VARIABLE + name for name in named)])


def _is_own_setting(name: str, reader: FrameType) -> bool:
    return describes_machine(name) or name.upper().startswith(package_of(reader).upper() + "_")


def _works_for_game(reader: FrameType, request: Request) -> bool:
    """Return whether a library reads for the game. While it is imported, only one of the user's own does."""
    package = package_of(reader)
    if package in _NEVER_FOR_A_GAME:
        return False
    return not request.while_importing or _is_users_own(package, reader.f_code.co_filename)


@cache
def _is_users_own(package: str, file: str) -> bool:
    """Return whether a package was installed from a folder, a file or a repository, and not from an index."""
    home = next((path for path in (Path(file), *Path(file).parents) if path.stem == package), None)
    return home is not None and bool(origins(home))
