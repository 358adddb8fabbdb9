"""Plays a game written in any language: a long-lived child process that speaks JSON Lines."""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from steelyard.core.columns import Columns
from steelyard.core.errors import TrialError
from steelyard.sims.backends.base import CellInputs
from steelyard.sims.backends.external_process import LONGEST_LINE, EngineProcess, Reply
from steelyard.sims.backends.seeds import engine_seeds
from steelyard.sims.params import nest
from steelyard.sims.python.outcomes import to_columns

PROTOCOL = 1
LARGEST_BATCH = 4096
BATCH_SECONDS = 0.25
START_SECONDS = 10.0  # This is added to the first trial's time limit, until a start has been timed.


class _Fault(Exception):
    """A request went wrong. The message goes on from "the engine"."""

    def __init__(self, message: str, retry: bool = False, hung: bool = False) -> None:
        super().__init__(message)
        self.retry = retry  # An earlier request may be the cause, so a new process should be asked.
        self.hung = hung


class ExternalBackend:
    """Plays trials in an outside engine, and matches its replies to trials by seed, never by position.

    An engine may hold its replies back, so a failed batch does not show which game failed. Its unanswered
    seeds go to a new process one by one, and only a seed that fails alone is blamed.
    """

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self.command = list(command)
        self.folder = folder
        self._process: EngineProcess | None = None
        self._last: dict[float, Reply] = {}  # These are the process's replies to its last request.
        self._last_params: object = None
        self._batch = 1
        self._start_seconds = START_SECONDS

    def play(self, inputs: CellInputs, start: int, count: int, clock: np.ndarray) -> Columns:
        return self._play(inputs, start, count, None)

    def replay(self, inputs: CellInputs, trial: int, clock: np.ndarray, lines: list[str]) -> Columns:
        return self._play(inputs, trial, 1, lines)

    def close(self) -> None:
        self._stop(grace=1.0)

    def _play(self, inputs: CellInputs, start: int, count: int, lines: list[str] | None) -> Columns:
        seeds = engine_seeds(inputs.seed, start, count)
        params = nest(dict(zip(inputs.names, inputs.values)))
        request = {"protocol": PROTOCOL, "params": params, "seeds": [], "log": lines is not None}
        games: list[dict[str, Any]] = []
        try:
            try:
                for reply in self._replies(request, seeds, inputs.timeout):
                    if lines is not None:
                        lines.extend(_log_of(reply))
                    games.append(_metrics_of(reply))
            except _Fault as fault:
                to_columns(games, inputs.kinds, start)  # An earlier trial may have a faulty metric.
                raise TrialError(start + len(games), f"the engine {fault}", fault.hung) from None
            return to_columns(games, inputs.kinds, start)
        except TrialError as error:
            message = f"engine seed {seeds[error.trial - start]}: {error}"
            raise TrialError(error.trial, message, error.hung) from None

    def _replies(self, request: dict[str, Any], seeds: list[int], timeout: float) -> Iterator[Reply]:
        """Yield the reply to each seed in turn, until one fails alone."""
        done = 0
        while done < len(seeds):
            # Two requests in a row share no seed, so a reply sent twice cannot pass for the next cell's.
            batch = seeds[done : done + min(self._batch, (len(seeds) + 1) // 2)]
            done += len(batch)
            replies: dict[float, Reply] = {}
            began, warm = time.monotonic(), self._process is not None
            try:
                self._ask(request, batch, timeout, replies)
            except _Fault as fault:
                if len(batch) == 1 and not fault.retry:
                    raise
                print(f"Starting the engine again: it {str(fault).splitlines()[0]}", file=sys.stderr)
                self._batch = 1
                for seed in batch:
                    yield replies.get(seed) or self._ask_alone(request, seed, timeout)
                continue
            fitting = len(batch) * min(BATCH_SECONDS, timeout / 8) / max(time.monotonic() - began, 1e-6)
            if warm:
                self._batch = max(1, min(int(fitting), 8 * self._batch, LARGEST_BATCH))
            yield from map(replies.__getitem__, batch)

    def _ask_alone(self, request: dict[str, Any], seed: int, timeout: float) -> Reply:
        replies: dict[float, Reply] = {}
        try:
            self._ask(request, [seed], timeout, replies)
        except _Fault as fault:
            if not fault.retry:
                raise
            self._ask(request, [seed], timeout, replies)
        return replies[seed]

    def _ask(
        self, request: dict[str, Any], seeds: list[int], timeout: float, replies: dict[float, Reply]
    ) -> None:
        """Fill `replies`. After a fault the process is gone, and they hold only what can be trusted."""
        waiting: set[float] = set(seeds)
        # Where the same seed must follow at once, for another cell, listen first for a second reply to it.
        risky = request["params"] != self._last_params and not waiting.isdisjoint(self._last)
        if risky and self._process and self._process.receive(0.005) != []:
            self._stop()
        warm = self._process is not None
        process = self._process = self._process or EngineProcess(self.command, self.folder)
        began = time.monotonic()
        deadline = began + timeout + (0 if warm else self._start_seconds)
        process.send({**request, "seeds": seeds})
        try:
            while waiting:
                arrived = process.receive(deadline - time.monotonic())
                if arrived is None:
                    raise _ended(process.stop(grace=1.0), warm)
                if not arrived:
                    raise _Fault(
                        f"gave no reply within {timeout:g} s. The game hangs, or its reply was left out, "
                        "lacks a newline or was not flushed. If it is only slow, raise `timeout`",
                        hung=True,
                    )
                before = len(waiting)
                for reply in arrived:
                    if "endless" in reply and "seed" not in reply:
                        raise _Fault(
                            f"wrote a line of over {LONGEST_LINE / 1e6:g} MB with no end, which starts "
                            f"{reply['endless']!r}. End all that it prints with a newline"
                        )
                    seed = reply.get("seed")
                    if isinstance(seed, int | float) and seed in waiting:
                        waiting.remove(seed)
                        replies[seed] = reply
                    elif problem := self._problem_with_unasked(reply, replies):
                        replies.clear()
                        raise _Fault(problem, retry=warm)
                if len(waiting) < before:
                    deadline = time.monotonic() + timeout
        except _Fault as fault:
            self._stop()
            tail = f"\nIts last output:\n{process.tail.rstrip()}" if process.tail.strip() else ""
            raise _Fault(f"{fault}{tail}", fault.retry, fault.hung) from None
        except BaseException:
            self._stop()  # Replies that are still on their way must not meet the next request.
            raise
        self._last, self._last_params = replies, request["params"]
        if not warm:
            self._start_seconds = 2 + 3 * (time.monotonic() - began)

    def _problem_with_unasked(self, reply: Reply, replies: dict[float, Reply]) -> str:
        """Say what is wrong with a reply that nobody waits for. An exact repeat (a debug print) is fine."""
        if "garbled" in reply:
            form = '{"seed": 1, "metrics": {"win": true}}'
            return f"wrote {reply['garbled'].strip():.200}. A reply is one line of JSON such as {form}"
        seed = reply["seed"]
        earlier = (replies.get(seed) or self._last.get(seed)) if isinstance(seed, int | float) else None
        if earlier is None:
            return f"replied for seed {seed!r:.40}, which it was not given. Send each seed back as it came"
        return "" if repr(earlier) == repr(reply) else f"gave two different replies for seed {seed}"

    def _stop(self, grace: float = 0.0) -> None:
        process, self._process, self._last = self._process, None, {}
        if process:
            process.stop(grace)


def _ended(code: int, warm: bool) -> _Fault:
    if code == 0:
        return _Fault("ended without a reply. It must answer every request until its input ends")
    how = f"signal {-code}" if code < 0 else f"exit code {code}"
    return _Fault(f"crashed with {how}", retry=warm)


def _metrics_of(reply: Reply) -> dict[str, Any]:
    metrics = reply.get("metrics")
    if reply.get("error") or (metrics is None and reply.get("error") is not None):
        raise _Fault(f"reported an error: {reply['error']}")
    if not isinstance(metrics, dict):
        raise _Fault(f'gave {metrics!r:.60} as "metrics". Give an object such as {{"win": true}}')
    return metrics


def _log_of(reply: Reply) -> list[str]:
    log = reply.get("log") or []
    return [str(line) for line in log] if isinstance(log, list) else str(log).splitlines()
