"""A store and the engines that play into it. Verbs that make many runs share one, and so its warm workers."""

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from steelyard.results.errors import InputError, SteelyardError
from steelyard.results.lease import Lease
from steelyard.results.manifest import Model
from steelyard.results.run import Run
from steelyard.results.store import Store, open_store
from steelyard.workers.engine import Engine, LocalEngine, usable_cores
from steelyard.workers.progress import Progress

if TYPE_CHECKING:
    from steelyard.experiments.experiment import Experiment
    from steelyard.experiments.plan import Plan
    from steelyard.experiments.snapshot import Snapshot
    from steelyard.experiments.source import Source
    from steelyard.results.recorder import Recorder
    from steelyard.workers.estimate import Cost
    from steelyard.workers.survey import Survey

ENGINES = ("auto", "local", "ray")
MAX_WORKERS = 100_000
_RAY_REPAYS_SECONDS = 15.0


class Lab:
    """Use it in a `with` block. Heavy modules load late, so that the first worker boots meanwhile."""

    def __init__(
        self,
        store: str | os.PathLike[str] | Store | None = None,
        *,
        engine: str = "auto",
        workers: int | None = None,
        address: str | None = None,
        reuse: bool = True,
        progress: Progress | None = None,
        shard_rows: int | None = None,
    ) -> None:
        if engine not in ENGINES:
            raise InputError(f'--engine "{engine}": choose from {", ".join(ENGINES)}.')
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise InputError(f"--workers {workers}: give 1 or more, or leave it out to use every core.")
        if address and engine == "local":
            raise InputError("--address names a Ray cluster, so it cannot go with --engine local. Drop one.")
        self.store, self.progress, self.reuse = open_store(store), progress or Progress(), reuse
        self.workers, self.address = workers, address
        self._choice, self._shard_rows = "ray" if address else engine, shard_rows
        self.local = LocalEngine(usable_cores() if address else workers or usable_cores())
        self._ray: Engine | None = None
        self._seen: list[Model] = []
        self._changed = False

    def __enter__(self) -> "Lab":
        self.local.host.boot()
        return self

    def __exit__(self, *error: object) -> None:
        with contextlib.ExitStack() as stack:
            if self._changed:
                stack.callback(self.store.refresh_views)
            if self._ray:
                stack.callback(self._ray.close)
            stack.callback(self.local.close)

    def survey(self, source: "Source", runs: Sequence[Run] | None = None) -> "Survey":
        from steelyard.workers.survey import Survey

        stored = self.store.runs() if runs is None else runs
        models = [*self._seen, *(sweep.model for run in stored for sweep in run.manifest.sweeps)]
        self._seen = list({(model.code, *model.touched): model for model in models if model.touched}.values())
        return Survey(self.local, source, self._seen)

    def estimate(self, experiment: "Experiment") -> list["Cost"]:
        from steelyard.workers.survey import Grown

        runs = self.store.runs()
        survey = self.survey(experiment.source, runs)
        while True:
            with contextlib.suppress(Grown):
                return self._estimate(self._plan(survey, experiment), survey, runs)

    def run(self, experiment: "Experiment", purpose: str = "run") -> Run:
        """Plan and play. The run comes back incomplete if a cell failed or it was cancelled."""
        from steelyard.workers.survey import Grown

        runs = self.store.runs()
        survey = self.survey(experiment.source, runs)
        folder = None
        while True:
            with contextlib.suppress(Grown):
                plan = self._plan(survey, experiment)
                plan.manifest.purpose = purpose
                self._check_room(plan, survey, runs)
                from steelyard.workers.execution import create_run

                folder = folder or self.store.new_run_folder()
                try:
                    with Lease(folder):
                        return self._play(create_run(folder, plan), survey.code, runs, survey.touched)
                except (Grown, InputError):
                    self.store.delete(folder.location.rpartition("/")[2])
                    raise

    def resume(self, run: Run) -> Run:
        """Play what a run lacks, from its own snapshot."""
        from steelyard.experiments.snapshot import Snapshot
        from steelyard.results.recorder import Recorder
        from steelyard.workers.resumption import check_resumable, unforeseen

        with Lease(run.folder):
            recorder = Recorder(run := Run(run.folder))
            code = Snapshot.of_run(run)
            check_resumable(run, self.progress)
            run.folder.remove("cancel")
            if lost := recorder.recover():
                self.progress.notice(
                    f"Damaged or missing, and played again: {', '.join(p.name for p in lost[:10])}"
                )
            recorder.save("running")
            return self._play(recorder, code, self.store.runs(), unforeseen(run, self.progress))

    def _plan(self, survey: "Survey", experiment: "Experiment") -> "Plan":
        plan = survey.plan(experiment)
        plan.manifest.reuse = self.reuse
        for notice in plan.notices:
            self.progress.notice(notice)
        return plan

    def _estimate(self, plan: "Plan", survey: "Survey", runs: Sequence[Run]) -> list["Cost"]:
        from steelyard.workers.estimate import estimate
        from steelyard.workers.reuse import donors_for, stored_counts

        return estimate(plan, survey, stored_counts(donors_for(plan.manifest, runs)))

    def _check_room(self, plan: "Plan", survey: "Survey", runs: Sequence[Run]) -> None:
        """Measure only a run that might not fit even at the worst rate. Early stopping may need far less."""
        free, sweeps = self.store.folder.free_bytes(), plan.manifest.sweeps
        if free is None or sum(s.size * s.looks[0] * 9 * max(1, len(s.metrics)) for s in sweeps) < free:
            return
        costs = self._estimate(plan, survey, runs)
        if (needed := sum(cost.bytes * s.looks[0] / s.trials for cost, s in zip(costs, sweeps))) > free:
            raise InputError(
                f"{plan.manifest.name}: {plan.manifest.planned:,} games need "
                f"about {needed / 1e9:,.2f} GB of disk, and "
                f"{self.store.folder.location} has {free / 1e9:,.2f} GB free. "
                "Lower `trials`, or use another --store."
            )

    def _play(
        self,
        recorder: "Recorder",
        code: "Snapshot",
        runs: Sequence[Run],
        touched: Callable[[Model, list[str]], None],
    ) -> Run:
        from steelyard.workers.execution import close_run, execute, why_stopped
        from steelyard.workers.reuse import Borrower, donors_for
        from steelyard.workers.scheduler import Scheduler, Stopped

        self._changed = True
        recorder.manifest.engine = "ray" if self._choice == "ray" else "local"
        self.progress.started(recorder.run.id)
        try:
            borrower = Borrower(recorder, donors_for(recorder.manifest, runs))
            execute(
                recorder,
                borrower,
                Scheduler(recorder, code, self._engine, touched, self.progress, self._shard_rows),
            )
            close_run(recorder, None)
        except BaseException as stop:
            for engine in filter(None, (self.local, self._ray)):
                engine.abandon()
            close_run(recorder, stop)
            if isinstance(stop, OSError):
                cure = f"What was finished is kept. Go on with: steelyard resume {recorder.run.id}"
                raise SteelyardError(f"Run {recorder.run.id} stopped: {why_stopped(stop)}. {cure}") from stop
            if not isinstance(stop, Stopped):
                raise
        return Run(recorder.run.folder)

    def _engine(self, seconds_left: float) -> Engine:
        """`auto` plays locally until it is clear that enough is left to repay starting Ray."""
        long = self._choice == "auto" and seconds_left / self.local.cores() > _RAY_REPAYS_SECONDS
        if self._ray is None and (self._choice == "ray" or long):
            from steelyard.workers.ray_engine import RayEngine

            self.progress.milestone("Starting Ray.")
            self._ray = RayEngine(self.workers or usable_cores(), self.address)
        return self._ray or self.local
