"""Every table format is read into a `Sheet`: lines of entries, before any header or type is known."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


class Entry(NamedTuple):
    """What one spreadsheet cell, or one field of a text or JSON file, holds."""

    text: str = ""  # It is as written, but trimmed.
    typed: Any = None  # A workbook or JSON may hold a number, a bool or a list.
    fault: str = ""  # If it has no value, this says why and gives the cure.
    span: tuple[int, int] = (0, 0)  # In delimited text it lies here, with its quotes and padding.


EMPTY = Entry()


@dataclass
class Line:
    number: int  # It is counted as an editor or a spreadsheet counts it.
    entries: list[Entry]

    def __getitem__(self, column: int) -> Entry:
        return self.entries[column] if column < len(self.entries) else EMPTY

    @property
    def filled(self) -> list[int]:
        """The columns in which the line has text."""
        return [column for column, entry in enumerate(self.entries) if entry.text]


Replacement = tuple[Line, int, str]  # These are a line, a column, and the new text of the entry there.


@dataclass
class Sheet:
    """The lines of a table's file, with what its format tells about them."""

    source: str  # Messages start with this: the file, and the sheet if the file has several.
    lines: list[Line]  # None of them is blank.
    line_word: Literal["line", "row", "entry"] = "line"  # Only a "row" has columns with letters.
    has_known_header: bool = False  # If so, the first line is the header and every other line is a row.
    separator: str = ""  # It also hints at the decimal mark.
    rewrite: Callable[[Iterable[Replacement]], bytes] | None = None  # It returns the edited file.
    notes: list[str] = field(default_factory=list)

    def spot(self, line: Line, column: int | None = None) -> str:
        """Name a place within the sheet, such as "line 3" or "cell B3"."""
        if self.line_word == "row" and column is not None:
            return f"cell {letters(column)}{line.number}"
        return f"{self.line_word} {line.number}"

    def place(self, line: Line, column: int | None = None) -> str:
        return f"{self.source}, {self.spot(line, column)}"


def letters(column: int) -> str:
    """Return a column's name in a spreadsheet: A for column 0, and AA for column 26."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def trim(text: str) -> str:
    """Remove padding and invisible characters, and compose accents."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()
