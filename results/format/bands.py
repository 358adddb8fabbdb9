"""The bands of a cell, and the JSON in which a run keeps them. No other module reads or writes that JSON."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from steelyard.core.members import EVERY, member_of
from steelyard.results.format.manifest import SweepRecord

FIELD = "field"  # A band with this `stat` judges the cell's picks in a matchup, and not the cell.
BASELINE = "baseline"  # A band with this `stat` judges how the cell's mean differs from its baseline's.
AGAINST = (FIELD, BASELINE)  # Such bands have no row in the summary.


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


def intersection(bands: Sequence[Band]) -> Band:
    """Return the band that holds where all of these do. They are on one metric and one statistic."""
    return bands[0]._replace(
        low=max((band.low for band in bands if band.low is not None), default=None),
        high=min((band.high for band in bands if band.high is not None), default=None),
        accepted=any(band.accepted for band in bands),
    )


def with_members(bands: Sequence[Band], sweep: SweepRecord) -> list[Band]:
    """Replace each band on `family[*]` by one on every member. It stays while the family has none."""
    groups: dict[tuple[str, str], list[Band]] = {}
    for band in bands:
        member = member_of(band.metric, sweep.fields)
        members = sweep.members(member.family) if member and member.key == EVERY else []
        for name in [each.name for each in members] or [band.metric]:
            groups.setdefault((name, band.stat), []).append(band._replace(metric=name))
    return [intersection(group) for group in groups.values()]
