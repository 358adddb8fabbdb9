"""Keeps an engine busy with a bounded number of jobs, and deals with what comes back."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.wording import count
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.format.manifest import Failure, ModelRecord, SweepRecord
from steelyard.results.runs.recorder import Recorder
from steelyard.results.storage.lease import Lease
from steelyard.workers.engines.base import Engine
from steelyard.workers.jobs.shard import Shard, ShardResult
from steelyard.workers.jobs.warm_up import WARMED_CELLS, WarmUp, WarmUpResult, spread
from steelyard.workers.progress import Status
from steelyard.workers.protocol import Crash, Lost, Reply, Unfit
from steelyard.workers.scheduling.backlog import Backlog, TrialRange
from steelyard.workers.scheduling.context import RunContext
from steelyard.workers.scheduling.crash_policy import MOST_CRASHES, CrashPolicy
from steelyard.workers.scheduling.mismatches import StartAgain, distrust

# It hears what a game looked for, before any trial that depends on it is kept.
OnTouched = Callable[[ModelRecord, list[str]], None]

_SHARD_SECONDS = (0.1, 2.0)  # short enough to share out and to lose, long enough to outweigh a task
_ONE_WORKER_SECONDS = 0.7  # Less play than this does not repay starting a second worker.
SHARDS_A_SECOND = 100  # On a large cluster shards grow longer, so that the driver takes in no more than this.
_TICK_SECONDS = 0.2
_LONG_SECONDS = 20.0  # of one core. PyPy would spend much of a shorter run in warming up.


class Stopped(SteelyardError):
    """The run was cancelled."""


class Scheduler:
    """Turns the trials that a run wants into warm-ups and shards, and gives their results to the recorder."""

    def __init__(
        self, context: RunContext, recorder: Recorder, lease: Lease, snapshot: Snapshot, on_touched: OnTouched
    ) -> None:
        self._engines, self._progress, self._shard_rows = (
            context.engines,
            context.progress,
            context.shard_rows,
        )
        self._recorder, self._lease, self._snapshot, self._on_touched = recorder, lease, snapshot, on_touched
        self._manifest, self._folder = recorder.manifest, recorder.run.folder
        self._params = recorder.run.cells["params"]
        self._backlogs = {sweep.name: Backlog(sweep) for sweep in self._manifest.sweeps}
        self._in_flight: dict[Future[Reply[Any]], WarmUp | Shard] = {}
        self._answered: SimpleQueue[Future[Reply[Any]]] = SimpleQueue()
        self._crash_policy, self._failed_warm_ups = CrashPolicy(), Counter[str]()
        self._first_shard_at: float | None = None
        self._next_tick = 0.0
        self._interpreted_seconds = 0.0
        self._mismatched: set[str] = set()  # the keys of the models that were found to differ
        # A run of one model stays on one worker for as long as it looks too small to repay a second.
        self._one_worker = not self._shard_rows and len({s.model.key for s in self._manifest.sweeps}) == 1
        self._one_worker_until = float("inf")

    def play(self, wanted: Iterable[TrialRange]) -> None:
        """Play these trials, until each is stored or its cell has failed. StartAgain ends its use."""
        by_sweep = defaultdict(list)
        for each in wanted:
            by_sweep[self._manifest.sweep_of(each[0]).name].append(each)
        for name, ranges in by_sweep.items():
            self._backlogs[name].add(ranges)
        while bool(self._in_flight) if self._mismatched else self._hand_out_jobs():
            try:
                future = self._answered.get(timeout=_TICK_SECONDS)
            except Empty:
                pass
            else:
                self._lease.confirm()
                self._take_reply(self._in_flight.pop(future), future.result())
            if time.monotonic() >= self._next_tick:
                self._tick()
        if self._mismatched:  # No compiled shard is left that could write over an interpreted one's part.
            self._recorder.remove_strays()
            raise StartAgain

    def _seconds_left(self) -> float:
        """Return the core-seconds of play that are not yet handed out, in the sweeps that are warmed up."""
        return sum(backlog.rows * backlog.cost for backlog in self._backlogs.values() if backlog.warm_up)

    def _hand_out_jobs(self) -> bool:
        """Fill the engine with jobs. Return False once none is left, and none is in flight."""
        left = self._seconds_left()
        engine = self._engines.pick(left)
        if not engine.cores():
            self._progress.notice("The cluster has no CPUs yet. The run waits for nodes to join.")
        cores = max(1, engine.cores())
        stretch = max(1, cores / SHARDS_A_SECOND / _SHARD_SECONDS[1])
        seconds = min(max(left / (3 * cores), _SHARD_SECONDS[0] * stretch), _SHARD_SECONDS[1] * stretch)
        cold = [b for b in self._backlogs.values() if b.rows and not b.warm_up and not b.warming]
        self._one_worker &= left < _ONE_WORKER_SECONDS and time.monotonic() < self._one_worker_until
        room = 1 if self._one_worker else cores if cold else engine.room()
        size = _ONE_WORKER_SECONDS if self._one_worker else seconds
        for backlog in self._backlogs.values():
            while backlog.warm_up and len(self._in_flight) < room:
                piece = backlog.cut(size, self._shard_rows, self._recorder.failures)
                if piece is None:
                    break
                self._submit_shard(engine, backlog, *piece, seconds)
        compiling = {backlog.sweep.model.key for backlog in self._backlogs.values() if backlog.warming}
        for backlog in cold:
            if len(self._in_flight) < min(room, cores) and backlog.sweep.model.key not in compiling:
                compiling.add(backlog.sweep.model.key)
                self._submit_warm_up(engine, backlog)
        return bool(self._in_flight)

    def _submit_warm_up(self, engine: Engine, backlog: Backlog) -> None:
        alive = [cell for cell in backlog.cells() if cell not in self._recorder.failures]
        cells = {cell: self._params[cell].as_py() for cell in spread(alive, WARMED_CELLS)} if alive else {}
        backlog.warming = True
        self._submit(engine, WarmUp(backlog.sweep, self._manifest.seed, cells))

    def _submit_shard(
        self, engine: Engine, backlog: Backlog, cells: list[int], start: int, stop: int, seconds: float
    ) -> None:
        assert backlog.warm_up
        reaches_store = engine.name == "local" and not self._folder.remote
        shard = Shard(
            backlog.sweep,
            self._manifest.seed,
            cells={cell: self._params[cell].as_py() for cell in cells},
            start=start,
            stop=stop,
            seconds=2 * seconds + 0.5,
            interpreted_cost=backlog.warm_up.interpreted_cost,
            run_folder=self._folder,
            lease=None if reaches_store else self._lease.file,
        )
        self._first_shard_at = self._first_shard_at or time.monotonic()
        self._one_worker_until = self._first_shard_at + 2 * _ONE_WORKER_SECONDS
        self._recorder.note_engine(engine.name)
        self._submit(engine, shard)

    def _submit(self, engine: Engine, job: WarmUp | Shard) -> None:
        future: Future[Reply[Any]] = engine.submit(job, self._snapshot)
        self._in_flight[future] = job
        self._backlogs[job.sweep.name].in_flight += 1
        future.add_done_callback(self._answered.put)

    def _take_reply(self, job: WarmUp | Shard, reply: Reply[Any]) -> None:
        backlog = self._backlogs[job.sweep.name]
        backlog.in_flight -= 1
        self._recorder.log(reply.output)
        if reply.touched:
            self._on_touched(job.model, reply.touched)
        if job.model.key in self._mismatched:
            return
        if isinstance(reply.error, InputError):
            raise InputError(f'sweep "{job.sweep.name}": {reply.error}')
        if isinstance(reply.error, Unfit) and not self._manifest.played:
            raise InputError(str(reply.error))
        if reply.error:
            raise reply.error
        if reply.lost:
            self._take_loss(backlog, job, reply.lost)
        else:
            self._crash_policy.answered()
        if isinstance(job, Shard):
            self._take_shard(backlog, job, reply)
        else:
            self._take_warm_up(backlog, reply)
        if not (backlog.rows or backlog.in_flight or self._mismatched) and len(self._backlogs) > 1:
            self._announce_finished(job.sweep)

    def _take_loss(self, backlog: Backlog, job: WarmUp | Shard, lost: Lost) -> None:
        self._recorder.log(f"A worker was lost, and its work is handed out again: {lost.why}\n".encode())
        if not (lost.out_of_memory and isinstance(job, Shard)):
            self._crash_policy.lost(lost, self._engines.pick(0).room())
        elif job.rows > 1:
            backlog.narrow(list(job.cells), job.start, job.stop)
        else:
            crash = Crash(min(job.cells), job.start, "the process was ended because memory ran out")
            self._take_crash(crash, crash.cell, job.start)

    def _take_warm_up(self, backlog: Backlog, reply: Reply[WarmUpResult]) -> None:
        sweep, backlog.warming = backlog.sweep, False
        if reply.lost and not reply.lost.out_of_memory:
            return
        if reply.crash:
            self._failed_warm_ups[sweep.name] += 1
            if reply.crash.trial >= 0:
                self._take_crash(reply.crash, reply.crash.cell, 0)
            if self._failed_warm_ups[sweep.name] < MOST_CRASHES:
                return
        result = reply.value or WarmUpResult()
        backlog.start_from(result)
        if result.reason is not None:
            self._recorder.note_backend(sweep, result.reason)
        name = sweep.model.name
        if result.mismatch:
            self._distrust(result.mismatch)
        elif result.reason and not (sweep.model.command or sweep.model.has_own_python):
            self._progress.notice(f"{name} runs interpreted, not compiled: {result.reason}.")
        elif sweep.compiled and result.costs and result.interpreted_cost is None:
            self._progress.notice(f"{name} is too slow interpreted to cross-check its compiled form.")

    def _take_shard(self, backlog: Backlog, shard: Shard, reply: Reply[ShardResult]) -> None:
        result = reply.value or ShardResult()
        if reply.crash:
            cell = reply.crash.cell if reply.crash.cell in shard.cells else next(iter(shard.cells))
            self._take_crash(reply.crash, cell, shard.start)
        reached = dict.fromkeys(shard.cells, shard.start)
        for written in result.parts:
            if written.data is not None and self._manifest.engine == "ray":
                self._progress.notice("A node could not write to the store, so its parts come through Ray.")
            self._recorder.add(written)
            reached.update(dict.fromkeys(written.part.cells, written.part.start + written.part.count))
        for failure in result.failures:
            self._recorder.fail(failure)
        if result.mismatch:
            self._distrust(result.mismatch)
        elif result.why_slow:
            self._progress.notice(f"{shard.model.name} runs partly interpreted: {result.why_slow}.")
        backlog.learn(list(shard.cells), sum(written.part.rows for written in result.parts), result.seconds)
        self._mention_pypy(backlog, result.seconds)
        unplayed = [
            (cell, start, shard.stop)
            for cell, start in reached.items()
            if start < shard.stop and cell not in self._recorder.failures
        ]
        backlog.add(unplayed, first=True)

    def _mention_pypy(self, backlog: Backlog, seconds: float) -> None:
        """Once it is clear that interpreted games take long, say what may speed them up."""
        model = backlog.sweep.model
        if backlog.sweep.compiled is False and not (model.command or model.has_own_python):
            self._interpreted_seconds += seconds
            if self._interpreted_seconds + backlog.rows * backlog.cost > _LONG_SECONDS:
                self._progress.notice(
                    "PyPy plays most plain Python games several times faster. If it is on the PATH, "
                    "`steelyard doctor` times it on yours, and `--python pypy3` uses it."
                )

    def _take_crash(self, crash: Crash, cell: int, start: int) -> None:
        if failure := self._crash_policy.crashed(crash, cell, start):
            self._recorder.fail(failure)

    def _distrust(self, mismatch: Failure) -> None:
        self._mismatched.add(self._manifest.sweep_of(mismatch.cell).model.key)
        distrust(self._recorder, self._progress, mismatch)

    def _announce_finished(self, sweep: SweepRecord) -> None:
        if self._manifest.has_many_sweeps:
            return  # Its report has just such a line for each.
        verdicts = ", ".join(f"{n:,} {verdict}" for verdict, n in self._recorder.verdicts_of(sweep).items())
        self._progress.milestone(f"{sweep.name}: {count(sweep.size, 'cell')} played. {verdicts}".rstrip())

    def _tick(self) -> None:
        self._next_tick = time.monotonic() + _TICK_SECONDS * (5 if self._folder.remote else 1)
        self._lease.confirm()
        if self._folder.exists("cancel"):
            raise Stopped("it was cancelled")
        self._recorder.save_if_due()
        self._progress.update(self._status())

    def _status(self) -> Status:
        manifest, backlogs = self._manifest, self._backlogs.values()
        shards = [job for job in self._in_flight.values() if isinstance(job, Shard)]
        done = manifest.played + manifest.reused
        total = done + sum(shard.rows for shard in shards) + sum(backlog.rows for backlog in backlogs)
        waiting = self._seconds_left()
        playing = sum(self._backlogs[shard.sweep.name].cost * shard.rows for shard in shards) / 2
        left = (waiting + playing) / max(1, self._engines.pick(waiting).cores())
        measured = all(backlog.warm_up or not backlog.rows for backlog in backlogs)
        elapsed = time.monotonic() - self._first_shard_at if self._first_shard_at else 0.0
        warming = [backlog.sweep.model for backlog in backlogs if backlog.warming]
        verb = "starting" if all(model.has_own_python for model in warming) else "compiling"
        doing = f"{verb} {', '.join(model.name for model in warming[:3])}" if warming else "playing"
        return Status(
            doing, done, total, manifest.played / elapsed if elapsed else 0.0, left if measured else None
        )
