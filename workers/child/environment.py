"""Makes ready what a game needs besides its files, such as the build of an outside engine."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from steelyard.core.errors import InputError
from steelyard.sims.backends.external_process import TAIL_CHARACTERS, start_program


def build_engine(build: Sequence[str], folder: Path, marker: Path) -> None:
    """Run `build` in `folder`, once among all the processes that share `marker`. A failure leaves none."""
    from filelock import FileLock

    if not build or marker.exists():
        return
    marker.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{marker}.lock"):
        if marker.exists():
            return
        # A file, not a pipe: build tools leave servers running, which would hold a pipe open.
        log = Path(f"{marker}.log")
        with log.open("wb") as output:
            child = start_program(
                build, folder, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
            )
            code = child.wait()
        text = log.read_text(encoding="utf-8", errors="replace")
        if code:
            tail = text[-TAIL_CHARACTERS:].rstrip() or "It printed nothing."
            raise InputError(f"the build `{' '.join(build)}` failed with exit code {code}:\n{tail}")
        sys.stderr.write(text)
        marker.touch()
