"""Defines DuckDB views over a store's files. Our own queries run in memory, so they lock nothing."""

import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import count
from operator import and_
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
from filelock import FileLock

from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.files import swap_in, temp_path
from steelyard.core.metrics import KNOWN_KINDS, Family, FieldKind, MetricKind
from steelyard.results.analysis.overview import overview
from steelyard.results.format.manifest import PLAIN_FORMAT
from steelyard.results.runs.run import Run
from steelyard.results.sql.run_filters import refuse_pruned, with_runs_named
from steelyard.results.sql.trial_columns import TrialColumns, quote
from steelyard.results.storage.folder import Folder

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
    **dict.fromkeys(("unrepeatable", "pruned"), "BOOLEAN"),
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
# Only the summaries of format 2 store these columns. Each has its SQL type, and its value in the others.
_ADDED = {
    **dict.fromkeys(("family", "key", "shape"), ("VARCHAR", "NULL")),
    "never": ("DOUBLE", "0"),
}
_TRIALS = {"run": "VARCHAR", "sweep": "VARCHAR", "cell": "INTEGER", "trial": "BIGINT"}


class _File(NamedTuple):
    folder: Folder
    name: str
    constants: dict[str, str]  # the columns that it does not hold: its run, and a part's sweep
    is_rewritten: bool = False  # A driver may replace such a file in the middle of a query.


_Types = Mapping[str, str | FieldKind]  # each column's SQL type, or the kind of its field
# A reader takes files and the types of their columns, and returns what to put after FROM.
_Reader = Callable[[Sequence[_File], _Types], str]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def run_query(runs: Sequence[Run], query: str) -> pa.Table:
    """Run any SQL over these runs, creating only the views that it mentions."""
    mentioned = {word.lower() for word in re.findall(r"\w+", query)}
    refuse_pruned(runs, query)
    wanted = mentioned & set(_VIEWS) or set(_VIEWS)
    with duckdb.connect(config=OFFLINE) as connection:
        try:
            remote = any(run.folder.remote for run in runs)
            _create_views(connection, runs, wanted, _registering(connection) if remote else _by_path)
            if not connection.extract_statements(query):
                raise InputError("The query is empty. Try: SELECT * FROM summary")
            if "trials" in mentioned and any(map(is_damaged, runs)):
                query = with_runs_named(connection, query)
            result = connection.sql(query)
            return pa.Table.from_arrays([], []) if result is None else result.to_arrow_table()
        except (duckdb.Error, pa.ArrowException) as error:
            raise_if_damaged(runs, error)
            raise InputError(f"{error}\nThe views are runs, cells, summary and trials.") from None


def is_damaged(run: Run) -> bool:
    return bool(run.lost_parts) and not run.manifest.pruned


def raise_if_damaged(runs: Sequence[Run], error: Exception) -> None:
    """If a query failed because it needs trials that are lost, raise an error that says so."""
    for run in runs:
        if is_damaged(run) and (message := run.lost_message(run.lost_parts)) in str(error):
            raise SteelyardError(f"{message}\nOr leave it out of `trials`: WHERE run <> '{run.id}'") from None


def register_views(connection: duckdb.DuckDBPyConnection, runs: Sequence[Run]) -> None:
    """Create the four views from registered PyArrow datasets alone, for a store of any kind.

    They go on working after `SET enable_external_access = false`, on this connection but not its cursors.
    """
    _create_views(connection, runs, _VIEWS, _registering(connection))


def write_database(runs: Callable[[], Sequence[Run]], target: Path) -> str:
    """Build the views for other tools, and swap them in. Return what to tell the user if that fails."""
    temporary = temp_path(target)
    options: dict[str, Any] = OFFLINE | {"storage_compatibility_version": "v1.0.0", "threads": 1}
    try:
        with FileLock(target.with_suffix(".lock")):
            current = runs()
            with duckdb.connect(temporary, config=options) as connection:
                views = (f"CREATE VIEW {name} AS {view(current, _by_path)};" for name, view in _VIEWS.items())
                connection.execute(f"BEGIN; {' '.join(views)} COMMIT;")
            swap_in(temporary, target)
    except (OSError, duckdb.Error) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        return (
            f"{target} is out of date, as it could not be replaced: {reason}. Close any program that has it "
            "open. The next run or `steelyard prune` rebuilds it, and `steelyard sql` does not need it."
        )
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
    return ""


def _nothing(columns: dict[str, str]) -> str:
    """Return a query that has these columns and no rows."""
    return f"SELECT {', '.join(f'NULL::{kind} AS {quote(name)}' for name, kind in columns.items())} LIMIT 0"


def _create_views(
    connection: duckdb.DuckDBPyConnection, runs: Sequence[Run], names: Iterable[str], read: _Reader
) -> None:
    for name in names:
        connection.execute(f"CREATE VIEW {name} AS {_VIEWS[name](runs, read)}")


