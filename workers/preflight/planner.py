"""Makes a plan. The game's own code has a say in it, always from a child process.

Which files a game opens is known only once it runs. Whenever it looks for one that the project has and the
snapshot lacks, the snapshot grows and the work starts over. `GamePlanner` holds the one loop that does so.
"""

import json
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar, cast

from steelyard.core.errors import InputError, at
from steelyard.core.touched import MODULE
from steelyard.core.wording import some
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.model_files import gather, locate_model
from steelyard.experiments.planning.plan import Plan, Planner, SweepPlan
from steelyard.experiments.sources.dependencies import project_files
from steelyard.experiments.sources.environments import interpreter_for
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.experiments.sources.source import Source, join, parent
from steelyard.experiments.spec import EngineSpec
from steelyard.results.format.manifest import ModelRecord
from steelyard.sims.params import Kind, ModelInfo, Param, flatten
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.describe import CheckCells, Describe, LearnMetrics
from steelyard.workers.jobs.sample import Rehearse
from steelyard.workers.preflight.outside_reads import notices_for, refuse_reads_of_checkout
from steelyard.workers.progress import Progress
from steelyard.workers.protocol import Job, Reply

T = TypeVar("T")
_GOLDEN_RATIO = 0.6180339887
_CELLS_A_CHECK = 20_000  # Both processes hold several copies of a job while it travels.
_LIKE_FILES = 6  # A game that has opened this many like files of one folder is given them all.


class _SnapshotGrew(Exception):
    """A game read a file that its snapshot lacked. Its model now lists it, and the work must start over."""


