"""Writes a report's blocks for the terminal. No line is cut or wrapped: a number that is cut off misleads."""

import re
from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.style import Style

from steelyard.results.reports.document import (
    Block,
    Heading,
    Listing,
    Paragraph,
    Report,
    Span,
    Table,
    Verdict,
    as_span,
)

_STYLES = {
    "good": Style(color="green"),
    "bad": Style(color="red", bold=True),
    "unsure": Style(color="yellow"),
    "faint": Style(dim=True),
    "strong": Style(bold=True),
}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def render(report: Report, colour: bool = False) -> str:
    lines: list[str] = []
    previous = None
    for block in report.blocks():
        if previous is not None and _needs_blank_line(previous, block):
            lines.append("")
        lines += _block_lines(block, colour)
        previous = block
    return "\n".join(lines) + "\n"


def _needs_blank_line(previous: Block, block: Block) -> bool:
    if isinstance(block, Heading | Verdict):
        return True
    if isinstance(previous, Paragraph):
        return isinstance(block, Listing)
    return not isinstance(previous, Heading)


def _block_lines(block: Block, colour: bool) -> Iterable[str]:
    if isinstance(block, Table):
        return _table_lines(block, colour)
    if isinstance(block, Listing):
        return [_paint(Span(line), colour) for line in block.lines]
    tone = "strong" if isinstance(block, Heading) else block.tone
    return [_paint(Span(block.text, tone), colour)]


def _table_lines(table: Table, colour: bool) -> Iterator[str]:
    """Align the columns. Rich's own table is far too slow for the many rows that a query may return."""
    header = [Span(name, "strong") for name in table.header]
    rows = [[as_span(entry) for entry in row] for row in table.rows]
    widths = [max(cell_len(span.text) for span in column) for column in zip(header, *rows)]
    rule = [Span("-" * width, "faint") for width in widths]
    for row in (header, rule, *rows):
        padded = (
            _paint(span, colour) + " " * (width - cell_len(span.text)) for span, width in zip(row, widths)
        )
        yield "  ".join(padded).rstrip()


def _paint(span: Span, colour: bool) -> str:
    """Return the text in its tone's style. Neither markup nor control codes in it have any effect."""
    text = _CONTROL_CHARACTERS.sub(" ", span.text)
    return _STYLES[span.tone].render(text) if colour and span.tone else text
