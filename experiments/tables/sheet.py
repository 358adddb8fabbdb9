"""Every table format is read into a `Sheet`: lines of entries, before any header or type is known."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

MOST_ENTRIES = 20_000_000  # A sheet's rows times its columns may come to this.
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


class Entry(NamedTuple):
    """What one spreadsheet cell, or one field of a text or JSON file, holds."""

    text: str = ""  # It is as written, but trimmed.
    typed: Any = None  # A workbook or JSON may hold a number, a bool or a list.
    fault: str = ""  # If it has no value, this says why and gives the cure.
    span: tuple[int, int] = (0, 0)  # A struct's member lies here in the struct's text.
    parts: tuple["Entry", ...] = ()  # A list that is spread over several columns or lines has these items.


EMPTY = Entry()


@dataclass(slots=True)
class Line:
    number: int  # It is counted as an editor or a spreadsheet counts it.
    entries: list[Entry]
    start: int = 0  # In delimited text it starts at this offset.
    filled: list[int] = field(init=False)  # It has text in these columns.

    def __post_init__(self) -> None:
        self.filled = [column for column, entry in enumerate(self.entries) if entry.text]

    def __getitem__(self, column: int) -> Entry:
        return self.entries[column] if column < len(self.entries) else EMPTY

    @property
    def first_word(self) -> str:
        """The first text of the line that is more than a comment mark."""
        return next((entry.text for entry in self.entries if entry.text.strip("#")), "#")


Replacement = tuple[Line, int, str]  # These are a line, a column, and the new text of the entry there.
Rewrite = Callable[[Iterable[Replacement]], bytes | None]  # It returns the edited file, if it can make one.


@dataclass
class Sheet:
    """The lines of a table's file, with what its format tells about them."""

    source: str  # Messages start with this: the file, and the sheet if the file has several.
    lines: list[Line]  # None of them is blank.
    line_word: Literal["line", "row", "entry"] = "line"  # Only a "row" has columns with letters.
    has_known_header: bool = False  # If so, the first line is the header and every other line is a row.
    separator: str = ""  # It also hints at the decimal mark.
    rewrite: Rewrite = lambda replacements: None
    notes: list[str] = field(default_factory=list)

    def spot(self, line: Line, column: int | None = None) -> str:
        """Name a place within the sheet, such as "line 3" or "cell B3"."""
        if self.line_word == "row" and column is not None:
            return f"cell {letters(column)}{line.number}"
        return f"{self.line_word} {line.number}"

    def column_spot(self, column: int) -> str:
        return f"column {letters(column)}"

    def place(self, line: Line, column: int | None = None) -> str:
        return f"{self.source}, {self.spot(line, column)}"

    def note(self, what: str, lines: Iterable[Line]) -> list[str]:
        """Return a notice that says `what` of these lines, if there are any."""
        listed = sorted(lines, key=lambda line: line.number)
        shown = [f'{self.spot(line)} ("{line.first_word[:30]}")' for line in listed[:5]]
        more = f" and {len(listed) - 5} more" if len(listed) > 5 else ""
        return [f"{self.source}: {what}: {', '.join(shown)}{more}."] if listed else []


def letters(column: int) -> str:
    """Return a column's name in a spreadsheet: A for column 0, and AA for column 26."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


@lru_cache(maxsize=16_384, typed=True)
def plain_entry(value: str | int | float) -> Entry:
    """Return the entry of a text or a number. A large table has the same few again and again."""
    return Entry(trim(value)) if isinstance(value, str) else Entry(str(value), value)


def trim(text: str) -> str:
    """Remove padding and invisible characters, and compose accents."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()
