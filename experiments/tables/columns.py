"""Names a sheet's columns: by their headers, and by what `columns` in the spec calls them."""

from collections import defaultdict
from collections.abc import Mapping

from steelyard.core.errors import InputError, suggest
from steelyard.experiments.tables.name_matching import matches
from steelyard.experiments.tables.request import Request
from steelyard.experiments.tables.sheet import Sheet


class Columns:
    """The columns of one sheet, which go by their index."""

    def __init__(self, sheet: Sheet, headers: Mapping[int, str]) -> None:
        self._sheet = sheet
        self.headers = dict(headers)  # These are as the file has them.
        self.names = dict(headers)  # These are the headers after the spec's renaming.

    def add(self, column: int, header: str) -> None:
        self.headers[column] = self.names[column] = header

    def remove(self, column: int) -> None:
        del self.headers[column], self.names[column]

    def find(self, name: str) -> int | None:
        """Return the column with this name, or else with this header."""
        found = _matching(name, self.names) or _matching(name, self.headers)
        if len(found) > 1:
            raise InputError(f"{self._sheet.source}: {self.clash(found, name)}.")
        return found[0] if found else None

    def require(self, name: str, spec_key: str) -> int:
        found = self.find(name)
        if found is None:
            raise self._lacking(name, spec_key)
        return found

    def clash(self, columns: list[int], name: str) -> str:
        """Say that two columns stand for one name."""
        spots = (f" ({self._sheet.column_spot(at)})" if at >= 0 else "" for at in columns)
        both = " and ".join(f'"{self.headers[at]}"{spot}' for at, spot in zip(columns[:2], spots))
        return f'{both} both stand for "{name}". Rename one of them'

    def repeated(self) -> list[list[int]]:
        """Return each set of columns that have one name."""
        by_name = defaultdict(list)
        for column, name in self.names.items():
            by_name[name].append(column)
        return [columns for columns in by_name.values() if len(columns) > 1]

    def rename(self, request: Request) -> None:
        """Apply `columns`. Several headers may be given the name of one list."""
        renamed: dict[int, str] = {}
        for header, name in request.spec.columns.items():
            found = _matching(header, self.headers)
            if not found and not request.is_one_row:
                raise self._no_header(header, name)
            renamed |= dict.fromkeys(found, name)
        self.names.update(renamed)
        for column, name in renamed.items():
            for other, header in self.headers.items():
                is_rival = header != self.headers[column] and matches(name, [self.names[other]])
                if is_rival and not request.wants_list(self.headers[column]):
                    raise InputError(
                        f'{self._sheet.source}: `columns` makes both "{self.headers[column]}" and '
                        f'"{header}" the column "{name}". Give one of them another name there.'
                    )

    def _no_header(self, header: str, name: str) -> InputError:
        if not _matching(name, self.headers):
            return self._lacking(header, "columns")
        return InputError(
            f'{self._sheet.source} has no column "{header}", but has "{name}". '
            f'In `columns` the header comes first: "{name}" = "{header}"'
        )

    def _lacking(self, name: str, spec_key: str) -> InputError:
        known = [*self.headers.values(), *self.names.values()]
        return InputError(
            f'{self._sheet.source}: `{spec_key}` names the column "{name}", which the header lacks. '
            f"{suggest(name, known)}"
        )


def _matching(name: str, names: Mapping[int, str]) -> list[int]:
    close = matches(name, names.values())
    return [column for column, other in names.items() if other in close]
