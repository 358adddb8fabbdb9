"""Holds the results of many games in memory, with one column for each field.

A plain metric is a NumPy array, in which a marker value stands for "does not apply". A family is a
`FamilyColumn`, which gives any of its members as such an array.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from steelyard.core.members import Member, split_name, step_of
from steelyard.core.metrics import KNOWN_KINDS, Family, FieldKind, MetricKind, Shape, common_kind

Columns = dict[str, Any]  # Each is an array, or a FamilyColumn if its name is that of a family.
_KIND_OF_DTYPE = {np.dtype(kind.traits.dtype): kind for kind in KNOWN_KINDS}


def kind_of(column: np.ndarray) -> MetricKind:
    return _KIND_OF_DTYPE[column.dtype]


def is_missing(column: np.ndarray) -> np.ndarray:
    kind = kind_of(column)
    return np.isnan(column) if kind is MetricKind.FLOAT else column == kind.traits.missing


def as_kind(column: np.ndarray, kind: MetricKind) -> np.ndarray:
    """Convert a column to another kind. What is missing stays missing."""
    if kind_of(column) is kind:
        return column
    absent = is_missing(column)
    if not absent.any():
        return column.astype(kind.traits.dtype)
    converted = np.where(absent, 0, column).astype(kind.traits.dtype)
    converted[absent] = kind.traits.missing
    return converted


def as_floats(column: np.ndarray) -> np.ndarray:
    """Return the column as floats, with NaN where the metric does not apply."""
    return as_kind(column, MetricKind.FLOAT)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return `lengths[i]` consecutive numbers from each `starts[i]` on, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


@dataclass(frozen=True, eq=False)
class FamilyColumn:
    """Holds one family of many games, as their entries end to end. It can be sliced as an array can.

    An entry is a category's text, a step of a series, an item, or a key of a breakdown with its number.
    """

    family: Family
    applies: np.ndarray  # [game]: the field is not None
    lengths: np.ndarray  # [game]: how many entries it has
    # [entry]: its number, as a column of the members' kind. For text it is 1, or missing for a None.
    values: np.ndarray
    codes: np.ndarray | None = None  # [entry]: its place in `names`, or -1 for a None. A series has none.
    names: list[str] = field(default_factory=list)

    @classmethod
    def of_text(
        cls, family: Family, applies: np.ndarray, lengths: np.ndarray, codes: np.ndarray, names: list[str]
    ) -> "FamilyColumn":
        """Make the column of a category or of items."""
        traits = MetricKind.BOOL.traits
        values = np.where(codes < 0, traits.missing, 1).astype(traits.dtype)
        return cls(family, applies, lengths, values, codes, names)

    def __len__(self) -> int:
        return len(self.applies)

    def __getitem__(self, games: slice | np.ndarray) -> "FamilyColumn":
        entries = ranges(self.starts[games], self.lengths[games])
        codes = None if self.codes is None else self.codes[entries]
        return FamilyColumn(
            self.family, self.applies[games], self.lengths[games], self.values[entries], codes, self.names
        )

    @cached_property
    def starts(self) -> np.ndarray:
        """The place of each game's first entry."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def keys(self) -> list[str]:
        """The keys that `entries` refers to, in no stated order. No game here need hold a given one."""
        if self.codes is None:
            return [str(step) for step in range(self.lengths.max(initial=0))]
        return self.names

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (game, place in `keys`, value) for each member that a game has, game after game.

        An item that a game holds twice comes once.
        """
        games = np.repeat(np.arange(len(self)), self.lengths)
        codes = np.arange(len(games)) - self.starts[games] if self.codes is None else self.codes
        values, absent = self.values, is_missing(self.values)
        if absent.any():
            games, codes, values = games[~absent], codes[~absent], values[~absent]
        if self.family.shape is Shape.ITEMS and len(games):
            pairs = np.sort(games * len(self.names) + codes)
            games, codes = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(self.names))
            values = values[: len(games)]
        return games, codes, values

    def member(self, key: str) -> np.ndarray:
        """Return one member as the column of a plain metric."""
        column = np.full(len(self), self.family.kind.traits.missing, self.values.dtype)
        if self.codes is None:
            if (step := step_of(key)) is not None:
                reached = self.lengths > step
                column[reached] = self.values[self.starts[reached] + step]
            return column
        column[self.applies] = 0
        if key in self.names:
            entries = np.flatnonzero(self.codes == self.names.index(key))
            column[np.searchsorted(self.starts, entries, "right") - 1] = self.values[entries]
        return column

    def totals(self) -> np.ndarray:
        """Return the sum of each game's entries as floats, with NaN where the family does not apply."""
        games, _, values = self.entries()
        return np.where(self.applies, np.bincount(games, values, len(self)), np.nan)

    def value_at(self, game: int) -> Any:
        """Return one game's field as text, a list, a dict or None."""
        if not self.applies[game]:
            return None
        window = slice(self.starts[game], self.starts[game] + self.lengths[game])
        values = _python_values(self.values[window])
        if self.codes is None:
            return values
        keys = [self.names[code] if code >= 0 else None for code in self.codes[window].tolist()]
        if self.family.shape is Shape.BREAKDOWN:
            return dict(zip(keys, values))
        return keys[0] if self.family.shape is Shape.CATEGORY else keys


