"""For the terminal. A table is never cut to fit: a number that is cut off misleads."""

import re
from collections.abc import Iterator

from rich.cells import cell_len

from steelyard.results.reports.document import Heading, Listing, Paragraph, Report, Span, Table

_STYLES = {"good": "32", "bad": "1;31", "unsure": "33", "faint": "2", "strong": "1"}
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def render(report: Report, colour: bool = False) -> str:
    def paint(span: Span) -> str:
        text = _CONTROL.sub(" ", span.text)
        return f"\x1b[{_STYLES[span.tone]}m{text}\x1b[0m" if colour and span.tone else text

    lines: list[str] = []
    previous = None
    for block in report.blocks():
        follows_on = isinstance(previous, Heading) or (
            isinstance(previous, Paragraph) and not isinstance(block, Listing)
        )
        if lines and (isinstance(block, Heading) or not follows_on):
            lines.append("")
        if isinstance(block, Table):
            lines += ("".join(map(paint, row)).rstrip() for row in _lay_out(block))
        elif isinstance(block, Listing):
            lines += (paint(Span(line)) for line in block.lines)
        else:
            lines.append(paint(Span(block.text, "strong" if isinstance(block, Heading) else block.tone)))
        previous = block
    return "\n".join(lines) + "\n"


def _lay_out(grid: Table) -> Iterator[list[Span]]:
    rows = [[Span(name, "strong") for name in grid.header]]
    rows += [[entry if isinstance(entry, Span) else Span(entry) for entry in row] for row in grid.rows]
    widths = [max(cell_len(span.text) for span in column) for column in zip(*rows)]
    rows.insert(1, [Span("-" * width, "faint") for width in widths])
    for row in rows:
        yield [
            part for span, w in zip(row, widths) for part in (span, Span(" " * (w + 2 - cell_len(span.text))))
        ]
