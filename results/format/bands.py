"""The bands of a cell, and the JSON in which a run keeps them."""

from typing import NamedTuple

FIELD = "field"  # the `stat` of a band on the cell's picks in a matchup, and not on the cell


class Band(NamedTuple):
    """As it applies to one cell. The `bands` column of the cells holds a JSON list of these."""

    metric: str
    stat: str
    low: float | None
    high: float | None
    accepted: bool = False  # a miss is known, and fails no gate
