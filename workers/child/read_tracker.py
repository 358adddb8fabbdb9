"""Watches what a user's game reads, so that it can go into the snapshot and the key. It restrains nothing.

The game runs inside the unpacked snapshot. Whatever it looks for there is noted, found or not; the driver
then adds what the project really has, and starts over.

It sees only what goes through Python. A read made by native code or by another program passes unseen.
"""

from __future__ import annotations

import dis
import functools
import importlib.machinery
import importlib.util
import os
import pathlib
import re
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any

from steelyard.core.touched import MODULE, OUTSIDE_FILE, PROCESS
from steelyard.sims.python.compatibility import IS_PYPY, when_imported
from steelyard.sims.python.failures import FAILURE_EVENT
from steelyard.workers.child.callers import IMPORT_SYSTEM, Callers, first_outside
from steelyard.workers.child.variable_tracker import VariableTracker

_STARTS_PROCESS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.exec"}
_OPENS = {"open", "os.chdir", "sqlite3.connect", "ctypes.dlopen"}
_READS_NOTHING_OLD = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
_NUMBAS_SETTINGS = ".numba_config.yaml"  # Numba looks for it in the working directory.
_EVENTS = {"os.listdir", "os.scandir", "import", FAILURE_EVENT, *_OPENS, *_STARTS_PROCESS}


