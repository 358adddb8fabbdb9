"""Works out what each name in a sweep stands for: a parameter, a group of them, or a value in a table."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from steelyard.core.errors import at, key_text, suggest
from steelyard.core.row_lists import FORMS, label_of, rows_of
from steelyard.core.wording import some
from steelyard.experiments.planning.entries import entry_param, find_path, with_entry
from steelyard.experiments.planning.table_fills import Address, Fill, TableFills
from steelyard.experiments.tables import Table
from steelyard.sims.params import ModelInfo, Param, coerce, flatten, nest

_FORM_KEYS = {"table", "from", "to", "step"}


@dataclass
class Choice:
    """The part of a cell that one key, one value of an axis or one listed combination gives."""

    labels: dict[str, Any] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)  # These are plain values, by parameter.
    fills: list[Fill] = field(default_factory=list)
    edits: dict[Address, Any] = field(default_factory=dict)
    entries: dict[str, Any] = field(default_factory=dict)  # These lie within dicts and lists, by full name.

    def absorb(self, other: "Choice") -> "Choice":
        """Take in another choice, which wins where the two differ."""
        self.labels |= other.labels
        self.values |= other.values
        self.fills += other.fills
        self.edits |= other.edits
        self.entries |= other.entries
        return self


class ParamNames:
    """The names that one sweep may use, and what giving one a value means.

    Its methods raise ValueError with the cure.
    """

    def __init__(self, info: ModelInfo, tables: Mapping[str, Table], name_file: Callable[[str], str]) -> None:
        self.params = {param.name: param for param in info.params}
        self.open, self.tables, self.name_file = info.open, tables, name_file
        self.groups = {name[:i] for name in self.params for i, letter in enumerate(name) if letter == "."}
        self.edited: set[Address] = set()
        self.fills = TableFills(self)
        for name in tables:
            if name in self.groups:
                raise ValueError(
                    f'the table "{name}" is named like a parameter group, so "{name}.x" could mean either. '
                    "Rename the table under [tables]."
                )

    def entries(self, keys: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
        """Yield each value with its dotted name, whether the spec quotes the name or nests its keys."""
        for key, value in keys.items():
            name = f"{prefix}{key}"
            if (
                isinstance(value, dict)
                and value
                and name not in self.params
                and not ((holder := self.holder(name)) and holder.kind == "any")
                and not self.is_form(name, value)
            ):
                yield from self.entries(value, f"{name}.")
            else:
                yield name, value

    def is_form(self, name: str, value: Any) -> bool:
        """Say whether it is a range or a table reference, and not a group with a member called `from`."""
        keys = _FORM_KEYS.intersection(value) if isinstance(value, dict) else set()
        if self.open:
            return "table" in keys or keys >= {"from", "to"}
        return any(f"{name}.{key}" not in self.params for key in keys)

    def knows(self, name: str) -> bool:
        is_own = self.open or name in self.params or name in self.groups
        return is_own or self.address(name) is not None or self.holder(name) is not None

    def holder(self, name: str) -> Param | None:
        """Return the parameter that holds the entry of this name, as `prices` holds `prices.gacha`."""
        starts = [name[:i] for i, letter in enumerate(name) if letter == "."]
        param = next((self.params[start] for start in starts if start in self.params), None)
        is_of_table = any(start in self.tables for start in starts)
        return param if param and param.kind in ("any", "list", "table") and not is_of_table else None

    def declared(self, name: str) -> Param | None:
        """Return the parameter of this name or, for an entry, what the model's default shows it to take."""
        if (holder := self.holder(name)) is None:
            return self.params.get(name)
        with contextlib.suppress(ValueError):  # A cell may have a value with other entries than the default.
            return entry_param(holder, holder.default, find_path(holder.name, holder.default, name))
        return holder.item if name.removeprefix(f"{holder.name}.").isdigit() else None

    def set_entries(self, params: dict[str, Any], entries: Mapping[str, Any]) -> None:
        """Put each entry into a copy of the dict or the list that `params` has for it."""
        built: dict[str, dict[str, Any]] = {}
        for name, entry in entries.items():
            holder = self.holder(name)
            assert holder
            whole = params.get(holder.name)
            with at(key_text(name)):
                if holder.kind == "any" and (whole in (None, {}) or holder.name in built):
                    # With no dict to reach into, the entries make one.
                    built.setdefault(holder.name, {})[name.removeprefix(f"{holder.name}.")] = entry
                    params[holder.name] = self.plain(holder, nest(built[holder.name]))
                    continue
                path = find_path(holder.name, whole, name)
                if holder.columns and len(path) == 1:
                    raise ValueError(f'it is a row. Name a value, as "{name}.{holder.columns[-1].name}"')
                plain = self.plain(entry_param(holder, whole, path), entry)
                params[holder.name] = with_entry(whole, path, plain)

    def unknown(self, name: str) -> ValueError:
        """Return the error for a name that the model lacks."""
        cure = suggest(name, [*self.params, *sorted(self.groups)])
        return ValueError(f'the model has no parameter "{name}". {cure}')

    def address(self, name: str) -> Address | None:
        """Return the table's value that a name stands for, or None if it starts with no table's name."""
        table = next((t for key, t in self.tables.items() if name.startswith(f"{key}.")), None)
        if table is None or name in self.params:
            return None
        rest = name[len(table.name) + 1 :]
        splits = [(table.find_row(rest[:i]), rest[i + 1 :]) for i, letter in enumerate(rest) if letter == "."]
        for row, written in splits:
            if row is not None and (column := table.find_column(written)) is not None:
                return Address(table.name, row, column)
        if not splits:
            raise ValueError(f'name a value of a table as "{table.name}.row.column"')
        column = next((written for row, written in splits if row is not None), None)
        if column is None:
            raise _no_row(table, rest.rpartition(".")[0])
        raise ValueError(f'{table.file} has no column "{column}". {suggest(column, table.columns)}')

    def params_set_by(self, name: str) -> list[Param]:
        """Return the parameter of this name or, for a table's value, those that its column may fill."""
        if (address := self.address(name)) is None:
            return [param] if (param := self.declared(name)) else []
        table = self.tables[address.table]
        members = [(ending, param) for param in self.params.values() for ending in _endings(param.name)]
        members += [(column.name, column) for param in self.params.values() for column in param.columns]
        return [param for written, param in members if table.find_column(written) == address.column]

    def table(self, reference: Mapping[str, Any]) -> tuple[Table, list[str]]:
        """Return the table and the rows that `{ table = ..., rows = [...] }` names."""
        for key in reference:
            if key in FORMS:
                raise ValueError(f"{key} makes an axis. Give it as a key's whole value under [sweep.vary]")
            if key not in ("table", "rows", "row"):
                raise ValueError(f'unknown key "{key}". {suggest(key, ["table", "rows", "row", *FORMS])}')
        name = reference["table"]
        if not isinstance(name, str) or name not in self.tables:
            raise ValueError(f'there is no table "{name}" under [tables]. {suggest(name, self.tables)}')
        table = self.tables[name]
        wanted = reference.get("rows", reference.get("row", table.rows))
        rows = []
        for row in map(str, wanted if isinstance(wanted, list) else [wanted]):
            if (found := table.find_row(row)) is None:
                raise _no_row(table, row)
            rows.append(found)
        return table, rows

    def choose(self, name: str, value: Any) -> Choice:
        """Return what `name = value` gives a cell."""
        if address := self.address(name):
            self.edited.add(address)
            return Choice({".".join(address): value}, edits={address: value})
        if self.is_form(name, value):
            if "table" not in value:
                raise ValueError("a range belongs under [sweep.vary]. Give one value here")
            return self._choose_rows(name, value)
        if self.holder(name):
            param = self.declared(name)
            plain = self.plain(param, value) if param and param.kind not in ("path", "table") else value
            return Choice({name: plain}, entries={name: plain})
        if name in self.params and self.params[name].kind == "table" and _is_names(value):
            return self._choose_named(name, value)
        if name in self.params and self.params[name].kind in ("table", "list") and isinstance(value, dict):
            raise ValueError('name the table that its rows come from, as in { table = "units", choose = 3 }')
        if name in self.groups and isinstance(value, str):
            holders = [table.name for table in self.tables.values() if table.find_row(value) is not None]
            if len(holders) == 1:
                return self._choose_rows(name, {"table": holders[0], "row": value})
            known = suggest(value, (row for table in self.tables.values() for row in table.rows))
            cure = f'Write {{ table = "{holders[0]}", row = "{value}" }}' if holders else known
            raise ValueError(f'"{value}" must be a row of exactly one table. {cure}')
        if isinstance(value, dict) and (name in self.groups or (self.open and name not in self.params)):
            return self._choose_group(name, value)
        if name in self.groups:
            members = ", ".join(each for each in self.params if each.startswith(f"{name}."))
            raise ValueError(f"it is a group. Give it a table's row, or name one of {members}")
        plain = self.plain(self.param(name), value)
        return Choice({name: value if self.params[name].kind == "path" else plain}, {name: plain})

    def choose_list(self, name: str, table: Table, rows: Sequence[str], label: str | None = None) -> Choice:
        """Return what a list of a table's rows gives a cell."""
        if name in self.groups:
            lists = [p.name for p in self.params.values() if p.name.startswith(f"{name}.") and _takes_list(p)]
            cure = (
                f"Give it to {key_text(lists[0])}"
                if lists
                else f'Give it one row: {{ table = "{table.name}" }}'
            )
            raise ValueError(f"it is a group, and takes no list of rows. {cure}")
        if not _takes_list(param := self.param(name)):
            raise ValueError(f"it takes {param.accepts}, and not a list of rows. Declare it as a list")
        fill = Fill(name, table.name, None, tuple(rows))
        self.fills.filled(fill, {})
        if rows and param.columns:
            self._require_columns(table, [column.name for column in param.columns])
        return Choice({name: label or label_of(rows)}, fills=[fill])

    def is_one_list(self, name: str, reference: Mapping[str, Any]) -> bool:
        """Say whether a table's rows together give a parameter one list, and not each a value."""
        if name not in self.params or self.params[name].kind not in ("table", "list"):
            return False
        return not self.fills.column_of_lists(name, self.table(reference)[0])

    def param(self, name: str) -> Param:
        """Return the parameter of this name. A model that declares no parameters gains it."""
        if name not in self.params:
            if not self.open:
                raise self.unknown(name)
            if clash := next(
                (p for p in self.params if p.startswith(f"{name}.") or name.startswith(f"{p}.")), None
            ):
                raise ValueError(f'"{name}" and "{clash}" cannot both be given: one lies within the other')
            self.params[name] = Param(name, "any")
        return self.params[name]

    def plain(self, param: Param, value: Any) -> Any:
        """Check a written value, and return it in the form that is stored and sent to the game."""
        if param.kind == "any" and type(param.default) in (int, float) and type(value) not in (int, float):
            raise ValueError(f"expected a number, as its default is, got {json.dumps(value, default=str)}")
        if param.kind == "text" and type(value) is int:  # A row's name may look like a number.
            value = str(value)
        if param.kind == "text" and type(value) in (float, bool):
            raise ValueError(f"expected text, got {json.dumps(value)}. Put it in quotes")
        plain = coerce(param, value)
        return self.name_file(plain) if param.kind == "path" and plain is not None else plain

    def _choose_rows(self, name: str, reference: Mapping[str, Any]) -> Choice:
        table, rows = self.table(reference)
        one, param = len(reference) > 1 and len(rows) == 1, self.params.get(name)
        is_list = _takes_list(param) if param else self.open and name not in self.groups and not one
        if one and self.fills.column_of_lists(name, table):
            fill = Fill(name, table.name, rows[0])
        elif self.fills.column_of_lists(name, table):
            raise ValueError(
                f'choose one row, as {{ table = "{table.name}", row = "{rows[0]}" }}, or vary it'
            )
        elif is_list and ("rows" in reference or (param and param.item)):
            return self.choose_list(name, table, rows)
        elif not one and (self.open or (param and param.kind in ("table", "any"))) and len(reference) == 1:
            fill = Fill(name, table.name, None)
        elif param and param.kind in ("table", "any"):
            raise ValueError("it takes a whole table. Leave out the rows, or list them: rows = [...]")
        elif not one:
            raise ValueError(
                f'choose one row, as {{ table = "{table.name}", row = "{table.rows[0]}" }}, or vary it'
            )
        elif param:
            return self.choose(name, rows[0])
        else:
            fill = Fill(name, table.name, rows[0])
        if not self.fills.filled(fill, {}) and not self.fills.columns_read[table.name]:
            if name not in self.groups:
                raise self.unknown(name)
            self._require_columns(table, list(self.fills.members(name, table)))
        return Choice({name: fill.row or table.name}, fills=[fill])

    def _choose_named(self, name: str, value: str | list[str]) -> Choice:
        """Return what a list of rows' names, or a label such as "Mage+Bard", gives a table parameter."""
        found: dict[str, dict[str, Any]] = {}
        for table in self.tables.values():
            rows = rows_of(value, table.find_row) if isinstance(value, str) else value
            if rows and all(map(table.find_row, rows)):
                found[table.name] = {"table": table.name, "rows": rows}
        if len(found) != 1:
            rows = value.split("+") if isinstance(value, str) else value
            for row in rows if self.tables else ():
                if not any(table.find_row(row) for table in self.tables.values()) and not found:
                    known = (each for table in self.tables.values() for each in table.rows)
                    raise ValueError(f'no table has a row "{row}". {suggest(row, known)}')
            listed = json.dumps(rows, ensure_ascii=False)
            raise ValueError(
                f'name the table too: {{ table = "{next(iter(found), "name")}", rows = {listed} }}'
            )
        return self._choose_rows(name, *found.values())

    def _require_columns(self, table: Table, wanted: list[str]) -> None:
        if not self.fills.columns_read[table.name]:
            raise ValueError(
                f"{table.file} has none of the columns {some(wanted, 20)}. "
                f"It has {some(table.columns, 20)}. Rename them, or map them with `columns`, "
                f"as in: {table.mapping_line(table.columns, wanted)}"
            )

    def _choose_group(self, name: str, members: dict[str, Any]) -> Choice:
        choice = Choice()
        for key, value in self.entries(members, f"{name}."):
            if key != f"{name}.name" or self.knows(key):
                choice.absorb(self.choose(key, value))
        label = members.get("name") or ", ".join(f"{key}={value}" for key, value in flatten(members).items())
        choice.labels = {name: label}
        return choice


def _takes_list(param: Param) -> bool:
    return param.kind in ("table", "list", "any")


def _is_names(value: Any) -> bool:
    is_listed = isinstance(value, list) and bool(value) and all(isinstance(each, str) for each in value)
    return is_listed or isinstance(value, str)


def _endings(name: str) -> list[str]:
    """Return a dotted name as each of its groups knows it, such as "hero.hp" and "hp"."""
    parts = name.split(".")
    return [".".join(parts[i:]) for i in range(len(parts))]


def _no_row(table: Table, row: str) -> ValueError:
    return ValueError(f'{table.file} has no row "{row}". {suggest(row, table.rows)}')
