"""What must hold for a run to go on later as the same experiment."""

from collections.abc import Callable

from steelyard.experiments.models import outside_digest, versions
from steelyard.results.errors import InputError
from steelyard.results.manifest import OUTSIDE_FILE, VARIABLE, Model
from steelyard.results.run import Run
from steelyard.workers.progress import Progress


def check_resumable(run: Run, progress: Progress) -> None:
    then, now = run.manifest.versions, versions()
    if then["generator"] != now["generator"]:
        raise InputError(f"Run {run.id} was played with another random generator. Run its spec anew.")
    for sweep in run.manifest.sweeps:
        for name, digest in sweep.model.outside.items():
            if name.startswith((VARIABLE, OUTSIDE_FILE)) and outside_digest(name) != digest:
                what = name.partition(">")[2]
                raise InputError(
                    f"Run {run.id}: {sweep.model.name} reads {what}, which has changed. Run its spec anew."
                )
    if changed := [name for name in now if name != "steelyard" and now[name] != then.get(name)]:
        run.manifest.reusable = False
        progress.notice(
            f"Run {run.id} began with another version of {', '.join(changed)}; no later run will reuse it."
        )


def unforeseen(run: Run, progress: Progress) -> Callable[[Model, list[str]], None]:
    """A resumed run has only its snapshot, so it cannot fetch a file that a game asks for only now."""

    def note(model: Model, names: list[str]) -> None:
        for sweep in run.manifest.sweeps:
            if sweep.model.code == model.code:
                sweep.model.touched = sorted({*sweep.model.touched, *names})
        run.manifest.reusable = False
        progress.notice(
            f"{model.name} looked for {names[0]}, which the snapshot lacks. If it exists, run the spec anew."
        )

    return note
