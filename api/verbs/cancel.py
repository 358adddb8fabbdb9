"""Stop a run that is being played, wherever its driver is."""

import time

from steelyard.core.errors import InputError
from steelyard.results.runs.run import Run
from steelyard.results.storage.lease import holders
from steelyard.results.store import open_store
from steelyard.verbs.run import StoreLike


def cancel(run: str | Run, *, store: StoreLike = None, wait_seconds: float = 90.0) -> Run:
    """Ask the driver to stop, and return the run as it then stands. What was finished is kept.

    The request is a file in the run's folder, so it needs no address. The run is still `running` only if
    its driver has not let go within `wait_seconds`.
    """
    if isinstance(run, str):
        run = open_store(store).run(run)
    if not holders(run.folder):
        raise InputError(f"Run {run.id} is {Run(run.folder).status}, so there is nothing to cancel.")
    run.folder.write("cancel", b"")
    deadline = time.monotonic() + wait_seconds
    while time.monotonic() < deadline and holders(run.folder):
        time.sleep(0.2)
    return Run(run.folder)
