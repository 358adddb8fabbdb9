"""Chooses each metric's margin, which is the size of change that still counts as the same."""

from collections.abc import Mapping

import numpy as np

from steelyard.core.errors import InputError, suggest
from steelyard.core.members import EVERY, Member, member_of
from steelyard.core.metrics import Family
from steelyard.results.analysis.diff.shares_of_games import NEVER

# A metric that has a margin may apply, or be never, in a point more or less of the games.
SHARE_MARGIN = 0.01


def choose_margins(
    is_rate: Mapping[str, bool],
    of_spec: Mapping[str, float],
    given: Mapping[str, float],
    families: Mapping[str, Family],
) -> np.ndarray:
    """Return the margin of each metric in `is_rate`. One that is `given` overrides the spec's.

    A member without a margin of its own has that of its family, which is named `gold` or `gold[*]`.
    """
    for name in given:
        if name not in is_rate and name not in families and not member_of(name, families):
            known = [*families, *(each for each in is_rate if not member_of(each, families))]
            raise InputError(f"--margin {name}: there is no such metric. {suggest(name, known)}")

    def margin_of(name: str) -> float:
        member = member_of(name, families)
        names = [name, Member(member.family, EVERY).name, member.family] if member else [name]
        return next((source[each] for source in (given, of_spec) for each in names if each in source), 0.0)

    margins = {name: margin_of(name) for name in is_rate}
    for name in margins:
        if name.endswith(NEVER) and margins.get(name.removesuffix(NEVER)):
            margins[name] = margins[name] or SHARE_MARGIN
    for name, margin in margins.items():
        if is_rate[name] and margin > 1:
            raise InputError(
                f"The margin of {name} is {margin:g}, but a rate lies between 0 and 1. "
                f'For {margin:g} points write {margin / 100:g} or "{margin:g}%".'
            )
    return np.array(list(margins.values()), np.float64)
