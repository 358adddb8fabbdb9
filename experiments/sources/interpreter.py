"""Asks another Python what it is, and what is installed in it."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from steelyard.core.errors import InputError

_OLDEST = (3, 9)
_KINDS = ("CPython", "PyPy")
_ANSWER_SECONDS = 60
# Both scripts run in any Python, so that one that is too old can still say so.
_START = "import sys; sys.path[:] = filter(None, sys.path); import json, os\n"
_DESCRIBE = """
import platform
build = ".".join(map(str, getattr(sys, "pypy_version_info", ())[:3]))
print(json.dumps([platform.python_implementation(), platform.python_version(), build, sys.path]))
"""
_FIND_PACKAGE = """
import importlib.util
spec = importlib.util.find_spec(sys.argv[1])
place = spec and next(iter(spec.submodule_search_locations or [spec.origin or ""]))
is_standard = place and os.path.dirname(place) == os.path.dirname(os.__file__)
print(json.dumps(place if place and os.path.isabs(place) and not is_standard else None))
"""


class NoSuchPython(InputError):
    """The interpreter that a model names is not on this machine."""


@dataclass(frozen=True)
class Interpreter:
    """A Python other than the one that Steelyard runs in."""

    executable: str
    kind: str
    version: str  # of the language
    build: str  # PyPy's own version
    folders: tuple[str, ...]  # where it looks for modules

    @classmethod
    def find(cls, written: str) -> "Interpreter":
        """Return the Python with this absolute path, or with this name on the PATH."""
        found = shutil.which(written)
        if found is None:
            place = "does not exist, or is no program" if os.path.dirname(written) else "is not on the PATH"
            raise NoSuchPython(f'the Python "{written}" {place}. Install it, or check the name.')
        return _describe(os.path.abspath(found), os.stat(found).st_mtime_ns)

    @property
    def label(self) -> str:
        """Its kind and version, such as "CPython 3.12.4" or "PyPy 3.9.16 (7.3.11)"."""
        return f"{self.kind} {self.version}" + (f" ({self.build})" if self.build else "")

    def installed(self) -> dict[str, str]:
        """Return the version of each installed distribution, by its name in the form that indexes use."""
        found = reversed(list(distributions(path=list(self.folders))))  # An earlier folder hides a later one.
        versions = {re.sub(r"[-_.]+", "-", each.name).lower(): each.version for each in found if each.name}
        return dict(sorted(versions.items()))

    def package_home(self, package: str) -> Path | None:
        """Return the folder or file that it would import a top-level name from, unless that is its own."""
        changes = tuple(os.stat(folder).st_mtime_ns for folder in self.folders if os.path.exists(folder))
        return _package_home(self.executable, package, changes)


def locate_python(written: str | os.PathLike[str] | None, folder: Path = Path()) -> str | None:
    """Make a path from `folder` absolute, and leave a bare name as it is.

    Links are not followed, since a virtual environment's Python is a link that leads out of it.
    """
    if not written:
        return None
    path = os.path.expanduser(os.fspath(written).replace("\\", "/"))
    return os.path.abspath(folder / path) if "/" in path else path


def same_language(label: str, other: str) -> bool:
    """Return whether two labels name the same kind of Python and the same minor version."""
    return label.split(".")[:2] == other.split(".")[:2]


@lru_cache(maxsize=64)
def _describe(executable: str, changed: int) -> Interpreter:
    kind, version, build, folders = _ask(executable, _DESCRIBE)
    if kind not in _KINDS or tuple(map(int, version.split(".")[:2])) < _OLDEST:
        raise InputError(f"{executable} is {kind} {version}. A game needs CPython or PyPy, 3.9 or later.")
    return Interpreter(executable, kind, version, build, tuple(folders))


@lru_cache(maxsize=512)
def _package_home(executable: str, package: str, changes: tuple[int, ...]) -> Path | None:
    place = _ask(executable, _FIND_PACKAGE, package)
    return Path(place) if place else None


def _ask(executable: str, script: str, *arguments: str) -> Any:
    """Run a script, and return the JSON that it prints last."""
    command, said = [executable, "-c", _START + script, *arguments], ""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_ANSWER_SECONDS)
        said = done.stderr.decode(errors="replace").strip()[-300:]
        return json.loads(done.stdout.splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired) as error:
        said = getattr(error, "strerror", "") or "no answer"
    except (ValueError, IndexError):
        pass
    reason = f" ({said})" if said else ""
    raise InputError(f"{executable} does not answer as Python does{reason}. Name a Python interpreter.")
