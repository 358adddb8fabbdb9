"""Watches what a user's game reads, so that it can go into the snapshot and the key. It restrains nothing.

The game runs inside the unpacked snapshot. Whatever it looks for there is noted, found or not; the driver
then adds what the project really has, and starts over.

It sees only what goes through Python. A read made by native code or by another program passes unseen.
"""

import functools
import importlib.machinery
import importlib.util
import os
import re
import site
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FrameType
from typing import Any

from steelyard.core.files import cache_folder
from steelyard.results.format.manifest import OUTSIDE_FILE, PROCESS, VARIABLE
from steelyard.sims.backends.interpreted import FAILURE_EVENT

_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/", "/usr/lib/", "/lib/", "/System/")
_STARTS_PROCESS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.exec"}
_OPENS = {"open", "os.chdir", "sqlite3.connect", "ctypes.dlopen"}
_EVENTS = {"os.listdir", "os.scandir", FAILURE_EVENT, *_OPENS, *_STARTS_PROCESS}


class ReadTracker:
    """Notes in `touched` each file, folder, variable and program that the game asks for."""

    def __init__(self, root: Path, home: Path) -> None:
        self.touched: set[str] = set()
        self.declared: set[str] = set()  # the files of this cell's path parameters, which its key holds
        self._root, self._home = str(root), f"{home}{os.sep}"
        self._written: set[str] = set()
        self._busy = False
        libraries = [sys.base_prefix + os.sep + "lib", *site.getsitepackages(), site.getusersitepackages()]
        ours = [cache_folder(), Path(__file__).parents[1], Path(sys.modules["steelyard.sims"].__path__[0])]
        self._ignored = (
            *_SYSTEM,
            *libraries,
            os.path.dirname(os.__file__),
            *(f"{path}{os.sep}" for path in ours),
        )

    def install(self) -> None:
        """Start watching, for the rest of this process's life. It patches `os`, so only a child may."""
        sys.addaudithook(self._audit)
        sys.meta_path.append(self)
        for owner, names in ((os, ("stat", "lstat", "access")), (os.path, ("exists", "isfile", "isdir"))):
            for name in names:
                setattr(owner, name, self._watching(getattr(owner, name)))
        look_up = type(os.environ).__getitem__

        def watched_look_up(environment: Any, name: str) -> Any:
            if self._asked_by_game(
                sys._getframe(1), ("<frozen os>", "<frozen _collections_abc>"), directly=True
            ):
                self.touched.add(VARIABLE + os.fsdecode(name))
            return look_up(environment, name)

        type(os.environ).__getitem__ = watched_look_up  # type: ignore[method-assign]

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> None:
        """Note an import that is about to fail. Python asks this finder last."""
        if self._asked_by_game(sys._getframe(1), ("<frozen importlib", importlib.__file__), directly=True):
            for folder in path or sys.path:
                stem = os.path.join(folder, name.rpartition(".")[2])
                for end in ("", ".py", f"{os.sep}__init__.py", *importlib.machinery.EXTENSION_SUFFIXES):
                    self._note(stem + end, None)

    def _watching(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def watched(path: Any, *arguments: Any, **named: Any) -> Any:
            self._note(path, sys._getframe(1), files_only=True)
            return function(path, *arguments, **named)

        return watched

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or self._busy:
            return
        frame = sys._getframe(0).f_back
        if event in _STARTS_PROCESS:
            if self._asked_by_game(frame):
                self.touched.add(PROCESS)
        elif event == FAILURE_EVENT:  # a C library opens files unseen, but names the one that it missed
            for quoted in re.findall(r"""['"]([^'"\n]+\.\w+)['"]""", arguments[0]):
                self._note(quoted, None)
        elif event == "sqlite3.connect" and str(arguments[0]).startswith("file:"):
            from urllib.parse import urlsplit
            from urllib.request import url2pathname

            self._note(url2pathname(urlsplit(arguments[0]).path), frame)
        elif event in ("os.listdir", "os.scandir"):
            # Python lists the folders on its path to import, and libraries do to look for plug-ins.
            if self._asked_by_game(frame, through=()):
                self._note(arguments[0] or ".", frame, listed=True)
        elif event == "open" and arguments[2] & os.O_WRONLY and not isinstance(arguments[0], int):
            self._written.add(path := os.path.abspath(os.fsdecode(arguments[0])))
            self._note(os.path.dirname(path), None)
        else:
            self._note(arguments[0], frame)

    def _note(
        self, where: Any, frame: FrameType | None, *, listed: bool = False, files_only: bool = False
    ) -> None:
        if self._busy or not isinstance(where, str | bytes | os.PathLike):
            return
        self._busy = True
        try:
            path = os.path.abspath(os.fsdecode(where))
            if path.endswith(".pyc") and "__pycache__" in path:
                path = importlib.util.source_from_cache(path)
            if path in self._written or "__pycache__" in path or "<" in path:
                return
            if path.startswith(self._home):
                name = Path(os.path.relpath(path, self._root)).as_posix()
                if listed:
                    self.touched.add("*" if name == "." else f"{name}/*")
                elif name.strip("./") and name not in self.declared:
                    self.touched.add(name)
            elif not path.startswith(self._ignored) and self._asked_by_game(frame):
                if not (files_only and os.path.isdir(path)):
                    self.touched.add(OUTSIDE_FILE + path)
        except ValueError:  # no path that a file could have
            pass
        finally:
            self._busy = False

    def _asked_by_game(
        self,
        frame: FrameType | None,
        through: tuple[str, ...] = ("<frozen importlib",),
        *,
        directly: bool = False,
    ) -> bool:
        """Return whether game code is behind this, and not a library setting itself up as it is imported."""
        while frame and frame.f_code.co_filename.startswith(through):
            frame = frame.f_back
        while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
            if frame.f_code.co_filename.startswith(self._home):
                return True
            frame = None if directly else frame.f_back
        return False
