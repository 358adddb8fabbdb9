"""Takes an experiment from its spec to a run in the store, and plays it here or hands it to a cluster."""

import contextlib
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from steelyard.core.errors import InputError, SteelyardError
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.plan import Plan
from steelyard.experiments.sources.source import Source
from steelyard.results.runs.recorder import cells_table, create_run
from steelyard.results.runs.run import Run
from steelyard.results.storage.folder import Folder
from steelyard.results.storage.lease import Lease
from steelyard.workers.engines.ray.detach import follow
from steelyard.workers.preflight.estimate import Cost, check_room, estimate
from steelyard.workers.preflight.planner import GamePlanner
from steelyard.workers.scheduling.attempt import play_here, play_on_cluster
from steelyard.workers.scheduling.context import RunContext
from steelyard.workers.scheduling.donors import choose_donors
from steelyard.workers.scheduling.prober import Prober
from steelyard.workers.scheduling.resume import resume_run
from steelyard.workers.scheduling.reuse import stored_counts

if TYPE_CHECKING:
    import pyarrow as pa

    from steelyard.workers.engines.ray.jobs_api import JobsApi


def planner_for(context: RunContext, source: Source, runs: Sequence[Run]) -> GamePlanner:
    """Return a planner that starts from what the games of these runs, and of this process, have opened."""
    models = [*context.seen_models, *(sweep.model for run in runs for sweep in run.manifest.sweeps)]
    distinct = {(model.code, *model.touched): model for model in models if model.touched}
    context.seen_models = list(distinct.values())
    return GamePlanner(context.engines.local, source, context.seen_models, context.progress)


def _take_cells(plan: Plan) -> "pa.Table":
    """Move the cells out of a plan and into a table, which takes a quarter of their memory."""
    plan.sweep_plans = plan.table_uses = ()
    cells, plan.cells = plan.cells, []
    return cells_table(plan.manifest.sweeps, cells)


class NewRun:
    """A run that is about to be made."""

    def __init__(self, context: RunContext, experiment: Experiment) -> None:
        self._context, self._experiment = context, experiment
        self._earlier = context.store.runs_to_consult()
        self._planner = planner_for(context, experiment.source, self._earlier)
        self._folder: Folder | None = None  # It is kept over new starts, so that the run's id stays.
        self._handed_over = False

    def estimate(self) -> list[Cost]:
        return self._planner.with_plan(self._experiment, lambda plan: self._estimate(self._announce(plan)))

    def play(self, purpose: str, *, detach: bool) -> Run:
        jobs_api = self._context.engines.jobs_api_for(detach=detach)
        work = partial(self._play_plan, purpose=purpose, jobs_api=jobs_api, detach=detach)
        try:
            return self._planner.with_plan(self._experiment, work, undo=self._discard)
        except (InputError, OSError):
            with contextlib.suppress(OSError, SteelyardError):  # The first error is the one to tell.
                if not self._handed_over and not self._holds_trials():
                    self._discard()
            raise

    def _announce(self, plan: Plan) -> Plan:
        plan.manifest.reuse = self._context.reuse
        for notice in plan.notices:
            self._context.progress.notice(notice, self._experiment.source.where)
        return plan

    def _estimate(self, plan: Plan) -> list[Cost]:
        context, planner = self._context, self._planner
        prober = Prober(context.engines, planner.snapshot, planner.note_touched)
        keys = [cell.key for cell in plan.cells]
        donors = choose_donors(context, prober, plan.manifest, keys, self._earlier).donors
        return estimate(plan, planner, stored_counts(donors))

    def _play_plan(self, plan: Plan, *, purpose: str, jobs_api: "JobsApi | None", detach: bool) -> Run:
        context, planner = self._context, self._planner
        self._announce(plan).manifest.purpose = purpose
        check_room(plan, context.store.folder, lambda: self._estimate(plan))
        if jobs_api:
            planner.rehearse(plan)
        folder = self._folder = self._folder or context.store.new_run_folder()
        with Lease(folder) as lease:
            plan.manifest.packs = plan.snapshot.store_packs(folder)
            recorder = create_run(folder, plan.manifest, plan.snapshot.to_zip(), _take_cells(plan))
            if not jobs_api:
                return play_here(
                    context, recorder, lease, planner.snapshot, self._earlier, planner.note_touched
                )
            self._handed_over = True  # This stands unless the store shows that no driver took the run.
            try:
                play_on_cluster(context, recorder, lease, jobs_api)
            except BaseException:
                self._handed_over = lease.has_heir()
                raise
        return Run(folder) if detach else self._follow(plan, recorder.run)

    def _follow(self, plan: Plan, run: Run) -> Run:
        """Wait for the cluster. It stops if a game looks for a new file, which only this machine has."""
        while (run := follow(run, self._context.progress)).manifest.lacks:
            for mine, theirs in zip(plan.manifest.sweeps, run.manifest.sweeps):
                self._planner.note_touched(mine.model, theirs.model.touched)
            try:
                resume_run(self._context, run, detach=True)
            except InputError as error:  # Work has been done, so this is no longer a refusal.
                raise SteelyardError(str(error)) from None
        return run

    def _holds_trials(self) -> bool:
        """Ask the store, since a driver on the cluster may have played without this process knowing."""
        return bool(self._folder and (self._folder.impatient() / "trials").names())

    def _discard(self) -> None:
        """Remove what has been made of the run, which either holds nothing or is about to be made again."""
        if self._folder:
            folder = self._folder.impatient()
            folder.remove("run.json")
            folder.remove("")
        self._handed_over = False
