from typing import Annotated

from typer import Argument, Option

from steelyard.cli.options import (
    Address,
    EngineName,
    Format,
    Margin,
    Out,
    Python,
    Seed,
    Set,
    SpecName,
    StorePath,
    Trials,
    Workers,
)


def bisect(
    spec: SpecName,
    good: Annotated[str, Argument(metavar="GOOD", help="A commit from before the change.")],
    bad: Annotated[str, Argument(metavar="BAD", help="A commit that has it.")] = "HEAD",
    metric: Annotated[
        str | None, Option("--metric", metavar="NAME", help="Follow this metric alone.")
    ] = None,
    margin: Margin = None,
    trials: Trials = None,
    seed: Seed = None,
    set: Set = None,
    python: Python = None,
    workers: Workers = None,
    engine: EngineName = "auto",
    address: Address = None,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Find the first commit that moved the balance."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import StderrProgress
    from steelyard.results.reports.changes.history import bisect_report
    from steelyard.verbs import bisect as verbs

    output = Output(format, out)
    with StderrProgress() as progress:
        found = verbs.bisect(
            spec,
            good,
            bad,
            metric=metric,
            margin=margin,
            trials=trials,
            seed=seed,
            python=python,
            set=set,
            workers=workers,
            engine=engine,
            address=address,
            store=store,
            progress=progress,
        )
    output.write(bisect_report(found.candidates, found.tried, found.diff, found.moves_later))
