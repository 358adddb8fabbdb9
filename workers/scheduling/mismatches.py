"""Deals with a model whose compiled games were seen to differ from its interpreted ones."""

from collections.abc import Sequence

from steelyard.results.format.manifest import Failure
from steelyard.results.runs.recorder import Recorder
from steelyard.results.runs.run import Run
from steelyard.workers.progress import Progress


class StartAgain(Exception):
    """A model's compiled trials were dropped, so the run has to work out anew which trials it wants."""


def distrust(recorder: Recorder, progress: Progress, mismatch: Failure) -> None:
    """Drop every trial of the model, and say so. The caller raises StartAgain once no shard is in flight."""
    model = recorder.manifest.sweep_of(mismatch.cell).model
    evidence = f"in trial {mismatch.trial} of cell {mismatch.cell}, {mismatch.message}"
    recorder.drop_compiled(model.key, evidence)
    progress.notice(
        f"Compiled play of {model.name} differs from Python's: {evidence}. "
        "Its trials are dropped, and all are played again interpreted."
    )


def heed_earlier_mismatches(recorder: Recorder, earlier: Sequence[Run]) -> None:
    """Keep to the interpreter for each model that another run has seen to differ when compiled."""
    sweeps = (sweep for run in earlier for sweep in run.manifest.sweeps)
    evidence = {sweep.model.key: sweep.mismatch for sweep in sweeps if sweep.mismatch}
    for sweep in recorder.manifest.sweeps:
        if sweep.model.key in evidence and not sweep.mismatch:
            recorder.drop_compiled(sweep.model.key, evidence[sweep.model.key])
