"""Play a stored game again with its log, alone or beside the same game of another run."""

import contextlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack, overload

from steelyard.core.errors import InputError, suggest
from steelyard.core.members import split_name
from steelyard.core.wording import label, labelled, some
from steelyard.results.analysis.diff.rows import FlippedGame
from steelyard.results.format.rows import Labels
from steelyard.results.reports.replay import ComparedGame, GameOutcome, ReplayedGame
from steelyard.results.runs.run import Run
from steelyard.results.store import open_store
from steelyard.verbs.run import StoreLike
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.replay import Replay
from steelyard.workers.replay import replay_trials, require_cell

if TYPE_CHECKING:
    from steelyard.results.analysis.answers import Game

_LISTED = 10  # This many flipped games are listed.


class TwoVersions(NamedTuple):
    """One trial as two runs play it."""

    trial: int
    base: Replay
    head: Replay
    line: int | None  # This is the first line at which the logs differ, counted from 1.


class Replayed(NamedTuple):
    """Games of one cell, as the rows that the replay's report takes."""

    cell_name: str
    games: list[ReplayedGame]


class ReplayedAgainst(NamedTuple):
    """Games of one cell in two runs, as the rows that the replay's report takes."""

    cell_name: str
    runs: tuple[str, str]  # These are the ids of the base and the head.
    games: list[ComparedGame]
    flipped: list[FlippedGame]
    more: bool  # This is true if more games flipped than are listed.


class _Options(TypedDict, total=False):
    cell: int | str | Labels | None
    against: str | Run | None
    metric: str | None
    store: StoreLike


@overload
def replay(run: str | Run = ..., *, trial: int | None = None, **options: Unpack[_Options]) -> "Game": ...
@overload
def replay(run: str | Run = ..., *, trial: Iterable[int], **options: Unpack[_Options]) -> "list[Game]": ...
def replay(
    run: str | Run = "latest",
    *,
    cell: int | str | Labels | None = None,
    trial: int | Iterable[int] | None = None,
    against: str | Run | None = None,
    metric: str | None = None,
    store: StoreLike = None,
) -> "Game | list[Game]":
    """Play a stored game again with its log, or a list of them for a list of trials.

    The arguments are the flags of `steelyard replay`, and `cell` may also be a dict of labels.
    """
    from steelyard.results.analysis.answers import Game

    written = labelled(cell) if isinstance(cell, Mapping) else None if cell is None else str(cell)
    trials = None if trial is None else list(map(int, trial)) if isinstance(trial, Iterable) else [int(trial)]
    found = replay_stored(run, cell=written, trial=trials, against=against, metric=metric, store=store)
    flipped = {"flipped": found.flipped} if isinstance(found, ReplayedAgainst) else {}
    games = [Game({**game, **flipped}) for game in found.games]
    return games if isinstance(trial, Iterable) else games[0]


def replay_stored(
    run: str | Run = "latest",
    *,
    cell: str | None = None,
    trial: Sequence[int] | None = None,
    against: str | Run | None = None,
    metric: str | None = None,
    store: StoreLike = None,
) -> Replayed | ReplayedAgainst:
    """Play games of a stored run again. The arguments are the flags of `steelyard replay`."""
    opened = open_store(store)
    head = opened.run(run)
    number = None if cell is None else find_cell(head, cell)
    if against is not None:
        return _replay_against(opened.run(against), head, number, trial, metric)
    if metric is not None:
        if trial or not split_name(metric):
            raise InputError(
                "--metric picks the flipped games of two runs. Add: --against RUN. "
                "With no --trial, it may also name a member, such as killed_by[Nob], to find a game with it."
            )
        number, trial = _game_with(head, number, metric)
    number, trials = number or 0, trial or [0]
    games = [_game_row(number, each, game) for each, game in zip(trials, replay_cell(head, number, trials))]
    return Replayed(_cell_name(head, number), games)


def _game_with(run: Run, cell: int | None, member: str) -> tuple[int, list[int]]:
    """Return the cell and the trial of the first game in which a member occurs, in one cell or in any."""
    from steelyard.results.analysis.families import cells_with, first_game_with

    sweeps = run.manifest.sweeps
    members = [each.name for sweep in sweeps for family in sweep.families for each in sweep.members(family)]
    if member not in members:
        raise InputError(f"--metric {member}: run {run.id} has no such member. {suggest(member, members)}")
    if cell is not None:
        require_cell(run, cell)
    for each in cells_with(run, member):
        if cell in (None, each) and (trial := first_game_with(run, each, member)) is not None:
            return each, [trial]
    cure = "" if cell is None else " of this cell. Leave out --cell to look in all of them"
    raise InputError(f"--metric {member}: it occurs in no game{cure}.")


