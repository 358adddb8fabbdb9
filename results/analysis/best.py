"""The result of `best`, which is also its JSON and is kept in the folder of the winner's run."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from steelyard.results.format.manifest import from_fields
from steelyard.results.format.rows import Labels
from steelyard.results.format.shown import Shown
from steelyard.results.runs.derived import read_json, write_json
from steelyard.results.runs.run import Run

_FILE = "best.json"  # This is a result and not a cache, so its name never changes.
Standing = Literal["best", "tie", "behind", "no mean", "failed"]


class CellFigure(TypedDict):
    """The metric's mean in one cell."""

    cell: int  # its number in a run of the whole spec
    labels: Labels
    value: float | None
    low: float | None
    high: float | None
    n: int


class RankedCell(CellFigure):
    """A cell as the search last saw it."""

    standing: Standing


@dataclass
class Best(Shown):
    """The result of `best`."""

    best: CellFigure  # Its figure comes from a seed that the search never saw.
    ties: list[Labels]  # the cells that could not be told from the best, in the order of their means
    played: int  # games, without those that the store already had
    games: int  # all the games that the answer rests on
    full_sweep: int  # the games that `run` would play for this sweep
    rows: list[RankedCell]  # every cell: the best, the ties, and then the others by their means
    run: str  # the id of the winner's run
    status: str  # It is "incomplete" if the games of some cell failed.
    name: str
    sweep: str
    metric: str
    rate: bool
    lowest: bool
    trials: int
    confidence: float
    seed: int
    search_seed: int
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Best of {self.sweep} by {self.metric}: {self.best['labels']}, ties: {len(self.ties)}>"


def save_best(run: Run, best: Best) -> None:
    write_json(run, _FILE, vars(best))


def load_best(run: Run) -> Best | None:
    """Return the result of the `best` whose winner this run played, if there was one."""
    data = read_json(run, _FILE)
    return data and from_fields(Best, data)
