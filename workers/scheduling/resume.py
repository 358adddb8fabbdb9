"""What must hold for a run to go on later as the same experiment."""

from collections.abc import Callable
from pathlib import Path

from steelyard.core.errors import InputError, SteelyardError
from steelyard.experiments.planning.model_files import outside_digest, versions
from steelyard.experiments.sources.source import DiskSource
from steelyard.results.format.manifest import OUTSIDE_FILE, VARIABLE, ModelRecord
from steelyard.results.runs.run import Run
from steelyard.workers.progress import Progress

_ANEW = "Run its spec anew, and the snapshot will have it."


def check_resumable(run: Run, progress: Progress) -> None:
    then, now = run.manifest.versions, versions()
    if then["generator"] != now["generator"]:
        raise InputError(f"Run {run.id} was played with another random generator. Run its spec anew.")
    if run.manifest.lacks and _project_may_have(run, run.manifest.lacks):
        raise InputError(f"Run {run.id}: its snapshot lacks {run.manifest.lacks[0]}. {_ANEW}")
    run.manifest.lacks = []
    for sweep in run.manifest.sweeps:
        for name, digest in sweep.model.outside.items():
            if name.startswith((VARIABLE, OUTSIDE_FILE)) and outside_digest(name) != digest:
                what = name.partition(">")[2]
                raise InputError(
                    f"Run {run.id}: {sweep.model.name} reads {what}, which has changed or differs on this "
                    "machine. Run its spec anew."
                )
    if changed := [name for name in now if name != "steelyard" and now[name] != then.get(name)]:
        run.manifest.reusable = False
        progress.notice(
            f"Run {run.id} began with another version of {', '.join(changed)}; no later run will reuse it."
        )


def unforeseen(
    run: Run, progress: Progress, at_home: bool = True
) -> Callable[[ModelRecord, list[str]], None]:
    """A resumed or detached run has only its snapshot, so it cannot fetch a file that a game asks for late.

    It goes on only if the project has no such file either, which only the machine `at_home` can tell.
    """

    def note(model: ModelRecord, names: list[str]) -> None:
        for sweep in run.manifest.sweeps:
            if sweep.model.code == model.code:
                sweep.model.touched = sorted({*sweep.model.touched, *names})
        run.manifest.reusable = False
        files = [name for name in names if not name.startswith("<")]
        if files and (not at_home or _project_may_have(run, files)):
            run.manifest.lacks = files
            raise SteelyardError(f"{model.name} looked for {files[0]}, which the snapshot lacks. {_ANEW}")
        what = names[0].rpartition(">")[2] or "another program"
        progress.notice(f"{model.name} looked for {what}, which is new, so no later run will reuse this one.")

    return note


def _project_may_have(run: Run, names: list[str]) -> bool:
    project = DiskSource(Path(run.manifest.project))
    return not project.root.is_dir() or any(project.path(name.removesuffix("*")).exists() for name in names)
