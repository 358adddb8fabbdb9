"""Play a spec, or the rest of a run."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from steelyard.core.errors import is_gate_failure
from steelyard.experiments.inline.arguments import SpecKeys, SpecLike
from steelyard.results.runs.run import Run
from steelyard.results.store import Store, open_store
from steelyard.verbs.gates import Gate
from steelyard.workers.progress import Progress
from steelyard.workers.runner import Runner

if TYPE_CHECKING:
    from steelyard.workers.preflight.estimate import Cost

__tracebackhide__ = is_gate_failure

StoreLike = str | os.PathLike[str] | Store | None


@dataclass
class Estimate:
    """The time and disk space that a run would take, as `--dry-run` estimates them."""

    name: str
    cores: int
    sweeps: list["Cost"]


class _Options(SpecKeys, total=False):
    """The arguments of `run` besides `dry_run`, so that an editor can complete them in either overload."""

    trials: int | None
    seed: int | None
    set: Mapping[str, Any] | Iterable[str] | None
    ref: str | None
    python: str | os.PathLike[str] | None
    workers: int | None
    engine: str
    address: str | None
    detach: bool
    no_reuse: bool
    metric: str | Iterable[str] | None
    check: bool
    strict: bool
    store: StoreLike
    progress: Progress | None


@overload
def run(spec: SpecLike, *, dry_run: Literal[False] = False, **options: Unpack[_Options]) -> Run: ...
@overload
def run(spec: SpecLike, *, dry_run: Literal[True], **options: Unpack[_Options]) -> Estimate: ...
def run(
    spec: SpecLike,
    *,
    trials: int | None = None,
    seed: int | None = None,
    python: str | os.PathLike[str] | None = None,
    set: Mapping[str, Any] | Iterable[str] | None = None,
    ref: str | None = None,
    workers: int | None = None,
    engine: str = "auto",
    address: str | None = None,
    detach: bool = False,
    dry_run: bool = False,
    no_reuse: bool = False,
    metric: str | Iterable[str] | None = None,
    check: bool = False,
    strict: bool = False,
    store: StoreLike = None,
    progress: Progress | None = None,
    **keys: Unpack[SpecKeys],
) -> Run | Estimate:
    """Play a spec: a path, a shipped spec's name, a dict shaped like a spec, or a model's function.

    The arguments are the flags of `steelyard run`, and a spec's keys, such as `vary`, `tables` and `band`.
    Bad input raises a ValueError. A run with failed cells is returned, with the status `incomplete`.
    """
    gate = Gate(check, strict)
    gate.refuse_detach(detach)
    with Runner(
        store, engine=engine, workers=workers, address=address, reuse=not no_reuse, progress=progress
    ) as runner:
        # This import is slow, so it waits until the first child is booting.
        from steelyard.experiments.experiment import Experiment

        experiment = Experiment.load(
            spec, ref=ref, set=set, trials=trials, seed=seed, python=python, keys=keys
        )
        metrics = [metric] if isinstance(metric, str) else list(metric or ())
        if metrics:
            from steelyard.results.reports.selection import check_metrics

            check_metrics(metrics, runner.planner(experiment.source).plan(experiment).manifest.sweeps)
        if dry_run:
            return Estimate(experiment.name, runner.engines.cores(), runner.estimate(experiment))
        played = runner.run(experiment, detach=detach)
    played.shown_metrics = metrics
    if detach:
        return played
    from steelyard.verbs.doctor.run_warnings import warnings_for

    for warning in warnings_for(played):
        runner.progress.notice(warning)
    gate.check_run(played)
    if progress is None:  # The caller may never look at the report, which says this too.
        from steelyard.results.analysis.overview import problems

        for problem in problems(played):
            runner.progress.notice(problem)
    return played


def resume(
    run: str | Run,
    *,
    workers: int | None = None,
    engine: str = "auto",
    address: str | None = None,
    detach: bool = False,
    store: StoreLike = None,
    progress: Progress | None = None,
) -> Run:
    """Play what a stored run still lacks. The arguments are the flags of `steelyard resume`."""
    store = open_store(store)
    found = store.run(run)
    with Runner(store, engine=engine, workers=workers, address=address, progress=progress) as runner:
        return runner.resume(found, detach=detach)
