import re
import sys
from typing import Annotated

from typer import Argument

from steelyard.cli.options import Format, Out, StorePath
from steelyard.core.errors import InputError


def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="Over the views runs, cells, summary and trials.")],
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Query the store with DuckDB."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.document import plain_report
    from steelyard.results.sql.run_filters import pruned_notice
    from steelyard.results.store import open_store

    output = Output(format, out)
    opened = open_store(store)
    try:
        table = opened.sql(query)
    except InputError as error:
        missing = re.search(r'Referenced column "(.+?)" not found', str(error))
        axes = {axis for run in opened.runs() for sweep in run.manifest.sweeps for axis in sweep.axes}
        if not (missing and missing[1] in axes):
            raise
        raise InputError(
            f"{error}\nAn axis is in cells and summary, as labels->>'{missing[1]}'. "
            "For trials, add: JOIN cells USING (run, cell)"
        ) from None
    if notice := pruned_notice(opened.runs(), query):
        print(notice, file=sys.stderr)
    names: list[str] = []
    for name in table.column_names:  # A join may give two columns one name.
        names.append(name if name not in names else f"{name}_{len(names)}")
    output.write(plain_report("Query", table.rename_columns(names).to_pylist(), names))
