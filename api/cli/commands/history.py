from typing import Annotated

from typer import Argument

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


def history(
    spec: SpecName,
    span: Annotated[str, Argument(metavar="A..B", help="From commit A to B, or to HEAD with no B.")],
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
    """Show the balance along a range of commits."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import StderrProgress
    from steelyard.results.reports.changes.history import history_report
    from steelyard.verbs import history as verbs

    output = Output(format, out)
    with StderrProgress() as progress:
        results = verbs.history(
            spec,
            span,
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
    output.write(history_report(results))
