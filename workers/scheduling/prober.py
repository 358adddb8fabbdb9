"""Plays a few stored trials again, to find what no key can show: a change unseen, or dice of a game's own."""

import json
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from steelyard.core import wording
from steelyard.core.columns import Columns, first_difference, first_unlike, length, row_at
from steelyard.core.errors import SteelyardError
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.format.manifest import Part, SweepRecord, Witness
from steelyard.results.runs.run import Run
from steelyard.workers.engines.choose import Engines
from steelyard.workers.jobs.describe import Describe
from steelyard.workers.jobs.probe import Probe, ProbeResult, Window
from steelyard.workers.jobs.sample import FailedTrial
from steelyard.workers.scheduling.probe_choice import choose_windows
from steelyard.workers.scheduling.scheduler import OnTouched

PROBE_SECONDS = 0.2  # The probes of one run share this much play, and half as much reading.
_LONGEST_VALUE = 60

Row = dict[str, Any]


class CannotProbe(SteelyardError):
    """The game cannot be loaded or started on this machine, which says nothing about its trials."""


class Difference(NamedTuple):
    """A stored trial that ends otherwise when it is played again. A failure has no metrics."""

    cell: int
    trial: int
    stored: Row
    now: Row
    failure: FailedTrial | None = None
    played: Sequence[tuple[Window, Columns]] = ()  # all that the probe played

    @property
    def hung(self) -> bool:
        return bool(self.failure and self.failure.hung)

    @property
    def change(self) -> str:
        if self.failure:
            return f"it ended well and then failed ({self.failure.message.splitlines()[0].rstrip('.')})"
        return describe_change(self.stored, self.now)

    def text(self, run: Run) -> str:
        """Name the trial, and say how it changed."""
        name = wording.labelled(run.labels(self.cell)) or run.manifest.sweep_of(self.cell).name
        return f"in trial {self.trial} of cell {self.cell} ({name}), {self.change}"

    def to_witness(self, run: Run, result: Row) -> Witness:
        key, params = (run.cells[name][self.cell].as_py() for name in ("key", "params"))
        model = run.manifest.sweep_of(self.cell).model
        return Witness(model.key, key, params, run.manifest.seed, self.trial, json.dumps(result))


@dataclass(frozen=True)
class Prober:
    """Runs probes on this machine, on one snapshot. With `apart`, in a process that plays nothing else."""

    engines: Engines
    snapshot: Snapshot
    on_touched: OnTouched | None = None
    apart: bool = False

    def elsewhere(self) -> "Prober":
        """Return a prober that uses another process than this one does, or any shard."""
        return replace(self, apart=True, on_touched=None)

    def get_ready(self, sweep: SweepRecord) -> None:
        """Load a Python game in the process apart, without waiting for it."""
        if not sweep.model.command:
            self.engines.apart.submit(Describe(sweep.model), self.snapshot)

    def compare(
        self, run: Run, sweep: SweepRecord, cells: Set[int], parts: Sequence[Part], seconds: float
    ) -> Difference | None:
        """Play some of the trials that `parts` hold for `cells`, and return the first that differs."""
        stored = choose_windows(run, parts, cells, sweep.trials, seconds / 2)
        params = run.cells["params"]
        windows = [Window(params[each.cell].as_py(), each.start, length(each.columns)) for each in stored]
        result = self._play(sweep, run.manifest.seed, windows, seconds) if windows else ProbeResult()
        played = [(each._replace(size=length(now)), now) for each, now in zip(windows, result.played)]
        for (cell, start, then), now in zip(stored, result.played):
            if unlike := first_unlike(then, now):
                row = unlike[0]
                return Difference(cell, start + row, row_at(then, row), row_at(now, row), played=played)
        if result.failure:
            cell, start, then = stored[result.failed_window]
            row = result.failure.trial - start
            return Difference(cell, start + row, row_at(then, row), {}, result.failure)
        return None

    def second_opinion(self, sweep: SweepRecord, seed: int, difference: Difference) -> str:
        """Tell a game that has changed from one that does not repeat, for which it returns the evidence.

        The probe that found the difference is played once more, backwards and in another process.
        """
        played = difference.played[::-1]
        result = self.elsewhere()._play(sweep, seed, [window for window, _ in played])
        for (_, first), second in zip(played, result.played):
            if unlike := first_unlike(first, second):
                return describe_change(row_at(first, unlike[0]), row_at(second, unlike[0]))
        return ""

    def replay(self, sweep: SweepRecord, witness: Witness) -> Witness:
        """Return the witness with the result that it has now."""
        result = self._play(sweep, witness.seed, [Window(witness.params, witness.trial, 1)])
        return replace(witness, result=json.dumps(row_at(result.played[0], 0) if result.played else {}))

    def changed_witness(self, run: Run, sweep: SweepRecord) -> str:
        """Return how one of the run's own witnesses ends otherwise now, or an empty text if none does."""
        for witness in run.manifest.witnesses:
            if witness.model == sweep.model.key:
                now = json.loads(self.replay(sweep, witness).result)
                if change := describe_change(result_in(run, witness) or {}, now):
                    return change
        return ""

    def _play(
        self, sweep: SweepRecord, seed: int, windows: Sequence[Window], seconds: float | None = None
    ) -> ProbeResult:
        # An outside engine is a process of its own, so starting it anew sets it apart, and is quicker.
        restart = self.apart and bool(sweep.model.command)
        engine = self.engines.apart if self.apart and not restart else self.engines.local
        job = Probe(sweep, seed, windows, seconds, restart)
        reply = engine.submit(job, self.snapshot).result()  # It waits its turn behind `get_ready`.
        if reply.crash and not reply.crash.hung:  # The process may have been killed from outside.
            reply = engine.submit(job, self.snapshot).result()
        if reply.touched and self.on_touched:
            self.on_touched(sweep.model, reply.touched)
        if reply.value is not None:
            return reply.value
        if reply.crash and reply.crash.trial >= 0:
            place, trial, message, hung = reply.crash
            return ProbeResult([], FailedTrial(trial, message, hung), place)
        raise CannotProbe(reply.crash.message if reply.crash else str(reply.error))


def describe_change(one: Row, other: Row) -> str:
    """Say how two results of one trial differ, or return an empty text if they do not."""
    name = first_difference(one, other)
    if name is None:
        return ""
    if not one or not other:
        return "it failed once and ended well once"
    return f"{name} was {one.get(name)!r:.{_LONGEST_VALUE}} and then {other.get(name)!r:.{_LONGEST_VALUE}}"


def result_in(run: Run, witness: Witness) -> Row | None:
    """Return how a witness ended in a run, or None if the run cannot tell."""
    keys = run.cells["key"].to_pylist()
    if witness.key in keys and (stored := run.stored_trial(keys.index(witness.key), witness.trial)):
        return stored
    for recorded in run.manifest.witnesses:
        if (recorded.key, recorded.trial) == (witness.key, witness.trial):
            return json.loads(recorded.result)
    return None