def _registering(connection: duckdb.DuckDBPyConnection) -> _Reader:
    """Return a reader that registers files as a PyArrow dataset.

    DuckDB reads one with no extension and no right to open a file. A filter on a constant skips files.
    """
    import pyarrow.dataset as ds

    from steelyard.results.format.fields import arrow_type

    types = {"INTEGER": "int32"} | {kind.traits.sql_type: kind.traits.arrow_type for kind in KNOWN_KINDS}
    numbers = count()
    parquet = ds.ParquetFileFormat()

    def fragment(file: _File, file_system: Any, root: str) -> ds.Fragment:
        constants = reduce(and_, (ds.field(name) == value for name, value in file.constants.items()))
        if file.is_rewritten:  # Reading it piece by piece could mix two versions of it.
            return parquet.make_fragment(pa.py_buffer(file.folder.read(file.name)), None, constants)
        return parquet.make_fragment(f"{root}/{file.name}", file_system, constants)

    def type_of(kind: str | FieldKind) -> pa.DataType | str:
        return arrow_type(kind) if isinstance(kind, MetricKind | Family) else types.get(kind, "string")

    def read(files: Sequence[_File], columns: _Types) -> str:
        roots = {folder: folder.arrow() for folder in {file.folder for file in files}}
        fragments = [fragment(file, *roots[file.folder]) for file in files]
        schema = pa.schema([(name, type_of(kind)) for name, kind in columns.items()])
        dataset = ds.FileSystemDataset(fragments, schema, parquet)
        connection.register(name := f"_files_{next(numbers)}", dataset)
        return name

    return read


def _by_path(files: Sequence[_File], columns: _Types) -> str:
    """Read files by their paths. This is several times quicker than a dataset, and a database can keep it."""
    paths = ", ".join(literal(file.folder.path(file.name)) for file in files)
    patterns = re.sub(r"[\[*?]", r"[\g<0>]", paths)
    source = f"read_parquet([{patterns}], filename = '#file', hive_partitioning = false)"
    if "sweep" in files[0].constants:
        return f"(SELECT {_folder(3)} AS run, url_decode({_folder(1)}) AS sweep, * FROM {source})"
    return f"(SELECT {_folder(1)} AS run, * FROM {source})"


def _folder(up: int) -> str:
    """Return SQL for the name of the folder that lies `up` levels above a row's file."""
    return f"""split_part(replace("#file", '\\', '/'), '/', -{up + 1})"""


def _runs(runs: Sequence[Run], read: _Reader) -> str:
    rows = literal(json.dumps([overview(run) for run in runs]))
    return f"SELECT unnest(from_json({rows}, {literal(json.dumps([_RUNS]))}), max_depth := 2)"


def _each(runs: Sequence[Run], name: str) -> list[_File]:
    """Return the file of this name from each run that has it."""
    files = []
    for run in runs:
        if run.folder.exists(name):
            is_rewritten = name == "summary.parquet" and run.manifest.status == "running"
            files.append(_File(run.folder, name, {"run": run.id}, is_rewritten))
    return files


def _cells(runs: Sequence[Run], read: _Reader) -> str:
    files = _each(runs, "cells.parquet")
    columns = "run, sweep, model, cell, labels::JSON AS labels, params::JSON AS params"
    return f"SELECT {columns} FROM {read(files, _CELLS)}" if files else _nothing(_CELLS)


def _summary(runs: Sequence[Run], read: _Reader) -> str:
    added = {name: kind for name, (kind, _) in _ADDED.items()}
    constants = ", ".join(f"{value}::{kind} AS {quote(name)}" for name, (kind, value) in _ADDED.items())
    own = {"run": "VARCHAR", "cell": "INTEGER"} | _MEASURES
    selects = []
    if files := _each([run for run in runs if run.manifest.format == PLAIN_FORMAT], "summary.parquet"):
        selects.append(f"SELECT {_listed(own)}, {constants} FROM {read(files, own)}")
    if files := _each([run for run in runs if run.manifest.format > PLAIN_FORMAT], "summary.parquet"):
        selects.append(f"SELECT {_listed(own | added)} FROM {read(files, own | added)}")
    if not selects:
        return _nothing(_CELLS | _MEASURES | added)
    stored, measures = " UNION ALL ".join(selects), _listed(_MEASURES | added)
    return f"SELECT c.*, {measures} FROM ({stored}) JOIN ({_cells(runs, read)}) c USING (run, cell)"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(quote, names))


def _trials(runs: Sequence[Run], read: _Reader) -> str:
    # Parts with the same columns are read together, so DuckDB need not open every file to learn them.
    alike = defaultdict(list)
    lost = set()
    columns = TrialColumns(runs)
    for run in (run for run in runs if not run.manifest.pruned):
        for part in run.manifest.parts:
            sweep = run.manifest.sweep_of(part.spans[0][0])
            file = _File(run.folder, part.name, {"run": run.id, "sweep": sweep.name})
            selected = columns.selected(sweep, part)
            if part in run.lost_parts:
                failing = _failing(file, ["cell", "trial", *part.kinds], run.lost_message(run.lost_parts))
                lost.add(f"(SELECT {', '.join([*_TRIALS, *selected])} FROM {failing})")
            else:
                alike[tuple(part.kinds.items()), selected].append(file)
    selects = [
        f"(SELECT {', '.join([*_TRIALS, *selected])} FROM {read(files, {**_TRIALS, **dict(kinds)})})"
        for (kinds, selected), files in alike.items()
    ]
    return " UNION ALL BY NAME ".join([*selects, *sorted(lost)]) or _nothing(_TRIALS | columns.types())


def _failing(file: _File, columns: Sequence[str], message: str) -> str:
    """Return a stand-in for a lost file. It fails any query whose filters on its constants do not skip it."""
    error = f"error({literal(message)})"
    constants = (f"{literal(value)} AS {name}" for name, value in file.constants.items())
    unknown = (f"{error} AS {quote(name)}" for name in columns)
    return f"(SELECT {', '.join([*constants, *unknown])} WHERE {error})"


_VIEWS = {"runs": _runs, "cells": _cells, "summary": _summary, "trials": _trials}
