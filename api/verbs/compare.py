"""Compare a spec at two git refs, or at one ref and in the working tree."""

import os
import re
from typing import Unpack

from steelyard.core.errors import is_gate_failure
from steelyard.experiments.changes.at_ref import at_ref
from steelyard.experiments.experiment import Experiment, Overrides
from steelyard.experiments.inline.arguments import SpecKeys, SpecLike, is_from_python
from steelyard.results.analysis.diff.diff import Diff
from steelyard.results.analysis.diff.families import families_of
from steelyard.results.analysis.diff.margins import choose_margins
from steelyard.verbs.blame import assign_blame
from steelyard.verbs.diff import Margins, diff, parse_margins
from steelyard.verbs.gates import Gate, require_complete
from steelyard.verbs.run import StoreLike
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner

__tracebackhide__ = is_gate_failure


def compare(
    spec: SpecLike,
    base: str,
    head: str | None = None,
    *,
    margin: Margins = None,
    blame: bool = False,
    check: bool = False,
    strict: bool = False,
    trials: int | None = None,
    seed: int | None = None,
    python: str | os.PathLike[str] | None = None,
    set: Overrides = None,
    workers: int | None = None,
    engine: str = "auto",
    address: str | None = None,
    no_reuse: bool = False,
    store: StoreLike = None,
    progress: Progress | None = None,
    **keys: Unpack[SpecKeys],
) -> Diff:
    """Play a spec at two refs, and diff the runs. The default `head` is the working tree.

    The arguments are the flags of `steelyard compare`. The checkout, the index and the stash are not touched.
    """
    if head is None and (span := re.fullmatch(r"(.*[^.])\.\.([^.].*)?", base)):
        base, head = span[1], span[2] or "HEAD"
    margins = parse_margins(margin)
    with Runner(
        store, engine=engine, workers=workers, address=address, reuse=not no_reuse, progress=progress
    ) as runner:
        after = Experiment.load(
            spec, ref=head, set=set, trials=trials, seed=seed, python=python, keys=keys, across_commits=True
        )
        before = at_ref(after, base)
        if before.source.is_dirty([before.file]) and not is_from_python(before.file):
            runner.progress.notice(
                f"{before.shown} does not exist, so the base is played with the head's spec."
            )
        check_head(runner, after, margins)
        runs = []
        for experiment in (before, after):  # The head plays last, so that it is the `latest` run.
            runs.append(runner.run(experiment, "compare"))
            require_complete(runs[-1])
        found = diff(runs[0], runs[1], margin=margins, store=runner.store)
        if blame:
            found.blame = assign_blame(runner, found)
    Gate(check, strict).check_diff(found)
    return found


def check_head(runner: Runner, head: Experiment, margins: dict[str, float]) -> None:
    """Plan the head, so that a slip in its spec or in a margin is refused before the base is played."""
    sweeps = runner.planner(head.source).plan(head).manifest.sweeps
    is_rate: dict[str, bool] = {}
    for name, kind in (item for sweep in sweeps for item in sweep.metrics.items()):
        is_rate[name] = is_rate.get(name, True) and kind.is_rate
    if is_rate:
        choose_margins(is_rate, head.spec.margin, margins, families_of(sweeps))
