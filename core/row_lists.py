"""Writes and reads the labels of lists of rows, such as "Knight+Mage", "-Anger" and "+Anger"."""

from collections.abc import Callable, Sequence

CHOOSE, LEAVE_OUT, ADD = FORMS = ("choose", "leave_out", "add")
BASELINES = {LEAVE_OUT: "all", ADD: "start"}  # These label the list before any row is left out or added.
_SIGNS = {CHOOSE: "+", LEAVE_OUT: "-", ADD: "+"}
_NO_ROWS = "none"


def label_of(rows: Sequence[str], form: str = CHOOSE) -> str:
    """Return the label of the cell in which these rows are chosen, left out or added."""
    if not rows:
        return BASELINES.get(form, _NO_ROWS)
    sign = _SIGNS[form]
    return sign * (form != CHOOSE) + sign.join(rows)


def rows_of(label: str, find_row: Callable[[str], str | None], form: str = CHOOSE) -> list[str] | None:
    """Return the rows that a label names, or None if it is no such label.

    A row's name may hold the sign too, as "Strike+" and "Half-Orc" do. The longest name that fits is taken.
    """
    if label.strip().casefold() == BASELINES.get(form):
        return []
    sign = _SIGNS[form]
    parts = (label if form == CHOOSE else label.strip().removeprefix(sign)).split(sign)
    endings: dict[int, list[str]] = {len(parts): []}  # These are the rows from each part to the last.
    for start in reversed(range(len(parts))):
        for stop in endings:
            name = sign.join(parts[start:stop]).strip()
            if name and (row := find_row(name)) is not None:
                endings[start] = [row, *endings[stop]]
                break
    return endings.get(0)
