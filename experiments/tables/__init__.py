"""Reads tables as designers keep them, by the types that a model declares."""

from steelyard.experiments.tables.table import Table, read_table
from steelyard.experiments.tables.values import BLANK

__all__ = ["BLANK", "Table", "read_table"]
