"""Works out a query's choice of runs in advance, since some runs may lack their trials.

DuckDB skips a part of a view only for a filter on constants, and not for `run = (SELECT ...)`.
"""

import contextlib
import re
from collections.abc import Sequence

import duckdb

from steelyard.core import wording
from steelyard.results.runs.run import Run, TrialsPruned

_CHOICE_OF_RUNS = re.compile(r"\brun\s*(?:=\s*'[^']*'|in\s*\([^)]*\))", re.IGNORECASE)


def refuse_pruned(runs: Sequence[Run], query: str) -> None:
    """Raise TrialsPruned if the query asks for the trials of a pruned run by its id."""
    chosen = " ".join(_CHOICE_OF_RUNS.findall(query))
    for run in _pruned_among(runs, query):
        if f"'{run.id}'" in chosen:
            raise TrialsPruned(run.lost_message(run.lost_parts))


def pruned_notice(runs: Sequence[Run], query: str) -> str:
    """Say which runs a query on `trials` leaves out, or return an empty text."""
    if not (pruned := _pruned_among(runs, query)):
        return ""
    named = wording.some([run.id for run in pruned], 3)
    return f"`trials` has no rows of {wording.count(len(pruned), 'pruned run')}: {named}."


def _pruned_among(runs: Sequence[Run], query: str) -> list[Run]:
    reads_trials = re.search(r'\b(from|join)\s+"?trials\b', query, re.IGNORECASE)
    return [run for run in runs if run.manifest.pruned] if reads_trials else []


def with_runs_named(connection: duckdb.DuckDBPyConnection, query: str) -> str:
    """Return the query with the runs' ids in place of each subquery that `run` is compared with."""
    starts = [start for start, _ in duckdb.tokenize(query)] if query.isascii() else []
    tokens = [query[start:end].strip().lower() for start, end in zip(starts, [*starts[1:], None])]
    if "with" in tokens or ";" in tokens[:-1]:  # A name in a subquery may then mean another table.
        return query
    for i in range(len(tokens)):
        if tokens[i : i + 4] not in (["run", "=", "(", "select"], ["run", "in", "(", "select"]):
            continue
        if (last := _closing(tokens, i + 2)) is None:
            continue
        start, end = starts[i + 3], starts[last]
        with contextlib.suppress(duckdb.Error):  # One that refers to the outer query cannot run alone.
            rows = connection.execute("FROM query(?)", [query[start:end]]).fetchall()
            ids = [row[0] for row in rows if len(row) == 1 and isinstance(row[0], str)]
            if ids and len(ids) == len(rows) and (len(ids) == 1 or tokens[i + 1] == "in"):
                named = ", ".join(str(duckdb.ConstantExpression(each)) for each in ids)
                return with_runs_named(connection, query[:start] + named + query[end:])
    return query


def _closing(tokens: list[str], opening: int) -> int | None:
    """Return the place of the bracket that closes the one at `opening`."""
    depth = 0
    for place in range(opening, len(tokens)):
        depth += tokens[place].startswith("(") - tokens[place].startswith(")")
        if not depth:
            return place
    return None
