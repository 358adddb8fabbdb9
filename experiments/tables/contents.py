"""Holds a table's entries apart from its file, so that those of two runs can be compared and mixed."""

from dataclasses import dataclass

from steelyard.experiments.tables.sheet import EMPTY, Entry


@dataclass(frozen=True)
class Contents:
    key: str  # This column holds the rows' names. It is empty if no single column does.
    headers: dict[str, str]  # It gives each column's header as the file has it.
    rows: dict[str, dict[str, Entry]]
    separator: str  # It hints at the decimal mark.

    def entry(self, row: str, column: str) -> Entry:
        return Entry(row) if column == self.key else self.rows.get(row, {}).get(column, EMPTY)
