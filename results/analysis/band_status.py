"""How a run stands against its bands, for its headline and for `--check`."""

from typing import NamedTuple

import numpy as np

from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.run import Run

RANKS = {"failed": 0, "below": 1, "above": 1, "undecided": 2, "inside": 4}
_ACCEPTED, UNBANDED = 3, 5


class _Counts(NamedTuple):
    failed: int
    outside: int
    undecided: int
    inside: int
    accepted: int  # outside, but the spec accepts that


class BandStatus(_Counts):
    """How many cells, and picks of a matchup, are in each state. Each counts once, at its worst."""

    picks = 0  # how many of them are picks

    @property
    def sentence(self) -> str:
        banded = sum(self)
        if not banded:
            return "No cell has a band."
        one = "pick" if self.picks else "cell"
        many = "cells and picks" if 0 < self.picks < banded else f"{one}s"
        if self.inside == banded:
            if banded == 1:
                return f"The one {one} with a band is inside it."
            return f"All {banded:,} {many} with a band are inside it."
        outside = self.outside + self.accepted
        verb = "is outside its" if 1 in (outside, banded) else "are outside their"
        rest = {name: getattr(self, name) for name in ("accepted", "undecided", "failed", "inside")}
        others = ", ".join(f"{n:,} {word}" for word, n in rest.items() if n)
        return f"{outside:,} of {banded:,} {one if banded == 1 else many} {verb} band" + (
            f" ({others})." if others else "."
        )

    @property
    def tone(self) -> str:
        if self.failed or self.outside:
            return "bad"
        return "unsure" if self.undecided else "good" if sum(self) else ""


def urgency(run: Run) -> np.ndarray:
    """For each summary row: 0 failed, 1 outside, 2 undecided, 3 accepted, 4 inside, 5 no band."""
    verdicts, codes = text_codes(run.measures["verdict"])
    ranks = np.array([*(RANKS[verdict] for verdict in verdicts), UNBANDED])[codes]
    return _excused(ranks, to_numpy(run.measures["accepted"]) > 0)


def standing(run: Run, sweep: SweepRecord | None = None) -> BandStatus:
    worst = np.full(run.manifest.size, UNBANDED)
    np.minimum.at(worst, to_numpy(run.measures["cell"]), urgency(run))
    cells, picks = worst if sweep is None else worst[sweep.first : sweep.cells.stop], _pick_ranks(run, sweep)
    counts = np.bincount(np.append(cells, picks), minlength=6).tolist()
    state = BandStatus(counts[0], counts[1], counts[2], counts[4], counts[_ACCEPTED])
    state.picks = len(picks)
    return state


def _excused(ranks: np.ndarray, accepted: np.ndarray) -> np.ndarray:
    return np.where(accepted & ((ranks == 1) | (ranks == 2)), _ACCEPTED, ranks)


def _pick_ranks(run: Run, sweep: SweepRecord | None) -> np.ndarray:
    """In a complete run, a band that cannot be judged counts as missed, so that it passes no gate."""
    unjudged = RANKS["undecided" if run.manifest.status != "complete" else "below"]
    found: list[tuple[int, bool]] = []
    for table in matchups(run):
        if sweep is None or table["sweep"] == sweep.name:
            judged = [(RANKS[p["verdict"]], p["accepted"]) for p in table["picks"] if p["verdict"]]
            found += judged or [(unjudged, False)] * table["banded"]
    ranks, accepted = np.array(found, np.int64).reshape(-1, 2).T
    return _excused(ranks, accepted > 0)
