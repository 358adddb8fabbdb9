"""Reads tables as designers keep them, by the types that a model declares."""

from steelyard.experiments.tables.files import load_table, read_table, table_files
from steelyard.experiments.tables.request import Request, fillable_params
from steelyard.experiments.tables.table import Table
from steelyard.experiments.tables.values import BLANK

__all__ = ["BLANK", "Request", "Table", "fillable_params", "load_table", "read_table", "table_files"]
