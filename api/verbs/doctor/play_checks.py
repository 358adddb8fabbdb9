"""Plays a sample of a plan, and looks for what would make its numbers wrong.

One process plays the sample in order and a second plays it backwards. If they disagree, a third repeats the
first exactly: it agrees with the first if state leaks, and with neither if the game has dice of its own.
If they agree, a last one plays some of it in the project's folder, to see that the snapshot lacks nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from steelyard.core.columns import Columns, concatenate, first_unlike, length, row_at
from steelyard.core.errors import InputError
from steelyard.experiments.planning.plan import Plan
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.doctor import Finding, TableView
from steelyard.sims.python.outcomes import learn_kinds
from steelyard.verbs.doctor.pypy_timing import pypy_advice
from steelyard.verbs.doctor.run_warnings import ENOUGH_GAMES, f_string_advice, rival_cells
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.replay import ReplayTrials
from steelyard.workers.jobs.sample import FailedTrial, PlayInProject, PlaySample, Sample
from steelyard.workers.preflight.planner import GamePlanner
from steelyard.workers.protocol import Reply

T = TypeVar("T")
MOST_TRIALS = 1000  # By default, a sampled cell gets no more games than this.
_CELLS = 6  # This many cells of a sweep are sampled.
_CELL_SECONDS = 0.1  # A cell's sample stops growing after this long.
_SLOW_CELL_SECONDS = 2.0  # It may take this long to reach ENOUGH_GAMES.
_TRIALS_AT_HOME = 27  # This many games of each sampled cell are also played in the project's folder.
_QUICK_SECONDS = 1e-4  # A compiled game that takes longer may be too slow to interpret.


@dataclass
class Checkup:
    """What the doctor found in one spec, and how many games it played to find it."""

    name: str
    played: int = 0
    findings: list[Finding] = field(default_factory=list)
    tables: list[TableView] = field(default_factory=list)

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level == "fault"]


class _Batch(NamedTuple):
    """Consecutive trials of one cell, with what they gave when they were first played."""

    params: str
    start: int
    size: int
    played: Sample


class _Failed(Exception):
    """A trial could not be played, so its sweep is examined no further."""


def examine(
    plan: Plan, planner: GamePlanner, engine: LocalEngine, trials: int | None, project: Path | None
) -> Checkup:
    """Play a sample of each sweep, and return what is wrong. Call it within `planner.with_plan`.

    `project` is the folder that holds the plan's files, or None if they come from a commit.
    """
    checkup = Checkup(plan.manifest.name)
    all_exams = [_Exam(plan, sweep, planner, trials, checkup) for sweep in plan.manifest.sweeps]
    exams = all_exams.copy()
    for step in (_Exam.play_forwards, _Exam.play_backwards, _Exam.play_forwards_again):
        if step is _Exam.play_forwards_again and not any(exam.disagreement for exam in exams):
            break
        engine.pool.clear()
        for exam in list(exams):
            try:
                step(exam)
            except _Failed:
                exams.remove(exam)
    if project:
        _compare_with_project(all_exams, engine, project)
    for exam in exams:
        exam.conclude()
    timed: set[str] = set()  # the keys of models
    for exam in exams:
        exam.advise_on_speed(engine, timed)
    for sweep in plan.manifest.sweeps:
        if advice := f_string_advice(sweep.model, plan.snapshot.files):
            checkup.findings.append(Finding(sweep.name, "f-string", "advice", advice))
    return checkup


def _compare_with_project(exams: list["_Exam"], engine: LocalEngine, project: Path) -> None:
    engine.pool.clear()
    for exam in exams:
        exam.repeat_failure()
    engine.pool.clear()
    for exam in exams:
        exam.play_in_project(project)
    engine.pool.clear()


class _Exam:
    """The examination of one sweep. It knows each cell by the JSON of its parameters."""

    def __init__(
        self, plan: Plan, sweep: SweepRecord, planner: GamePlanner, trials: int | None, checkup: Checkup
    ) -> None:
        self._sweep, self._seed, self._planner = sweep, plan.manifest.seed, planner
        self._trials, self._checkup = trials, checkup
        self._params = [cell.params_json for cell in plan.cells_of(sweep)]
        self._labels = [cell.labels for cell in plan.cells_of(sweep)]
        self._batches: list[_Batch] = []
        self._samples: dict[str, Columns] = {}
        self._idle: dict[str, int] = {}  # This counts, for each idle axis, the games that it left unchanged.
        self._failed: tuple[str, int] | None = None  # This is the cell and the trial that failed.
        self._can_compare = True  # It is false once the games are known to differ for another reason.
        self.disagreement = ""

    def play_forwards(self) -> None:
        for params in _spread(self._params, _CELLS):
            self._sample(params)
        for axis in self._sweep.axes:
            games = 0
            for one, other in self._pairs(axis):
                if first_unlike(self._sample(one), self._sample(other)):
                    break
                games += min(length(self._sample(one)), length(self._sample(other)))
            else:
                if games:
                    self._idle[axis] = games

    def play_backwards(self) -> None:
        for batch in reversed(self._batches):
            self.disagreement = self.disagreement or self._repeat(batch)
        if not self.disagreement:
            self._check_replays()

    def play_forwards_again(self) -> None:
        """Repeat the first order of play. Sound sweeps play too, as they may share state with the suspect."""
        unlike = next(filter(None, map(self._repeat, self._batches)), "")
        if self.disagreement and unlike:
            self._report(
                "not-repeatable",
                f"The same seed gives different games: {unlike}. Look for a generator that is not seeded "
                "from the trial, the clock, or an order that depends on memory addresses.",
            )
        elif self.disagreement:
            self._report(
                "state-leak",
                f"State leaks between trials: in another order of play, {self.disagreement}. Look for a "
                "global, class attribute or cache that a game changes, or a generator that is seeded once.",
            )

    def repeat_failure(self) -> None:
        """See whether the failed trial also fails alone and interpreted, as it is played in the folder."""
        if self._failed and self._can_compare:
            params, trial = self._failed
            reply = self._planner.perform(PlaySample(self._sweep, self._seed, params, trial, 1, logged=True))
            self._can_compare = _sample_of(reply, trial).failure is not None

    def play_in_project(self, project: Path) -> None:
        """Play the first games again outside the snapshot. An engine's build would change the folder."""
        model = self._sweep.model
        if model.built_in or model.in_place or model.build or self.disagreement or not self._can_compare:
            return
        if unlike := self._difference_in(project):
            self._report(
                "snapshot-differs",
                f"The game plays differently in its snapshot than in the project's folder: {unlike}. "
                "List what it reads unseen in the model's `files`. It must also not depend on where it "
                "lies, on the dates of files, or on the order in which a folder lists them.",
            )

    def _difference_in(self, project: Path) -> str:
        def play(params: str, start: int, count: int) -> Sample:
            job = PlayInProject(self._sweep, self._seed, project, params, start, count)
            try:
                reply = self._planner.perform(job)
            except InputError as error:
                return Sample({}, failure=FailedTrial(start, str(error), False))
            return _sample_of(reply, start)

        if self._failed:
            params, trial = self._failed
            is_sound = not play(params, trial, 1).failure
            return f"{self._place(params, trial)} fails only in the snapshot" if is_sound else ""
        for batch in self._batches:
            is_slow = not batch.played.reason and batch.played.seconds / batch.size > _QUICK_SECONDS
            if batch.start and (is_slow or batch.start >= _TRIALS_AT_HOME):
                continue
            again = play(batch.params, batch.start, batch.size)
            if failure := again.failure:
                place = self._place(batch.params, failure.trial)
                return "" if failure.hung else f"{place} fails only in the folder: {failure.message}"
            self._checkup.played += batch.size
            if unlike := self._describe(batch.params, batch.start, batch.played.columns, again.columns):
                return unlike
        return ""

    def conclude(self) -> None:
        if not any(map(_varies, self._samples.values())):
            self._report_sameness()
        for axis, games in self._idle.items():
            self._report(
                "idle-parameter",
                f'The swept parameter "{axis}" changes nothing: {games:,} pairs of games were alike. '
                "Check that the game reads it under this name. If its effect is rare, raise --trials.",
                sure=games >= ENOUGH_GAMES,
            )

    def advise_on_speed(self, engine: LocalEngine, timed: set[str]) -> None:
        """Say why the model is interpreted. If no fault was found, also time it in PyPy, once."""
        model, reason = self._sweep.model, self._batches[0].played.reason
        if model.command or not reason:
            return
        pypy = ""
        if not self._checkup.faults and model.key not in timed:
            timed.add(model.key)
            batch = max(self._batches, key=lambda batch: batch.size)
            cost = batch.played.seconds / batch.size
            pypy = pypy_advice(engine, self._planner.snapshot, self._sweep, self._seed, batch.params, cost)
        if pypy or not model.has_own_python:
            message = f"{model.name} is not compiled, so it runs interpreted: {reason}. {pypy}"
            self._report("not-compiled", message.rstrip(), sure=False)

    def _report_sameness(self) -> None:
        """Report that no metric varies. The logs show whether the games themselves differ."""
        sweep, games = self._sweep, max(map(length, self._samples.values()))
        replays = self._planner.perform(
            ReplayTrials(sweep, self._seed, self._batches[0].params, (0, 1))
        ).value
        if replays and replays[0].log != replays[1].log:
            message = f"The games differ, but no metric varied in {games:,} of them. Add one that does."
            self._report("lopsided", message, sure=False)
            return
        cure = "Draw from rng or the global random, and do not seed them yourself"
        self._report(
            "seed-ignored",
            f"The seed is ignored: every game of a cell is the same, in up to {games:,} games. "
            f"{'Seed the generator with each seed of a request' if sweep.model.command else cure}. "
            "If the outcome is only lopsided, add a metric that varies, such as the number of turns.",
            sure=games >= ENOUGH_GAMES,
        )

    def _pairs(self, axis: str) -> Iterator[tuple[str, str]]:
        """Yield pairs of cells that differ in this axis alone."""
        for group in _spread(rival_cells(self._labels, axis), _CELLS):
            first, *others = (self._params[place] for place in _spread(group, _CELLS))
            yield from ((first, other) for other in others)

    def _sample(self, params: str) -> Columns:
        if params not in self._samples:
            most, done, seconds, pieces = self._trials or MOST_TRIALS, 0, 0.0, []
            while done < most:
                count = min(max(1, 2 * done), most - done)
                played = self._play(params, done, count)
                self._batches.append(_Batch(params, done, count, played))
                pieces.append(played.columns)
                seconds += played.seconds if done else 0  # The first trial's time includes set-up.
                done += count
                allowed = _CELL_SECONDS if done >= ENOUGH_GAMES else _SLOW_CELL_SECONDS
                if not self._trials and seconds > allowed:
                    break
            self._samples[params] = concatenate(pieces)
        return self._samples[params]

    def _repeat(self, batch: _Batch) -> str:
        """Play a batch again, and describe its first difference. The text is empty if there is none."""
        again = self._play(batch.params, batch.start, batch.size).columns
        return self._describe(batch.params, batch.start, batch.played.columns, again)

    def _check_replays(self) -> None:
        compiled = not self._batches[0].played.reason
        params = self._batches[0].params
        mine = [batch for batch in self._batches if batch.params == params]
        if compiled and mine[-1].played.seconds / mine[-1].size > _QUICK_SECONDS:
            return
        for batch in mine[:4]:
            logged = self._play(params, batch.start, 1, logged=True).columns
            if unlike := self._describe(params, batch.start, batch.played.columns, logged):
                cure = "Writing the log must not roll dice or change the game."
                wraps = " Or else compiled code differs: try @model(compile=False)." if compiled else ""
                self._report("replay-differs", f"A replay is another game: {unlike}. {cure}{wraps}")
                self._can_compare = not compiled
                return

    def _play(self, params: str, start: int, count: int, logged: bool = False) -> Sample:
        reply = self._planner.perform(PlaySample(self._sweep, self._seed, params, start, count, logged))
        sample = _sample_of(reply, start)
        if (failure := sample.failure) is None:
            self._checkup.played += count
            self._sweep = replace(self._sweep, fields=learn_kinds(self._sweep.fields, sample.columns))
            return sample
        check, what = ("hang", "hangs") if failure.hung else ("error", "fails")
        self._report(check, f"A trial {what}: {self._place(params, failure.trial)}: {failure.message}")
        self._failed, self._can_compare = (params, failure.trial), not (failure.hung or logged)
        raise _Failed

    def _describe(self, params: str, start: int, one: Columns, other: Columns) -> str:
        if not (unlike := first_unlike(one, other)):
            return ""
        i, name = unlike
        values = f"{row_at(one, i).get(name)} once and {row_at(other, i).get(name)} another time"
        return f"{name} was {values} in {self._place(params, start + i)}"

    def _place(self, params: str, trial: int) -> str:
        place = self._params.index(params)
        labels = ", ".join(f"{name} = {value}" for name, value in self._labels[place].items())
        return f"cell {self._sweep.first + place}{f' ({labels})' if labels else ''}, trial {trial}"

    def _report(self, check: str, message: str, sure: bool = True) -> None:
        self._checkup.findings.append(
            Finding(self._sweep.name, check, "fault" if sure else "advice", message)
        )


def _sample_of(reply: Reply[Sample], start: int) -> Sample:
    if crash := reply.crash:
        return Sample({}, failure=FailedTrial(max(crash.trial, start), crash.message, crash.hung))
    return reply.value or Sample({})


def _spread(items: Sequence[T], most: int) -> list[T]:
    """Return a few of the items, evenly spaced, with the first and the last."""
    count = min(most, len(items))
    return [items[i * (len(items) - 1) // max(1, count - 1)] for i in range(count)]


def _varies(sample: Columns) -> bool:
    """Return whether any two games of a sample ended differently."""
    return first_unlike(sample, {name: column[1:] for name, column in sample.items()}) is not None