def field_kind(column: np.ndarray | FamilyColumn) -> FieldKind:
    """Return the kind of a column's field. It is UNKNOWN for an array in which no game has a value."""
    if isinstance(column, FamilyColumn):
        return column.family
    return MetricKind.UNKNOWN if is_missing(column).all() else kind_of(column)


def as_family(column: np.ndarray | FamilyColumn, family: Family) -> FamilyColumn:
    """Convert a column to a family that can hold it. An array must have no values."""
    if not isinstance(column, FamilyColumn):
        nothing = np.zeros(len(column), np.int64)
        column = FamilyColumn(Family(Shape.LIST), nothing > 0, nothing, np.zeros(0))
    codes = column.codes
    if codes is None and family.shape.is_named:
        codes = np.full(len(column.values), -1)
    values = as_kind(column.values, family.kind or MetricKind.FLOAT)
    return replace(column, family=family, values=values, codes=codes)


def conform(columns: Columns, fields: Mapping[str, FieldKind]) -> Columns:
    """Give each column the family that its field turned out to have, once all games were known.

    A column of another shape, which only a failed cell has, is left out.
    """
    conformed = {}
    for name, column in columns.items():
        known = fields.get(name, MetricKind.UNKNOWN)
        if not isinstance(known, Family) and not isinstance(column, FamilyColumn):
            conformed[name] = column
        elif isinstance(kind := common_kind(known, field_kind(column)), Family):
            conformed[name] = as_family(column, kind)
    return conformed


def fields_for(names: Iterable[str], fields: Mapping[str, object]) -> list[str]:
    """Return those of `fields` that hold the named metrics, members or families."""
    wanted = {
        member.family if name not in fields and (member := split_name(name)) else name for name in names
    }
    return [name for name in fields if name in wanted]


def pick(columns: Columns, names: Iterable[str]) -> Columns:
    """Return the columns of the named metrics, members or families, without those that `columns` lack."""
    picked = {}
    for name in names:
        if name in columns:
            picked[name] = columns[name]
        elif (member := split_name(name)) and isinstance(column := columns.get(member.family), FamilyColumn):
            picked[name] = column.member(member.key)
    return picked


def length(columns: Columns) -> int:
    """Return the number of games."""
    return len(next(iter(columns.values())))


def entry_count(columns: Columns) -> int:
    """Return how many entries the families have in all, which is what their memory depends on."""
    return sum(len(column.values) for column in columns.values() if isinstance(column, FamilyColumn))


def concatenate(pieces: Sequence[Columns]) -> Columns:
    """Join columns end to end. A field that a piece lacks is missing there, and mixed types widen.

    The pieces must agree on each field's shape.
    """
    if len(pieces) == 1:
        return pieces[0]
    return {
        name: _join([piece[name] if name in piece else np.full(length(piece), np.nan) for piece in pieces])
        for name in dict.fromkeys(name for piece in pieces for name in piece)
    }


