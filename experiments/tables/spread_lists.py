"""Makes one entry of the values that repeated headers, blank headers or nameless lines give a row."""

import re
from functools import cached_property
from itertools import count, takewhile

from steelyard.core.wording import some
from steelyard.experiments.tables.columns import Columns
from steelyard.experiments.tables.header import Header
from steelyard.experiments.tables.lines import NO_VALUE
from steelyard.experiments.tables.request import Request
from steelyard.experiments.tables.rows import Rows
from steelyard.experiments.tables.sheet import EMPTY, Entry, Sheet


class SpreadLists:
    """The gathered entries of one sheet. Of columns that have one name, only the first stays in `columns`."""

    def __init__(
        self, sheet: Sheet, header: Header, columns: Columns, rows: Rows, keys: list[int], request: Request
    ) -> None:
        self._sheet, self._header, self._request = sheet, header, request
        self._columns, self._rows = columns, rows
        self.entries: dict[int, dict[str, Entry]] = {}  # These are by column, and then by row.
        self.unheaded: set[int] = set()  # Lists run on into these columns.
        self.notes: list[str] = []
        self._gather(keys)

    def _gather(self, keys: list[int]) -> None:
        spans = {column: [column] for column in self._columns.headers if column >= 0}
        for first, *others in self._columns.repeated():
            if first not in keys and min(first, *others) >= 0:
                spans[first] += [column for other in others for column in spans.pop(other)]
        followers = self._rows.followers
        for column, span in spans.items():
            header = self._columns.headers[column]
            clash = self._columns.clash(span, self._columns.names[column]) if span[1:] else ""
            for other in span[1:]:
                self._columns.remove(other)
            if self._request.wants_list(header) and (spread := self._blank_headers_after(span[-1])):
                span += spread
                self.unheaded.update(spread)
                spots = some([self._sheet.column_spot(at) for at in spread], 5)
                self.notes.append(f'{self._sheet.source}: read as more items of "{header}": {spots}.')
            if column not in keys and (span[1:] or any(line[column].text for line in followers)):
                self.entries[column] = {row: self._gathered(row, span, clash) for row in self._rows.by_name}

    @cached_property
    def _cure_for_followers(self) -> str:
        return self._rows.cure(self._rows.followers)

    def _blank_headers_after(self, column: int) -> list[int]:
        """Return the columns without a header into which a list runs on."""
        lines = self._rows.lines
        if any(re.search("[|;]", line[column].text) for line in lines):
            return []
        holds_numbers = self._request.wants_number(self._header.columns[column])

        def goes_on(at: int) -> bool:
            if at in self._header.columns or (self._sheet.separator and at >= self._header.width):
                return False
            texts = (line[at].text for line in lines)
            return any(re.match(r"\W*[dD]?\d", text) for text in texts) if holds_numbers else any(texts)

        return list(takewhile(goes_on, count(column + 1)))

    def _gathered(self, row: str, columns: list[int], clash: str) -> Entry:
        """Return a row's values in these columns as one entry. Only a list can read several."""
        first, followers = self._rows.by_name[row], self._rows.continued.get(row, [])
        parts = _without_blank_end([first[at] for at in columns])
        for line in followers:
            parts = (parts or [EMPTY]) + (_without_blank_end([line[at] for at in columns]) or [EMPTY])
        parts = _without_blank_end(parts)
        if not parts:
            return first[columns[0]]
        texts = [part.text for part in parts]
        header = self._header.columns[columns[0]]
        is_list = (parts[1:] and self._request.wants_list(header)) or (
            clash and not self._request.param(header)
        )
        if set(texts) <= {texts[0], ""} and not is_list:
            return parts[0]._replace(parts=tuple(parts))
        fault = clash or "it has several values, but the parameter takes one"
        if more := [line for line in followers if line[columns[0]].text]:
            fault = (
                f"{self._sheet.spot(more[0])} has no name, and gives it another value. Name that row, "
                f"make the parameter a list, or {self._cure_for_followers}"
            )
        return Entry("|".join(texts), fault=fault, parts=tuple(parts))


def _without_blank_end(entries: list[Entry]) -> list[Entry]:
    while entries and (not entries[-1].text or entries[-1].text.casefold() in NO_VALUE):
        entries.pop()
    return entries
