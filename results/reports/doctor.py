"""Builds the report of `doctor`."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from steelyard.core.wording import count, label, labelled, some
from steelyard.results.reports.closing import Step, closing
from steelyard.results.reports.document import Block, Heading, Paragraph, Report, Table


class Finding(NamedTuple):
    """One thing that the doctor found in a sweep. Only a fault fails the command."""

    sweep: str
    check: str
    level: Literal["fault", "advice"]
    message: str


class ColumnView(NamedTuple):
    header: str
    fills: list[str]  # These are the names of parameters.
    is_key: bool

    @property
    def use(self) -> str:
        uses = ["names the rows"] * self.is_key + [f"fills {some(self.fills, 5)}"] * bool(self.fills)
        return " and ".join(uses) or "is not read"


class TableView(NamedTuple):
    """One table of the spec, as it was read."""

    name: str
    source: str  # This is the file, with the sheet or the part that holds the rows.
    header: str  # It is a place such as "line 2", or empty for a format that has no header.
    columns: list[ColumnView]
    rows: int
    first_rows: dict[str, dict[str, Any]]  # Each has, by header, the values that the game gets.
    notes: list[str]

    @property
    def summary(self) -> str:
        header = f", under the header in {self.header}" if self.header else ""
        return f"{self.source} has {count(self.rows, 'row')}{header}."


def doctor_report(
    spec_name: str,
    played: int,
    findings: Sequence[Finding],
    tables: Sequence[TableView] = (),
    spec: str | None = None,
) -> Report:
    """Report a checkup. `spec` is the spec as it was typed, for the command that the report suggests."""
    blocks = [block for table in tables for block in _table_blocks(table)]
    if tables:
        blocks.append(Heading("Findings"))
    blocks += map(_paragraph, findings)
    is_sound = all(finding.level != "fault" for finding in findings)
    if is_sound:
        verdict = Paragraph(f"No fault found in {count(played, 'game')}.", "good")
        blocks += closing(verdict, Step("Play it", ("run", spec)))
    found = [finding._asdict() for finding in findings]
    views = [table._asdict() | {"columns": [each._asdict() for each in table.columns]} for table in tables]
    data = {"ok": is_sound, "played": played, "findings": found, "tables": views}
    rows = found + [
        {"sweep": "", "check": "table", "level": "info", "message": f"{table.name}: {sentence}"}
        for table in tables
        for sentence in _table_sentences(table)
    ]
    return Report(f"Doctor: {spec_name}", lambda: data, lambda: rows, lambda: blocks)


def _table_blocks(table: TableView) -> Iterator[Block]:
    """Show a line for each column that is read, so that a wide table still fits the page."""
    yield Heading(f"Table {table.name}")
    yield Paragraph(table.summary)
    lines = [
        [column.header, column.use, *(label(row.get(column.header, "")) for row in table.first_rows.values())]
        for column in table.columns
        if column.fills or column.is_key
    ]
    yield Table(["column", "use", *table.first_rows], lines)
    if unread := [column.header for column in table.columns if not (column.fills or column.is_key)]:
        yield Paragraph(f"Not read: {some(unread, 50)}.", "faint")
    yield from (Paragraph(note, "unsure") for note in table.notes)


def _table_sentences(table: TableView) -> Iterator[str]:
    """Say the same for a format that has only rows."""
    yield table.summary
    yield from (f'The column "{column.header}" {column.use}.' for column in table.columns)
    yield from (
        f'The row "{row}" has {labelled(values)}.' for row, values in table.first_rows.items() if values
    )
    yield from table.notes


def _paragraph(finding: Finding) -> Paragraph:
    text = f'{finding.level.capitalize()} in sweep "{finding.sweep}": {finding.message}'
    return Paragraph(text, "bad" if finding.level == "fault" else "unsure")
