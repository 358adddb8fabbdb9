"""One puzzle, played many times. A game's `prepare` deals it, so a trial's own dice go to the play alone."""

from typing import Annotated

import numpy as np

from steelyard.sims import Range, Rng

Deal = Annotated[
    int, Range(0), "0 deals each trial its own puzzle; any other number names one puzzle for all"
]
NOT_DEALT = np.zeros(0, np.int64)


def dealer(deal: int) -> Rng:
    """The dice that deal a puzzle. They are those of trial number `deal` in a run whose seed is 0."""
    return Rng(0, deal)
