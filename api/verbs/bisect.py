"""Find the first commit that moved the balance."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from steelyard.core.errors import GateFailed, InputError, suggest
from steelyard.experiments.experiment import Overrides
from steelyard.results.analysis.diff.diff import Diff, NothingInCommon, diff_runs
from steelyard.results.analysis.diff.rows import DiffRow
from steelyard.results.analysis.diff.shares_of_games import measured_by
from steelyard.results.analysis.history import CommitResult
from steelyard.results.runs.run import Run
from steelyard.verbs.commit_range import CommitRange, known_margins
from steelyard.verbs.diff import Margins, diff, parse_margins
from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner


class _Changes(NamedTuple):
    """The changes between the two ends, each by its base cell."""

    rose: dict[tuple[int | None, str], bool]  # whether each changed metric went up
    fields: set[tuple[int | None, str]]  # the plain metrics and the families that they are about


@dataclass
class Bisection:
    """The outcome of a bisection. It has several candidates if commits that cannot run hide the first."""

    candidates: list[CommitResult]
    tried: list[CommitResult]  # They are in the order of play.
    diff: Diff  # It spans all the candidates.
    moves_later: bool  # This is true if the bad commit differs from the one found, too.


def bisect(
    spec: str | os.PathLike[str],
    good: str,
    bad: str,
    *,
    metric: str | None = None,
    margin: Margins = None,
    trials: int | None = None,
    seed: int | None = None,
    python: str | os.PathLike[str] | None = None,
    set: Overrides = None,
    workers: int | None = None,
    engine: str = "auto",
    address: str | None = None,
    store: StoreLike = None,
    progress: Progress | None = None,
) -> Bisection:
    """Find the first commit that shows, against `good`, any of the changes that `bad` shows.

    The arguments are the flags of `steelyard bisect`.
    """
    margins = parse_margins(margin)
    with Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner:
        commits = CommitRange(
            runner, spec, good, bad, purpose="bisect", set=set, trials=trials, seed=seed, python=python
        )
        if len(commits.commits) == 1:
            raise InputError(f'"{good}" and "{bad}" are the same commit. Give an older one first.')
        commits.check(margins)
        first = _run_of(commits.play(0))
        last = _run_of(commits.play(len(commits.commits) - 1))
        whole = diff_runs(first, last, known_margins(margins, last))
        watched = _changes_to_watch(whole, metric)
        if not watched.rose:
            message = f"Nothing changed between {good} and {bad}, so there is no commit to find."
            if "undecided" in whole.counts():
                message += " Some results are undecided: more --trials may settle them."
            raise GateFailed(message)
        before, after = _narrow(commits, first, watched, margins)
    unmoved, moved = _run_of(commits.results[before]), _run_of(commits.results[after])
    later = diff_runs(moved, last, known_margins(margins, last)).by_size(every_member=True)
    return Bisection(
        candidates=[commits.results[place] for place in range(before + 1, after + 1)],
        tried=list(commits.results.values()),
        diff=diff(unmoved, moved, margin=known_margins(margins, moved), store=runner.store),
        moves_later=any(_is_about(row, metric) for row in later),
    )


def _changes_to_watch(whole: Diff, metric: str | None) -> _Changes:
    names = {name for row in whole.rows for name in (row["metric"], row["family"]) if name}
    if metric is not None and metric not in names:
        raise InputError(f"--metric {metric}: there is no such metric. {suggest(metric, sorted(names))}")
    rows = [row for row in whole.by_size(every_member=True) if _is_about(row, metric)]
    fields = {(row["base_cell"], row["family"] or measured_by(row["metric"])) for row in rows}
    return _Changes({_name(row): _rose(row) for row in rows}, fields)


def _is_about(row: DiffRow, metric: str | None) -> bool:
    """Return whether `--metric` takes in a row. It may name a member, or a whole family."""
    return metric in (None, row["metric"], measured_by(row["metric"]), row["family"])


def _narrow(commits: CommitRange, good: Run, watched: _Changes, margins: dict[str, float]) -> tuple[int, int]:
    """Return the places of the last commit that has not moved and of the first that has."""
    before, after = 0, len(commits.commits) - 1
    while untried := [place for place in range(before + 1, after) if place not in commits.results]:
        middle = min(untried, key=lambda place: abs(2 * place - before - after))
        result = commits.play(middle)
        if result.run is None:
            continue
        moved = _has_moved(good, result.run, watched, margins)
        if moved is None:
            result.skipped = "it has none of the results that changed"
        elif moved:
            after = middle
        else:
            before = middle
    return before, after


def _run_of(end: CommitResult) -> Run:
    if end.run is None:
        raise InputError(f"Both ends must run, and {end.commit[:8]} cannot. Name another. {end.skipped}")
    return end.run


def _rose(row: DiffRow) -> bool:
    return (row["delta"] or 0) > 0


def _name(row: DiffRow) -> tuple[int | None, str]:
    return row["base_cell"], row["metric"]


def _has_moved(good: Run, run: Run, watched: _Changes, margins: dict[str, float]) -> bool | None:
    """Tell whether a run shows a watched change, or return None if it has none of the watched results."""
    try:
        rows = diff_runs(good, run, known_margins(margins, run)).rows
    except NothingInCommon:
        return None
    # A member that neither run has met is 0 in both, so its family is what must be present.
    present = {(row["base_cell"], row["family"] or row["metric"]) for row in rows if row["n"] is not None}
    if not any(field in present for field in watched.fields):
        return None
    return any(row["verdict"] == "changed" and watched.rose.get(_name(row)) == _rose(row) for row in rows)
