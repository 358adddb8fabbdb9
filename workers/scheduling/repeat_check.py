"""Finds the games that do not repeat, by playing a few of a run's trials again in another process."""

import contextlib
import json
import time
from collections.abc import Iterable, Iterator, Sequence

from steelyard.results.analysis.overview import unrepeatable_warnings
from steelyard.results.format.manifest import Failure, Part, SweepRecord
from steelyard.results.runs.recorder import Recorder
from steelyard.workers.scheduling.context import RunContext
from steelyard.workers.scheduling.mismatches import StartAgain, distrust
from steelyard.workers.scheduling.prober import PROBE_SECONDS, CannotProbe, Difference, Prober

_TIME_SHARE = 0.01  # A long run gives this share of its time to the check.
_GATED_PURPOSES = ("run", "compare")  # Other verbs make many runs, and check each model's code only once.


class RepeatCheck:
    """Checks each sweep of a user's game once, after its first trials, and marks the run if it fails."""

    def __init__(self, context: RunContext, recorder: Recorder, prober: Prober) -> None:
        self._known, self._progress = context.unrepeatable, context.progress
        self._recorder, self._manifest, self._prober = recorder, recorder.manifest, prober.elsewhere()
        self._home_prober = prober
        self._unchecked = {sweep.name: sweep for sweep in self._manifest.sweeps if not sweep.model.built_in}
        self._user_sweeps = len(self._unchecked)
        for sweep in list(self._unchecked.values()):
            remembered = sweep.model.code in self._known and self._manifest.purpose not in _GATED_PURPOSES
            if evidence := sweep.unrepeatable or (remembered and self._known[sweep.model.code]):
                self.mark(sweep.model.key, evidence)
            elif remembered:
                self._unchecked.pop(sweep.name, None)

    @contextlib.contextmanager
    def around_play(self, cells: Iterable[int]) -> Iterator[None]:
        """Check the trials that are played for these cells within the `with` block, as it ends."""
        names = {self._manifest.sweep_of(cell).name for cell in cells} if self._unchecked else set()
        sweeps = [sweep for sweep in self._unchecked.values() if sweep.name in names]
        if sweeps:
            self._prober.get_ready(sweeps[0])
        before, began = {part.name for part in self._manifest.parts}, time.monotonic()
        yield
        seconds = max(PROBE_SECONDS, (time.monotonic() - began) * _TIME_SHARE)
        parts = [part for part in self._manifest.parts if part.name not in before]
        for sweep in sweeps:
            if self._unchecked.pop(sweep.name, None):
                with contextlib.suppress(CannotProbe):  # Only the nodes of a cluster can play it.
                    self._check(sweep, parts, seconds / self._user_sweeps)

    def mark(self, model: str, evidence: str) -> None:
        """Mark the model with this key as one that does not repeat, and say so."""
        self._recorder.note_unrepeatable(model, evidence)
        for sweep in self._manifest.unrepeatable:
            self._known[sweep.model.code] = sweep.unrepeatable
            self._unchecked.pop(sweep.name, None)
        for warning in unrepeatable_warnings(self._manifest):
            self._progress.notice(warning)

    def _check(self, sweep: SweepRecord, parts: Sequence[Part], seconds: float) -> None:
        run = self._recorder.run
        difference = self._prober.compare(run, sweep, set(sweep.cells), parts, seconds)
        if difference and self._is_mismatch(sweep, difference):
            self._unchecked[sweep.name] = sweep
            mismatch = Failure(difference.cell, difference.trial, difference.change)
            distrust(self._recorder, self._progress, mismatch)
            raise StartAgain
        if difference and not difference.hung:  # A game near its time limit may pass it by chance.
            self._recorder.note_witnesses([difference.to_witness(run, difference.stored)])
            self.mark(sweep.model.key, difference.change)
        elif evidence := self._prober.changed_witness(run, sweep):
            self.mark(sweep.model.key, evidence)
        else:
            self._known[sweep.model.code] = ""

    def _is_mismatch(self, sweep: SweepRecord, difference: Difference) -> bool:
        """Return whether the interpreter gives one result in two processes, and compiled code another."""
        if not sweep.compiled or difference.failure:
            return False
        witness = difference.to_witness(self._recorder.run, difference.now)
        return json.loads(self._home_prober.replay(sweep, witness).result) == difference.now
