"""Reads a table from text, as a model with these parameters would have it read."""

import textwrap
import tomllib

import pytest

from steelyard.core.errors import InputError
from steelyard.experiments.spec import TableSpec
from steelyard.experiments.tables import BLANK, Request, read_table
from steelyard.sims.params import Param

HP, ATTACK = Param("hp", "int"), Param("attack", "int")
UNIT = (HP, ATTACK)
UNITS = {"Scout": {"hp": 30, "attack": 4}, "Brute": {"hp": 80, "attack": 9}}


def read(content, file="units.csv", params=(), **keys):
    data = content if isinstance(content, bytes) else content.encode()
    request = Request("units", TableSpec(path=file, **keys), {param.name: param for param in params})
    return read_table(request, data, file)


def values_of(table, params=UNIT):
    """By row, the values that the table gives. A missing column or an empty entry gives none."""
    found = [param for param in params if table.find_column(param.name)]
    rows = {row: {param.name: table.value(row, param.name, param) for param in found} for row in table.rows}
    return {
        row: {name: value for name, value in values.items() if value is not BLANK}
        for row, values in rows.items()
    }


def rows(content, file="units.csv", params=UNIT, **keys):
    return values_of(read(content, file, params, **keys), params)


def advised_keys(content, file="units.csv", params=UNIT, **keys):
    """The keys of the first line for the spec that the table's refusal gives."""
    with pytest.raises(InputError, match="units = ") as refusal:
        rows(content, file, params, **keys)
    line = str(refusal.value).partition("units = ")[2].partition("; or ")[0]
    advised = tomllib.loads(f"units = {line}")["units"]
    assert advised.pop("path") == file
    return advised


def text(indented):
    return textwrap.dedent(indented).lstrip("\n")
