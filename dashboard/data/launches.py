"""Starts `steelyard run` or `resume` as a process of its own, which outlives whoever asked for it."""

import contextlib
import json
import os
import re
import secrets
import subprocess
import sys
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from steelyard.core.errors import InputError
from steelyard.core.files import cache_folder
from steelyard.core.processes import is_alive, start_time
from steelyard.experiments.catalog import open_project, shipped_specs
from steelyard.results.store import Store

_SEARCHED_DEPTH, _SEARCHED_FOLDERS = 4, 5000
_SKIPPED = {"node_modules", "venv", "build", "site-packages", "Library", "__pycache__"}
_SWEEP = re.compile(rb"(?m)^\s*(\[\[?\s*sweep\b|sweep\s*=)")
_PROGRESS = re.compile(r": [\d,]+ of [\d,]+ games")
_MOST_NOTICES = 5
_tokens: dict[tuple[str, ...], str] = {}  # This holds the last launch of each command, for all visitors.
_launching = threading.Lock()


class Launch(NamedTuple):
    """The state of a process that `launch` started."""

    alive: bool
    run: str  # This is the run's id once the process has ended with a result, and empty until then.
    messages: list[str]  # These are its progress lines, notices and errors.

    @property
    def news(self) -> list[str]:
        """Its last notices, and of its progress lines only the last, so that they push no notice away."""
        progress = [line for line in self.messages if _PROGRESS.search(line)]
        notices = dict.fromkeys(line for line in self.messages if not _PROGRESS.search(line))
        return [*list(notices)[-_MOST_NOTICES:], *progress[-1:]]


def specs_at(folder: Path) -> tuple[list[str], list[str]]:
    """Return the specs in and below the folder, as relative paths, and the names of the shipped ones."""
    own = []
    for _, (place, below, names) in zip(range(_SEARCHED_FOLDERS), os.walk(folder)):
        here = Path(place).relative_to(folder)
        deep = len(here.parts) >= _SEARCHED_DEPTH
        below[:] = sorted(n for n in below if not (deep or n.startswith(".") or n in _SKIPPED))
        for name in (name for name in sorted(names) if name.endswith(".toml")):
            with contextlib.suppress(OSError):
                if _SWEEP.search(Path(place, name).read_bytes().removeprefix(b"\xef\xbb\xbf")):
                    own.append((here / name).as_posix())
    return own, shipped_specs(open_project(folder))


def launch(command: str, target: str, flags: Sequence[str], store: Store) -> str:
    """Start the command, and return a token for `follow`. Each flag is one argument: --name=value.

    It is safe to repeat: while the same command is still going, that one's token is returned.
    """
    with _launching:
        if not (token := going(command, target, flags, store)):
            token = _tokens[_key(command, target, flags, store)] = _start(command, target, flags, store)
    return token


def going(command: str, target: str, flags: Sequence[str], store: Store) -> str:
    """Return the token of this command if it was launched from here and is still going, or else nothing."""
    token = _tokens.get(_key(command, target, flags, store), "")
    with contextlib.suppress(InputError):  # It was never launched, or the cache has been emptied since.
        return token if follow(token).alive else ""
    return ""


def _key(command: str, target: str, flags: Sequence[str], store: Store) -> tuple[str, ...]:
    """Return what is equal for two launches that would do the same. A run has one resume at a time."""
    return store.folder.location, command, target, *(flags if command == "run" else ())


def _start(command: str, target: str, flags: Sequence[str], store: Store) -> str:
    token = secrets.token_hex(6)
    folder = cache_folder() / "launches" / token
    folder.mkdir(parents=True)
    arguments = [command, *flags, f"--store={store.folder.location}", "--format=json", "--", target]
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        detached = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    with open(folder / "out", "wb") as out, open(folder / "err", "wb") as err:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "steelyard", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            **detached,
        )
    born = start_time(process.pid)
    (folder / "process").write_text(json.dumps([process.pid, born]), encoding="utf-8")
    threading.Thread(target=process.wait, daemon=True).start()
    return token


def follow(token: str) -> Launch:
    folder = cache_folder() / "launches" / token
    if not (re.fullmatch("[0-9a-f]{12}", token) and (folder / "process").is_file()):
        raise InputError("That launch is not known on this machine. Its run, if it made one, is under Runs.")
    pid, born = json.loads((folder / "process").read_bytes())
    alive = is_alive(pid, born)
    messages = (folder / "err").read_text(encoding="utf-8", errors="replace").splitlines()
    return Launch(alive, "" if alive else _run_id(folder / "out"), messages)


@lru_cache(maxsize=32)  # The page asks every second, and a large run has a large result.
def _run_id(result: Path) -> str:
    """Return the run's id from the JSON of a process that has ended, or nothing if it wrote no result."""
    try:
        return json.loads(result.read_bytes())["run"]
    except ValueError:
        return ""
