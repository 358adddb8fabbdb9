"""Shows how a plan's tables were read, and looks for numbers in them that the game never gets."""

from collections.abc import Iterator
from typing import Any

from steelyard.core.errors import InputError
from steelyard.experiments.planning.plan import Plan
from steelyard.experiments.planning.table_use import TableUse
from steelyard.experiments.tables import BLANK
from steelyard.results.reports.doctor import ColumnView, Finding, TableView

_SHOWN_ROWS = 5


def table_findings(plan: Plan) -> Iterator[Finding]:
    """Report tables that may hold a misnamed column.

    A spare column is usual, and so is a parameter left at its default, but one table with both is suspect.
    """
    for use in plan.table_uses:
        if message := use.mismatch():
            yield Finding(use.sweeps[0], "unread-column", "advice", message)


def table_views(plan: Plan) -> list[TableView]:
    return list(map(_view, plan.table_uses))


def _view(use: TableUse) -> TableView:
    table = use.table
    columns = [
        ColumnView(table.header(column), list(use.feeds.get(column, ())), column in table.keys)
        for column in table.columns
    ]
    first_rows = {
        row: {
            table.header(column): _value(use, row, column) for column in table.columns if column in use.feeds
        }
        for row in table.rows[:_SHOWN_ROWS]
    }
    return TableView(
        table.name, table.source, table.header_spot, columns, len(table.rows), first_rows, table.notes
    )


def _value(use: TableUse, row: str, column: str) -> Any:
    """Return an entry as the game gets it."""
    param = next(iter(use.feeds[column].values()))
    try:
        value = use.table.value(row, column, param)
    except InputError:  # No sweep plays this row.
        return "(cannot be read)"
    return "(default)" if value is BLANK else value
