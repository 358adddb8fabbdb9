"""Decides which earlier runs may give their trials. An equal key is not enough for a user's game.

A donor must pass a probe. A trial that fails one becomes a witness, which every later run of that model plays
again and records. So a stale donor cannot come back through a probe that is less lucky, while one that agrees
with every witness can.
"""

import contextlib
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from steelyard.core.errors import SteelyardError
from steelyard.results.format.manifest import SHORT_KEY, Manifest, SweepRecord, Witness
from steelyard.results.runs.run import Run
from steelyard.workers.scheduling.context import RunContext
from steelyard.workers.scheduling.prober import (
    PROBE_SECONDS,
    CannotProbe,
    Difference,
    Prober,
    describe_change,
    result_in,
)

_MOST_WITNESSES = 8  # of one model; the newest are kept


class Donor(NamedTuple):
    """An earlier run, and the keys of the models whose trials it may give."""

    run: Run
    models: set[str]

    def cell_keys(self) -> list[str]:
        """Return the key of each of its cells, or an empty text for a cell that it may not give."""
        keys: list[str] = self.run.cells["key"].to_pylist()
        for sweep in self.run.manifest.sweeps:
            if sweep.model.key not in self.models:
                keys[sweep.first : sweep.cells.stop] = [""] * sweep.size
        return keys


class Sieve:
    """Tells from a manifest alone that a run has nothing to give, which spares reading most runs' cells.

    `have` gives, for each key that lacks trials, the number of the first trial that it lacks.
    """

    def __init__(self, have: Mapping[str, int]) -> None:
        self._have = have

    @cached_property
    def _by_short_key(self) -> dict[str, int]:
        most_first = sorted(self._have.items(), key=lambda pair: -pair[1])
        return {key[:SHORT_KEY]: count for key, count in most_first}

    def passes(self, manifest: Manifest) -> bool:
        if not (self._have and manifest.short_keys):
            return bool(self._have)
        keys = manifest.short_keys.split()
        if self._by_short_key.keys().isdisjoint(keys):
            return False
        return any(
            self._by_short_key.get(keys[cell], math.inf) < part.start + part.count
            for part in manifest.parts
            for cell in part.cells
        )


@dataclass
class DonorChoice:
    """The donors of a run, and what was found out while choosing them."""

    donors: list[Donor] = field(default_factory=list)
    witnesses: list[Witness] = field(default_factory=list)
    not_reused: list[str] = field(default_factory=list)
    unrepeatable: dict[str, str] = field(default_factory=dict)  # the evidence, by the model's key


def choose_donors(
    context: RunContext, prober: Prober, manifest: Manifest, keys: Sequence[str], earlier: Sequence[Run]
) -> DonorChoice:
    """Choose donors among the `earlier` runs, newest first. `keys` has the key of each of the run's cells."""
    choice = DonorChoice()
    given: dict[Run, set[str]] = defaultdict(set)
    by_model: dict[str, list[SweepRecord]] = defaultdict(list)
    for sweep in manifest.sweeps:
        by_model[sweep.model.key].append(sweep)
    for model, sweeps in by_model.items():
        runs = [run for run in earlier if _may_give(run.manifest, manifest, model)]
        if not sweeps[0].model.built_in:
            vetting = _Vetting(context, prober, manifest, sweeps, keys)
            runs = vetting.choose(runs, _known_witnesses(earlier, sweeps, keys), choice)
        for run in runs:
            given[run].add(model)
    choice.donors = [Donor(run, given[run]) for run in earlier if run in given]
    for reason in choice.not_reused:
        context.progress.notice(reason)
    return choice


def _may_give(theirs: Manifest, mine: Manifest, model: str) -> bool:
    if not (mine.reuse and theirs.reusable and theirs.seed == mine.seed and theirs.parts) or theirs.pruned:
        return False
    if any(sweep.model.key == model for sweep in (*theirs.unrepeatable, *mine.unrepeatable)):
        return False
    interpreted_only = any(sweep.model.key == model and sweep.mismatch for sweep in mine.sweeps)
    return any(
        sweep.model.key == model and (sweep.mismatch or not interpreted_only) for sweep in theirs.sweeps
    )


def _known_witnesses(
    runs: Sequence[Run], sweeps: Sequence[SweepRecord], keys: Sequence[str]
) -> list[Witness]:
    """Return the witnesses of the sweeps' model that this run can play."""
    # A file that another cell's parameters name may be missing from this snapshot, or have been edited.
    names_files = any(param["kind"] == "path" for sweep in sweeps for param in sweep.params)
    witnesses = {
        (witness.key, witness.trial): witness
        for run in runs
        for witness in reversed(run.manifest.witnesses)
        if witness.model == sweeps[0].model.key and (not names_files or witness.key in keys)
    }
    return list(witnesses.values())[:_MOST_WITNESSES][::-1]


