"""A store and the engines that play into it. Verbs that make many runs share one, and so its warm workers."""

import contextlib
import importlib
import os
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from steelyard.core.errors import InputError, SteelyardError
from steelyard.results.format.manifest import ModelRecord
from steelyard.results.runs.run import Run
from steelyard.results.storage.folder import Folder
from steelyard.results.storage.lease import Lease
from steelyard.results.store import Store, open_store
from steelyard.workers.engines.choose import Engines
from steelyard.workers.progress import Progress

if TYPE_CHECKING:
    from steelyard.experiments.experiment import Experiment
    from steelyard.experiments.planning.plan import Plan
    from steelyard.experiments.sources.snapshot import Snapshot
    from steelyard.experiments.sources.source import Source
    from steelyard.results.runs.recorder import Recorder
    from steelyard.workers.engines.ray.jobs_api import JobsApi
    from steelyard.workers.preflight.estimate import Cost
    from steelyard.workers.preflight.planner import GamePlanner


class Runner:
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
        self.progress, self.reuse = progress or Progress(), reuse
        self.engines = Engines(engine, workers, address, self.progress)
        self.store, self.local, self._shard_rows = open_store(store), self.engines.local, shard_rows
        self._seen: list[ModelRecord] = []
        self._changed = False

    def __enter__(self) -> "Runner":
        self.local.pool.boot()
        return self

    def __exit__(self, *error: object) -> None:
        with contextlib.ExitStack() as stack:
            if self._changed:
                stack.callback(self.store.refresh_views)
            stack.callback(self.engines.close)

    def planner(self, source: "Source", runs: Sequence[Run] | None = None) -> "GamePlanner":
        from steelyard.workers.preflight.planner import GamePlanner

        stored = self.store.runs() if runs is None else runs
        models = [*self._seen, *(sweep.model for run in stored for sweep in run.manifest.sweeps)]
        self._seen = list({(model.code, *model.touched): model for model in models if model.touched}.values())
        return GamePlanner(self.local, source, self._seen)

    def estimate(self, experiment: "Experiment") -> list["Cost"]:
        from steelyard.workers.preflight.planner import Grown

        runs = self.store.runs()
        planner = self.planner(experiment.source, runs)
        while True:
            with contextlib.suppress(Grown):
                return self._estimate(self._plan(planner, experiment), planner, runs)

    def run(self, experiment: "Experiment", purpose: str = "run", *, detach: bool = False) -> Run:
        """Plan and play. The run comes back incomplete if a cell failed or it was cancelled.

        With `detach` it comes back as soon as a job on the cluster has taken it over.
        """
        from steelyard.workers.preflight.planner import Grown

        jobs, runs = self._jobs(detach), self.store.runs()
        planner = self.planner(experiment.source, runs)
        folder = None
        while True:
            with contextlib.suppress(Grown):
                plan = self._plan(planner, experiment)
                plan.manifest.purpose = purpose
                self._get_ready(plan, planner, runs, leaving=bool(jobs))
                folder = folder or self.store.new_run_folder()
                try:
                    return self._start(folder, plan, planner, runs, jobs, detach)
                except (Grown, InputError):
                    self.store.delete(folder.location.rpartition("/")[2])
                    raise
                except OSError:  # before there was a run to resume
                    with contextlib.suppress(OSError):
                        if not folder.impatient().exists("run.json"):
                            self.store.delete(folder.location.rpartition("/")[2])
                    raise

    def resume(self, run: Run, *, detach: bool = False) -> Run:
        """Play what a run lacks, from its own snapshot."""
        from steelyard.workers.scheduling.resume import check_resumable

        jobs = self._jobs(detach)
        with Lease(run.folder) as lease:
            check_resumable(run := Run(run.folder), self.progress)
            run.folder.remove("cancel")
            if not jobs:
                return self._go_on(run, lease, at_home=True)
            before, run.manifest.status = run.manifest.to_bytes(), "running"
            try:
                self._hand_over(jobs, run, lease)
            except InputError:
                if not lease.has_heir():
                    run.folder.write("run.json", before)
                raise
        return Run(run.folder) if detach else self._follow(run)

    def inherit(self, run: Run, lease: str, *, at_home: bool) -> Run:
        """Take a run over from the holder of `lease`, but only once nothing stands in the way."""
        from steelyard.workers.scheduling.resume import check_resumable

        check_resumable(run, self.progress)
        self.engines.pick(0)
        with Lease(run.folder, heir_of=lease) as own:
            return self._go_on(run, own, at_home=at_home)

    def _jobs(self, detach: bool) -> "JobsApi | None":
        """Where to leave a run that this process is not to drive, or cannot, being outside the cluster."""
        cluster = self.engines.cluster
        if not detach and (cluster is None or cluster.driver_address):
            return None
        from steelyard.workers.engines.ray.detach import jobs_of

        return jobs_of(cluster)

    def _get_ready(self, plan: "Plan", planner: "GamePlanner", runs: Sequence[Run], *, leaving: bool) -> None:
        from steelyard.workers.preflight.estimate import check_room

        check_room(plan, self.store.folder, lambda: self._estimate(plan, planner, runs))
        if leaving:
            from steelyard.workers.preflight.rehearsal import rehearse

            rehearse(plan, planner)

    def _start(
        self,
        folder: Folder,
        plan: "Plan",
        planner: "GamePlanner",
        runs: Sequence[Run],
        jobs: "JobsApi | None",
        detach: bool,
    ) -> Run:
        from steelyard.workers.scheduling.attempt import create_run

        with Lease(folder) as lease:
            recorder = create_run(folder, plan)
            if not jobs:
                return self._play(recorder, lease, planner.code, runs, planner.touched)
            self._hand_over(jobs, recorder.run, lease)
        if detach:
            return Run(folder)
        while (run := self._follow(recorder.run)).manifest.lacks:
            for mine, theirs in zip(plan.manifest.sweeps, run.manifest.sweeps):
                planner.touched(mine.model, theirs.model.touched)  # starts over if the project has any of it
            try:
                self.resume(run, detach=True)
            except InputError as error:  # too late to be a refusal, which would delete the run
                raise SteelyardError(str(error)) from None
        return run

    def _hand_over(self, jobs: "JobsApi", run: Run, lease: Lease) -> None:
        from steelyard.workers.engines.ray.detach import hand_over

        run.manifest.engine, self._changed = "ray", True
        run.folder.write("run.json", run.manifest.to_bytes())
        self.progress.milestone("Handing the run to the cluster.")
        hand_over(jobs, self.store, run, lease, self.engines.workers)
        self.progress.started(run.id)

    def _follow(self, run: Run) -> Run:
        from steelyard.workers.engines.ray.detach import follow

        return follow(run, self.progress)

    def _go_on(self, run: Run, lease: Lease, *, at_home: bool) -> Run:
        from steelyard.experiments.sources.snapshot import Snapshot
        from steelyard.results.runs.recorder import Recorder
        from steelyard.workers.scheduling.resume import unforeseen

        recorder, code = Recorder(run), Snapshot.of_run(run)
        if lost := recorder.recover():
            names = ", ".join(part.name for part in lost[:10])
            self.progress.notice(f"Damaged or missing, and played again: {names}")
        recorder.save("running")
        return self._play(recorder, lease, code, self.store.runs(), unforeseen(run, self.progress, at_home))

    def _plan(self, planner: "GamePlanner", experiment: "Experiment") -> "Plan":
        plan = planner.plan(experiment)
        plan.manifest.reuse = self.reuse
        for notice in plan.notices:
            self.progress.notice(notice, experiment.source.where)
        return plan

    def _estimate(self, plan: "Plan", planner: "GamePlanner", runs: Sequence[Run]) -> list["Cost"]:
        from steelyard.workers.preflight.estimate import estimate
        from steelyard.workers.scheduling.reuse import donors_for, stored_counts

        return estimate(plan, planner, stored_counts(donors_for(plan.manifest, runs)))

    def _play(
        self,
        recorder: "Recorder",
        lease: Lease,
        code: "Snapshot",
        runs: Sequence[Run],
        touched: Callable[[ModelRecord, list[str]], None],
    ) -> Run:
        from steelyard.workers.scheduling.attempt import attempt
        from steelyard.workers.scheduling.reuse import TrialReuse, donors_for
        from steelyard.workers.scheduling.scheduler import Scheduler

        self._changed, engines, folder = True, self.engines, recorder.run.folder
        recorder.manifest.engine = "ray" if engines.choice == "ray" else "local"
        self.progress.started(recorder.run.id)
        # While the workers play, this process has time to load what it needs at the end.
        threading.Thread(target=importlib.import_module, args=("duckdb",)).start()
        reuse = TrialReuse(recorder, donors_for(recorder.manifest, runs))
        scheduler = Scheduler(recorder, lease, code, engines.pick, touched, self.progress, self._shard_rows)
        attempt(recorder, lease, reuse, scheduler, engines.abandon)
        return Run(folder)
