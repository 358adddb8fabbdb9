"""One attempt at a stored run: reuse and play until every cell has its trials, and record how it ended."""

import contextlib
import errno
import importlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from steelyard.core.errors import InputError, SteelyardError
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.runs.recorder import Recorder
from steelyard.results.runs.run import Run
from steelyard.results.storage.lease import Lease, LeaseLost
from steelyard.workers.engines.ray.detach import hand_over
from steelyard.workers.scheduling.backlog import TrialRange
from steelyard.workers.scheduling.context import RunContext
from steelyard.workers.scheduling.donors import choose_donors
from steelyard.workers.scheduling.early_stopping import first_goals, next_goals
from steelyard.workers.scheduling.mismatches import StartAgain, heed_earlier_mismatches
from steelyard.workers.scheduling.prober import Prober
from steelyard.workers.scheduling.repeat_check import RepeatCheck
from steelyard.workers.scheduling.reuse import TrialReuse
from steelyard.workers.scheduling.scheduler import OnTouched, Scheduler, Stopped

if TYPE_CHECKING:
    from steelyard.workers.engines.ray.jobs_api import JobsApi


def play_on_cluster(context: RunContext, recorder: Recorder, lease: Lease, jobs_api: "JobsApi") -> None:
    """Leave the attempt to a driver on the cluster, and return once that has taken the run over."""
    context.store_changed = True
    recorder.save_handed_over()
    context.progress.milestone("Handing the run to the cluster.")
    hand_over(jobs_api, context.store, recorder.run, lease, context.engines.workers)
    context.progress.started(recorder.run.id)


def play_here(
    context: RunContext,
    recorder: Recorder,
    lease: Lease,
    snapshot: Snapshot,
    earlier: Sequence[Run],
    on_touched: OnTouched,
) -> Run:
    """Drive the attempt from this process. Being cancelled is no error."""
    context.store_changed = True
    engines, folder = context.engines, recorder.run.folder
    recorder.note_engine("ray" if engines.choice == "ray" else "local")
    context.progress.started(recorder.run.id)
    # While the workers play, this process has time to load what it needs at the end.
    threading.Thread(target=importlib.import_module, args=("duckdb",)).start()
    prober = Prober(engines, snapshot, on_touched)
    try:
        repeat_check = RepeatCheck(context, recorder, prober)
        heed_earlier_mismatches(recorder, earlier)
        while True:
            reuse = _prepare_reuse(context, recorder, prober, repeat_check, earlier)
            scheduler = Scheduler(context, recorder, lease, snapshot, on_touched)
            with contextlib.suppress(StartAgain):
                _fill_cells(recorder, reuse, scheduler, repeat_check)
                break
        lease.confirm()
        recorder.finish()
        if not all(sweep.model.built_in for sweep in recorder.manifest.sweeps):  # Those are never probed.
            context.confirmed[recorder.run.id].update(reuse.keys())
    except BaseException as stop:
        engines.abandon()
        if isinstance(stop, LeaseLost):
            raise
        with contextlib.suppress(OSError, SteelyardError):  # On a full disk, only the lease's end will tell.
            recorder.stop(_why_stopped(stop))
        if isinstance(stop, InputError) or not isinstance(stop, OSError | SteelyardError):
            raise
        if not isinstance(stop, Stopped):
            raise SteelyardError(_stopped_message(recorder.run)) from stop
    return Run(folder)


def _prepare_reuse(
    context: RunContext, recorder: Recorder, prober: Prober, repeat_check: RepeatCheck, earlier: Sequence[Run]
) -> TrialReuse:
    """Choose the donors, and record what their probes found."""
    others = [run for run in earlier if run.id != recorder.run.id]
    keys = recorder.run.cells["key"].to_pylist()
    choice = choose_donors(context, prober, recorder.manifest, keys, others)
    recorder.note_witnesses(choice.witnesses)
    recorder.note_not_reused(choice.not_reused)
    for model, evidence in choice.unrepeatable.items():
        repeat_check.mark(model, evidence)
    return TrialReuse(recorder, choice.donors)


def _fill_cells(
    recorder: Recorder, reuse: TrialReuse, scheduler: Scheduler, repeat_check: RepeatCheck
) -> None:
    goals = first_goals(recorder)
    while goals:
        reuse.from_donors(goals)
        reuse.from_twins(goals)
        while wanted := list(_wanted(recorder, reuse.keys(), goals)):
            with repeat_check.around_play(cell for cell, _, _ in wanted):
                scheduler.play(wanted)
            reuse.from_twins(goals)
        goals = next_goals(recorder, goals)


def _wanted(recorder: Recorder, keys: Sequence[str], goals: Mapping[int, int]) -> Iterator[TrialRange]:
    """Yield the trials to play. Of equal cells only the one with the most is played, and the rest copy it."""
    chosen: dict[str, int] = {}
    for cell, goal in goals.items():
        if cell not in recorder.failures and recorder.gaps(cell, goal):
            if keys[cell] not in chosen or goal > goals[chosen[keys[cell]]]:
                chosen[keys[cell]] = cell
    return (
        (cell, start, stop) for cell in chosen.values() for start, stop in recorder.gaps(cell, goals[cell])
    )


def _why_stopped(stop: BaseException) -> str:
    if isinstance(stop, OSError) and stop.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full"
    if isinstance(stop, OSError) and stop.filename:
        return f"{stop.filename}: {stop.strerror}"
    return "it was interrupted" if isinstance(stop, KeyboardInterrupt | SystemExit) else str(stop)


def _stopped_message(run: Run) -> str:
    cure = "" if run.manifest.lacks else f" What was finished is kept. Go on with: steelyard resume {run.id}"
    return f"Run {run.id} stopped: {run.manifest.stopped.rstrip('.')}.{cure}"
