"""DuckDB views over a store's files. Our own queries run in memory, so they lock nothing."""

import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from filelock import FileLock

from steelyard.results.errors import InputError, SteelyardError
from steelyard.results.folder import draft_of, swap_in
from steelyard.results.run import Run
from steelyard.results.store import overview

OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_RUNS = {
    **dict.fromkeys(("run", "name", "spec", "status"), "VARCHAR"),
    "created": "TIMESTAMP",
    **dict.fromkeys(("commit", "branch"), "VARCHAR"),
    "dirty": "BOOLEAN",
    **dict.fromkeys(("purpose", "engine"), "VARCHAR"),
    **dict.fromkeys(("seed", "played", "reused"), "BIGINT"),
    "seconds": "DOUBLE",
    **dict.fromkeys(("cells", "trials", "inside", "below", "above", "undecided", "failed"), "BIGINT"),
}
_CELLS = dict.fromkeys(("run", "sweep", "model"), "VARCHAR") | {
    "cell": "INTEGER",
    "labels": "JSON",
    "params": "JSON",
}
_MEASURES = {
    **dict.fromkeys(("metric", "kind", "stat"), "VARCHAR"),
    "n": "BIGINT",
    **dict.fromkeys(("mean", "sd", "min", "max", "value", "low", "high", "band_low", "band_high"), "DOUBLE"),
    "accepted": "BOOLEAN",
    "verdict": "VARCHAR",
}
_TRIALS = {"run": "VARCHAR", "sweep": "VARCHAR", "cell": "INTEGER", "trial": "BIGINT"}


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def run_query(runs: Sequence[Run], query: str) -> pa.Table:
    mentioned = {word.lower() for word in re.findall(r"\w+", query)}
    if "trials" in mentioned and (lost := next((r for r in runs if r.lost_parts), None)):
        raise SteelyardError(lost.lost_message(lost.lost_parts))
    wanted = mentioned & set(_VIEWS) or set(_VIEWS)
    with duckdb.connect(config=OFFLINE) as connection:
        try:
            for name in wanted:
                connection.execute(f"CREATE VIEW {name} AS {_VIEWS[name](runs)}")
            if not connection.extract_statements(query):
                raise InputError("The query is empty. Try: SELECT * FROM summary")
            result = connection.sql(query)
            return pa.Table.from_arrays([], []) if result is None else result.to_arrow_table()
        except duckdb.Error as error:
            raise InputError(f"{error}\nThe views are runs, cells, summary and trials.") from None


def write_database(runs: Callable[[], Sequence[Run]], target: Path) -> None:
    """Build the views for other tools, and swap them in. The file is a convenience: failing is harmless."""
    draft = draft_of(target)
    with contextlib.suppress(OSError, duckdb.Error), FileLock(target.with_suffix(".lock")):
        try:
            options: dict[str, Any] = OFFLINE | {"storage_compatibility_version": "v1.0.0", "threads": 1}
            current = runs()
            with duckdb.connect(draft, config=options) as connection:
                views = (f"CREATE VIEW {name} AS {view(current)};" for name, view in _VIEWS.items())
                connection.execute(f"BEGIN; {' '.join(views)} COMMIT;")
            swap_in(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def _nothing(columns: dict[str, str]) -> str:
    return f"SELECT {', '.join(f'NULL::{kind} AS {quote(name)}' for name, kind in columns.items())} LIMIT 0"


def _files(paths: Sequence[str]) -> str:
    patterns = (literal(re.sub(r"[\[*?]", r"[\g<0>]", path)) for path in paths)
    return f"read_parquet([{', '.join(patterns)}], filename = '#file', hive_partitioning = false)"


def _folder(up: int) -> str:
    """The name of the folder that lies `up` levels above a row's file."""
    return f"""split_part(replace("#file", '\\', '/'), '/', -{up + 1})"""


def _runs(runs: Sequence[Run]) -> str:
    rows = literal(json.dumps([overview(run) for run in runs]))
    return f"SELECT unnest(from_json({rows}, {literal(json.dumps([_RUNS]))}), max_depth := 2)"


def _cells(runs: Sequence[Run]) -> str:
    paths = [run.folder.path("cells.parquet") for run in runs if run.folder.exists("cells.parquet")]
    columns = f"{_folder(1)} AS run, sweep, model, cell, labels::JSON AS labels, params::JSON AS params"
    return f"SELECT {columns} FROM {_files(paths)}" if paths else _nothing(_CELLS)


def _summary(runs: Sequence[Run]) -> str:
    paths = [run.folder.path("summary.parquet") for run in runs if run.folder.exists("summary.parquet")]
    if not paths:
        return _nothing(_CELLS | _MEASURES)
    measures = ", ".join(map(quote, _MEASURES))
    stored = f"SELECT {_folder(1)} AS run, cell, {measures} FROM {_files(paths)}"
    return f"SELECT c.*, {measures} FROM ({stored}) JOIN ({_cells(runs)}) c USING (run, cell)"


def _trials(runs: Sequence[Run]) -> str:
    """Parts of one shape are read together, so DuckDB need not open every file to learn the columns."""
    shapes = defaultdict(list)
    for run in runs:
        for part in run.manifest.parts:
            shapes[tuple(part.kinds.items())].append(run.folder.path(part.name))
    selects = []
    for kinds, paths in shapes.items():
        metrics = (f"{quote(n)}::INTEGER AS {quote(n)}" if kind == "bool" else quote(n) for n, kind in kinds)
        places = f"{_folder(3)} AS run, url_decode({_folder(1)}) AS sweep, cell, trial"
        selects.append(f"(SELECT {places}, {', '.join(metrics)} FROM {_files(paths)})")
    return " UNION ALL BY NAME ".join(selects) or _nothing(_TRIALS)


_VIEWS = {"runs": _runs, "cells": _cells, "summary": _summary, "trials": _trials}
