"""Says how a run stands against its bands, for its headline and for `--check`."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from steelyard.core.wording import count
from steelyard.results.analysis.contrasts.baselines import BaselineBand, baseline_bands
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.format.arrow import text_codes, to_numpy
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.runs.run import Run


class Urgency(IntEnum):
    """How much a summary row, a cell or a pick needs attention. The most urgent is the least."""

    FAILED = 0
    OUTSIDE = 1
    UNDECIDED = 2
    ACCEPTED = 3  # It is outside or undecided, but the spec accepts that.
    INSIDE = 4
    NO_BAND = 5

    @classmethod
    def of_verdict(cls, verdict: str | None) -> "Urgency":
        if verdict is None:
            return cls.NO_BAND
        return cls.OUTSIDE if verdict in ("below", "above") else cls[verdict.upper()]


class _Counts(NamedTuple):
    failed: int
    outside: int
    undecided: int
    inside: int
    accepted: int  # These miss their band, but the spec accepts that.


class BandStatus(_Counts):
    """Counts the cells, and the picks of matchups, in each state. Each counts once, at its worst."""

    picks = 0  # how many of them are picks
    is_unfinished = False  # The run has games left to play, so some verdicts may still be to come.

    @property
    def sentence(self) -> str:
        failures = f"{count(self.failed, 'cell')} failed." if self.failed else ""
        judged = sum(self) - self.failed
        if not judged:
            return failures or "No cell has a band."
        return f"{failures} {self._verdicts(judged)}".strip()

    def _verdicts(self, judged: int) -> str:
        if self.is_unfinished and self.undecided == judged:
            return "No verdict yet: a cell is judged once it has played its games."
        other = "other " * bool(self.failed)
        one = other + ("pick" if self.picks else "cell")
        many = f"{other}cells and picks" if 0 < self.picks < judged else f"{one}s"
        if self.inside == judged:
            if judged == 1:
                return f"The one {one} with a band is inside it."
            return f"All {judged:,} {many} with a band are inside it."
        rest = {name: getattr(self, name) for name in ("accepted", "undecided", "inside")}
        others = ", ".join(f"{n:,} {word}" for word, n in rest.items() if n)
        of_all = f"of {judged:,} {one if judged == 1 else many}"
        if self.outside:
            verb = "is outside its" if self.outside == 1 else "are outside their"
            return f"{self.outside:,} {of_all} {verb} band" + (f" ({others})." if others else ".")
        if self.undecided:
            return f"It is too close to call for {self.undecided:,} {of_all} with a band ({others})."
        return f"Every miss of a band is accepted ({others})."

    @property
    def tone(self) -> str:
        if self.failed or self.outside:
            return "bad"
        return "unsure" if self.undecided else "good" if sum(self) else ""


def urgency(run: Run) -> np.ndarray:
    """Return the `Urgency` of each summary row."""
    verdicts, codes = text_codes(run.measures["verdict"])
    by_code = np.array([Urgency.of_verdict(verdict) for verdict in (*verdicts, None)])
    return _excused(by_code[codes], to_numpy(run.measures["accepted"]) > 0)


def worst_first(run: Run, places: np.ndarray) -> np.ndarray:
    """Sort places in the summary by their urgency, and then by how far each is outside its band."""
    value, low, high = (to_numpy(run.measures[name])[places] for name in ("value", "band_low", "band_high"))
    miss = np.nan_to_num(np.fmax(low - value, value - high))
    return places[np.lexsort((-miss, urgency(run)[places]))]


def band_status(run: Run, sweep: SweepRecord | None = None) -> BandStatus:
    """Count the cells and picks in each state, in the whole run or in one sweep."""
    cells = np.full(run.manifest.size, Urgency.NO_BAND)
    np.minimum.at(cells, to_numpy(run.measures["cell"]), urgency(run))
    for band in baseline_bands(run):
        cells[band.cell] = min(cells[band.cell], urgency_of_change(band))
    if sweep is not None:
        cells = cells[sweep.first : sweep.cells.stop]
    picks = _urgency_of_picks(run, sweep)
    counts = np.bincount(np.append(cells, picks), minlength=len(Urgency)).tolist()
    status = BandStatus(
        failed=counts[Urgency.FAILED],
        outside=counts[Urgency.OUTSIDE],
        undecided=counts[Urgency.UNDECIDED],
        inside=counts[Urgency.INSIDE],
        accepted=counts[Urgency.ACCEPTED],
    )
    status.picks = len(picks)
    status.is_unfinished = run.manifest.status == "running" or bool(run.manifest.stopped)
    return status


def urgency_of_change(band: BaselineBand) -> Urgency:
    state = Urgency.of_verdict(band.verdict)
    return Urgency.ACCEPTED if band.band.accepted and state is not Urgency.INSIDE else state


def _excused(urgencies: np.ndarray, accepted: np.ndarray) -> np.ndarray:
    """Replace the urgency of each miss that the spec accepts."""
    missed = (urgencies == Urgency.OUTSIDE) | (urgencies == Urgency.UNDECIDED)
    return np.where(accepted & missed, Urgency.ACCEPTED, urgencies)


def _urgency_of_picks(run: Run, sweep: SweepRecord | None) -> np.ndarray:
    # In a complete run, a band that cannot be judged counts as missed, so that it passes no gate.
    unjudged = Urgency.OUTSIDE if run.manifest.status == "complete" else Urgency.UNDECIDED
    found: list[tuple[Urgency, bool]] = []
    for matchup in matchups(run):
        if sweep is None or matchup["sweep"] == sweep.name:
            picks = [pick for pick in matchup["picks"] if pick["verdict"]]
            judged = [(Urgency.of_verdict(pick["verdict"]), pick["accepted"]) for pick in picks]
            found += judged or [(unjudged, False)] * matchup["banded"]
    urgencies, accepted = np.array(found, np.int64).reshape(-1, 2).T
    return _excused(urgencies, accepted > 0)
