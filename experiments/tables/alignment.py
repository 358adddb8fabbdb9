"""Notices a line of delimited text whose entries a stray separator has pushed out of place."""

import re
from collections.abc import Collection
from functools import cached_property

from steelyard.experiments.tables.header import Header
from steelyard.experiments.tables.lines import is_number
from steelyard.experiments.tables.sheet import Line


class Alignment:
    """Holds the lines of one sheet against the width of its header."""

    def __init__(self, separator: str, header: Header, lines: Collection[Line]) -> None:
        self._separator = separator
        self._width = header.width
        self._columns = header.columns
        self._lines = lines

    def check(self, line: Line, column: int) -> None:
        """Raise ValueError if something like an unquoted 1,000 may have moved this entry."""
        if len(line.entries) <= self._width or not self._separator:
            return
        if line.filled[-1] < self._width and not self._splits_a_number(line):
            return
        last = self._last_number_column
        remark = line[last + 1].text and not any(map(is_number, line.entries[last + 1 :]))
        if not (remark and column <= last):
            raise ValueError(
                f"the row has {len(line.entries)} cells and the header has {self._width}. Put quotes around "
                f"any value that contains {self._separator!r}, or give every column a header"
            )

    def _splits_a_number(self, line: Line) -> bool:
        if self._separator != "," or len(line.entries) <= self._usual_width:
            return False
        text = ",".join(entry.text for entry in line.entries)
        return bool(re.search(r"(^|,)-?\d{1,3},\d{3}(\.\d+)?,", text))

    @cached_property
    def _usual_width(self) -> int:
        return sorted(len(line.entries) for line in self._lines)[(len(self._lines) - 1) // 2]

    @cached_property
    def _last_number_column(self) -> int:
        lines = [line for line in self._lines if len(line.entries) <= self._width]
        return max((at for at in self._columns if any(is_number(line[at]) for line in lines)), default=-1)
