"""The result of `calibrate`, which is also its JSON and is kept in the folder of its longest run."""

from dataclasses import dataclass
from typing import TypedDict

from steelyard.results.analysis.tuning import KnobEdit
from steelyard.results.format.manifest import from_fields
from steelyard.results.format.rows import Labels
from steelyard.results.format.shown import Shown
from steelyard.results.runs.derived import read_json, write_json
from steelyard.results.runs.run import Run

_FILE = "calibration.json"  # This is a result and not a cache, so its name never changes.


class FittedKnob(TypedDict):
    """A knob's likeliest value, and the values that the observations allow."""

    value: float
    low: float
    high: float


class CalibratedCell(TypedDict):
    """One cell, as the players had it and as the fitted game has it. A forecast has no observation."""

    cell: int  # its number in a run of the whole spec
    labels: Labels
    observed: float | None
    predicted: float | None
    low: float | None  # These bound the cell's true mean among real players.
    high: float | None
    held_out: float | None  # the prediction of a fit without this cell's observation
    games: int | None  # the players' games
    observed_low: float | None  # These allow for the players' luck alone.
    observed_high: float | None
    residual: float | None  # by how many standard errors the observation lies above the prediction


@dataclass
class Calibration(Shown):
    """The result of `calibrate`."""

    fits: bool
    fit: dict[str, FittedKnob]
    rows: list[CalibratedCell]
    p_value: float  # how often the game itself would give observations that fit this badly
    worst: list[Labels]  # If it does not fit, these cells are furthest off, the worst first.
    inseparable: list[list[str]]  # groups of knobs that the observations cannot tell apart
    held_out_error: float | None  # the mean distance between `held_out` and `observed`
    run: str
    status: str  # It is "incomplete" if the games of some cell failed.
    played: int  # games, without those that the store already had
    name: str
    sweep: str
    metric: str
    rate: bool
    confidence: float
    edits: list[KnobEdit]
    notes: list[str]

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {knob['value']}" for name, knob in self.fit.items())
        return f"<Calibration of {self.sweep}: {values}, {'fits' if self.fits else 'does not fit'}>"


def save_calibration(run: Run, calibration: Calibration) -> None:
    write_json(run, _FILE, vars(calibration))


def load_calibration(run: Run) -> Calibration | None:
    """Return the result of the `calibrate` that keeps it in this run, if there is one."""
    data = read_json(run, _FILE)
    return data and from_fields(Calibration, data)
