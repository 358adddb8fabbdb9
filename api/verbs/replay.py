"""One game again, with its log; alone, or in two versions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from steelyard.core.errors import InputError, suggest
from steelyard.results.runs.run import Run
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.replay import Replay
from steelyard.workers.replay import replay_trials, require_cell

_LISTED = 10


class TwoVersions(NamedTuple):
    trial: int
    base: Replay
    head: Replay
    line: int | None  # the first, from 1, at which the logs differ


class Against(NamedTuple):
    cell: int  # the head's
    flipped: list[dict[str, Any]]
    more: bool  # there are more flipped games than these
    games: list[TwoVersions]


def replay(run: Run, cell: int, trials: Sequence[int]) -> list[Replay]:
    """This runs the code in the run's snapshot."""
    engine = LocalEngine(1)
    try:
        return replay_trials(engine, run, cell, trials)
    finally:
        engine.close()


def replay_both(
    base: Run, head: Run, base_cell: int, head_cell: int, trials: Sequence[int]
) -> list[TwoVersions]:
    """This runs the code in both snapshots."""
    from steelyard.results.analysis.diff.flips import parting_line

    _require_one_seed(base, head)
    games = zip(trials, replay(base, base_cell, trials), replay(head, head_cell, trials))
    return [TwoVersions(trial, one, other, parting_line(one.log, other.log)) for trial, one, other in games]


def replay_against(
    base: Run, head: Run, cell: int | None, trials: Sequence[int] | None, metric: str | None
) -> Against:
    """With no `cell` it takes the one that changed most, and with no `trials` its first flipped game."""
    from steelyard.results.analysis.diff.flips import flipped_games

    if cell is None:
        cell, metric = _most_changed(base, head, metric)
    theirs = counterpart(base, head, cell)
    shared = [
        name
        for name in head.manifest.sweep_of(cell).metrics
        if name in base.manifest.sweep_of(theirs).metrics
    ]
    if metric is not None and metric not in shared:
        raise InputError(f"--metric {metric}: the two runs share no such metric. {suggest(metric, shared)}")
    flipped = flipped_games(base, head, theirs, cell, metric, _LISTED + 1)
    games = replay_both(base, head, theirs, cell, trials or [flipped[0]["trial"] if flipped else 0])
    return Against(cell, flipped[:_LISTED], len(flipped) > _LISTED, games)


def counterpart(base: Run, head: Run, head_cell: int) -> int:
    """The base's cell with the same sweep and labels."""
    from steelyard.results.analysis.diff.matching import match_cells

    _require_one_seed(base, head)
    require_cell(head, head_cell)
    if (cell := int(match_cells(base, head)[head_cell])) < 0:
        raise InputError(
            f"--cell {head_cell}: run {base.id} has no cell with its sweep and labels. "
            f"See which cells both have with: steelyard diff {base.id} {head.id}"
        )
    return cell


def _most_changed(base: Run, head: Run, metric: str | None) -> tuple[int, str | None]:
    """The head's cell and the metric that moved most. If no game differs, the first cell that both have."""
    from steelyard.results.analysis.diff.diff import APPLIES, diff_runs

    _require_one_seed(base, head)
    found = diff_runs(base, head)
    for row in (row for verdict in ("changed", "undecided", "same") for row in found.by_size(verdict)):
        if row["flipped"] and metric in (None, name := row["metric"].removesuffix(APPLIES)):
            return row["head_cell"], name
    return next(row["head_cell"] for row in found.rows if row["paired"]), metric


def _require_one_seed(base: Run, head: Run) -> None:
    if base.manifest.seed != head.manifest.seed:
        raise InputError(
            f"Runs {base.id} and {head.id} have different seeds, so they share no game. "
            f"Play the second again with: --seed {base.manifest.seed}"
        )
