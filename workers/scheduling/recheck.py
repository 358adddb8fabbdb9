"""Probes a stored run from its own snapshot, before new trials are added to it or set against it."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.format.manifest import ModelRecord
from steelyard.results.runs.run import Run
from steelyard.workers.engines.choose import Engines
from steelyard.workers.scheduling.prober import CannotProbe, Prober

_SECONDS = 0.5  # What follows is long, so this can afford more than the probe of a donor.
OUTSIDE_CHANGE = (
    "Something outside the snapshot has changed, such as a package, a program, a file or a variable."
)


class Change(NamedTuple):
    """A model whose stored trials end otherwise now."""

    model: ModelRecord
    evidence: str
    repeats: bool = True  # If not, nothing need have changed.


def recheck(engines: Engines, run: Run) -> Iterator[Change]:
    """Yield the changes in a user's games. Those that are marked as not repeating are passed over."""
    manifest = run.manifest
    sweeps = [sweep for sweep in manifest.sweeps if not sweep.model.built_in]
    if not sweeps or not manifest.parts or manifest.pruned:
        return
    prober = Prober(engines, Snapshot.of_run(run))
    for sweep in (sweep for sweep in sweeps if not sweep.unrepeatable):
        with contextlib.suppress(CannotProbe):  # If shards cannot load the game either, they will say so.
            difference = prober.compare(run, sweep, set(sweep.cells), manifest.parts, _SECONDS / len(sweeps))
            if difference and (evidence := prober.second_opinion(sweep, manifest.seed, difference)):
                yield Change(sweep.model, evidence, repeats=False)
            elif evidence := difference.text(run) if difference else prober.changed_witness(run, sweep):
                yield Change(sweep.model, evidence)
