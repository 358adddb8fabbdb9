"""Record playthroughs beside a spec, and check that they still play the same. No run is stored."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import TypeVar

from steelyard.core.columns import differing_member, first_difference
from steelyard.core.errors import InputError, SteelyardError
from steelyard.experiments.experiment import Experiment, Overrides
from steelyard.experiments.golden_file import Game, Golden, read_golden, tidy_log, write_golden
from steelyard.experiments.planning.plan import Plan
from steelyard.results.analysis.diff.flips import parting_line
from steelyard.results.analysis.diff.matching import label_key
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.golden import GameDifference
from steelyard.results.reports.phrases import cell_name
from steelyard.results.storage.local import LocalFolder
from steelyard.workers.engines.local import LocalEngine
from steelyard.workers.jobs.replay import Replay
from steelyard.workers.preflight.planner import GamePlanner
from steelyard.workers.replay import replay_planned

_CELLS = 12  # Unless more are asked for, a sweep has this many cells recorded.
_TRIALS = 2  # Unless more are asked for, a cell has this many games recorded.
_LOG_LINES = 400  # Once a sweep's logs have this many lines, its other games keep only their metrics.
T = TypeVar("T")


@dataclass
class Checked:
    """The outcome of playing a file's recorded games again."""

    file: Path
    games: int
    differences: list[GameDifference]
    # These are newer than the recording, so nothing holds them yet.
    new_metrics: list[str] = field(default_factory=list)
    new_sweeps: list[str] = field(default_factory=list)


def record(
    spec: str | os.PathLike[str],
    *,
    cells: int | None = None,
    trials: int | None = None,
    seed: int | None = None,
    set: Overrides = None,
) -> tuple[Path, Golden]:
    """Write some games of each sweep to a file. With `cells` or `trials` given, every game keeps its log."""
    if cells is not None and cells < 1:
        raise InputError(f"--cells {cells}: give 1 or more.")
    experiment = Experiment.load(spec, set=set, seed=seed, trials=trials)

    def play(planner: GamePlanner, plan: Plan) -> Golden:
        games = []
        for sweep in plan.manifest.sweeps:
            chosen = _spread(plan, sweep, cells or _CELLS, fill=cells is not None)
            recorded = list(_record_sweep(planner, plan, chosen, range(trials or min(_TRIALS, sweep.trials))))
            if cells is None and trials is None:
                _drop_later_logs(recorded)
            games += recorded
        return Golden(plan.manifest.seed, plan.manifest.overrides, games)

    golden = _with_plan(experiment, play)
    file = _places(experiment)[0]
    LocalFolder(file.parent.as_posix()).write(file.name, write_golden(golden))
    return file, golden


def check(spec: str | os.PathLike[str], *, set: Overrides = None) -> Checked:
    """Play the recorded games again, with the seed and the `--set` that they were recorded with."""
    experiment = Experiment.load(spec, set=set)
    places = _places(experiment)
    if (file := next((place for place in places if place.is_file()), None)) is None:
        raise InputError(f"{places[0]} does not exist. Record it with: steelyard golden record {spec}")
    golden = read_golden(file.read_bytes(), str(file))
    experiment = replace(experiment, seed=golden.seed, overrides=golden.overrides | experiment.overrides)

    def play(planner: GamePlanner, plan: Plan) -> Checked:
        checked = _play_again(planner, plan, golden, file)
        recorded = {game.sweep for game in golden.games}
        unrecorded = [sweep.name for sweep in plan.manifest.sweeps if sweep.name not in recorded]
        # An upgrade may add sweeps to an installed spec, which is no fault in the user's recording of it.
        if file != places[-1]:
            checked.new_sweeps = unrecorded
        else:
            checked.differences += map(_unrecorded_sweep, unrecorded)
        return checked

    return _with_plan(experiment, play)


def _places(experiment: Experiment) -> list[Path]:
    """Return where a spec's recording may be. A new one is written to the first place.

    It lies beside the spec, but for an installed spec the current folder comes first.
    """
    place = experiment.source.unmounted(str(PurePosixPath(experiment.file).with_suffix(".golden.txt")))
    return [Path.cwd() / place.name, place] if isinstance(place, Path) else [experiment.source.root / place]


def _with_plan(experiment: Experiment, work: Callable[[GamePlanner, Plan], T]) -> T:
    with contextlib.closing(LocalEngine(1)) as engine:
        planner = GamePlanner(engine, experiment.source, [])
        return planner.with_plan(experiment, lambda plan: work(planner, plan))


