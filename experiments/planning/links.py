"""Follows `links`: columns whose entries name rows of another table."""

from collections.abc import Mapping
from typing import Any

from steelyard.core.errors import at, key_text, suggest
from steelyard.core.row_lists import rows_of
from steelyard.experiments.tables import BLANK, Table
from steelyard.sims.params import Param

_NAMES = Param("", "list", item=Param("", "text"))


def links_of(table: Table, tables: Mapping[str, Table]) -> dict[str, Table]:
    """Return by column the table whose rows it names, or raise ValueError with the cure."""
    links = {}
    for written, target in table.links.items():
        with at(f"tables, {key_text(table.name)}, links {key_text(written)}"):
            if (column := table.find_column(written)) is None:
                raise ValueError(f'{table.file} has no column "{written}". {suggest(written, table.columns)}')
            if target not in tables:
                raise ValueError(f'there is no table "{target}" under [tables]. {suggest(target, tables)}')
            links[column] = tables[target]
    return links


def linked_rows(table: Table, row: str, column: str, target: Table, edit: Any = BLANK) -> list[str]:
    """Return the rows of `target` that an entry names, or that `edit` names in its place."""
    text = table.text(row, column) if edit is BLANK else edit
    if not isinstance(text, list) and (found := target.find_exact_row(str(text))):
        return [found]  # Its name may hold a comma.
    names = table.value(row, column, _NAMES) if edit is BLANK else edit
    rows = []
    for name in map(str, [] if names is BLANK else names if isinstance(names, list) else [names]):
        named = rows_of(name, target.find_row)
        if named is None:
            raise ValueError(
                f'{table.place(row, column)}: {target.file} has no row "{name}". {suggest(name, target.rows)}'
            )
        rows += named
    return rows
