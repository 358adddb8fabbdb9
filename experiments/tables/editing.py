"""New text in some cells of a delimited file."""

import re
from collections.abc import Iterable

from steelyard.experiments.tables.sheet import Line, Sheet


def rewrite(grid: Sheet, edits: Iterable[tuple[Line, int, str]]) -> bytes:
    """The file's bytes with each (line, column) holding its new text, quoted and padded as before."""
    assert grid.decoded
    text, separator = grid.decoded.text, grid.separator
    pieces = []
    done = 0
    widths: dict[int, int] = {}
    for line, column, new in sorted(edits, key=lambda edit: (edit[0].number, edit[1])):
        if column < len(line.cells):
            start, end = line[column].span
            lead = ""
        else:  # a short row grows
            start = end = line.cells[-1].span[1]
            lead = separator * (column + 1 - widths.get(line.number, len(line.cells)))
            widths[line.number] = column + 1
        old = re.fullmatch(r"(\s*)(.*?)(\s*)", text[start:end], re.DOTALL)
        assert old
        if old[2].startswith('"') or separator in new:
            new = f'"{new}"'
        pieces += [text[done:start], lead, old[1], new, old[3]]
        done = end
    return grid.decoded.encode("".join(pieces) + text[done:])
