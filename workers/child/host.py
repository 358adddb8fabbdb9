"""Starts a game's own Python beside a child, and lets the child use its models as it would its own."""

import contextlib
import faulthandler
import mmap
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from steelyard.core.files import cache_folder
from steelyard.experiments.sources.interpreter import Interpreter
from steelyard.sims.clock import IDLE_CLOCK, TRIAL
from steelyard.sims.params import ModelInfo
from steelyard.sims.python.model import Games, Trials
from steelyard.workers.child.importer import Location, Place
from steelyard.workers.child.stand_ins import PROTOCOL

_SCRIPT = Path(__file__).with_name("guest.py")
_LOOK_SECONDS = 0.05
Cell = tuple[Sequence[str], Sequence[Any]]  # its names and its values


class Guest:
    """The process of a game's own Python. It shares this child's fate, so the watchdog need not know of it.

    The child shows the guest's trial on its own clock, and ends in the same way if the guest does.
    """

    def __init__(self, python: Interpreter, place: Place) -> None:
        self.name = python.label
        self.touched: set[str] = set()
        self._models: dict[tuple[str, str], GuestModel] = {}
        self._values: Sequence[Any] | None = None  # The guest holds the cell that has these.
        descriptor, self._clock_file = tempfile.mkstemp(prefix="steelyard-clock-")
        with open(descriptor, "r+b") as file:
            file.write(IDLE_CLOCK)
            file.flush()
            self._clock = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        self._process = subprocess.Popen(
            [python.executable, _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"STEELYARD_CACHE": str(cache_folder())},
        )
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        self._send((str(_SCRIPT.parents[2]), self._clock_file, sys.stdlib_module_names))
        self._send(place)

    def load(self, location: Location) -> "GuestModel":
        key = location.module, location.function
        if key not in self._models:
            self._models[key] = GuestModel(self, location)
        return self._models[key]

    def ask(
        self, location: Location, question: str, cell: Cell | None = None, *arguments: Any, clock: Any = None
    ) -> Any:
        """Return the guest's answer, or raise its error. A cell is sent only when it is a new one."""
        is_new = cell is not None and cell[1] is not self._values
        self._values = cell[1] if cell else self._values
        self._send((location, cell if is_new else None, question, arguments))
        reply = None
        while reply is None:
            with contextlib.suppress(queue.Empty):
                reply = self._replies.get(timeout=_LOOK_SECONDS)
            # A process that the game has started may hold the pipe open after the guest has gone.
            if reply is None and self._process.poll() is not None:
                reply = b""
            if clock is not None:
                clock[TRIAL] = self._clock[TRIAL]
        if not reply:
            self._end_likewise()
        value, error, self.touched = pickle.loads(reply)
        if error:
            raise error
        return value

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # It has died, which the reply will show.
            self._process.stdin.write(pickle.dumps(message, PROTOCOL))
            self._process.stdin.flush()

    def _listen(self) -> None:
        pipe = self._process.stdout
        assert pipe
        while size := int.from_bytes(pipe.read(8)):
            if len(reply := pipe.read(size)) == size:
                self._replies.put(reply)
        self._replies.put(b"")

    def _end_likewise(self) -> NoReturn:
        code = self._process.wait()
        with contextlib.suppress(OSError):
            os.unlink(self._clock_file)
        if code < 0:
            faulthandler.disable()  # The guest has printed the traceback that matters.
            with contextlib.suppress(OSError):
                signal.signal(-code, signal.SIG_DFL)
            os.kill(os.getpid(), -code)
        os._exit(code if code < 2**31 else code - 2**32)  # Windows gives the codes of faults without a sign.


class GuestModel:
    """Stands for a `PythonModel` in the guest."""

    def __init__(self, guest: Guest, location: Location) -> None:
        self._guest, self._location = guest, location
        self.info: ModelInfo = replace(guest.ask(location, "info"), reason=f"it plays in {guest.name}")
        self.copies_prepared = False

    def refusal(self, names: Sequence[str], values: Sequence[Any]) -> str | None:
        reason: str | None = self._guest.ask(self._location, "refusal", (names, values))
        return reason

    def play(self, trials: Trials, clock: Any) -> Games:
        return self._games("play", trials, clock)

    def replay(self, trials: Trials, clock: Any, narrated: bool) -> Games:
        return self._games("replay", trials, clock, narrated)

    def detect_prepared_change(self) -> bool:
        """Return what the guest found after its last trials."""
        return self.copies_prepared

    def _games(self, question: str, trials: Trials, clock: Any, *more: Any) -> Games:
        cell = trials.names, trials.values
        games: Games
        games, self.copies_prepared = self._guest.ask(
            self._location, question, cell, *trials[2:], *more, clock=clock
        )
        return games
