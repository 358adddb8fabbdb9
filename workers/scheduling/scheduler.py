"""Keeps an engine busy with a bounded number of jobs, and deals with what comes back."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from queue import Empty, SimpleQueue

from steelyard.core.errors import InputError, SteelyardError
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.format.manifest import Failure, ModelRecord
from steelyard.results.runs.recorder import Recorder
from steelyard.results.storage.lease import Lease
from steelyard.workers.engines.base import Engine
from steelyard.workers.jobs.shard import Shard, ShardResult
from steelyard.workers.jobs.warm_up import WARMED_CELLS, WarmUpResult, spread
from steelyard.workers.progress import Progress, Status
from steelyard.workers.protocol import Crash, Job, Lost, Reply, Unfit
from steelyard.workers.scheduling.backlog import Backlog
from steelyard.workers.scheduling.crash_policy import MOST_CRASHES, CrashPolicy

_SHARD_SECONDS = (0.1, 2.0)  # short enough to share out and to lose, long enough to outweigh a task
_ONE_WORKER_SECONDS = 0.7  # less play than this does not repay starting a second worker
SHARDS_A_SECOND = 100  # on a large cluster shards grow longer, so that the driver lands no more than this
_TICK_SECONDS = 0.2


class Stopped(SteelyardError):
    """The run was cancelled."""


class Scheduler:
    """`engine(seconds)` gives the engine to use when so many core-seconds of play are left.

    `touched(model, names)` hears what a game looked for, before any trial that depends on it is kept.
    """

    def __init__(
        self,
        recorder: Recorder,
        lease: Lease,
        code: Snapshot,
        engine: Callable[[float], Engine],
        touched: Callable[[ModelRecord, list[str]], None],
        progress: Progress,
        shard_rows: int | None = None,
    ) -> None:
        self._recorder, self._code, self._engine, self._touched = recorder, code, engine, touched
        self._lease, self._progress, self._shard_rows = lease, progress, shard_rows
        self._manifest, self._folder = recorder.manifest, recorder.run.folder
        self._params: list[str] = recorder.run.cells["params"].to_pylist()
        self._backlogs = {sweep.name: Backlog(sweep) for sweep in self._manifest.sweeps}
        self._flights: dict[Future[Reply], tuple[Backlog, Shard | None]] = {}
        self._landed: SimpleQueue[Future[Reply]] = SimpleQueue()
        self._crash_policy, self._failed_warm_ups = CrashPolicy(), Counter[str]()
        self._first_shard: float | None = None
        self._next_tick = 0.0
        self._small = not shard_rows and len({sweep.model.key for sweep in self._manifest.sweeps}) == 1
        self._small_until = float("inf")

    def play(self, wanted: Iterable[tuple[int, int, int]]) -> None:
        """Play these (cell, start, stop) ranges, until each is stored or its cell has failed."""
        ranges: dict[str, list[tuple[int, int, int]]] = {}
        for each in wanted:
            ranges.setdefault(self._manifest.sweep_of(each[0]).name, []).append(each)
        for name, mine in ranges.items():
            self._backlogs[name].add(mine)
        while self._launch():
            try:
                future = self._landed.get(timeout=_TICK_SECONDS)
            except Empty:
                pass
            else:
                self._lease.confirm()
                self._land(*self._flights.pop(future), future.result())
            if time.monotonic() >= self._next_tick:
                self._tick()

    def _seconds_left(self) -> float:
        """Core-seconds of play that are not yet handed out, in the sweeps that are warmed up."""
        return sum(
            backlog.rows * backlog.cost for backlog in self._backlogs.values() if backlog.warm_up_result
        )

    def _launch(self) -> bool:
        """Hand out jobs. False once none is left, and none is in flight."""
        left = self._seconds_left()
        engine = self._engine(left)
        if not engine.cores():
            self._progress.notice("The cluster has no CPUs yet. The run waits for nodes to join.")
        cores = max(1, engine.cores())
        stretch = max(1, cores / SHARDS_A_SECOND / _SHARD_SECONDS[1])
        seconds = min(max(left / (3 * cores), _SHARD_SECONDS[0] * stretch), _SHARD_SECONDS[1] * stretch)
        cold = [b for b in self._backlogs.values() if b.rows and not b.warm_up_result and not b.warming]
        self._small = self._small and left < _ONE_WORKER_SECONDS and time.monotonic() < self._small_until
        room = 1 if self._small else cores if cold else engine.room()
        for backlog in self._backlogs.values():
            while backlog.warm_up_result and len(self._flights) < room:
                piece = backlog.cut(
                    _ONE_WORKER_SECONDS if self._small else seconds, self._shard_rows, self._recorder.failures
                )
                if piece is None:
                    break
                self._submit_shard(engine, backlog, *piece, seconds)
        compiling = {backlog.sweep.model.key for backlog in self._backlogs.values() if backlog.warming}
        for backlog in cold:
            if len(self._flights) < min(room, cores) and backlog.sweep.model.key not in compiling:
                compiling.add(backlog.sweep.model.key)
                self._submit_warm_up(engine, backlog)
        return bool(self._flights)

    def _submit_warm_up(self, engine: Engine, backlog: Backlog) -> None:
        sweep = backlog.sweep
        alive = [cell for cell in backlog.cells() if cell not in self._recorder.failures]
        cells = {cell: self._params[cell] for cell in spread(alive, WARMED_CELLS)} if alive else {}
        arguments = (sweep, self._manifest.seed, cells, False)
        backlog.warming = True
        self._submit(
            engine,
            Job("steelyard.workers.jobs.warm_up:warm_up", sweep.model, arguments, sweep.timeout),
            backlog,
            None,
        )

    def _submit_shard(
        self, engine: Engine, backlog: Backlog, cells: list[int], start: int, stop: int, seconds: float
    ) -> None:
        assert backlog.warm_up_result
        sweep, params = backlog.sweep, {cell: self._params[cell] for cell in cells}
        patience = 2 * seconds + 0.5
        shard = Shard(
            sweep,
            self._manifest.seed,
            params,
            start,
            stop,
            patience,
            backlog.warm_up_result.interpreted_cost,
            self._folder,
        )
        self._first_shard = self._first_shard or time.monotonic()
        self._small_until = self._first_shard + 2 * _ONE_WORKER_SECONDS
        self._manifest.engine = engine.name
        job = Job("steelyard.workers.jobs.shard:play_shard", sweep.model, (shard,), sweep.timeout)
        if engine.name != "local" or self._folder.remote:
            arguments = (shard, self._lease.file)
            job = job._replace(
                function="steelyard.workers.jobs.delivery:play_and_deliver", arguments=arguments
            )
        self._submit(engine, job, backlog, shard)

    def _submit(self, engine: Engine, job: Job, backlog: Backlog, shard: Shard | None) -> None:
        future = engine.submit(job, self._code)
        self._flights[future] = backlog, shard
        backlog.in_flight += 1
        future.add_done_callback(self._landed.put)

    def _land(self, backlog: Backlog, shard: Shard | None, reply: Reply) -> None:
        backlog.in_flight -= 1
        self._recorder.log(reply.output)
        if reply.touched:
            self._touched(backlog.sweep.model, reply.touched)
        if isinstance(reply.error, InputError):
            raise InputError(f'sweep "{backlog.sweep.name}": {reply.error}')
        if isinstance(reply.error, Unfit) and not self._manifest.played:
            raise InputError(str(reply.error))
        if reply.error:
            raise reply.error
        if reply.lost:
            self._note_loss(backlog, shard, reply.lost)
        else:
            self._crash_policy.answered()
        if shard is None:
            self._land_warm_up(backlog, reply)
        else:
            self._land_shard(backlog, shard, reply)
        if not backlog.rows and not backlog.in_flight and len(self._backlogs) > 1:
            self._progress.milestone(self._recorder.digest(backlog.sweep))

    def _note_loss(self, backlog: Backlog, shard: Shard | None, lost: Lost) -> None:
        self._recorder.log(f"A worker was lost, and its work is handed out again: {lost.why}\n".encode())
        if not (lost.out_of_memory and shard):
            self._crash_policy.lost(lost, self._engine(0).room())
        elif len(shard.cells) * (shard.stop - shard.start) > 1:
            backlog.narrow(list(shard.cells), shard.start, shard.stop)
        else:
            crash = Crash(min(shard.cells), shard.start, "the process was ended because memory ran out")
            self._crashed(crash, crash.cell, shard.start)

    def _land_warm_up(self, backlog: Backlog, reply: Reply) -> None:
        sweep, backlog.warming = backlog.sweep, False
        if reply.lost and not reply.lost.out_of_memory:
            return
        if reply.crash:
            self._failed_warm_ups[sweep.name] += 1
            if reply.crash.trial >= 0:
                self._crashed(reply.crash, reply.crash.cell, 0)
            if self._failed_warm_ups[sweep.name] < MOST_CRASHES:
                return
        warm_up_result: WarmUpResult = reply.value or WarmUpResult()
        backlog.warm(warm_up_result)
        if warm_up_result.reason is not None:
            sweep.compiled, sweep.reason = not warm_up_result.reason, warm_up_result.reason
        if warm_up_result.mismatch:
            self._distrust(warm_up_result.mismatch)
        elif warm_up_result.reason and not sweep.model.command:
            self._progress.notice(
                f"{sweep.model.name} runs interpreted, not compiled: {warm_up_result.reason}."
            )
        elif sweep.compiled and warm_up_result.costs and warm_up_result.interpreted_cost is None:
            self._progress.notice(
                f"{sweep.model.name} is too slow interpreted to cross-check its compiled form."
            )

    def _land_shard(self, backlog: Backlog, shard: Shard, reply: Reply) -> None:
        played: ShardResult = reply.value or ShardResult()
        if reply.crash:
            cell = reply.crash.cell if reply.crash.cell in shard.cells else next(iter(shard.cells))
            self._crashed(reply.crash, cell, shard.start)
        reached = dict.fromkeys(shard.cells, shard.start)
        for made in played.made:
            if made.data is not None and self._manifest.engine == "ray":
                self._progress.notice("A node could not write to the store, so its parts come through Ray.")
            self._recorder.add(made)
            reached.update(dict.fromkeys(made.part.cells, made.part.start + made.part.count))
        for failure in played.failures:
            self._recorder.fail(failure)
        if played.mismatch:
            self._distrust(played.mismatch)
        backlog.learn(list(shard.cells), sum(made.part.rows for made in played.made), played.seconds)
        failed = self._recorder.failures
        rest = [
            (cell, start, shard.stop)
            for cell, start in reached.items()
            if start < shard.stop and cell not in failed
        ]
        backlog.add(rest, first=True)

    def _crashed(self, crash: Crash, cell: int, start: int) -> None:
        if failure := self._crash_policy.crashed(crash, cell, start):
            self._recorder.fail(failure)

    def _distrust(self, mismatch: Failure) -> None:
        key = self._manifest.sweep_of(mismatch.cell).model.key
        self._manifest.reusable = False
        message = f"in cell {mismatch.cell}, compiled and interpreted play differ: {mismatch.message}"
        for cell in (
            cell for sweep in self._manifest.sweeps if sweep.model.key == key for cell in sweep.cells
        ):
            self._recorder.fail(Failure(cell, mismatch.trial, message))

    def _tick(self) -> None:
        now, manifest = time.monotonic(), self._manifest
        self._next_tick = now + _TICK_SECONDS * (5 if self._folder.remote else 1)
        self._lease.confirm()
        if self._folder.exists("cancel"):
            raise Stopped("it was cancelled")
        self._recorder.save_if_due()
        flying = [(b, len(s.cells) * (s.stop - s.start)) for b, s in self._flights.values() if s]
        done = manifest.played + manifest.reused
        total = (
            done + sum(rows for _, rows in flying) + sum(backlog.rows for backlog in self._backlogs.values())
        )
        seconds = self._seconds_left()
        left = (seconds + sum(b.cost * rows for b, rows in flying) / 2) / max(
            1, self._engine(seconds).cores()
        )
        warming = [b.sweep.model.name for b in self._backlogs.values() if b.warming]
        known = all(backlog.warm_up_result or not backlog.rows for backlog in self._backlogs.values())
        speed = (
            manifest.played / (now - self._first_shard)
            if self._first_shard and now > self._first_shard
            else 0.0
        )
        doing = f"compiling {', '.join(warming[:3])}" if warming else "playing"
        self._progress.update(Status(doing, done, total, speed, left if known else None))
