"""One attempt at a run: create it, then reuse and play until every cell has its trials."""

import contextlib
import errno
import json
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pyarrow as pa

from steelyard.core.errors import InputError, SteelyardError
from steelyard.experiments.planning.plan import Plan
from steelyard.results.format.arrow import texts_to_arrow, to_arrow
from steelyard.results.runs.recorder import Recorder
from steelyard.results.runs.run import Run
from steelyard.results.storage.folder import Folder
from steelyard.results.storage.lease import Lease, LeaseLost
from steelyard.workers.scheduling.early_stopping import first_goals, next_goals
from steelyard.workers.scheduling.reuse import TrialReuse
from steelyard.workers.scheduling.scheduler import Scheduler, Stopped


def create_run(folder: Folder, plan: Plan) -> Recorder:
    """Write all that `resume` needs. The run is in the store once this returns."""
    sweeps = plan.manifest.sweeps
    owners = np.repeat(np.arange(len(sweeps)), [sweep.size for sweep in sweeps])
    bands_json = cache(json.dumps)
    columns = {
        "sweep": texts_to_arrow([sweep.name for sweep in sweeps], owners),
        "model": texts_to_arrow([sweep.model.name for sweep in sweeps], owners),
        "cell": to_arrow(np.arange(len(owners), dtype=np.int32)),
        "labels": texts_to_arrow([cell.labels_json for cell in plan.cells]),
        "params": texts_to_arrow([cell.params_json for cell in plan.cells]),
        "bands": texts_to_arrow([bands_json(cell.bands) for cell in plan.cells]),
        "key": texts_to_arrow([cell.key for cell in plan.cells]),
    }
    plan.manifest.created = datetime.now(UTC).isoformat()
    run = Run(folder, plan.manifest)
    run.cells = pa.Table.from_arrays(list(columns.values()), list(columns))
    folder.write("snapshot.zip", plan.snapshot.to_zip())
    folder.write_table("cells.parquet", run.cells)
    recorder = Recorder(run)
    recorder.save("running")
    return recorder


def attempt(
    recorder: Recorder, lease: Lease, reuse: TrialReuse, scheduler: Scheduler, abandon: Callable[[], None]
) -> None:
    """Play, and record how it ended. `abandon` ends the jobs in hand. Being cancelled is no error."""
    try:
        _execute(recorder, reuse, scheduler)
        lease.confirm()
        close_run(recorder, None)
    except BaseException as stop:
        abandon()
        if isinstance(stop, LeaseLost):
            raise
        close_run(recorder, stop)
        if isinstance(stop, Stopped):
            return
        if isinstance(stop, InputError) or not isinstance(stop, OSError | SteelyardError):
            raise
        run, why = recorder.run.id, recorder.manifest.stopped.rstrip(".")
        cure = f" What was finished is kept. Go on with: steelyard resume {run}"
        raise SteelyardError(f"Run {run} stopped: {why}.{'' if recorder.manifest.lacks else cure}") from stop


def _execute(recorder: Recorder, reuse: TrialReuse, scheduler: Scheduler) -> None:
    goals = first_goals(recorder)
    while goals:
        reuse.from_donors(goals)
        while wanted := list(_wanted(recorder, reuse, goals)):
            scheduler.play(wanted)
        goals = next_goals(recorder, goals)


def _wanted(
    recorder: Recorder, reuse: TrialReuse, goals: Mapping[int, int]
) -> Iterator[tuple[int, int, int]]:
    """Of equal cells only the one with the most trials is played. The others copy from it afterwards."""
    reuse.from_twins(goals)
    chosen: dict[str, tuple[int, list[tuple[int, int]]]] = {}
    for cell, goal in goals.items():
        if cell not in recorder.failures and (gaps := recorder.gaps(cell, goal)):
            key = reuse.keys[cell]
            if key not in chosen or goal > goals[chosen[key][0]]:
                chosen[key] = cell, gaps
    return ((cell, start, stop) for cell, gaps in chosen.values() for start, stop in gaps)


def close_run(recorder: Recorder, stop: BaseException | None) -> None:
    """Record how the attempt ended. With a full disk even that may fail; the lease then tells."""
    if stop is None:
        recorder.tidy()
        recorder.save("incomplete" if recorder.failures else "complete")
        return
    recorder.manifest.stopped = why_stopped(stop)
    recorder.run.folder = recorder.run.folder.impatient()
    with contextlib.suppress(OSError, SteelyardError):
        recorder.save("incomplete")


def why_stopped(stop: BaseException) -> str:
    if isinstance(stop, OSError) and stop.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full"
    if isinstance(stop, OSError) and stop.filename:
        return f"{stop.filename}: {stop.strerror}"
    return "it was interrupted" if isinstance(stop, KeyboardInterrupt | SystemExit) else str(stop)
