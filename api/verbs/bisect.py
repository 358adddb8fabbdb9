"""The first commit that moved the balance."""

import os
from dataclasses import dataclass

from steelyard.core.errors import GateFailed, InputError, suggest
from steelyard.experiments.experiment import Overrides
from steelyard.results.analysis.diff.diff import APPLIES, Diff, NothingInCommon, Row, diff_runs
from steelyard.results.analysis.history import CommitResult
from steelyard.results.runs.run import Run
from steelyard.verbs.commit_range import Commits, known_margins
from steelyard.verbs.diff import Margins, diff, parse_margins
from steelyard.workers.runner import Runner


@dataclass
class Bisection:
    candidates: list[
        CommitResult
    ]  # more than one if commits that cannot run stand before the first that moved it
    tried: list[CommitResult]  # in the order played
    diff: Diff  # across the candidates
    moves_later: bool  # the bad commit differs from the one found, too


def bisect(
    runner: Runner,
    spec: str | os.PathLike[str],
    good: str,
    bad: str,
    *,
    metric: str | None = None,
    margin: Margins = None,
    trials: int | None = None,
    seed: int | None = None,
    set: Overrides = None,
) -> Bisection:
    """A commit has moved if, against `good`, it shows any of the changes that `bad` shows."""
    margins = parse_margins(margin)
    commits = Commits(runner, spec, good, bad, "bisect", set, trials, seed)
    if len(commits.commits) == 1:
        raise InputError(f'"{good}" and "{bad}" are the same commit. Give an older one first.')
    commits.check(margins)
    before, after = 0, len(commits.commits) - 1
    first, last = _run_of(commits.play(before)), _run_of(commits.play(after))
    whole = diff_runs(first, last, known_margins(margins, last))
    if metric is not None and metric not in (names := {row["metric"] for row in whole.rows}):
        raise InputError(f"--metric {metric}: there is no such metric. {suggest(metric, sorted(names))}")
    watched = {_name(row): row["delta"] > 0 for row in whole.by_size() if metric in (None, row["metric"])}
    if not watched:
        more = " Some results are undecided: more --trials may settle them." * ("undecided" in whole.counts())
        raise GateFailed(f"Nothing changed between {good} and {bad}, so there is no commit to find.{more}")

    while untried := [place for place in range(before + 1, after) if place not in commits.steps]:
        middle = min(untried, key=lambda place: abs(2 * place - before - after))
        if (step := commits.play(middle)).run:
            moved = _has_moved(first, step.run, watched, margins)
            if moved is None:
                step.skipped = "it has none of the results that changed"
            before, after = (
                (before, after) if moved is None else (before, middle) if moved else (middle, after)
            )
    one, other = _run_of(commits.steps[before]), _run_of(commits.steps[after])
    later = diff_runs(other, last, known_margins(margins, last)).by_size()
    return Bisection(
        [commits.steps[place] for place in range(before + 1, after + 1)],
        list(commits.steps.values()),
        diff(one, other, margin=known_margins(margins, other), store=runner.store),
        any(metric in (None, row["metric"]) for row in later),
    )


def _run_of(step: CommitResult) -> Run:
    if step.run is None:
        raise InputError(f"Both ends must run, and {step.commit[:8]} cannot. Name another. {step.skipped}")
    return step.run


def _name(row: Row) -> tuple[int, str]:
    return row["base_cell"], row["metric"]


def _has_moved(
    good: Run, run: Run, watched: dict[tuple[int, str], bool], margins: dict[str, float]
) -> bool | None:
    """None if it has nothing to tell by."""
    try:
        rows = diff_runs(good, run, known_margins(margins, run)).rows
    except NothingInCommon:
        return None
    present = {_name(row) for row in rows if row["paired"]}
    if not any((cell, metric.removesuffix(APPLIES)) in present for cell, metric in watched):
        return None
    return any(row["verdict"] == "changed" and watched.get(_name(row)) == (row["delta"] > 0) for row in rows)
