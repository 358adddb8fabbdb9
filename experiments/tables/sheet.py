"""What every file format is read into: lines of cells, before any header or type is known."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from steelyard.experiments.tables.encoding import Decoded

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


class Entry(NamedTuple):
    text: str = ""  # as written, trimmed
    typed: Any = None  # the number, bool or list that a workbook or JSON holds
    fault: str = ""  # why it has no value, and the cure
    span: tuple[int, int] = (0, 0)  # in delimited text, quotes and padding included


EMPTY = Entry()


@dataclass
class Line:
    number: int  # as an editor or a spreadsheet counts
    cells: list[Entry]

    def __getitem__(self, column: int) -> Entry:
        return self.cells[column] if column < len(self.cells) else EMPTY

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell.text]


@dataclass
class Sheet:
    kind: Literal["text", "workbook", "json"]
    source: str  # the file, and the sheet if it has sheets
    lines: list[Line]  # none of them blank
    separator: str = ""
    decoded: Decoded | None = None
    notes: list[str] = field(default_factory=list)

    def spot(self, line: Line, column: int | None = None) -> str:
        if self.kind == "workbook":
            return f"row {line.number}" if column is None else f"cell {letters(column)}{line.number}"
        return f"{'line' if self.kind == 'text' else 'entry'} {line.number}"

    def place(self, line: Line, column: int | None = None) -> str:
        return f"{self.source}, {self.spot(line, column)}"


def letters(column: int) -> str:
    """A for column 0, AA for column 26."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def trim(text: str) -> str:
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()
