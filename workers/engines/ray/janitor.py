"""A process that clears away a private Ray if its driver is killed. Ray's agents would outlive it.

Its argument is the driver's process id. The first line of its input names Ray's folder, the second says that
Ray has started, and the end of its input that the driver has gone.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from steelyard.core.processes import descendants, descendants_mentioning, kill_all


@contextlib.contextmanager
def janitor_for(folder: Path) -> Iterator[Callable[[], None]]:
    """Keep a janitor within a `with` block. Give the function to call once Ray has started."""
    # With no name of the folder among its arguments, it does not pass for one of Ray's own processes.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as janitor:

        def tell(line: bytes = b"started") -> None:
            assert janitor.stdin
            with contextlib.suppress(OSError):
                janitor.stdin.write(line + b"\n")

        try:
            tell(os.fsencode(folder))
            yield tell
        finally:
            janitor.kill()


def main() -> None:
    driver, folder = int(sys.argv[1]), os.fsdecode(sys.stdin.buffer.readline().rstrip(b"\n"))
    starting = threading.Thread(target=sys.stdin.buffer.readline)
    starting.start()
    found: set[psutil.Process] = set()  # They can be told from all others only while the driver lives.
    while folder and starting.is_alive():
        starting.join(0.2)
        found.update(descendants_mentioning(folder, driver))
    sys.stdin.buffer.read()
    everyone = [
        *found,
        *(each for process in found if process.is_running() for each in descendants(process.pid)),
    ]
    kill_all(everyone)
    psutil.wait_procs(everyone, timeout=2)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