class _Vetting:
    """Chooses the donors of one of a user's models."""

    def __init__(
        self,
        context: RunContext,
        prober: Prober,
        manifest: Manifest,
        sweeps: Sequence[SweepRecord],
        keys: Sequence[str],
    ) -> None:
        self._confirmed, self._prober, self._seed = context.confirmed, prober, manifest.seed
        self._sweep = max(sweeps, key=lambda sweep: sweep.trials)
        self._needed: dict[str, int] = {}  # the most trials that a cell with this key can need
        for sweep in sorted(sweeps, key=lambda sweep: sweep.trials):
            self._needed |= dict.fromkeys(keys[sweep.first : sweep.cells.stop], sweep.trials)
        self._seconds = PROBE_SECONDS / sum(not sweep.model.built_in for sweep in manifest.sweeps)
        self._witnesses: list[Witness] = []
        self._stale: dict[Run, str] = {}  # the trial that shows it

    def choose(self, runs: Sequence[Run], known: Sequence[Witness], choice: DonorChoice) -> list[Run]:
        """Return those of `runs` that have trials to give and can be trusted. `choice` learns the rest."""
        model = self._sweep.model
        try:
            self._witnesses = [self._prober.replay(self._sweep, witness) for witness in known]
            while True:
                useful, refusal = self._useful(runs)
                found = self._first_stale(useful)
                if found is None:
                    choice.not_reused += [refusal] if refusal else []
                    return list(useful)
                run, difference = found
                self._witnesses.append(difference.to_witness(run, difference.now))
                self._stale[run] = difference.text(run)
                if evidence := self._prober.second_opinion(self._sweep, self._seed, difference):
                    choice.unrepeatable[model.key] = evidence
                    return []
        except CannotProbe as error:
            choice.not_reused.append(f"No trial of {model.name} is reused, as none can be checked: {error}")
            return []
        finally:
            choice.witnesses += self._witnesses

    def _useful(self, runs: Sequence[Run]) -> tuple[dict[Run, list[int]], str]:
        """Return the runs that add trials, with their cells that do, and why more trials were refused."""
        have = dict.fromkeys(self._needed, 0)  # This has only the keys that lack trials.
        useful, refused, sieve = {}, [], Sieve(have)
        for run in runs:
            with contextlib.suppress(SteelyardError):  # It is damaged, or was deleted meanwhile.
                offers = list(_offers(run, have)) if sieve.passes(run.manifest) else []
                if offers and (objection := self._objection(run)):
                    refused.append((run, objection))
                elif offers:
                    useful[run] = [offer.cell for offer in offers]
                    for offer in offers:
                        have[offer.key] = max(have[offer.key], offer.unbroken)
                    have = {key: count for key, count in have.items() if count < self._needed[key]}
                    sieve = Sieve(have)
        return useful, next((objection for run, objection in refused if any(_offers(run, have))), "")

    def _objection(self, run: Run) -> str:
        """Return why a run is known to be stale, or an empty text."""
        evidence = self._stale.get(run) or next(filter(None, self._testimony(run)), "")
        return evidence and (
            f"Something outside the snapshot has changed {self._sweep.model.name}, so the trials of run "
            f"{run.id} are not reused: {evidence}."
        )

    def _testimony(self, run: Run) -> Iterator[str]:
        for witness in self._witnesses:
            then = result_in(run, witness)
            if then is None:
                yield "it was played before the change was found"
            elif change := describe_change(then, json.loads(witness.result)):
                yield f"in one of its trials, {change}"

    def _first_stale(self, useful: Mapping[Run, list[int]]) -> tuple[Run, Difference] | None:
        """Probe the cells that this process has not yet seen to be sound."""
        unsure = {}
        for run, cells in useful.items():
            keys, sound = run.cells["key"].to_pylist(), self._confirmed[run.id]
            if doubted := {cell: keys[cell] for cell in cells if keys[cell] not in sound}:
                unsure[run] = doubted
        for run, doubted in unsure.items():
            for sweep in run.manifest.sweeps:
                if some := doubted.keys() & sweep.cells:
                    if difference := self._probe(run, sweep, some, self._seconds / len(unsure)):
                        return run, difference
            self._confirmed[run.id].update(doubted.values())
        return None

    def _probe(self, run: Run, theirs: SweepRecord, cells: set[int], seconds: float) -> Difference | None:
        mine = self._sweep
        sweep = replace(theirs, model=mine.model, trials=mine.trials, timeout=mine.timeout)
        return self._prober.compare(run, sweep, cells, run.manifest.parts, seconds)


class _Offer(NamedTuple):
    """A donor's cell that has trials which a run lacks."""

    cell: int
    key: str
    unbroken: int  # It has all the trials below this.


def _offers(run: Run, have: Mapping[str, int]) -> Iterator[_Offer]:
    """Yield the run's cells that go beyond the number of trials that `have` gives for their key."""
    keys = run.cells["key"].to_pylist()
    unbroken, reach = defaultdict[int, int](int), defaultdict[int, int](int)
    if not have.keys().isdisjoint(keys):
        for part in sorted(run.manifest.parts, key=lambda part: part.start):
            for cell in part.cells:
                reach[cell] = part.start + part.count
                if part.start == unbroken[cell]:
                    unbroken[cell] = reach[cell]
    for cell, stop in reach.items():
        if stop > have.get(keys[cell], stop):
            yield _Offer(cell, keys[cell], unbroken[cell])
