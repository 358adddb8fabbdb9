"""Sets environment variables for a while, and knows those that only describe a machine or a terminal."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping

_MACHINE_VARIABLE = re.compile(
    r"""
    _.* | PATH | PATHEXT | PWD | OLDPWD | HOME | HOMEDRIVE | HOMEPATH | HOSTNAME | COMPUTERNAME | MAIL
    | USER | USERNAME | USERPROFILE | LOGNAME | LNAME | SHELL | SHLVL | COMSPEC | OS | OSTYPE | WINDIR
    | SYSTEMROOT | SYSTEMDRIVE | APPDATA | LOCALAPPDATA | PROGRAMDATA | PROGRAMFILES | TMP | TEMP | TMPDIR
    | TZ | LANG | LANGUAGE | TERM | COLORTERM | COLUMNS | LINES | DISPLAY | EDITOR | PAGER | CI
    | (NO|FORCE)_COLOR | CLICOLOR.* | .*_PROXY | .*_CA_BUNDLE | .*_NUM_THREADS | VIRTUAL_ENV.* | PYTHON.*
    | (LC|XDG|SSH|SSL|TERM|TTY|LD|DYLD|CONDA|CUDA|OMP|KMP|MKL|RAY|PYTEST|GITHUB|JPY|JUPYTER|STEELYARD)_.*
    """,
    re.VERBOSE | re.IGNORECASE,
)


def describes_machine(name: str) -> bool:
    """Return whether a variable is one of those that differ between machines and terminals as a rule."""
    return bool(_MACHINE_VARIABLE.fullmatch(name))


def values_of(names: Iterable[str]) -> dict[str, str | None]:
    """Return the value of each variable, or None where it is not set."""
    return {name: os.environ.get(name) for name in names}


@contextlib.contextmanager
def environment(values: Mapping[str, str | None]) -> Iterator[None]:
    """Set environment variables within a `with` block. A value of None unsets its variable."""
    before = values_of(values)
    _set(values)
    try:
        yield
    finally:
        _set(before)


def _set(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
