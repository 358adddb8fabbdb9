"""Names the two rates that a diff adds beside a metric, so that the games without a number still count."""

import numpy as np

from steelyard.core.columns import Columns, as_floats, pick
from steelyard.core.metrics import MetricKind

APPLIES = " applies"  # After a metric's name, this means the share of games in which it has a value.
NEVER = " never"  # This means the share of those games in which the value is infinite.


def measured_by(name: str) -> str:
    """Return the name of the metric, member or family that a row of a diff is about."""
    return name.removesuffix(APPLIES).removesuffix(NEVER)


def column_of(columns: Columns, name: str, games: int) -> np.ndarray:
    """Return the column of a plain metric, a member or a share of never. What is not there is missing."""
    if found := pick(columns, [name]):
        return found[name]
    if name.endswith(NEVER) and (found := pick(columns, [name.removesuffix(NEVER)])):
        values, traits = as_floats(*found.values()), MetricKind.BOOL.traits
        return np.where(np.isnan(values), traits.missing, np.isinf(values)).astype(traits.dtype)
    return np.full(games, np.nan)