class ReadTracker:
    """Notes in `touched` each file, folder, module, variable and program that the game asks for."""

    def __init__(self, root: Path, home: Path, package: str) -> None:
        self.touched: set[str] = set()
        self.declared: set[str] = set()  # the files of this cell's path parameters, which its key holds
        self._root, self._home = str(root), f"{home}{os.sep}"
        self._written: set[str] = set()
        self._busy: set[int] = set()  # These threads are within `_note`.
        self._callers = Callers(self._home, package)

    def install(self) -> None:
        """Start watching, for the rest of this process's life. It patches `os`, so only a child may."""
        sys.addaudithook(self._audit)
        sys.meta_path.insert(0, SimpleNamespace(find_spec=self._note_import))
        sys.meta_path.append(SimpleNamespace(find_spec=self._note_failing_import))
        for owner, names in ((os, ("stat", "lstat", "access")), (os.path, ("exists", "isfile", "isdir"))):
            for name in names:
                setattr(owner, name, self._watching(getattr(owner, name)))
        os.scandir = _watching_entries(os.scandir)
        if IS_PYPY:
            _add_missing_events()
        # Before Python 3.11, `pathlib` keeps its own references to these.
        for name in ("stat", "lstat", "listdir", "scandir") if hasattr(pathlib, "_NormalAccessor") else ():
            setattr(pathlib._NormalAccessor, name, staticmethod(getattr(os, name)))  # type: ignore[attr-defined]
        VariableTracker(self.touched, self._callers).install()

    def _note_import(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> None:
        """Note a module beyond the snapshot that the game imports without an `import` statement."""
        importer = first_outside(sys._getframe(1), IMPORT_SYSTEM, importlib.__file__)
        if importer is None or not self._callers.is_game(importer):
            return
        is_statement = dis.opname[importer.f_code.co_code[importer.f_lasti]] == "IMPORT_NAME"
        if is_statement and importer.f_code.co_filename.startswith(self._home):
            return  # The driver has read it in the source.
        in_snapshot = [folder for folder in path or sys.path if str(folder).startswith(self._home)]
        found = importlib.machinery.PathFinder.find_spec(name, in_snapshot)
        if not (found and found.origin) and name.partition(".")[0] not in sys.stdlib_module_names:
            self.touched.add(MODULE + name)

    def _note_failing_import(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> None:
        if self._callers.is_game(first_outside(sys._getframe(1), IMPORT_SYSTEM, importlib.__file__)):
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
        if event not in _EVENTS or threading.get_ident() in self._busy:
            return
        frame = sys._getframe(0).f_back
        if event in _STARTS_PROCESS:
            if self._callers.asked_by_game(frame):
                self.touched.add(PROCESS)
        elif event == FAILURE_EVENT:  # A C library opens files unseen, but names the one that it missed.
            for quoted in re.findall(r"""['"]([^'"\n]+\.\w+)['"]""", arguments[0]):
                self._note(quoted, None)
        elif event == "import":  # It comes with a file only for an extension module.
            self._note(arguments[1], frame)
        elif event == "sqlite3.connect" and str(arguments[0]).startswith("file:"):
            from urllib.parse import urlsplit
            from urllib.request import url2pathname

            self._note(url2pathname(urlsplit(arguments[0]).path), frame)
        elif event in ("os.listdir", "os.scandir"):
            # Python lists the folders on its path to import, and libraries do to look for plug-ins.
            if self._callers.asked_by_game(frame):
                self._note(arguments[0] or ".", frame, listed=True)
        elif event == "open" and _reads_nothing_old(*arguments[1:]) and not isinstance(arguments[0], int):
            self._written.add(path := os.path.abspath(os.fsdecode(arguments[0])))
            self._note(os.path.dirname(path), None)
        else:
            self._note(arguments[0], frame)

    def _note(
        self, where: Any, frame: FrameType | None, *, listed: bool = False, files_only: bool = False
    ) -> None:
        thread = threading.get_ident()
        if thread in self._busy or not isinstance(where, (str, bytes, os.PathLike)):
            return
        self._busy.add(thread)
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
                elif name.strip("./") and name not in self.declared and not name.endswith(_NUMBAS_SETTINGS):
                    self.touched.add(name)
            elif self._is_read_for_game(path, frame) and not (files_only and os.path.isdir(path)):
                self.touched.add(OUTSIDE_FILE + path)
        except ValueError:  # no path that a file could have
            pass
        finally:
            self._busy.remove(thread)

    def _is_read_for_game(self, path: str, frame: FrameType | None) -> bool:
        asked = self._callers.asked_by_game(first_outside(frame, IMPORT_SYSTEM))
        return asked and self._callers.is_games_file(path)


def _reads_nothing_old(mode: str | None, flags: int) -> bool:
    """Return whether a file is opened only to be written. Where there is a mode, PyPy gives no true flags."""
    if mode is None:
        return bool(flags & _READS_NOTHING_OLD)
    return "w" in mode or "x" in mode or ("a" in mode and "+" not in mode)


def _add_missing_events() -> None:
    """Raise the audit events that CPython raises and PyPy does not."""
    for name in ("listdir", "scandir", "chdir", "system"):
        _announce(os, name, f"os.{name}")
    for name in ("execv", "execve", "posix_spawn", "posix_spawnp", "spawnv", "spawnve"):
        if hasattr(os, name):
            _announce(os, name, "os.spawn")
    when_imported("sqlite3.dbapi2", lambda module: _announce(module, "connect", "sqlite3.connect"))
    when_imported("ctypes", lambda module: _announce(module.CDLL, "__init__", "ctypes.dlopen", place=1))


def _announce(owner: object, name: str, event: str, place: int = 0) -> None:
    """Make a function raise an audit event with its argument number `place`."""
    function = getattr(owner, name)

    @functools.wraps(function)
    def announced(*arguments: Any, **named: Any) -> Any:
        sys.audit(event, (*arguments, *named.values(), None)[place])
        return function(*arguments, **named)

    setattr(owner, name, announced)


def _watching_entries(scandir: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(scandir)
    def watched(path: Any = None) -> Any:
        return scandir(path) if isinstance(path, int) else _Listing(scandir(path))

    return watched


class _Listing:
    """Wraps the result of `os.scandir`, whose entries would tell a file's size unseen.

    A file that was only listed is empty in the snapshot, until the game asks for more than its name.
    """

    def __init__(self, entries: Any) -> None:
        self._entries = entries
        self.close = entries.close

    def __iter__(self) -> _Listing:
        return self

    def __next__(self) -> _Entry:
        return _Entry(next(self._entries))

    def __enter__(self) -> _Listing:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Entry:
    def __init__(self, entry: os.DirEntry[Any]) -> None:
        self._entry = entry

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # With this, it passes `isinstance(entry, os.DirEntry)`.
        return os.DirEntry

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)

    def __fspath__(self) -> Any:
        return self._entry.path

    def __repr__(self) -> str:
        return repr(self._entry)

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self._entry.path, follow_symlinks=follow_symlinks)