class GamePlanner:
    """Plans the experiments of one source, and runs jobs on their snapshot.

    `seen` holds the models of earlier runs, which know what their code reads. It gains what is learnt here.
    Call `ask`, `perform`, `rehearse` and `note_touched` only within `with_plan` or `with_models`.
    """

    def __init__(
        self, engine: LocalEngine, source: Source, seen: list[ModelRecord], progress: Progress | None = None
    ) -> None:
        self._progress = progress or Progress()
        self._engine, self._source, self._seen = engine, source, seen
        self._model_files: dict[str, Snapshot] = {}  # by model.code
        self.snapshot = Snapshot({})

    def plan(self, experiment: Experiment) -> Plan:
        return self.with_plan(experiment, lambda plan: plan)

    def with_plan(
        self,
        experiment: Experiment,
        work: Callable[[Plan], T],
        *,
        planned: Plan | None = None,
        undo: Callable[[], None] = lambda: None,
    ) -> T:
        """Return the result of `work` on the experiment's plan, starting over whenever the snapshot grows.

        `planned` is this planner's latest plan, if the caller has it. `undo` is called before each new start.
        """
        plans = [planned] if planned else []
        return self._until_settled(lambda: work(plans.pop() if plans else self._plan(experiment)), undo)

    def with_models(self, names: Sequence[str], folder: str, work: Callable[[list[ModelRecord]], T]) -> T:
        """Like `with_plan`, for models with no spec. They are named as a spec in `folder` would name them."""
        located = [locate_model(name, self._source, folder) for name in names]
        return self._until_settled(lambda: work(self._take_snapshot(located)), lambda: None)

    def ask(self, job: Job[T]) -> T:
        """Return the result of a job that plays no trial, so that a crash is the fault of its model."""
        reply = self.perform(job)
        if reply.crash:
            printed = reply.output.decode("utf-8", "replace").strip()[-600:]
            message = f"while loading or checking {job.model.name}, {reply.crash.message}\n{printed}"
            raise InputError(message.strip())
        return cast(T, reply.value)

    def perform(self, job: Job[T]) -> Reply[T]:
        """Run a job, and raise its error if it has one. A crash is left to the caller."""
        reply = self._engine.perform(job, self.snapshot)
        self.note_touched(job.model, reply.touched)
        if reply.error:
            raise reply.error
        return reply

    def rehearse(self, plan: Plan) -> None:
        """Find the files that games open, before a run leaves this machine and can fetch no more of them."""
        for sweep in plan.manifest.sweeps:
            if not sweep.model.built_in and not sweep.model.command:  # Those declare all their files.
                # In this order the first few cells are spread over the sweep, however few there is time for.
                order = sorted(sweep.cells, key=lambda cell: cell * _GOLDEN_RATIO % 1)
                self.perform(Rehearse(sweep, plan.manifest.seed, [plan.cells[n].params_json for n in order]))

    def note_touched(self, model: ModelRecord, names: list[str]) -> None:
        """Note what a game looked for. If the project has any of it, the work starts over."""
        if set(names) <= set(model.touched):
            return
        # A module that joins the snapshot is no longer read from outside it, so modules are noted first.
        if (modules := [name for name in names if name.startswith(MODULE)]) != names:
            self.note_touched(model, modules)
        model.touched = sorted({*model.touched, *names, *self._like_files([*model.touched, *names])})
        self._seen.append(model)
        wider, files = gather(model, self._source)
        if files.hashes != self._model_files[model.code].hashes or wider.outside != model.outside:
            raise _SnapshotGrew

    def _until_settled(self, work: Callable[[], T], undo: Callable[[], None]) -> T:
        while True:
            try:
                return work()
            except _SnapshotGrew:
                undo()

    def _take_snapshot(self, located: Iterable[ModelRecord]) -> list[ModelRecord]:
        """Make `snapshot` hold the files of these models, and return the models with their keys."""
        gathered = [gather(model, self._source, self._seen) for model in located]
        self._model_files = {model.code: files for model, files in gathered}
        entries = [entry for _, files in gathered for entry in files.files.items()]
        # A file that one model only lists and another opens needs its contents, so those come last.
        self.snapshot = Snapshot(dict(sorted(entries, key=lambda entry: entry[1] is not None)))
        return [model for model, _ in gathered]

    def _like_files(self, touched: Iterable[str]) -> list[str]:
        """Return the files that a game is likely to open next, each of which would cost a new start."""
        found = filter(self._source.is_file, set(project_files(touched)))
        kinds = Counter((parent(name), posixpath.splitext(name)[1]) for name in found)
        return [
            join(folder, entry)
            for (folder, suffix), count in kinds.items()
            if count >= _LIKE_FILES and suffix
            for entry in self._source.entries(folder) or ()
            if entry.endswith(suffix)
        ]

    def _plan(self, experiment: Experiment) -> Plan:
        spec_planner = Planner(experiment)
        models = self._describe_models(experiment)
        sweep_plans = spec_planner.plan_sweeps(models)
        data_files = Snapshot.take(self._source, spec_planner.data_files)
        self.snapshot = Snapshot(self.snapshot.files | data_files.files)
        seed = experiment.spec.seed if experiment.seed is None else experiment.seed
        for sweep_plan in sweep_plans:
            with at(spec_planner.place(sweep_plan.sweep.name)):
                self._check_cells(sweep_plan)
                self._learn_metrics(sweep_plan, seed)
        plan = spec_planner.finish(sweep_plans, self.snapshot)
        refuse_reads_of_checkout(plan, self._source)
        plan.manifest.python = experiment.python
        plan.manifest.notices = plan.notices.copy()
        plan.notices += dict.fromkeys(
            notice for model, _ in models for notice in notices_for(model, self._source)
        )
        plan.notices += self._source.notices
        if changed := list(dict.fromkeys(name for _, info in models for name in info.session_globals)):
            plan.notices.append(
                f"The run plays this session's {some(changed, 5)}, which a fresh import would not give. "
                "If you have edited the module or its data, reload it."
            )
        return plan

    def _describe_models(self, experiment: Experiment) -> list[tuple[ModelRecord, ModelInfo]]:
        """Return the model of each sweep, and what it declares. Sweeps that name one model share it."""
        written = [sweep.model for sweep in experiment.spec.sweep]
        places = {i: f"{experiment.shown}: sweep {i + 1}, model" for i in map(written.index, written)}
        located = []
        for i, place in places.items():
            with at(place):
                model = locate_model(written[i], self._source, experiment.folder)
                if experiment.python and not model.command:
                    model.python = experiment.python
                if model.has_own_python:
                    interpreter_for(model, self._source, self._progress.notice)
                located.append(model)
        if experiment.python and all(model.command for model in located):
            raise InputError(
                f"{experiment.shown}: --python would change nothing, since no model is a function."
            )
        described = {}
        for (i, place), model in zip(places.items(), self._take_snapshot(located)):
            with at(place):
                each = written[i]
                info = _engine_info(each) if isinstance(each, EngineSpec) else self.ask(Describe(model))
            described[i] = model, info
        return [described[written.index(each)] for each in written]

    def _check_cells(self, sweep_plan: SweepPlan) -> None:
        for first in range(0, len(sweep_plan.cells), _CELLS_A_CHECK) if sweep_plan.info.checked else ():
            some = sweep_plan.params_json[first : first + _CELLS_A_CHECK]
            if not (refusal := self.ask(CheckCells(sweep_plan.sweep, 0, some))):
                continue
            labels = sweep_plan.cells[first + refusal.place].labels
            shown = ", ".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in labels.items())
            raise InputError(
                f"the cell with {shown} is impossible: {refusal.reason}" if shown else refusal.reason
            )

    def _learn_metrics(self, sweep_plan: SweepPlan, seed: int) -> None:
        sweep = sweep_plan.sweep
        if sweep.fields:
            return
        few = list(dict.fromkeys(sweep_plan.params_json[i * (sweep.size - 1) // 3] for i in range(4)))
        while few:
            reply = self.perform(LearnMetrics(sweep, seed, few))
            if not reply.crash:
                sweep.set_fields(reply.value or {})
                return
            del few[max(reply.crash.cell, 0)]  # The run will meet the crash again, and report it.


def _engine_info(engine: EngineSpec) -> ModelInfo:
    kinds: dict[type, Kind] = {bool: "bool", str: "text"}
    defaults = flatten(engine.params or {})
    params = tuple(Param(name, kinds.get(type(value), "any"), value) for name, value in defaults.items())
    return ModelInfo(params, open=engine.params is None)
