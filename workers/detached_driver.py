"""The driver of a detached run, which runs on the head node. `detach.py` starts it."""

import base64
import contextlib
import json
import os
import signal
import sys
from typing import Any

from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.processes import machine
from steelyard.core.variables import environment
from steelyard.results.runs.run import Run
from steelyard.results.storage.folder import Folder
from steelyard.results.store import Store
from steelyard.workers.engines.ray.detach import REFUSAL, sent_variables
from steelyard.workers.engines.ray.task import mismatch
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner
from steelyard.workers.scheduling.resume import inherit_run


class _JobProgress(Progress):
    """Keeps notices with the run, since nobody reads the job's own output."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run

    def notice(self, text: str, where: str = "") -> None:
        super().notice(text, where)
        if text not in self._run.manifest.job_notices:
            self._run.manifest.job_notices.append(text)


def drive(order: dict[str, Any]) -> None:
    if difference := mismatch(order["fingerprint"]):
        raise InputError(difference)
    store = _open(order["store"], f"runs/{order['run']}/leases/{order['lease']}.json")
    run, address = store.run(order["run"]), os.environ.get("RAY_ADDRESS") or "auto"
    with (
        environment(sent_variables(order, run)),
        Runner(store, workers=order["workers"], address=address, progress=_JobProgress(run)) as runner,
    ):
        run = inherit_run(runner.context, run, order["lease"], at_home=order["machine"] == machine())
    print(f"Run {run.id} is {run.status}.")
    sys.exit(0 if run.status == "complete" else SteelyardError.exit_code)


def _open(fields: dict[str, Any], lease: str) -> Store:
    """Open the store. It is the submitter's own only if the submitter's lease shows in it."""
    folder, reason = Folder.from_json(fields), "it does not have the run's folder"
    cure = "Use --store s3://bucket/folder, or a folder that the head has under the same path."
    if folder.remote:
        cure = "Start Ray there with credentials for the bucket: none are sent."
    try:
        if folder.impatient().exists(lease):
            return Store(folder)
    except OSError as error:
        reason = error.strerror or str(error)
    raise InputError(f"The cluster's head cannot reach the store {folder.location}: {reason}. {cure}")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # `ray job stop` then keeps what is finished
    with contextlib.suppress(KeyboardInterrupt):
        try:
            drive(json.loads(base64.urlsafe_b64decode(sys.argv[1])))
        except (InputError, OSError) as error:
            print(REFUSAL + " ".join(str(error).split()))
            sys.exit(InputError.exit_code)
        except SteelyardError as error:
            print(error)
    sys.exit(SteelyardError.exit_code)


if __name__ == "__main__":
    main()
