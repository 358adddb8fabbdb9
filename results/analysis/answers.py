"""The results of the Python verbs whose commands give plain JSON."""

from typing import Any

from steelyard.results.analysis.diff.rows import FlippedGame
from steelyard.results.analysis.history import CommitResult, CommitRow, HistoryRow, history_rows
from steelyard.results.analysis.tuning import LeftOut, SensitivityRow
from steelyard.results.format.shown import Fields, Shown


class KnobEffects(Fields, Shown):
    """The result of `sensitivity`."""

    run: str
    status: str
    rows: list[SensitivityRow]
    inert: list[str]  # the knobs whose step changed no game
    left_out: list[LeftOut]
    notes: list[str]


class History(list[CommitResult], Shown):
    """The result of `history`: its commits, oldest first."""

    @property
    def commits(self) -> list[CommitRow]:
        return [step.to_row() for step in self]

    @property
    def rows(self) -> list[HistoryRow]:
        return history_rows([step.run for step in self if step.run])


class Game(Fields, Shown):
    """The result of `replay`. The last three fields are there only with `against`."""

    cell: int
    trial: int
    metrics: dict[str, Any]
    log: list[str]
    error: str | None
    against: dict[str, Any]  # the other run's `metrics`, `log` and `error`
    line: int | None  # the first line at which the logs differ
    flipped: list[FlippedGame]
