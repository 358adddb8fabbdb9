"""Holds what is asked of a table: its keys in the spec, and the columns that the models could read."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from steelyard.core.errors import key_text
from steelyard.experiments.spec import SweepSpec, TableSpec
from steelyard.experiments.tables.name_matching import loose
from steelyard.sims.params import Param

NAME_HEADERS = ("name", "id")
ITEM = re.compile(r"(.+?)(?:\.(\d+)|\[(\d+)\])")  # This matches a header such as params.0 or params[0].


@dataclass(frozen=True)
class Request:
    """One table under [tables].

    `params` gives, by column, the parameters that the table may fill. They tell a header from a caption and
    a list from a single value. A model that declares none leaves the table to be read by its shape alone.
    """

    name: str
    spec: TableSpec
    params: Mapping[str, Param] = field(default_factory=dict)
    is_one_row: bool = False  # The file is one of those that a pattern matches.

    @property
    def keys(self) -> list[str]:
        """The columns that the spec names the rows by."""
        return [self.spec.key] if isinstance(self.spec.key, str) else self.spec.key or []

    def param(self, header: str) -> Param | None:
        """Return the parameter that a column with this header would fill."""
        return self._params_by_header.get(loose(header))

    def is_parameter(self, name: str) -> bool:
        """Say whether a parameter goes by this name, whatever `columns` makes of it."""
        return loose(name) in map(loose, self.params)

    def wants_list(self, header: str) -> bool:
        param = self.param(header)
        return param is not None and (param.kind in ("list", "table") or isinstance(param.default, list))

    def wants_number(self, header: str) -> bool:
        """Say whether a column with this header must hold numbers or dice, alone or in a list."""
        param = self.param(header)
        if param is None:
            return False
        return (param.item or param).kind in ("int", "float", "dice") or type(param.default) in (int, float)

    def known(self, headers: Iterable[str]) -> set[str]:
        """Return those of the headers that the model or the spec names, in their loose form."""
        return self._known_headers.intersection(map(loose, headers))

    def wanted(self, headers: Iterable[str]) -> set[str]:
        """Return the known headers, without those that any table might have to name its rows."""
        return self.known(headers).difference(NAME_HEADERS)

    def line(self, **keys: Any) -> str:
        """Return the table's line in the spec, with these keys added."""
        written = self.spec.model_dump(exclude_defaults=True)
        if len(self.spec.header) == 1:
            written["header"] = self.spec.header[0]
        return f"{key_text(self.name)} = {_toml(written | keys)}"

    def line_skipping(self, *numbers: int) -> str:
        return self.line(skip=sorted({*self.spec.skip, *numbers}))

    @cached_property
    def _params_by_header(self) -> dict[str, Param | None]:
        params: dict[str, Param | None] = {loose(column): param for column, param in self.params.items()}
        return params | {loose(header): params.get(loose(name)) for header, name in self.spec.columns.items()}

    @cached_property
    def _known_headers(self) -> set[str]:
        return {*self._params_by_header, *map(loose, [*self.keys, *self.spec.links]), *NAME_HEADERS}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key_text(key)} = {_toml(inner)}" for key, inner in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def fillable_params(
    table: str, sweeps: Iterable[tuple[SweepSpec, Iterable[Param]]], overrides: Mapping[str, Any]
) -> dict[str, Param]:
    """Return by column the parameters that these sweeps may fill from a table."""
    found: dict[str, Param] = {}
    for sweep, all_params in sweeps:
        # A model that declares no parameters gains ones like these from its tables.
        params = {param.name: param for param in all_params if param != Param(param.name, "any")}
        for name, is_explicit in _references(table, [sweep.set, sweep.vary, sweep.cells, overrides], ""):
            group = {key[len(name) + 1 :]: each for key, each in params.items() if key.startswith(f"{name}.")}
            if name in params:
                found |= {column.name: column for column in params[name].columns}
            elif group or is_explicit:
                found |= group or params
    return found


def linked_params(column: str, params: Mapping[str, Param]) -> dict[str, Param]:
    """Return by column the parameters that a linked table may fill, given those of the linking table."""
    found: dict[str, Param] = {}
    for name, param in params.items():
        group, _, rest = name.partition(".")
        if loose(group) == loose(column):
            found |= {rest: param} if rest else {each.name: each for each in param.columns}
    return found


def _references(table: str, value: Any, name: str) -> Iterator[tuple[str, bool]]:
    """Yield each dotted name that may be given the table's rows, and whether the table is named for it.

    Bare text may be a row of any table.
    """
    if isinstance(value, str):
        yield name, False
    elif isinstance(value, list):
        for item in value:
            yield from _references(table, item, name)
    elif isinstance(value, dict) and value.get("table") == table:
        yield name, True
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _references(table, inner, f"{name}.{key}" if name else key)
