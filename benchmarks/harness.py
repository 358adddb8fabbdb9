"""What the benchmarks share. Each prints ratios of things timed side by side in one run."""

import contextlib
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

STEELYARD = [sys.executable, "-P", "-m", "steelyard"]


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int  # of the process and all its descendants together; 0 unless asked for
    stdout: str


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder that is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="steelyard-benchmark-") as folder:
        yield Path(folder)


def measure(
    command: Sequence[object], folder: Path, *, memory: bool = False, env: dict[str, str] | None = None
) -> Measured:
    """Time a whole process, from its start to its exit."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        began, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=out, stderr=err, env=os.environ | (env or {})
        )
        while memory and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in psutil.Process().children(recursive=True)))
            time.sleep(0.1)
        code = process.wait()
        seconds = time.perf_counter() - began
        out.seek(0), err.seek(0)
        if code:
            raise SystemExit(f"{command} failed:\n{err.read().decode()}")
        return Measured(seconds, peak, out.read().decode())


def steelyard(
    folder: Path, *arguments: object, memory: bool = False, env: dict[str, str] | None = None
) -> Measured:
    """Time the command, with its store in `folder`."""
    store = {"STEELYARD_STORE": str(folder / "store")}
    return measure([*STEELYARD, *arguments], folder, memory=memory, env=store | (env or {}))


def print_machine() -> None:
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")


def report(
    what: str, value: float, *, at_least: float | None = None, at_most: float | None = None, detail: str = ""
) -> None:
    """One line: a ratio, how it stands against its target, and the figures behind it."""
    verdict = ""
    if at_least is not None:
        verdict = f" (at least {at_least:g}: {'met' if value >= at_least else 'MISSED'})"
    if at_most is not None:
        verdict = f" (at most {at_most:g}: {'met' if value <= at_most else 'MISSED'})"
    print(f"{what}: {value:.2f}{verdict}" + (f"  [{detail}]" if detail else ""), flush=True)
