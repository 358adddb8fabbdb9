"""One game again, with its log; alone, or in two versions."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from steelyard.core.errors import InputError, suggest
from steelyard.core.wording import label, labelled, some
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


def find_cell(run: Run, written: str) -> int:
    """Each part between commas is a label, `axis=label` or a sweep's name. All must fit one cell."""
    if re.fullmatch(r"\s*[+-]?\d+\s*", written):
        return int(written)
    sweeps, labels = run.cells["sweep"].to_pylist(), map(json.loads, run.cells["labels"].to_pylist())
    names = [_names(sweep, each) for sweep, each in zip(sweeps, labels)]
    known = {key: name for each in names for key, name in each.items()}
    parts = [written] if _key(written) in known else written.split(",")
    for part in parts:
        if _key(part) not in known:
            alike = [name for name in known.values() if ("=" in name) == ("=" in part)]
            raise InputError(f'--cell: run {run.id} has no cell "{part.strip()}". {suggest(part, alike)}')
    wanted = [_key(part) for part in parts]
    found = [cell for cell, each in enumerate(names) if all(key in each for key in wanted)]
    if not found:
        raise InputError(f"--cell {written}: no cell has all of these. See: steelyard show {run.id}")
    if len(found) > 1:
        shown = [f"{cell}: {sweeps[cell]}, {labelled(run.labels(cell))}" for cell in found[:10]]
        listed = some([*shown, *found[10:]], 10, "\n  ")
        raise InputError(f"--cell {written} fits several cells. Give a number, or more labels:\n  {listed}")
    return found[0]


def _names(sweep: str, labels: dict[str, Any]) -> dict[str, str]:
    names = [sweep, *map(label, labels.values()), *(f"{axis}={label(v)}" for axis, v in labels.items())]
    return {_key(name): name for name in names}


def _key(name: str) -> str:
    return re.sub(r"\s*=\s*", "=", name.strip()).casefold()
