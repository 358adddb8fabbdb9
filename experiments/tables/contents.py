"""A table's cells apart from its file, so that two versions can be compared and mixed."""

import csv
import io
import json
from dataclasses import dataclass

from steelyard.experiments.tables.sheet import EMPTY, Entry


@dataclass(frozen=True)
class Contents:
    key: str
    headers: dict[str, str]  # by column
    rows: dict[str, dict[str, Entry]]
    separator: str  # empty unless it came from delimited text

    def cell(self, row: str, column: str) -> Entry:
        return Entry(row) if column == self.key else self.rows.get(row, {}).get(column, EMPTY)

    def to_file(self) -> tuple[str, bytes]:
        """A suffix and contents that read as these cells do."""
        lines = [[self.cell(row, column) for column in self.headers] for row in self.rows]
        if self.separator:
            text = io.StringIO()
            writer = csv.writer(text, delimiter=self.separator)
            writer.writerows([self.headers.values(), *([cell.text for cell in line] for line in lines)])
            return ".csv", text.getvalue().encode()
        values = (
            [cell.text or None if cell.typed is None else cell.typed for cell in line] for line in lines
        )
        return ".json", json.dumps(
            [dict(zip(self.headers.values(), line)) for line in values], default=str
        ).encode()
