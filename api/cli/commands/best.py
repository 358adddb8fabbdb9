from typing import Annotated

from typer import Option

from steelyard.cli.options import (
    Address,
    EngineName,
    Format,
    Out,
    Python,
    Seed,
    Set,
    SpecName,
    StorePath,
    Trials,
    Workers,
)


def best(
    spec: SpecName,
    metric: Annotated[
        str | None, Option("--metric", metavar="NAME", help="Default: the first banded rate, or else win.")
    ] = None,
    lowest: Annotated[bool, Option("--lowest", help="Look for the lowest mean.")] = False,
    sweep: Annotated[str | None, Option("--sweep", metavar="NAME", help="If the spec has several.")] = None,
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
    """Find the build, team or other cell with the highest mean, in few games."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import StderrProgress
    from steelyard.core.errors import SteelyardError
    from steelyard.results.reports.search.best import best_report
    from steelyard.verbs import best as verbs

    output = Output(format, out)
    # How the sweeps of a search stand says nothing about the answer, so their milestones are left out.
    with StderrProgress(milestones=False) as progress:
        result = verbs.best(
            spec,
            metric=metric,
            lowest=lowest,
            sweep=sweep,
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
    output.write(best_report(result))
    if result.status != "complete":
        raise SteelyardError("The search is incomplete: the cells whose games failed are left out.")
