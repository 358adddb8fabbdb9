"""Follow the balance along a range of commits."""

import os
from typing import Unpack

from steelyard.core.errors import InputError
from steelyard.experiments.experiment import Overrides
from steelyard.experiments.inline.arguments import SpecKeys, SpecLike
from steelyard.results.analysis.answers import History
from steelyard.results.analysis.diff.diff import NothingInCommon
from steelyard.results.analysis.history import CommitResult
from steelyard.results.runs.run import Run
from steelyard.results.store import Store
from steelyard.verbs.commit_range import CommitRange, known_margins
from steelyard.verbs.diff import Margins, diff, edits_between, parse_margins
from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner


def history(
    spec: SpecLike,
    span: str,
    *,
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
    **keys: Unpack[SpecKeys],
) -> History:
    """Play a spec at each commit of `span`. The arguments are the flags of `steelyard history`.

    The span "A..B" holds A itself, then B's first parents since A. B may be left out for HEAD.
    """
    start, _, end = span.partition("..")
    if not start or end.startswith("."):
        raise InputError(f'"{span}" is no range of commits. Write OLD..NEW, such as v1.2..main or HEAD~10..')
    margins = parse_margins(margin)
    with Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner:
        commits = CommitRange(
            runner,
            spec,
            start,
            end or "HEAD",
            purpose="history",
            set=set,
            trials=trials,
            seed=seed,
            python=python,
            keys=keys,
        )
        commits.check(margins)
        results = [commits.play(place) for place in range(len(commits.commits))]
    previous = None
    for result in results:
        if result.run and previous:
            _add_changes(result, previous, result.run, margins, runner.store)
        previous = result.run or previous
    if previous is None:
        raise InputError(f"No commit of {span} can run. The last one: {results[-1].skipped}")
    return History(results)


def _add_changes(result: CommitResult, base: Run, head: Run, margins: dict[str, float], store: Store) -> None:
    """Note in a commit's result how its run, `head`, differs from the run before it."""
    try:
        found = diff(base, head, margin=known_margins(margins, head), store=store)
    except NothingInCommon:
        result.edits = edits_between(base, head)
        result.counts = {"added": head.manifest.size, "removed": base.manifest.size}
    else:
        result.edits = found.edits
        result.counts = found.counts()
        result.changes = found.by_size()
