"""Tables as designers keep them: delimited text, workbooks and JSON, read by the types a model declares."""

from steelyard.experiments.tables.reading import read_table
from steelyard.experiments.tables.table import Table
from steelyard.experiments.tables.values import BLANK

__all__ = ["BLANK", "Table", "read_table"]
