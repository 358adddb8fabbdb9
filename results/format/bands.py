"""The bands of a cell, and the JSON in which a run keeps them. No other module reads or writes that JSON."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

FIELD = "field"  # A band with this `stat` judges the cell's picks in a matchup, and not the cell.


class Band(NamedTuple):
    """The range in which one statistic of one cell should lie. None is an open end."""

    metric: str
    stat: str
    low: float | None
    high: float | None
    accepted: bool = False  # A miss is known, and fails no gate.


def encode_bands(bands: Iterable[Band]) -> str:
    """Return one cell's bands as JSON: a list that holds each band's fields as a list."""
    return json.dumps(list(bands))


@lru_cache(maxsize=1024)  # Most cells of a run have the same bands.
def decode_bands(text: str) -> tuple[Band, ...]:
    return tuple(Band(*fields) for fields in json.loads(text))
