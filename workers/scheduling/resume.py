"""Goes on with a stored run, from its own snapshot, provided that it is still the same experiment."""

import contextlib
from functools import partial
from pathlib import Path

import numpy as np

from steelyard.core.errors import InputError, SteelyardError, at
from steelyard.experiments.sources.dependencies import (
    PACKAGE,
    Dependencies,
    Dependency,
    project_files,
    versions,
)
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.experiments.sources.source import DiskSource
from steelyard.results.format.arrow import to_numpy
from steelyard.results.format.manifest import ModelRecord
from steelyard.results.runs.derived import forget_caches
from steelyard.results.runs.recorder import Recorder
from steelyard.results.runs.run import Run, UnreadableRun
from steelyard.results.storage.lease import Lease
from steelyard.workers.engines.machine_fit import differences_here
from steelyard.workers.engines.ray.detach import follow
from steelyard.workers.progress import Progress
from steelyard.workers.scheduling.attempt import play_here, play_on_cluster
from steelyard.workers.scheduling.context import RunContext
from steelyard.workers.scheduling.recheck import OUTSIDE_CHANGE, recheck

_ANEW = "Run its spec anew, and the snapshot will have it."
_RESTORE = "Put it back as it was, or run the spec anew."


def resume_run(context: RunContext, run: Run, *, detach: bool) -> Run:
    """Play what a run lacks. With `detach`, return as soon as the cluster has taken it over."""
    jobs_api = context.engines.jobs_api_for(detach=detach)
    with Lease(run.folder) as lease:
        recorder = _reopen(Run(run.folder), context.progress, at_home=True)
        run.folder.remove("cancel")
        if not jobs_api:
            _refuse_to_mix(context, recorder)
            return _go_on(context, recorder, lease, at_home=True)
        try:
            play_on_cluster(context, recorder, lease, jobs_api)
        except InputError:
            if not lease.has_heir():
                recorder.undo_handed_over()
            raise
    return Run(run.folder) if detach else follow(recorder.run, context.progress)


def inherit_run(context: RunContext, run: Run, lease: str, *, at_home: bool) -> Run:
    """Take a run over from the holder of `lease`, but only once nothing stands in the way of playing it.

    `at_home` says whether this is the machine on which the run was started.
    """
    recorder = _reopen(run, context.progress, at_home=at_home)
    _refuse_to_mix(context, recorder)
    context.engines.pick(0)
    with Lease(run.folder, heir_of=lease) as own:
        return _go_on(context, recorder, own, at_home=at_home)


def _reopen(run: Run, progress: Progress, *, at_home: bool) -> Recorder:
    """Return a recorder for the run, which has written nothing yet. Raises InputError if it cannot go on."""
    then, now = run.manifest.versions, versions()
    if then["generator"] != now["generator"]:
        raise InputError(f"Run {run.id} was played with another random generator. Run its spec anew.")
    if run.manifest.lacks and _project_may_have(run, run.manifest.lacks):
        raise InputError(f"Run {run.id}: its snapshot lacks {run.manifest.lacks[0]}. {_ANEW}")
    for sweep in run.manifest.sweeps:
        with at(f"Run {run.id}"):
            different = differences_here(
                sweep.model, lambda: Snapshot.of_run(run).as_source(Path.cwd()), at_home=at_home
            )
        if different:
            first = different[0]
            version = Dependencies.recorded(sweep.model).digests[first] if first.tag == PACKAGE else ""
            began = f" The run began with version {version}." if version else ""
            raise InputError(
                f"Run {run.id}: {sweep.model.name} reads {first.shown}, which has changed or differs "
                f"on this machine.{began} {_RESTORE}"
            )
    recorder = Recorder(run)
    recorder.note_lacking([])
    if changed := [name for name in now if name != "steelyard" and now[name] != then.get(name)]:
        recorder.forbid_reuse()
        moves = "; ".join(f"{name} {then.get(name)}, and here {now[name]}" for name in changed)
        progress.notice(f"Run {run.id} began with another version of {moves}. No later run will reuse it.")
        for name in changed:  # The manifest names each version that has played any of its trials.
            earlier = then[name].split(", ") if run.manifest.parts and name in then else []
            then[name] = ", ".join(dict.fromkeys([*earlier, now[name]]))
    return recorder


def _refuse_to_mix(context: RunContext, recorder: Recorder) -> None:
    """Raise InputError if the run's trials end otherwise now. A game that never repeats is only marked."""
    for model, evidence, repeats in recheck(context.engines, recorder.run):
        if repeats:
            raise InputError(
                f"Run {recorder.run.id} would mix two versions of {model.name}: {evidence}. "
                f"{OUTSIDE_CHANGE} {_RESTORE}"
            )
        recorder.note_unrepeatable(model.key, evidence)


def _go_on(context: RunContext, recorder: Recorder, lease: Lease, *, at_home: bool) -> Run:
    snapshot = Snapshot.of_run(recorder.run)
    figures = _figures(recorder.run) if recorder.manifest.pruned else None
    if lost := recorder.recover():
        names = ", ".join(part.name for part in lost[:10])
        context.progress.notice(f"Damaged or missing, and played again: {names}")
    recorder.save("running")
    on_touched = partial(_note_late_read, recorder, context.progress, at_home)
    run = play_here(context, recorder, lease, snapshot, context.store.runs_to_consult(), on_touched)
    if figures is not None and run.status == "complete" and not _are_alike(figures, _figures(run)):
        forget_caches(run)
        reason = f"Run {run.id} has other figures than before it was pruned. {OUTSIDE_CHANGE}"
        context.progress.notice(reason)
    return run


def _figures(run: Run) -> np.ndarray | None:
    """Return the counts and means of a run that was complete, to hold its trials to once they are back."""
    with contextlib.suppress(UnreadableRun):
        if run.manifest.status == "complete":
            return np.stack([to_numpy(run.measures[name]) for name in ("n", "mean")])
    return None


def _are_alike(before: np.ndarray, after: np.ndarray | None) -> bool:
    if after is None or before.shape != after.shape:
        return False
    return np.allclose(before, after, rtol=1e-9, atol=1e-12, equal_nan=True)


def _note_late_read(
    recorder: Recorder, progress: Progress, at_home: bool, model: ModelRecord, names: list[str]
) -> None:
    """Deal with a game that looks for something new, when the snapshot can no longer grow.

    The run goes on only if the project has no such file either, which only the machine `at_home` can tell.
    """
    recorder.note_touched(model, names)
    files = project_files(names)
    if files and (not at_home or _project_may_have(recorder.run, files)):
        recorder.note_lacking(files)
        raise SteelyardError(f"{model.name} looked for {files[0]}, which the snapshot lacks. {_ANEW}")
    dependency = Dependency.parse(names[0])
    what = dependency.shown if dependency else names[0]
    progress.notice(f"{model.name} looked for {what}, which is new, so no later run will reuse this one.")


def _project_may_have(run: Run, names: list[str]) -> bool:
    project = DiskSource(Path(run.manifest.project))
    return not project.root.is_dir() or any(project.path(name.removesuffix("*")).exists() for name in names)
