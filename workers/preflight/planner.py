"""Makes a plan. The game's own code has a say in it, always from a child process."""

import json
import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from steelyard.core.errors import InputError, at
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.model_files import gather, locate_model
from steelyard.experiments.planning.plan import Plan, Planner, SweepPlan
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.experiments.sources.source import Source, join, parent
from steelyard.experiments.spec import EngineSpec
from steelyard.results.format.manifest import OUTSIDE_FILE, PROCESS, ModelRecord
from steelyard.sims.params import Kind, ModelInfo, Param, flatten
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.protocol import Job, Reply

_JOBS = "steelyard.workers.jobs.describe"


class Grown(Exception):
    """A game reads a file that its snapshot lacked. Its model now lists it, and the work must start over."""


class GamePlanner:
    """`seen` holds models of earlier runs, which know what their code reads. It gains this survey's."""

    def __init__(self, engine: LocalEngine, source: Source, seen: list[ModelRecord]) -> None:
        self._engine, self._source, self._seen = engine, source, seen
        self._files: dict[str, Snapshot] = {}  # by model.code
        self.code = Snapshot({})

    def plan(self, experiment: Experiment) -> Plan:
        while True:
            try:
                return self._plan(experiment)
            except Grown:
                continue

    def describe(self, written: str, folder: str = "") -> tuple[ModelRecord, ModelInfo]:
        """One model, with no spec."""
        while True:
            try:
                (model,) = self.take([locate_model(written, self._source, folder)])
                return model, self.ask(Job(f"{_JOBS}:describe", model))
            except Grown:
                continue

    def take(self, models: Sequence[ModelRecord]) -> Sequence[ModelRecord]:
        """Make `code` the snapshot of these models."""
        self._files = {}
        for model in models:
            files = gather(model, self._source, self._seen)
            self._files[model.code] = files
        everything = [item for files in self._files.values() for item in files.files.items()]
        self.code = Snapshot(dict(sorted(everything, key=lambda item: item[1] is not None)))
        return models

    def ask(self, job: Job) -> Any:
        reply = self.perform(job)
        if reply.crash:
            printed = reply.output.decode("utf-8", "replace").strip()[-600:]
            raise InputError(
                f"while loading or checking {job.model.name}, {reply.crash.message}\n{printed}".strip()
            )
        return reply.value

    def perform(self, job: Job) -> Reply:
        reply = self._engine.perform(job, self.code)
        self.touched(job.model, reply.touched)
        if reply.error:
            raise reply.error
        return reply

    def touched(self, model: ModelRecord, names: list[str]) -> None:
        """Note what a game looked for. Raises Grown if the project has any of it."""
        if set(names) <= set(model.touched):
            return
        model.touched = sorted({*model.touched, *names, *self._siblings([*model.touched, *names])})
        self._seen.append(model)
        wider = ModelRecord(**vars(model))
        if (
            gather(wider, self._source).hashes != self._files[model.code].hashes
            or wider.outside != model.outside
        ):
            raise Grown

    def _siblings(self, names: Iterable[str]) -> list[str]:
        """A game that has opened a few of a folder's like files tends to open them all, each a restart."""
        found = (name for name in set(names) if not name.startswith("<") and self._source.is_file(name))
        kinds = Counter((parent(name), posixpath.splitext(name)[1]) for name in found)
        return [
            join(folder, entry)
            for (folder, suffix), count in kinds.items()
            if count >= 6 and suffix
            for entry in self._source.entries(folder) or ()
            if entry.endswith(suffix)
        ]

    def _plan(self, experiment: Experiment) -> Plan:
        spec_planner, written = Planner(experiment), [sweep.model for sweep in experiment.spec.sweep]
        places = {
            repr(model): f"{experiment.shown}: sweep {number}, model"
            for number, model in reversed(list(enumerate(written, 1)))
        }
        models: dict[str, ModelRecord] = {}
        for each in written:
            with at(places[repr(each)]):
                models[repr(each)] = locate_model(each, self._source, experiment.folder)
        self.take(list(models.values()))
        infos = {}
        for each in {repr(each): each for each in written}.values():
            with at(places[repr(each)]):
                job = Job(f"{_JOBS}:describe", models[repr(each)])
                infos[repr(each)] = _engine_info(each) if isinstance(each, EngineSpec) else self.ask(job)
        sweep_plans = spec_planner.plan_sweeps([(models[repr(each)], infos[repr(each)]) for each in written])
        self.code = Snapshot(self.code.files | Snapshot.take(self._source, spec_planner.data_files).files)
        for sweep_plan in sweep_plans:
            with at(spec_planner.place(sweep_plan.sweep.name)):
                self._inspect(
                    sweep_plan, experiment.spec.seed if experiment.seed is None else experiment.seed
                )
        plan = spec_planner.finish(sweep_plans, self.code)
        plan.notices += [notice for model in models.values() for notice in _reuse_notices(model)]
        return plan

    def _inspect(self, sweep_plan: SweepPlan, seed: int) -> None:
        sweep = sweep_plan.sweep
        if sweep_plan.info.checked and (
            refusal := self.ask(Job(f"{_JOBS}:check_cells", sweep.model, (sweep, sweep_plan.params_json)))
        ):
            labels = ", ".join(
                f"{k} = {json.dumps(v, ensure_ascii=False)}"
                for k, v in sweep_plan.cells[refusal[0]].labels.items()
            )
            raise InputError(f"the cell with {labels} is impossible: {refusal[1]}" if labels else refusal[1])
        if not sweep.metrics:
            few = list(dict.fromkeys(sweep_plan.params_json[i * (sweep.size - 1) // 3] for i in range(4)))
            while (
                few
                and (
                    reply := self.perform(
                        Job(f"{_JOBS}:learn_metrics", sweep.model, (sweep, seed, few), sweep.timeout)
                    )
                ).crash
            ):
                del few[max(reply.crash.cell, 0)]  # the run will meet the crash again, and report it
            sweep.metrics = reply.value or {}


def _engine_info(engine: EngineSpec) -> ModelInfo:
    kinds: dict[type, Kind] = {bool: "bool", str: "text"}
    defaults = flatten(engine.params or {})
    params = tuple(Param(name, kinds.get(type(value), "any"), value) for name, value in defaults.items())
    return ModelInfo(params, open=engine.params is None)


def _reuse_notices(model: ModelRecord) -> list[str]:
    notices = [
        f"{model.name} reads {name.removeprefix(OUTSIDE_FILE)}, which no snapshot can hold: "
        "other commits and other "
        "machines will not get their own copy. Open it by a path relative to the game."
        for name, digest in model.outside.items()
        if name.startswith(OUTSIDE_FILE) and digest
    ][:3]
    if PROCESS in model.touched:
        notices.append(f"{model.name} starts other programs, so its trials are never reused.")
    return notices
