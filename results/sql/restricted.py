"""Runs SQL for someone who may only read. It opens no files, and its time, memory and rows are bounded.

The query runs in a child process, since DuckDB's own limits do not hold inside one costly function call.
There it sees registered datasets and no folder: with a folder allowed, COPY could overwrite files in it.
"""

import contextlib
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import psutil

from steelyard.core.errors import InputError, SteelyardError
from steelyard.results.runs.run import Run

if TYPE_CHECKING:
    import pyarrow as pa


class Limits(NamedTuple):
    seconds: float = 30
    memory_bytes: int = 2_000_000_000
    rows: int = 10_000
    result_bytes: int = 50_000_000


class Answer(NamedTuple):
    table: "pa.Table"
    cut: bool  # there were more rows than the limit


def bounded_query(runs: Sequence[Run], query: str, limits: Limits = Limits()) -> Answer:  # noqa: B008
    """Answer one SELECT over the views of these runs, or raise InputError if it passes a limit."""
    bare_runs = [Run(run.folder, run.manifest) for run in runs]  # The tables they have loaded stay here.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    with tempfile.TemporaryFile() as asked, tempfile.TemporaryFile() as answered:
        pickle.dump((bare_runs, query, limits), asked)
        asked.seek(0)
        child = subprocess.Popen(command, stdin=asked, stdout=answered, stderr=subprocess.DEVNULL)
        try:
            _watch(child, limits)
        finally:
            child.kill()
            child.wait()
        answered.seek(0)
        try:
            answer: Answer | SteelyardError = pickle.load(answered)
        except (EOFError, pickle.UnpicklingError):
            raise SteelyardError("The query ended without an answer. Try a simpler one.") from None
    if isinstance(answer, SteelyardError):
        raise answer
    return answer


def _watch(child: "subprocess.Popen[bytes]", limits: Limits) -> None:
    """Wait for the child, and raise InputError as soon as it has used too much time or memory."""
    deadline = time.monotonic() + limits.seconds
    cure = "Narrow it, or use `steelyard sql`, which has no limit."
    while child.poll() is None:
        if time.monotonic() > deadline:
            raise InputError(f"The query was stopped after {limits.seconds:g} seconds. {cure}")
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(child.pid)  # On Windows this is a launcher, with Python as its child.
            if sum(p.memory_info().rss for p in (process, *process.children())) > limits.memory_bytes:
                raise InputError(
                    f"The query needs more than {limits.memory_bytes / 1e9:g} GB of memory. {cure}"
                )
        time.sleep(0.05)


def serve() -> None:
    """In the child process, read one query from standard input and write its answer to standard output."""
    answer: Answer | SteelyardError
    try:
        answer = _ask(*pickle.load(sys.stdin.buffer))
    except SteelyardError as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer)


def _ask(runs: Sequence[Run], query: str, limits: Limits) -> Answer:
    import duckdb
    import pyarrow as pa

    from steelyard.results.sql.run_filters import refuse_pruned, with_runs_named
    from steelyard.results.sql.views import OFFLINE, is_damaged, raise_if_damaged, register_views

    refuse_pruned(runs, query)
    options = {
        "memory_limit": f"'{limits.memory_bytes // 2}B'",
        "max_execution_time": int(limits.seconds * 1000) + 1000,  # in case no one is left to watch
        "temp_directory": "''",
        "enable_progress_bar": "false",
        "enable_external_access": "false",
        "lock_configuration": "true",
    }
    try:
        with duckdb.connect(config=OFFLINE) as connection:
            register_views(connection, runs)
            connection.execute("".join(f"SET {name} = {value};" for name, value in options.items()))
            if any(map(is_damaged, runs)):
                query = with_runs_named(connection, query)
            # `query()` takes one SELECT and nothing else, not even a COPY inside a WITH.
            connection.execute(f"FROM query(?) LIMIT {limits.rows + 1}", [query])
            table: pa.Table = connection.to_arrow_table()
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise_if_damaged(runs, error)
        reason = str(error).partition("\n\nLINE")[0]
        raise InputError(f"{reason}\nWrite one SELECT over runs, cells, summary and trials.") from None
    if table.nbytes > limits.result_bytes:
        raise InputError(f"The result is larger than {limits.result_bytes / 1e6:g} MB. Select less.")
    return Answer(table.slice(0, limits.rows), len(table) > limits.rows)
