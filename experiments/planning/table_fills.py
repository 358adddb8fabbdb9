"""Fills parameters from tables: a group from one row, or a single parameter from a whole table."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from steelyard.experiments.tables import BLANK, Table
from steelyard.sims.params import Param

if TYPE_CHECKING:
    from steelyard.experiments.planning.names import ParamNames


class Address(NamedTuple):
    """The place of one value in a table, which a spec writes as table.row.column."""

    table: str
    row: str
    column: str


class Fill(NamedTuple):
    """Says that a table's row fills a group, or with no row, that the whole table fills a parameter."""

    name: str
    table: str
    row: str | None


class TableFills:
    """Reads the values that tables give to one sweep's parameters, and notes what it has read."""

    def __init__(self, names: "ParamNames") -> None:
        self.columns_read: dict[str, set[str]] = {}  # These are by table.
        self.blanks: dict[str, None] = {}  # At these places an empty entry left a default standing.
        self._names = names
        self._filled: dict[Any, dict[str, Any]] = {}

    def filled(self, fill: Fill, edits: Mapping[Address, Any]) -> dict[str, Any]:
        """Return by parameter the values that a fill gives, once `edits` are made to the table."""
        mine = {a: v for a, v in edits.items() if a.table == fill.table and fill.row in (None, a.row)}
        key = (fill, repr(mine)) if mine else fill
        if key not in self._filled:
            table = self._names.tables[fill.table]
            if fill.row is None:
                self._filled[key] = {fill.name: self._whole(self._names.param(fill.name), table, mine)}
            else:
                self._filled[key] = self._row(self.members(fill.name, table), table, fill.row, mine)
        return self._filled[key]

    def feeds(self, fill: Fill) -> Iterator[tuple[int | None, Param, Address]]:
        """Yield each value that a fill reads, with the parameter that it goes to.

        The first item is the row's index if the whole table fills one parameter, and otherwise None.
        """
        table = self._names.tables[fill.table]
        rows: dict[int | None, str] = (
            {None: fill.row} if fill.row is not None else dict(enumerate(table.rows))
        )
        if fill.row is None:
            members = {column.name: column for column in _columns(self._names.params[fill.name], table)}
        else:
            members = self.members(fill.name, table)
        for written, param in members.items():
            if (column := table.find_column(written)) is not None:
                yield from ((place, param, Address(table.name, row, column)) for place, row in rows.items())

    def members(self, group: str, table: Table) -> dict[str, Param]:
        """Return a group's parameters by the column that would fill each.

        A name that is no group stands for the model's top level.
        """
        if self._names.open:
            return {column: self._names.param(f"{group}.{column}") for column in table.columns}
        prefix = f"{group}." if group in self._names.groups else ""
        return {
            name.removeprefix(prefix): param
            for name, param in self._names.params.items()
            if name.startswith(prefix)
        }

    def _whole(self, param: Param, table: Table, edits: Mapping[Address, Any]) -> list[dict[str, Any]]:
        columns = _columns(param, table)
        for column in columns:
            if column.required and table.find_column(column.name) is None:
                raise ValueError(
                    f'{table.file} needs a column "{column.name}". Add it, or map it with `columns`'
                )
        defaults, members = {c.name: c.default for c in columns}, {c.name: c for c in columns}
        return [defaults | self._row(members, table, row, edits) for row in table.rows]

    def _row(
        self, members: Mapping[str, Param], table: Table, row: str, edits: Mapping[Address, Any]
    ) -> dict[str, Any]:
        values, read = {}, self.columns_read.setdefault(table.name, set())
        for written, param in members.items():
            if (column := table.find_column(written)) is None:
                continue
            read.add(column)
            if (address := Address(table.name, row, column)) in edits:
                try:
                    values[param.name] = self._names.plain(param, edits[address])
                except ValueError as error:
                    raise ValueError(f'"{".".join(address)}": {error}') from None
            elif (value := table.value(row, column, param)) is not BLANK:
                values[param.name] = self._names.name_file(value) if param.kind == "path" else value
            elif param.required:
                raise ValueError(f"{table.place(row, column)} is empty. Give it {param.accepts}")
            elif param.default not in (None, [], ""):
                self.blanks[table.place(row, column)] = None
        return values


def _columns(param: Param, table: Table) -> list[Param]:
    """Return a table parameter's columns: those that it declares, or else all that the table has."""
    return list(param.columns) or [Param(column, "any") for column in table.columns]