def _join(columns: Sequence[Any]) -> np.ndarray | FamilyColumn:
    if not any(isinstance(each, FamilyColumn) or each.dtype != columns[0].dtype for each in columns):
        return np.concatenate(columns)
    kind = reduce(_agreed_kind, map(field_kind, columns))
    if isinstance(kind, MetricKind):
        return np.concatenate([as_kind(each, kind or MetricKind.FLOAT) for each in columns])
    families = [as_family(each, kind) for each in columns]
    applies, lengths, values = (
        np.concatenate([getattr(each, name) for each in families])
        for name in ("applies", "lengths", "values")
    )
    if not kind.shape.is_named:
        return FamilyColumn(kind, applies, lengths, values)
    places: dict[str, int] = {}
    codes = []
    for each in families:
        renumbered = [places.setdefault(name, len(places)) for name in each.names]
        codes.append(np.array([*renumbered, -1])[each.codes])
    return FamilyColumn(kind, applies, lengths, values, np.concatenate(codes), list(places))


def _agreed_kind(one: FieldKind, other: FieldKind) -> FieldKind:
    kind = common_kind(one, other)
    assert kind is not None, "Each piece is played knowing the shapes of those before it."
    return kind


def row_at(columns: Columns, i: int) -> dict[str, Any]:
    """Return one game's fields as Python values."""
    return {
        name: column.value_at(i) if isinstance(column, FamilyColumn) else _python_values(column[i : i + 1])[0]
        for name, column in columns.items()
    }


def _python_values(column: np.ndarray) -> list[Any]:
    convert = kind_of(column).traits.python_type
    return [None if absent else convert(value) for value, absent in zip(column.tolist(), is_missing(column))]


def first_difference(one: Mapping[str, Any], other: Mapping[str, Any]) -> str | None:
    """Name the first field on which two plays of one trial disagree. Floats may differ by 1e-9."""
    return next((name for name in {**one, **other} if _differ(one.get(name), other.get(name))), None)


def differing_member(name: str, one: Any, other: Any) -> tuple[str, Any, Any]:
    """Return the name and both values of the first step or key at which two values of a field differ."""
    if isinstance(one, list) and isinstance(other, list) and not any(isinstance(x, str) for x in one + other):
        one, other = ({str(step): value for step, value in enumerate(each)} for each in (one, other))
    if isinstance(one, dict) and isinstance(other, dict) and (key := first_difference(one, other)):
        return Member(name, key).name, one.get(key), other.get(key)
    return name, one, other


def first_unlike(one: Columns, other: Columns) -> tuple[int, str] | None:
    """Return the first game that differs, of those that both have, and the field that shows it."""
    count = min(length(one), length(other))
    suspect = np.zeros(count, bool)
    for name in {*one, *other}:
        a, b = (each[name][:count] if name in each else np.full(count, np.nan) for each in (one, other))
        if isinstance(a, FamilyColumn) and isinstance(b, FamilyColumn):
            suspect |= not _same_entries(a, b)
        elif isinstance(a, FamilyColumn) or isinstance(b, FamilyColumn):
            suspect[:] = True
        else:
            suspect |= _unequal(a, b)
    for i in np.flatnonzero(suspect).tolist():
        if differing := first_difference(row_at(one, i), row_at(other, i)):
            return i, differing
    return None


def _unequal(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    if one.dtype != other.dtype:  # Otherwise they stay as they are, since a float would round a huge int.
        one, other = as_floats(one), as_floats(other)
    return (one != other) & ~(is_missing(one) & is_missing(other))


def _same_entries(one: FamilyColumn, other: FamilyColumn) -> bool:
    """Return whether two families are exactly alike, which is much quicker to see than game by game."""
    if one.family.shape is not other.family.shape or not np.array_equal(one.applies, other.applies):
        return False
    if not np.array_equal(one.lengths, other.lengths) or _unequal(one.values, other.values).any():
        return False
    if one.codes is None or other.codes is None:
        return True
    keys, other_keys = (np.array([*each.names, None], object)[each.codes] for each in (one, other))
    return np.array_equal(keys, other_keys)


def _differ(a: Any, b: Any) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) != len(b) or any(map(_differ, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return first_difference(a, b) is not None
    if isinstance(a, int | float) and isinstance(b, int | float) and float in (type(a), type(b)):
        return not math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9)
    return bool(a != b)
