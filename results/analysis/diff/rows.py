"""The rows that a diff is made of, which are also its JSON."""

from typing import Any, TypedDict

from steelyard.results.format.rows import BandEnds, Labels


class CellPair(TypedDict):
    """Names one cell in both runs. Its number is None in a run that lacks it."""

    sweep: str
    labels: Labels
    base_cell: int | None
    head_cell: int | None


class MemberFields(TypedDict):
    """Says which member of a family a row is about. All three are None for a plain metric."""

    family: str | None
    key: str | None
    shape: str | None


class DiffRow(CellPair, MemberFields):
    """How one metric of one cell changed.

    In a paired row, `base` and `head` are means over the `n` games that both runs have.
    """

    metric: str
    base: float | None
    head: float | None
    delta: float | None  # Head minus base, whose interval runs from `low` to `high`.
    low: float | None
    high: float | None
    paired: bool
    verdict: str
    rate: bool
    margin: float
    n: int | None
    flipped: int | None  # paired games that came out differently
    dropped: int | None  # games in which the metric applies in one run only
    planned_trials: int  # of the head's sweep, or of the base's if the cell was removed
    warning: str | None  # as in a run's summary, for either run


class BandMove(CellPair):
    """Where both runs stand against one band of the head. For a matchup's pick, both cells are None."""

    metric: str
    stat: str
    rate: bool
    band: BandEnds
    accepted: bool
    base: float | None
    head: float | None
    base_never: float  # These are the shares of games that never got there, which can make a figure None.
    head_never: float
    base_verdict: str | None
    head_verdict: str | None
    n: int | None  # the games behind `head`. It is None for a matchup's pick.
    planned_trials: int | None


class EditRow(TypedDict):
    """One thing that was edited between the runs. `base` or `head` is None for a run that lacks it."""

    kind: str  # value, table, spec, set, code, file or environment
    name: str
    base: Any
    head: Any
    text: str


class BlameRow(CellPair):
    """One edit's part in one change.

    An edit that cannot be taken back alone has a `problem` and no numbers.
    """

    metric: str
    rate: bool
    edit: str
    delta: float | None
    low: float | None
    high: float | None
    share: float | None  # of the whole change
    problem: str | None


class FlippedGame(TypedDict):
    """A trial that came out differently, with its metrics in each run."""

    trial: int
    base: dict[str, Any]
    head: dict[str, Any]
