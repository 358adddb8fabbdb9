"""Balance along a range of commits."""

import os

from steelyard.core.errors import InputError
from steelyard.experiments.experiment import Overrides
from steelyard.results.analysis.diff.diff import NothingInCommon
from steelyard.results.analysis.history import CommitResult
from steelyard.verbs.commit_range import Commits, known_margins
from steelyard.verbs.diff import Margins, diff, edits_between, parse_margins
from steelyard.workers.runner import Runner


def history(
    runner: Runner,
    spec: str | os.PathLike[str],
    span: str,
    *,
    margin: Margins = None,
    trials: int | None = None,
    seed: int | None = None,
    set: Overrides = None,
) -> list[CommitResult]:
    """`span` is "A..B": A itself, then B's first parents since A. B may be left out for HEAD."""
    start, _, end = span.partition("..")
    if not start or end.startswith("."):
        raise InputError(f'"{span}" is no range of commits. Write OLD..NEW, such as v1.2..main or HEAD~10..')
    margins = parse_margins(margin)
    commits = Commits(runner, spec, start, end or "HEAD", "history", set, trials, seed)
    commits.check(margins)
    steps, last = [], None
    for place in range(len(commits.commits)):
        steps.append(step := commits.play(place))
        if step.run and last:
            try:
                found = diff(last, step.run, margin=known_margins(margins, step.run), store=runner.store)
                step.edits, step.counts, step.changes = found.edits, found.counts(), found.by_size()
            except NothingInCommon:
                step.edits = edits_between(last, step.run)
                step.counts = {"added": step.run.manifest.size, "removed": last.manifest.size}
        last = step.run or last
    if last is None:
        raise InputError(f"No commit of {span} can run. The last one: {steps[-1].skipped}")
    return steps
