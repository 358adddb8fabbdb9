"""Plays a spec along a range of commits, for `history` and `bisect`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from steelyard.core.errors import InputError, SteelyardError
from steelyard.core.members import member_of
from steelyard.experiments.changes.at_ref import at_ref
from steelyard.experiments.experiment import Experiment, Overrides, parse_overrides, read_spec
from steelyard.experiments.inline.arguments import SpecLike
from steelyard.experiments.inline.find import find_any_spec
from steelyard.experiments.sources.git import Commit, GitError, GitSource, first_parents
from steelyard.experiments.sources.interpreter import locate_python
from steelyard.experiments.sources.source import Source
from steelyard.results.analysis.history import CommitResult
from steelyard.results.analysis.overview import problems
from steelyard.results.runs.run import Run
from steelyard.verbs.compare import check_head
from steelyard.workers.runner import Runner


class CommitRange:
    """The commits from `start` to `end`, oldest first. Each is played when it is first needed.

    All are played with the seed, trials and bands of the newest commit whose spec can be read.
    """

    def __init__(
        self,
        runner: Runner,
        spec: SpecLike,
        start: str,
        end: str,
        *,
        purpose: str,
        set: Overrides,
        trials: int | None,
        seed: int | None,
        python: str | os.PathLike[str] | None = None,
        keys: Mapping[str, Any] | None = None,
    ) -> None:
        self._runner, self._purpose = runner, purpose
        try:
            source, file = find_any_spec(spec, end, keys or {})
        except InputError as at_end:
            try:
                source, file = find_any_spec(spec, None, keys or {}, across_commits=True)
            except InputError:
                raise at_end from None
        self.commits = first_parents(source.root, start, end)
        self.results: dict[int, CommitResult] = {}  # The keys are places in `commits`.
        refusals = []
        for each in _sources(source, self.commits):
            try:
                written = read_spec(each, file)
            except GitError:
                raise
            except InputError as error:
                refusals.append(error)
            else:
                self.newest = Experiment(
                    each, file, written, parse_overrides(set), trials, seed, python=locate_python(python)
                )
                return
        raise refusals[0]

    def check(self, margins: dict[str, float]) -> None:
        """Refuse a bad flag before any work. A fault of the newest commit's own only gets it skipped."""
        if margins or self.newest.overrides:
            try:
                check_head(self._runner, replace(self.newest, overrides={}), {})
            except InputError:
                return
            check_head(self._runner, self.newest, margins)

    def play(self, place: int) -> CommitResult:
        if place not in self.results:
            commit = self.commits[place]
            self._runner.progress.milestone(f"Commit {commit.id[:8]}: {commit.subject}")
            self.results[place] = result = self._play(commit)
            if result.skipped:
                self._runner.progress.notice(f"Skipped {commit.id[:8]}, which cannot run: {result.skipped}")
        return self.results[place]

    def _play(self, commit: Commit) -> CommitResult:
        try:
            run = self._runner.run(at_ref(self.newest, commit.id), self._purpose)
        except SteelyardError as error:
            if isinstance(error, GitError) or isinstance(error.__cause__, OSError):
                raise  # Git or the store is at fault, not the commit.
            return CommitResult(*commit, skipped=str(error))
        if run.manifest.stopped and not run.manifest.failures:
            raise SteelyardError(problems(run)[0])
        if run.status != "complete":
            return CommitResult(*commit, skipped=problems(run)[0])
        return CommitResult(*commit, run)


def _sources(found: Source, commits: Sequence[Commit]) -> Iterator[Source]:
    """Yield the places to look for the spec: the commits, newest first, then where it was found."""
    yield from (GitSource(found.root, commit.id) for commit in reversed(commits))
    yield found


def known_margins(margins: dict[str, float], run: Run) -> dict[str, float]:
    """Keep the margins of the metrics that a run has, since an older commit may lack some."""
    fields = {name: kind for sweep in run.manifest.sweeps for name, kind in sweep.fields.items()}
    return {name: margin for name, margin in margins.items() if name in fields or member_of(name, fields)}
