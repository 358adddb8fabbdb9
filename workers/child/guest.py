"""The process in which a game plays when it has a Python of its own. `host.py` starts it, and asks it things.

It is run as a script, by an interpreter that may know nothing of Steelyard. So it first makes Steelyard's
folders importable, without any of the packages that are installed beside them.
"""

from __future__ import annotations

import contextlib
import faulthandler
import mmap
import os
import pickle
import sys
import traceback
from types import ModuleType
from typing import IO, Any


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(os.path.realpath(__file__))]
    folder, clock_file, standard_modules = pickle.load(requests)
    package = sys.modules["steelyard"] = ModuleType("steelyard")
    package.__path__ = [folder]
    vars(sys).setdefault("stdlib_module_names", standard_modules)  # Python 3.9 has no such list.
    with open(clock_file, "r+b") as file:
        clock = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    with contextlib.suppress(OSError):
        os.unlink(clock_file)  # On Windows the host does it later.
    with contextlib.suppress(EOFError):
        _serve(requests, replies, clock)
    os._exit(0)  # The host has gone, and a game's threads must not keep this process alive.


def _serve(requests: IO[bytes], replies: IO[bytes], clock: memoryview) -> None:
    from steelyard.core.errors import SteelyardError
    from steelyard.sims.python.compatibility import when_imported
    from steelyard.sims.python.generators import seed_late
    from steelyard.sims.python.model import PythonModel, Trials
    from steelyard.workers.child.importer import GameImporter
    from steelyard.workers.child.stand_ins import to_bytes

    when_imported("numpy.random", seed_late)
    importer = GameImporter(pickle.load(requests), PythonModel)
    cell: Any = None

    def answer(model: PythonModel, question: str, arguments: tuple[Any, ...]) -> Any:
        if question == "info":
            return model.info
        if question == "refusal":
            return model.refusal(*cell)
        if question == "play":
            games = model.play(Trials(*cell, *arguments), clock)
        else:
            games = model.replay(Trials(*cell, *arguments[:-1]), clock, arguments[-1])
        return games, model.detect_prepared_change()

    while True:
        location, new_cell, question, arguments = pickle.load(requests)
        if new_cell is not None:
            cell = new_cell
            importer.leave_cell()
        try:
            reply = to_bytes((answer(importer.load(location), question, arguments), None, importer.touched))
        except SteelyardError as error:
            reply = to_bytes((None, error, importer.touched))
        except Exception:
            reply = pickle.dumps((None, RuntimeError(traceback.format_exc()), importer.touched))
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        replies.write(len(reply).to_bytes(8, "big") + reply)
        replies.flush()


if __name__ == "__main__":
    main()
