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


class Match(NamedTuple):
    """How a table's columns meet a group's parameters, or the columns that a table parameter declares."""

    found: dict[str, tuple[str, Param]]  # It gives the column and the parameter, by the latter's full name.
    lacking: dict[str, Param]  # These are by the column that would fill each.
    is_whole: bool


class TableFills:
    """Reads the values that tables give to one sweep's parameters, and notes what it has read."""

    def __init__(self, names: "ParamNames") -> None:
        self.columns_read: dict[str, set[str]] = {}  # These are by table.
        self.blanks: dict[Address, None] = {}  # At these places an empty entry left a default standing.
        self._names = names
        self._filled: dict[Any, dict[str, Any]] = {}
        self._matches: dict[tuple[str, str, bool], Match] = {}

    def filled(self, fill: Fill, edits: Mapping[Address, Any]) -> dict[str, Any]:
        """Return by parameter the values that a fill gives, once `edits` are made to the table."""
        mine = {a: v for a, v in edits.items() if a.table == fill.table and fill.row in (None, a.row)}
        key = (fill, repr(mine)) if mine else fill
        if key not in self._filled:
            table = self._names.tables[fill.table]
            if fill.row is None:
                self._filled[key] = {fill.name: self._whole(fill, table, mine)}
            else:
                self._filled[key] = self._row(self._match(fill), table, fill.row, mine)
        return self._filled[key]

    def feeds(self, fill: Fill) -> Iterator[tuple[int | None, Param, Address]]:
        """Yield each value that a fill reads, with the parameter that it goes to.

        The first item is the row's index if the whole table fills one parameter, and otherwise None.
        """
        table = self._names.tables[fill.table]
        rows: dict[int | None, str] = (
            {None: fill.row} if fill.row is not None else dict(enumerate(table.rows))
        )
        for column, param in self._match(fill).found.values():
            yield from ((place, param, Address(table.name, row, column)) for place, row in rows.items())

    def matches(self, table: str) -> list[Match]:
        """Return a match for each group or parameter that the table has filled."""
        return [match for (name, _, _), match in self._matches.items() if name == table]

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

    def _match(self, fill: Fill) -> Match:
        is_whole = fill.row is None
        key = fill.table, fill.name, is_whole
        if key not in self._matches:
            table = self._names.tables[fill.table]
            if is_whole:
                members = {column.name: column for column in _columns(self._names.param(fill.name), table)}
            else:
                members = self.members(fill.name, table)
            match = Match({}, {}, is_whole)
            read = self.columns_read.setdefault(table.name, set())
            for written, param in members.items():
                if (column := table.find_column(written)) is not None:
                    match.found[f"{fill.name}.{written}" if is_whole else param.name] = column, param
                    read.add(column)
                elif is_whole or fill.name in self._names.groups or "." not in written:
                    match.lacking[written] = param
            self._matches[key] = match
        return self._matches[key]

    def _whole(self, fill: Fill, table: Table, edits: Mapping[Address, Any]) -> list[dict[str, Any]]:
        match = self._match(fill)
        for column in match.lacking.values():
            if column.required:
                raise ValueError(
                    f'{table.file} needs a column "{column.name}". Add it, or map it with `columns`'
                )
        defaults = {column.name: column.default for column in _columns(self._names.param(fill.name), table)}
        return [defaults | self._row(match, table, row, edits) for row in table.rows]

    def _row(self, match: Match, table: Table, row: str, edits: Mapping[Address, Any]) -> dict[str, Any]:
        values = {}
        for column, param in match.found.values():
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
                self.blanks[address] = None
        return values


def _columns(param: Param, table: Table) -> list[Param]:
    """Return a table parameter's columns: those that it declares, or else all that the table has."""
    return list(param.columns) or [Param(column, "any") for column in table.columns]
