"""Fills parameters from tables: a group from one row, or a single parameter from a list of rows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from steelyard.core.errors import key_text
from steelyard.experiments.planning.links import linked_rows, links_of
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
    """Says that a table's row fills a group, or with no row, that a list of its rows fills a parameter."""

    name: str
    table: str
    row: str | None
    rows: tuple[str, ...] | None = None  # This is that list. None is the whole table.


class Match(NamedTuple):
    """How a table's columns meet a group's parameters, or the columns that a table parameter declares."""

    table: Table
    found: dict[str, tuple[str, Param]]  # It gives the column and the parameter, by the latter's full name.
    lacking: dict[str, Param]  # These are by the column that would fill each.
    is_whole: bool
    groups: dict[str, "Match"]  # These are by link: the row that it names fills a group.
    optional: dict[str, list[str]]  # These are the parameters of each group that may be None, by its column.


Edits = Mapping[Address, Any]
Feed = tuple[tuple[Any, ...], Param, Address]


class TableFills:
    """Reads the values that tables give to one sweep's parameters, and notes what it has read."""

    def __init__(self, names: "ParamNames") -> None:
        self.columns_read: dict[str, set[str]] = {}  # These are by table.
        self.budgeted: set[tuple[str, str]] = set()  # A budget adds up each such table and column.
        self.blanks: dict[Address, None] = {}  # At these places an empty entry left a default standing.
        self._names = names
        self._links = {name: links_of(table, names.tables) for name, table in names.tables.items()}
        self._filled: dict[Any, dict[str, Any]] = {}
        self._matches: dict[tuple[str, str, bool], Match] = {}
        self._link_is_list: dict[tuple[str, str], bool] = {}
        self._followed: list[Address] = []  # These links lead to the row that is being read.

    def filled(self, fill: Fill, edits: Edits) -> dict[str, Any]:
        """Return by parameter the values that a fill gives, once `edits` are made to the tables."""
        table = self._names.tables[fill.table]
        if fill.rows is not None:  # There may be a million such lists, so only their rows are kept.
            return {fill.name: self._list(fill.name, self._names.param(fill.name), table, fill.rows, edits)}
        key = self._key(fill, edits)
        if key not in self._filled:
            if fill.row is None:
                whole = self._list(fill.name, self._whole_param(fill), table, table.rows, edits)
                self._filled[key] = {fill.name: whole}
            else:
                self._filled[key] = self._row(self._group_match(fill.name, table), fill.row, edits)
        return self._filled[key]

    def feeds(self, fill: Fill, edits: Edits) -> Iterator[Feed]:
        """Yield each value that a fill reads: its path among a cell's parameters, its type and its place.

        The path is a parameter's name and then, for each list of rows on the way, an index and a column.
        """
        table = self._names.tables[fill.table]
        if fill.row is not None:
            return self._row_feeds(self._group_match(fill.name, table), fill.row, edits)
        if fill.rows is None:
            return self._list_feeds(fill.name, self._whole_param(fill), table, table.rows, edits)
        return self._list_feeds(fill.name, self._names.param(fill.name), table, fill.rows, edits)

    def costs(self, table: Table, column: str, rows: Sequence[str], edits: Edits) -> list[float]:
        """Return the numbers in a column that a budget adds up."""
        self.columns_read.setdefault(table.name, set()).add(column)
        self.budgeted.add((table.name, column))
        cost = Param(column, "float", required=True)
        return [self._entry(table, row, column, cost, edits) for row in rows]

    def matches(self, table: str) -> list[Match]:
        """Return a match for each group or parameter that the table has filled."""
        return [match for (name, _, _), match in self._matches.items() if name == table]

    def members(self, group: str, table: Table) -> dict[str, Param]:
        """Return a group's parameters by the column that would fill each.

        A name that is no group stands for the model's top level.
        """
        if self._names.open:
            return {column: self._names.param(f"{group}.{column}") for column in table.columns}
        if column := self.column_of_lists(group, table):
            return {column: self._names.params[group]}
        prefix = f"{group}." if group in self._names.groups else ""
        return {
            name.removeprefix(prefix): param
            for name, param in self._names.params.items()
            if name.startswith(prefix)
        }

    def column_of_lists(self, name: str, table: Table) -> str | None:
        """Return the link by which each row gives a parameter its list, as a table of teams gives units."""
        param = self._names.params.get(name)

        def filled_by(each: Table) -> int:
            return sum(
                each.find_column(column.name) is not None for column in (param.columns if param else ())
            )

        better = [link for link, to in self._links[table.name].items() if filled_by(to) > filled_by(table)]
        return better[0] if len(better) == 1 else None

    def _whole_param(self, fill: Fill) -> Param:
        """Return the parameter that a whole table fills. If untyped, it gets rows whatever its default is."""
        param = self._names.param(fill.name)
        return replace(param, default=None, holds="" if param.holds == "counts" else param.holds)

    def _key(self, fill: Fill, edits: Edits) -> Any:
        """Return what a fill's values are kept under, which holds the edits that may change them."""
        if not self._links[fill.table]:
            edits = {a: v for a, v in edits.items() if a.table == fill.table and fill.row in (None, a.row)}
        return (fill, repr(edits)) if edits else fill

    def _group_match(self, name: str, table: Table) -> Match:
        key = table.name, name, False
        return self._matches.get(key) or self._match(name, table, self.members(name, table), False)

    def _list_match(self, name: str, param: Param, table: Table) -> Match:
        key = table.name, name, True
        return self._matches.get(key) or self._match(
            name, table, {column.name: column for column in _columns(param, table)}, True
        )

    def _match(self, name: str, table: Table, members: Mapping[str, Param], is_whole: bool) -> Match:
        match = Match(table, {}, {}, is_whole, {}, {})
        links = self._links[table.name]
        read = self.columns_read.setdefault(table.name, set())
        linked: dict[str, dict[str, Param]] = {}
        for written, param in members.items():
            group, _, rest = written.partition(".")
            if rest and param.name.removesuffix(f".{rest}") in param.optional_groups:
                match.optional.setdefault(table.find_column(group) or group, []).append(param.name)
            if (column := table.find_column(written)) is not None:
                match.found[f"{name}.{written}" if is_whole else param.name] = column, param
                read.add(column)
            elif rest and (link := table.find_column(group)) in links:
                linked.setdefault(link, {})[rest] = param
                read.add(link)
            elif is_whole or name in self._names.groups or "." not in written:
                match.lacking[written] = param
        for link, group_members in linked.items():
            match.groups[link] = self._match(f"{name}.{link}", links[link], group_members, is_whole)
        self._matches[table.name, name, is_whole] = match
        return match

    def _list(self, name: str, param: Param, table: Table, rows: Sequence[str], edits: Edits) -> Any:
        """Return the plain value that a list of rows gives a parameter, whose full name is `name`."""
        if takes_counts(param):
            return dict(Counter(rows))
        if not takes_rows(param):
            return self._names.plain(param, list(rows))
        if param.length not in (None, len(rows)):
            raise ValueError(f"the model takes exactly {param.length} rows here, and not {len(rows)}")
        return [self._item(name, param, table, row, edits) for row in rows]

    def _item(self, name: str, param: Param, table: Table, row: str, edits: Edits) -> dict[str, Any]:
        key = "item", self._key(Fill(name, table.name, row), edits)
        if key not in self._filled:
            values = self._row(self._list_match(name, param, table), row, edits)
            self._filled[key] = {column.name: column.default for column in _columns(param, table)} | values
        return self._filled[key]

    def _row(self, match: Match, row: str, edits: Edits) -> dict[str, Any]:
        table = match.table
        absent = [group for group in match.optional if self._lacks(match, group, row, edits)]
        values: dict[str, Any] = {name: None for group in absent for name in match.optional[group]}
        for column, param in match.lacking.items() if match.is_whole else ():
            if param.required and param.name not in values:
                raise _needs_column(table, column)
        for name, (column, param) in match.found.items():
            if param.name in values:
                continue
            if column in self._links[table.name]:
                value = self._linked_value(name, param, Address(table.name, row, column), edits)
            else:
                value = self._entry(table, row, column, param, edits)
            if value is not BLANK:
                values[param.name] = value
        for link, group in match.groups.items():
            is_required = any(param.required for _, param in group.found.values()) and link not in absent
            for linked in self._one_row(Address(table.name, row, link), edits, is_required):
                values |= self._row(group, linked, edits)
        return values

    def _lacks(self, match: Match, group: str, row: str, edits: Edits) -> bool:
        """Say whether a row gives nothing to a group that may be None.

        Its link is then empty. With no link, so are all the group's columns, though it needs some.
        """
        table, names = match.table, match.optional[group]
        if group in match.groups:
            return not self._linked(Address(table.name, row, group), edits)
        found = [(column, param) for column, param in match.found.values() if param.name in names]
        lacking = [param for param in match.lacking.values() if param.name in names]
        is_needed = any(param.required for param in [*lacking, *(param for _, param in found)])
        if not is_needed or group in table.columns or not (found or match.is_whole):
            return False
        return not any(
            table.text(row, column).strip() or Address(table.name, row, column) in edits
            for column, _ in found
        )

    def _entry(self, table: Table, row: str, column: str, param: Param, edits: Edits) -> Any:
        if (address := Address(table.name, row, column)) in edits:
            try:
                return self._names.plain(param, edits[address])
            except ValueError as error:
                raise ValueError(f'"{".".join(address)}": {error}') from None
        if (value := table.value(row, column, param)) is not BLANK:
            return self._names.name_file(value) if param.kind == "path" else value
        if param.required:
            raise ValueError(f"{table.place(row, column)} is empty. Give it {param.accepts}")
        if param.default not in (None, [], ""):
            self.blanks[address] = None
        return BLANK

    def _linked_value(self, name: str, param: Param, link: Address, edits: Edits) -> Any:
        """Return what the rows that a link names give a parameter: a list, one row, or one row's name."""
        target = self._links[link.table][link.column]
        with self._following(link):
            if self._is_list(param, link):
                return self._list(name, param, target, self._linked(link, edits), edits)
            for row in self._one_row(link, edits, param.required):
                is_row = takes_rows(param) and not isinstance(param.default, str)
                return (
                    self._item(name, param, target, row, edits) if is_row else self._names.plain(param, row)
                )
        return BLANK

    def _is_list(self, param: Param, link: Address) -> bool:
        """Say whether a link gives a list. With no declared type, it does if any row names several."""
        if param.holds:
            return True
        if param.kind != "any" or param.default is not None:
            return param.kind in ("list", "table") or isinstance(param.default, list) or takes_counts(param)
        key = link.table, link.column
        if key not in self._link_is_list:
            rows = self._names.tables[link.table].rows
            self._link_is_list[key] = any(len(self._linked(link._replace(row=row), {})) > 1 for row in rows)
        return self._link_is_list[key]

    def _linked(self, link: Address, edits: Edits) -> list[str]:
        table, target = self._names.tables[link.table], self._links[link.table][link.column]
        return linked_rows(table, link.row, link.column, target, edits.get(link, BLANK))

    def _one_row(self, link: Address, edits: Edits, is_required: bool = False) -> list[str]:
        """Return the row that a link names, or none if its entry is empty and may be."""
        rows = self._linked(link, edits)
        if len(rows) > 1 or (is_required and not rows):
            place = self._names.tables[link.table].place(link.row, link.column)
            raise ValueError(f"{place} names {len(rows) or 'no'} rows, and the model takes one. Name one")
        return rows

    @contextmanager
    def _following(self, link: Address) -> Iterator[None]:
        if link in self._followed:
            circle = " -> ".join(each.row for each in [*self._followed[self._followed.index(link) :], link])
            raise ValueError(f"the links go round in a circle: {circle}. Remove one of them")
        self._followed.append(link)
        try:
            yield
        finally:
            self._followed.pop()

    def _list_feeds(
        self, name: str, param: Param, table: Table, rows: Sequence[str], edits: Edits
    ) -> Iterator[Feed]:
        for place, row in enumerate(rows if takes_rows(param) else ()):
            for path, column, address in self._row_feeds(self._list_match(name, param, table), row, edits):
                yield (param.name, place, *path), column, address

    def _row_feeds(self, match: Match, row: str, edits: Edits) -> Iterator[Feed]:
        links = self._links[match.table.name]
        for name, (column, param) in match.found.items():
            address = Address(match.table.name, row, column)
            yield (param.name,), param, address
            if column in links and not isinstance(param.default, str):
                is_list = self._is_list(param, address)
                feeds = self._list_feeds(name, param, links[column], self._linked(address, edits), edits)
                for (own, place, *path), inner, source in feeds:
                    yield (own, *[place] * is_list, *path), inner, source
        for link, group in match.groups.items():
            address = Address(match.table.name, row, link)
            for linked in self._linked(address, edits):
                yield from self._row_feeds(group, linked, edits)


def takes_counts(param: Param) -> bool:
    """Say whether a parameter holds a list as a dict of how often each name is in it, as its default does."""
    if param.holds == "counts":
        return True
    counts = param.default.values() if isinstance(param.default, dict) else ()
    return bool(counts) and all(type(each) is int for each in counts)


def takes_rows(param: Param) -> bool:
    """Say whether a parameter takes the values of rows, and not just their names."""
    has_names = isinstance(param.default, list) and any(isinstance(each, str) for each in param.default)
    return param.kind == "table" or (
        param.kind == "any" and not (param.holds or has_names or takes_counts(param))
    )


def _needs_column(table: Table, column: str) -> ValueError:
    if link := table.find_column(column.partition(".")[0]):
        return ValueError(
            f'{table.file} needs a column "{column}". If "{link}" names rows of another table, '
            f'say which under [tables]: links = {{ {key_text(link)} = "its name" }}'
        )
    return ValueError(f'{table.file} needs a column "{column}". Add it, or map it with `columns`')


def _columns(param: Param, table: Table) -> list[Param]:
    """Return a table parameter's columns: those that it declares, or else all that the table has."""
    return list(param.columns) or [Param(column, "any") for column in table.columns]