def replay_cell(run: Run, cell: int, trials: Sequence[int]) -> list[Replay]:
    """Play some trials of a cell again, with the code in the run's snapshot."""
    with contextlib.closing(LocalEngine(1)) as engine:
        return replay_trials(engine, run, cell, trials)


def replay_both(
    base: Run, head: Run, base_cell: int, head_cell: int, trials: Sequence[int]
) -> list[TwoVersions]:
    """Play the same trials in two runs, each with the code in its own snapshot."""
    from steelyard.results.analysis.diff.flips import parting_line

    _require_one_seed(base, head)
    games = zip(trials, replay_cell(base, base_cell, trials), replay_cell(head, head_cell, trials))
    return [TwoVersions(trial, one, other, parting_line(one.log, other.log)) for trial, one, other in games]


def _replay_against(
    base: Run, head: Run, cell: int | None, trials: Sequence[int] | None, metric: str | None
) -> ReplayedAgainst:
    """Replay in both runs. The defaults are the cell that changed most and its first flipped game."""
    from steelyard.results.analysis.diff.flips import flipped_games

    if cell is None:
        cell, metric = _most_changed(base, head, metric)
    base_cell = _matching_cell(base, head, cell)
    sweeps = head.manifest.sweep_of(cell), base.manifest.sweep_of(base_cell)
    shared = [name for name in sweeps[0].fields if name in sweeps[1].fields]
    shared += [member.name for sweep in sweeps for family in shared for member in sweep.members(family)]
    if metric is not None and metric not in shared:
        raise InputError(f"--metric {metric}: the two runs share no such metric. {suggest(metric, shared)}")
    flipped = flipped_games(base, head, base_cell, cell, metric, _LISTED + 1)
    trials = trials or [flipped[0]["trial"] if flipped else 0]
    games: list[ComparedGame] = [
        {**_game_row(cell, both.trial, both.head), "against": _outcome(both.base), "line": both.line}
        for both in replay_both(base, head, base_cell, cell, trials)
    ]
    name = f"Cell {cell} ({_cell_name(head, cell)})"
    return ReplayedAgainst(name, (base.id, head.id), games, flipped[:_LISTED], len(flipped) > _LISTED)


def _game_row(cell: int, trial: int, game: Replay) -> ReplayedGame:
    return {"cell": cell, "trial": trial, **_outcome(game)}


def _outcome(game: Replay) -> GameOutcome:
    return GameOutcome(metrics=game.metrics, log=game.log, error=game.error)


def _cell_name(run: Run, cell: int) -> str:
    return labelled(run.labels(cell)) or run.manifest.sweep_of(cell).name


def _matching_cell(base: Run, head: Run, head_cell: int) -> int:
    """Return the base's cell with the same sweep and labels."""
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
    """Return the head's cell and the metric that moved most, or else the first cell that both runs have."""
    from steelyard.results.analysis.diff.diff import diff_runs
    from steelyard.results.analysis.diff.shares_of_games import measured_by

    _require_one_seed(base, head)
    found = diff_runs(base, head)
    verdicts = ("changed", "undecided", "same")
    for row in (row for verdict in verdicts for row in found.by_size(verdict, every_member=bool(metric))):
        cell, name = row["head_cell"], measured_by(row["metric"])
        if cell is not None and row["flipped"] and metric in (None, name, row["family"]):
            return cell, name
    return next(
        row["head_cell"] for row in found.rows if row["paired"] and row["head_cell"] is not None
    ), metric


def _require_one_seed(base: Run, head: Run) -> None:
    if base.manifest.seed != head.manifest.seed:
        raise InputError(
            f"Runs {base.id} and {head.id} have different seeds, so they share no game. "
            f"Play the second again with: --seed {base.manifest.seed}"
        )


def find_cell(run: Run, written: str) -> int:
    """Return the number of the cell that `--cell` names.

    Unless the text is a number, each part between commas is a label, `axis=label` or a sweep's name.
    """
    if re.fullmatch(r"\s*[+-]?\d+\s*", written):
        return int(written)
    sweeps = run.cells["sweep"].to_pylist()
    names = [_names(sweep, each) for sweep, each in zip(sweeps, run.cell_labels)]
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


def _names(sweep: str, labels: Labels) -> dict[str, str]:
    names = [sweep, *map(label, labels.values()), *(f"{axis}={label(v)}" for axis, v in labels.items())]
    return {_key(name): name for name in names}


def _key(name: str) -> str:
    return re.sub(r"\s*=\s*", "=", name.strip()).casefold()