def _spread(plan: Plan, sweep: SweepRecord, most: int, fill: bool) -> list[int]:
    """Choose all the cells of a small sweep, or those of a larger one that cover the most of its labels.

    With `fill`, go on to `most` cells even when every label is covered.
    """
    if sweep.size <= most:
        return list(sweep.cells)
    count = min(sweep.size, max(2000, most))
    pool = sorted({sweep.first + i * (sweep.size - 1) // (count - 1) for i in range(count)})
    unseen = {cell: {(k, repr(v)) for k, v in plan.cells[cell].labels.items()} for cell in pool}
    distance, chosen = dict.fromkeys(pool, sweep.size), list[int]()
    while len(chosen) < most and (fill or any(unseen.values())):
        chosen.append(cell := max(unseen, key=lambda cell: (len(unseen[cell]), distance[cell])))
        seen = unseen.pop(cell)
        for other in unseen:
            unseen[other] -= seen
            distance[other] = min(distance[other], abs(other - cell))
    return sorted(chosen)


def _drop_later_logs(games: Sequence[Game]) -> None:
    """Keep a sweep's recording small. The logs of each cell's first trial are the last to go."""
    lines = 0
    for game in sorted(games, key=lambda game: game.trial):
        length = len(game.log or ())
        if lines and lines + length > _LOG_LINES:
            game.log = None
        else:
            lines += length


def _record_sweep(
    planner: GamePlanner, plan: Plan, cells: list[int], trials: Sequence[int]
) -> Iterator[Game]:
    for cell in cells:
        sweep, labels = plan.manifest.sweep_of(cell).name, plan.cells[cell].labels
        for trial, game in zip(trials, replay_planned(planner, plan, cell, trials)):
            if game.error:
                raise SteelyardError(
                    f"Nothing was recorded. {cell_name(sweep, labels)}, trial {trial}: {game.error}"
                )
            yield Game(sweep, labels, trial, tidy_log(game.log), game.metrics)


def _play_again(planner: GamePlanner, plan: Plan, golden: Golden, file: Path) -> Checked:
    """Compare each recorded game with its replay, in the metrics that its sweep had when it was recorded."""
    recorded: dict[tuple[str, str], list[Game]] = {}
    known_metrics: dict[str, set[str]] = {}
    for game in golden.games:
        recorded.setdefault((game.sweep, label_key(game.labels)), []).append(game)
        known_metrics.setdefault(game.sweep, set()).update(game.metrics)
    cells = {
        (sweep.name, label_key(plan.cells[cell].labels)): cell
        for sweep in plan.manifest.sweeps
        for cell in sweep.cells
    }
    differences, new_metrics = [], set[str]()
    for name, games in recorded.items():
        if name not in cells:
            differences.append(_difference(games[0], "the spec no longer has this cell"))
            continue
        known = known_metrics[games[0].sweep]
        replays = replay_planned(planner, plan, cells[name], [game.trial for game in games])
        for game, now in zip(games, replays):
            new_metrics |= now.metrics.keys() - known
            if difference := _compare(game, now, known):
                differences.append(difference)
    return Checked(file, len(golden.games), differences, sorted(new_metrics))


def _unrecorded_sweep(name: str) -> GameDifference:
    return _difference(Game(name, {}, 0), "this sweep has no recorded game") | {"trial": None}


def _compare(game: Game, now: Replay, known_metrics: set[str]) -> GameDifference | None:
    log, was = tidy_log(now.log), game.log or []
    line = None if game.log is None else parting_line(was, log)
    if now.error and (line is None or line > len(log)):
        return _difference(game, f"it fails: {now.error}")
    if line:
        expected, got = (each[line - 1] if line <= len(each) else None for each in (was, log))
        difference = _difference(game, f"it differs at line {line}", expected, got)
        return difference | {"line": line, "file_line": game.line + line}
    metrics = {name: value for name, value in now.metrics.items() if name in known_metrics}
    if name := first_difference(game.metrics, metrics):
        name, *values = differing_member(name, game.metrics.get(name), now.metrics.get(name))
        expected, got = (f"{name} = {json.dumps(value)}" for value in values)
        difference = _difference(game, f"its {name} differs", expected, got)
        return difference | {"file_line": game.line + len(was) + 1}
    return None


def _difference(
    game: Game, problem: str, expected: str | None = None, got: str | None = None
) -> GameDifference:
    return GameDifference(
        sweep=game.sweep,
        labels=game.labels,
        trial=game.trial,
        line=None,
        file_line=game.line or None,
        expected=expected,
        got=got,
        problem=problem,
    )
