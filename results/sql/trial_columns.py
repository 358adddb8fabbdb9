"""Names and types the columns of the `trials` view, which holds the fields of every run side by side."""

from collections.abc import Sequence

from steelyard.core.metrics import Family, FieldKind, MetricKind, Shape, common_kind, is_nested_in
from steelyard.results.format.manifest import Part, SweepRecord
from steelyard.results.runs.run import Run


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class TrialColumns:
    """Gives each field one column, of one type.

    Where runs gave one name different shapes, the newest keeps it. The others get such as `gold:series`.
    """

    def __init__(self, newest_first: Sequence[Run]) -> None:
        self._kinds: dict[str, FieldKind] = {}  # by a column's name in lower case, as SQL ignores case
        self._selected: dict[object, tuple[str, ...]] = {}
        sweeps = (sweep for run in newest_first for sweep in run.manifest.sweeps)
        for name, kind in dict.fromkeys(field for sweep in sweeps for field in sweep.fields.items()):
            column = self._column(name, kind).lower()
            self._kinds[column] = common_kind(self._kinds.get(column, kind), kind) or kind

    def types(self) -> dict[str, str]:
        """Return the SQL type of each column."""
        return {name: _sql_type(kind) for name, kind in self._kinds.items()}

    def selected(self, sweep: SweepRecord, part: Part) -> tuple[str, ...]:
        """Return the SQL that selects each field of a part."""
        shape = tuple(sweep.fields.items()), tuple(part.kinds.items())
        if shape not in self._selected:
            self._selected[shape] = self._select(sweep, part)
        return self._selected[shape]

    def _select(self, sweep: SweepRecord, part: Part) -> tuple[str, ...]:
        selected = []
        for name, stored in part.kinds.items():
            if is_nested_in(name, sweep.fields):
                continue
            column = self._column(name, sweep.fields.get(name, MetricKind.UNKNOWN))
            kind = self._kinds.get(column.lower(), MetricKind.UNKNOWN)
            if isinstance(kind, MetricKind) and isinstance(stored, MetricKind):
                # A rate is shown as 0 or 1, so that it can be averaged.
                value = f"{quote(name)}::INTEGER" if stored.is_rate else quote(name)
            else:
                # A part has another shape if all its games gave None, or if its cell failed for that shape.
                fits = isinstance(stored, Family) and common_kind(kind, stored)
                value = f"{quote(name) if fits else 'NULL'}::{_sql_type(kind)}"
            selected.append(f"{value} AS {quote(column)}")
        return tuple(selected)

    def _column(self, name: str, kind: FieldKind) -> str:
        if common_kind(self._kinds.get(name.lower(), kind), kind) is not None:
            return name
        return f"{name}:{kind.shape if isinstance(kind, Family) else 'number'}"


def _sql_type(kind: FieldKind) -> str:
    if isinstance(kind, MetricKind):
        return "INTEGER" if kind.is_rate else kind.traits.sql_type
    if kind.shape is Shape.BREAKDOWN:
        return f"MAP(VARCHAR, {_sql_type(kind.kind)})"
    if kind.shape is Shape.CATEGORY:
        return "VARCHAR"
    return "VARCHAR[]" if kind.shape is Shape.ITEMS else f"{_sql_type(kind.kind)}[]"
