"""The results of `tune` and `sensitivity`, which are also their JSON and are kept in their run's folder."""

from dataclasses import dataclass
from typing import NotRequired, TypedDict

from steelyard.results.analysis.diff.shares_of_games import measured_by
from steelyard.results.format.manifest import from_fields
from steelyard.results.format.rows import BandEnds, Labels, SummaryRow
from steelyard.results.format.shown import Shown
from steelyard.results.runs.derived import read_json, write_json
from steelyard.results.runs.run import Run

# These are results and not caches: they cannot be worked out again, so their names never change.
_TUNING_FILE = "tuning.json"
_SENSITIVITY_FILE = "sensitivity.json"

# A knob's range, and its `value` in the confirming run. (A class cannot have a field called "from".)
TunedKnob = TypedDict(
    "TunedKnob",
    {"knob": str, "current": float, "value": float, "from": float, "to": float, "step": float | None},
)


class BandReading(TypedDict):
    """An estimate with its interval, judged against one band."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    planned_trials: int
    verdict: str
    never: NotRequired[float]  # the share of games in which the metric is infinite


class TunedBand(BandReading):
    """One band that the search had to meet, as the confirming run measured it."""

    sweep: str
    labels: Labels
    metric: str
    stat: str
    rate: bool
    band: BandEnds
    before: float | None  # the search's estimate with no knob moved
    before_never: NotRequired[float]
    worst: NotRequired[str]  # For a band on `family[*]`, this is the member that the figures are of.


class CurvePoint(TypedDict):
    """One value that was tried for the only knob. Its `bands` are in the order of `Tuning.bands`."""

    value: float
    verdict: str
    bands: list[BandReading]


class KnobEdit(TypedDict):
    """Where a tuned value belongs, and whether it was written there."""

    knob: str
    value: float
    place: str
    written: bool


@dataclass
class Tuning(Shown):
    """The result of `tune`."""

    found: bool
    changes: dict[str, float]  # By knob. It is empty if nothing has to change, or if there is no answer.
    safe: dict[str, list[float]]  # With one knob, this holds the [low, high] that meet every band.
    rows: list[SummaryRow]  # the confirming run's rows that have a band
    run: str  # the confirming run's id
    name: str
    confidence: float
    seed: int
    search_seed: int
    candidates: int  # how many were tried
    reason: str  # why no answer was found
    nearest: dict[str, float]  # With no answer, this is the nearest miss.
    knobs: list[TunedKnob]
    bands: list[TunedBand]
    curve: list[CurvePoint]  # With one knob, this holds each value tried, in rising order.
    conflicts: list[list[int]]  # groups of places in `bands` that no candidate met together
    edits: list[KnobEdit]
    notes: list[str]


class SensitivityRow(TypedDict):
    """What moving `knob` from `value` by `step` did to one metric in one cell.

    A row on `field score[...]` or `seat share[...]` is about a whole matchup, and names its first cell.
    """

    sweep: str
    cell: int
    labels: Labels
    knob: str
    value: float
    step: float
    metric: str
    rate: bool
    n: int
    planned_trials: int
    base: float | None
    head: float | None
    delta: float | None
    low: float | None
    high: float | None
    flipped: int  # For a share or a score, at least this many games changed in what it is made from.
    verdict: str  # as in a diff
    rank: int  # It counts from 1 among the knobs of that cell and metric.
    point: float  # It is 1 or, for a small decimal, 0.01.
    per_point: float | None  # `delta`, scaled to a step of one point up
    per_point_low: float | None
    per_point_high: float | None
    one_way: bool  # This step surely does something, and the one the other way nothing, as at a cap.
    family: str | None
    key: str | None
    shape: str | None


class LeftOut(TypedDict):
    """A parameter that `sensitivity` did not step."""

    name: str
    reason: str


class Sensitivity(TypedDict):
    """The result of `sensitivity`."""

    run: str
    status: str
    name: str
    rows: list[SensitivityRow]
    inert: list[str]  # the knobs whose step changed no game
    focus: dict[str, list[str]]  # By sweep, the report leads with these metrics or families.
    left_out: list[LeftOut]
    notes: list[str]
    confidence: float


def is_about(metric: str, topic: str) -> bool:
    """Say whether the metric of a row is `topic` or one of its members, or how often that has a value."""
    name = measured_by(metric)
    return name == topic or name.startswith(f"{topic}[")


def save_tuning(run: Run, tuning: Tuning) -> None:
    write_json(run, _TUNING_FILE, vars(tuning))


def load_tuning(run: Run) -> Tuning | None:
    """Return the result of the `tune` that this run confirmed, if there was one."""
    data = read_json(run, _TUNING_FILE)
    if data is None:
        return None
    return from_fields(Tuning, data)


def save_sensitivity(run: Run, sensitivity: Sensitivity) -> None:
    write_json(run, _SENSITIVITY_FILE, sensitivity)


def load_sensitivity(run: Run) -> Sensitivity | None:
    """Return the result of the `sensitivity` that played this run, if there was one."""
    data = read_json(run, _SENSITIVITY_FILE)
    return data and {"focus": {}, "left_out": []} | data  # Earlier releases stored neither.
