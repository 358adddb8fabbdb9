"""Holds a table's entries apart from its file, so that those of two runs can be compared and mixed."""

import csv
import io
import json
from dataclasses import dataclass

from steelyard.experiments.tables.sheet import EMPTY, Entry


@dataclass(frozen=True)
class Contents:
    key: str
    headers: dict[str, str]  # It gives each column's header as the file has it.
    rows: dict[str, dict[str, Entry]]
    separator: str  # It is empty unless the table came from delimited text.

    def entry(self, row: str, column: str) -> Entry:
        return Entry(row) if column == self.key else self.rows.get(row, {}).get(column, EMPTY)

    def to_file(self) -> tuple[str, bytes]:
        """Return the suffix and the bytes of a file that reads as these entries do."""
        lines = [[self.entry(row, column) for column in self.headers] for row in self.rows]
        if self.separator:
            text = io.StringIO()
            writer = csv.writer(text, delimiter=self.separator)
            writer.writerows([self.headers.values(), *([entry.text for entry in line] for line in lines)])
            return ".csv", text.getvalue().encode()
        values = (
            [entry.text or None if entry.typed is None else entry.typed for entry in line] for line in lines
        )
        return ".json", json.dumps(
            [dict(zip(self.headers.values(), line)) for line in values], default=str
        ).encode()
