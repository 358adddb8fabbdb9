"""Turns the fields of many games' results into columns."""

from collections.abc import Mapping, Sequence
from typing import Any

from steelyard.core.columns import Columns, field_kind
from steelyard.core.errors import TrialError
from steelyard.core.members import member_of
from steelyard.core.metrics import Family, FieldKind, MetricKind, as_field_kind, common_kind, is_nested_in
from steelyard.sims.python.field_values import to_column
from steelyard.sims.python.result_fields import check_names


def to_columns(games: Sequence[dict[str, Any]], kinds: Mapping[str, FieldKind], start: int) -> Columns:
    """Return the fields of trials `start` onwards as columns. `kinds` holds the kinds known so far.

    Whole numbers widen to floats. A field that changes in any other way raises TrialError.
    """
    names = dict.fromkeys(kinds)
    for i, game in enumerate(games):
        if not game or not game.keys() <= names.keys():
            names.update(dict.fromkeys(game))
            try:
                check_names(list(names))
            except ValueError as error:
                raise TrialError(start + i, str(error)) from None
            if not game:
                raise TrialError(start + i, "the game gave no metrics")
    columns, errors = {}, []
    for name in names:
        known = as_field_kind(kinds.get(name, ""))
        try:
            column = to_column(name, [game.get(name) for game in games], known, start)
        except TrialError as error:
            errors.append(error)
        else:
            if column is not None:
                columns[name] = column
    if errors:
        raise min(errors, key=lambda error: error.trial)
    if not any("." in name or "[" in name for name in columns):
        return columns
    found = {name: field_kind(column) for name, column in columns.items()}
    _check_brackets(found, start)
    return {
        name: column for name, column in columns.items() if kinds.get(name) or not is_nested_in(name, found)
    }


def _check_brackets(kinds: Mapping[str, FieldKind], start: int) -> None:
    """Raise TrialError if a field's name could be taken for that of a member."""
    for name, kind in kinds.items():
        if "[" in name and (isinstance(kind, Family) or member_of(f"{name}]", kinds)):
            raise TrialError(start, f'the metric "{name}" would be taken for a member. Rename it')


def learn_kinds(kinds: Mapping[str, FieldKind], columns: Columns) -> dict[str, FieldKind]:
    """Return `kinds` with what `columns` add to them. A plain metric keeps the first kind that it had."""
    learned = dict(kinds)
    for name, column in columns.items():
        known = learned.get(name, MetricKind.UNKNOWN)
        if not known or isinstance(known, Family):
            learned[name] = common_kind(known, field_kind(column)) or known
    return learned
